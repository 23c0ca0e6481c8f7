use std::collections::BTreeMap;

use anyhow::Result;
use config::{Config, MicroUsd};
use serde_json::json;
use service::journal::{Records, SpendFilter, day_before};

use crate::args::journal::{Dimension, Spend};
use crate::output;
use crate::status::Status;

#[derive(Default)]
struct Sum {
    requests: u64,
    input_tokens: u64,
    output_tokens: u64,
    usd: MicroUsd,
    unconfirmed: MicroUsd,
}

pub fn spend(config: &Config, options: Spend) -> Result<Status> {
    let filter = SpendFilter {
        from_day: options.since.map(day_before),
        source: options.source,
        model: options.model,
    };
    let rows = Records::open(&config.data_dir)?
        .map(|records| records.spend(&filter))
        .transpose()?
        .unwrap_or_default();
    if rows.is_empty() {
        super::jobs::note_unknown(config, &[("source", &filter.source), ("model", &filter.model)])?;
    }
    let (mut groups, mut total) = (BTreeMap::<_, Sum>::new(), Sum::default());
    for row in rows {
        let kept =
            |dimension, value: Option<String>| options.by.contains(&dimension).then_some(value);
        let key = [
            kept(Dimension::Day, Some(row.day)),
            kept(Dimension::Source, row.source),
            kept(Dimension::Model, Some(row.model)),
        ];
        for sum in [groups.entry(key).or_default(), &mut total] {
            sum.requests += row.requests;
            sum.input_tokens += row.input_tokens;
            sum.output_tokens += row.output_tokens;
            sum.usd = sum.usd + row.confirmed;
            sum.unconfirmed = sum.unconfirmed + row.unconfirmed;
        }
    }

    if options.format.json {
        let objects = groups.into_iter().map(|(key, sum)| {
            let mut object = json!({});
            ["day", "source", "model"].into_iter().zip(key).for_each(|(name, value)| {
                value.into_iter().for_each(|value| object[name] = json!(value))
            });
            for (name, count) in [
                ("requests", sum.requests),
                ("input_tokens", sum.input_tokens),
                ("output_tokens", sum.output_tokens),
            ] {
                object[name] = count.into();
            }
            object["usd"] = sum.usd.usd().into();
            object["unconfirmed_usd"] = sum.unconfirmed.usd().into();
            object
        });
        output::print(untrusted::json::line(&objects.collect::<Vec<_>>()))?;
        return Ok(Status::DONE);
    }
    let line = |[day, source, model]: [String; 3], sum: &Sum| {
        let [requests, input, output] =
            [sum.requests, sum.input_tokens, sum.output_tokens].map(|count| count.to_string());
        let [usd, unconfirmed] = [sum.usd, sum.unconfirmed].map(|it| format!("{:.6}", it.usd()));
        [day, source, model, requests, input, output, usd, unconfirmed]
    };
    let cell = |value: &Option<Option<String>>| {
        value.clone().map_or("all".into(), |name| name.unwrap_or("(run)".into()))
    };
    let head =
        ["DAY", "SOURCE", "MODEL", "REQUESTS", "TOKENS IN", "TOKENS OUT", "USD", "UNCONFIRMED"]
            .map(String::from);
    let lines = groups.iter().map(|(key, sum)| line(key.each_ref().map(cell), sum));
    output::table(
        std::iter::once(head)
            .chain(lines)
            .chain([line(["total", "", ""].map(String::from), &total)]),
    )?;
    Ok(Status::DONE)
}
