use anyhow::Result;
use app::Status;
use app::status::Report;
use config::Config;
use service::journal::Backlog;

use crate::args::Format;
use crate::output;

pub fn status(config: &Config, format: Format) -> Result<Status> {
    let report = app::status::status(config)?;
    if format.json {
        output::print(untrusted::json::line(&report))?;
        return Ok(Status::DONE);
    }
    let Report { pid, draining, usd_today, usd_per_day, sources, .. } = report;
    let of = |spent: f64, budget: Option<f64>| {
        format!("${spent:.6}{}", budget.map_or(String::new(), |budget| format!(" of ${budget}")))
    };
    let state = if draining { "draining" } else { "running" };
    let serve = pid.map_or("not running".into(), |pid| format!("{state} as pid {pid}"));
    output::print(format!("serve is {serve}; spent today: {}", of(usd_today, usd_per_day)))?;
    let head = ["SOURCE", "QUEUED", "RUNNING", "UNDELIVERED", "PARKED", "TODAY", "STATE"]
        .map(String::from);
    let rows = sources.iter().map(|source| {
        let Backlog { queued, running, undelivered, parked } = source.backlog;
        let [queued, running, undelivered, parked] =
            [queued, running, undelivered, parked].map(|count| count.to_string());
        let state = source.held.as_deref().unwrap_or(if pid.is_some() && !draining {
            "polled"
        } else {
            "-"
        });
        [
            source.name.clone(),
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
