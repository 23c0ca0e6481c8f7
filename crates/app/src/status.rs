//! `sandcastle status`.

use std::collections::BTreeSet;

use anyhow::Result;
use config::{Config, MicroUsd};
use serde::Serialize;
use serde_json::{Value, json};
use service::journal::{Backlog, Records, SpendFilter, today};
use service::serve::report::Live;

#[derive(Serialize)]
pub struct Report {
    pub running: bool,
    pub pid: Option<u32>,
    pub draining: bool,
    pub outages: Value,
    pub usd_today: f64,
    pub usd_per_day: Option<f64>,
    pub sources: Vec<Source>,
}

#[derive(Serialize)]
pub struct Source {
    pub name: String,
    /// Why it is not being polled.
    pub held: Option<String>,
    #[serde(flatten)]
    pub backlog: Backlog,
    pub usd_today: f64,
    pub usd_per_day: Option<f64>,
}

pub fn status(config: &Config) -> Result<Report> {
    let pid = crate::serve::running(&config.data_dir);
    let live = pid.and_then(|_| Live::read(&config.data_dir)).unwrap_or_default();
    let (backlog, spend) = match Records::open(&config.data_dir)? {
        Some(records) => (
            records.backlog()?,
            records.spend(&SpendFilter { from_day: Some(today()), ..SpendFilter::default() })?,
        ),
        None => Default::default(),
    };
    let spent = |source: Option<&str>| {
        let rows = spend.iter().filter(|row| source.is_none() || row.source.as_deref() == source);
        rows.fold(MicroUsd::ZERO, |sum, row| sum + row.total()).usd()
    };
    let names: BTreeSet<_> = config.sources.keys().chain(backlog.keys()).collect();
    let sources = names.into_iter().map(|name| Source {
        name: name.clone(),
        held: if config.sources.contains_key(name) {
            live.held.get(name).cloned()
        } else {
            Some("it is not configured".into())
        },
        backlog: backlog.get(name).copied().unwrap_or_default(),
        usd_today: spent(Some(name)),
        usd_per_day: config
            .sources
            .get(name)
            .and_then(|source| source.limits.usd_per_day)
            .map(MicroUsd::usd),
    });
    let sources = sources.collect();
    Ok(Report {
        running: pid.is_some(),
        pid,
        draining: live.draining,
        outages: json!(live.outages),
        usd_today: spent(None),
        usd_per_day: config.usd_per_day.map(MicroUsd::usd),
        sources,
    })
}
