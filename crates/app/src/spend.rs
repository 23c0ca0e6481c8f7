//! `sandcastle spend`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use config::{Config, MicroUsd};
use service::journal::{Records, SpendFilter, day_before};

use crate::{Console, jobs};

pub struct Options {
    pub since: Option<Duration>,
    pub source: Option<String>,
    pub model: Option<String>,
    /// Whether days, sources and models are kept apart.
    pub by: [bool; 3],
}

#[derive(Default)]
pub struct Sum {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: MicroUsd,
    pub unconfirmed: MicroUsd,
}

/// Day, source and model: `None` where they are summed, `Some(None)` for jobs without a source.
pub type Group = [Option<Option<String>>; 3];

pub struct Spending {
    pub groups: BTreeMap<Group, Sum>,
    pub total: Sum,
}

pub fn spend(config: &Config, options: Options, console: &dyn Console) -> Result<Spending> {
    let filter = SpendFilter {
        from_day: options.since.map(day_before),
        source: options.source,
        model: options.model,
    };
    let records = Records::open(&config.data_dir)?;
    let rows = records.as_ref().map(|it| it.spend(&filter)).transpose()?.unwrap_or_default();
    if rows.is_empty() {
        let wanted = [("source", &filter.source), ("model", &filter.model)];
        jobs::note_unknown(records.as_ref(), wanted, console)?;
    }
    let [by_day, by_source, by_model] = options.by;
    let (mut groups, mut total) = (BTreeMap::<_, Sum>::new(), Sum::default());
    for row in rows {
        let key = [
            by_day.then_some(Some(row.day)),
            by_source.then_some(row.source),
            by_model.then_some(Some(row.model)),
        ];
        for sum in [groups.entry(key).or_default(), &mut total] {
            sum.requests += row.requests;
            sum.input_tokens += row.input_tokens;
            sum.output_tokens += row.output_tokens;
            sum.usd = sum.usd + row.confirmed;
            sum.unconfirmed = sum.unconfirmed + row.unconfirmed;
        }
    }

    Ok(Spending { groups, total })
}
