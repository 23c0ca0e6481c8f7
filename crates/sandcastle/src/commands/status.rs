use std::collections::BTreeSet;

use anyhow::Result;
use config::{Config, MicroUsd};
use serde::Serialize;
use serde_json::json;
use service::journal::{Backlog, Records, SpendFilter, today};
use service::serve::report::Live;

use crate::args::Format;
use crate::output;
use crate::status::Status;

#[derive(Serialize)]
struct Source<'a> {
    name: &'a str,
    /// Why it is not being polled.
    held: Option<&'a str>,
    #[serde(flatten)]
    backlog: Backlog,
    usd_today: f64,
    usd_per_day: Option<f64>,
}

pub fn status(config: &Config, format: Format) -> Result<Status> {
    let pid = super::serve::running(&config.data_dir);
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
        name,
        held: if config.sources.contains_key(name) {
            live.held.get(name).map(String::as_str)
        } else {
            Some("it is not configured")
        },
        backlog: backlog.get(name).copied().unwrap_or_default(),
        usd_today: spent(Some(name)),
        usd_per_day: config
            .sources
            .get(name)
            .and_then(|source| source.limits.usd_per_day)
            .map(MicroUsd::usd),
    });
    let (sources, budget): (Vec<_>, _) = (sources.collect(), config.usd_per_day.map(MicroUsd::usd));

    if format.json {
        output::print(untrusted::json::line(&json!({
            "running": pid.is_some(), "pid": pid, "draining": live.draining, "outages": live.outages,
            "usd_today": spent(None), "usd_per_day": budget, "sources": sources,
        })))?;
        return Ok(Status::DONE);
    }
    let of = |spent: f64, budget: Option<f64>| {
        format!("${spent:.6}{}", budget.map_or(String::new(), |budget| format!(" of ${budget}")))
    };
    let state = if live.draining { "draining" } else { "running" };
    let serve = pid.map_or("not running".into(), |pid| format!("{state} as pid {pid}"));
    output::print(format!("serve is {serve}; spent today: {}", of(spent(None), budget)))?;
    let head = ["SOURCE", "QUEUED", "RUNNING", "UNDELIVERED", "PARKED", "TODAY", "STATE"]
        .map(String::from);
    let rows = sources.iter().map(|source| {
        let Backlog { queued, running, undelivered, parked } = source.backlog;
        let [queued, running, undelivered, parked] =
            [queued, running, undelivered, parked].map(|count| count.to_string());
        let state =
            source.held.unwrap_or(if pid.is_some() && !live.draining { "polled" } else { "-" });
        [
            source.name.into(),
            queued,
            running,
            undelivered,
            parked,
            of(source.usd_today, source.usd_per_day),
            state.into(),
        ]
    });
    output::table(std::iter::once(head).filter(|_| !sources.is_empty()).chain(rows))?;
    if sources.iter().any(|source| source.backlog.parked > 0) {
        output::note(
            "`sandcastle jobs list --delivery parked` shows the refused results, and `jobs resend` sends them again",
        );
    }
    Ok(Status::DONE)
}
