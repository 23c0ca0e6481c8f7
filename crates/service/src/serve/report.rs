//! What a running service shows of itself. Nothing listens, so it writes files: `status.json` for
//! `sandcastle status`, and Prometheus's text format for a collector.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use config::Config;
use engine::lock;
use serde::{Deserialize, Serialize};

use super::Service;
use crate::journal::{self, Backlog, Records, SpendFilter, today};

const FORMAT: u32 = 1;
const STATUS: &str = "status.json";
const STATUS_ROOM: usize = 16 << 10;
/// Unchanged files are written this often all the same, so that their age shows a dead service.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// The state that only the running process knows.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Live {
    format: u32,
    pub draining: bool,
    /// Why each source that is not being polled is not.
    pub held: BTreeMap<String, String>,
    /// The cause for each model that is out of service.
    pub outages: BTreeMap<String, String>,
}

impl Live {
    pub fn read(data_dir: &Path) -> Option<Self> {
        let mut file = File::open(data_dir.join(STATUS)).ok()?;
        let mut text = Vec::new();
        file.lock_shared().and_then(|()| file.read_to_end(&mut text)).ok()?;
        serde_json::from_slice(&text).ok()
    }

    /// In place, over room that the first write took, so that a full disk can be reported.
    fn write(&self, data_dir: &Path) -> Result<(), String> {
        let path = data_dir.join(STATUS);
        let write = || {
            let mut file = journal::file_options()
                .write(true)
                .create(true)
                .truncate(false)
                .mode(0o600)
                .open(&path)?;
            let mut text = untrusted::json::line(self).into_bytes();
            text.resize(text.len().max(STATUS_ROOM).max(file.metadata()?.len() as usize), b' ');
            file.lock().and_then(|()| io::Write::write_all(&mut file, &text))
        };
        write().map_err(|error| format!("cannot write {}: {error}", path.display()))
    }
}

pub(super) struct Reporter<'a> {
    config: &'a Config,
    records: Records,
    last: Option<(Instant, Live, String)>,
    failure: Option<String>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(config: &'a Config, records: Records) -> Self {
        Self { config, records, last: None, failure: None }
    }

    /// A failure is logged once, and stops no job.
    pub(super) fn write(&mut self, service: &Service<'_>) {
        let failure = self.try_write(service).err().map(|error| error.to_string());
        if failure.is_some() && failure != self.failure {
            untrusted::log::event("report_failed", serde_json::json!({"error": failure}));
        }
        self.failure = failure;
    }

    fn try_write(&mut self, service: &Service<'_>) -> Result<(), Box<dyn std::error::Error>> {
        let (mut held, mut finished) = (BTreeMap::new(), Vec::new());
        for lane in &service.lanes {
            let state = lock(&lane.state);
            // A claimer that waits for the journal cannot say so itself.
            held.extend(
                service.journal.stall().or(state.held.clone()).map(|it| (lane.name.into(), it)),
            );
            finished.push((lane.name.to_owned(), state.finished.clone()));
        }
        let (draining, outages) = (service.draining.is_set(), service.scheduler.outages());
        let live = Live { format: FORMAT, draining, held, outages };
        let metrics = self.metrics(&live, &finished)?;
        if self.last.as_ref().is_some_and(|(when, was, had)| {
            when.elapsed() < HEARTBEAT && (was, had) == (&live, &metrics)
        }) {
            return Ok(());
        }
        let mut stamped = Metrics(metrics.clone());
        stamped.family("last_report_timestamp_seconds", "gauge", "When this file was written.");
        stamped.sample("last_report_timestamp_seconds", &[], jiff::Timestamp::now().as_second());
        live.write(&self.config.data_dir)?;
        let own = self.config.data_dir.join("metrics.prom");
        replace(&own, &stamped.0)?;
        if let Some(path) = &self.config.metrics_file {
            let published = service
                .engine
                .supervisor
                .publish_metrics(&journal::file_options().read(true).open(own)?);
            published.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        self.last = Some((Instant::now(), live, metrics));
        Ok(())
    }

    fn metrics(
        &self,
        live: &Live,
        finished: &[(String, BTreeMap<String, u64>)],
    ) -> Result<String, journal::Error> {
        let mut out = Metrics(String::new());
        out.family("jobs_total", "counter", "Finished jobs, by ok or error code.");
        for (source, counts) in finished {
            counts.iter().for_each(|(outcome, count)| {
                out.sample("jobs_total", &[("source", source), ("outcome", outcome)], count)
            });
        }
        out.family("jobs", "gauge", "Jobs whose source does not have their result yet.");
        let mut backlog = self.records.backlog()?;
        for source in self.config.sources.keys() {
            let Backlog { queued, running, undelivered, parked } =
                backlog.remove(source).unwrap_or_default();
            for (state, count) in [
                ("queued", queued),
                ("running", running),
                ("undelivered", undelivered),
                ("parked", parked),
            ] {
                out.sample("jobs", &[("source", source), ("state", state)], count);
            }
        }
        out.family(
            "source_held",
            "gauge",
            "1 while a limit or a failure keeps a source from being polled.",
        );
        self.config.sources.keys().for_each(|name| {
            out.sample("source_held", &[("source", name)], u8::from(live.held.contains_key(name)))
        });
        out.family("model_up", "gauge", "0 while jobs wait for this model.");
        self.config.models.keys().for_each(|name| {
            out.sample("model_up", &[("model", name)], u8::from(!live.outages.contains_key(name)))
        });

        let spend = self
            .records
            .spend(&SpendFilter { from_day: Some(today()), ..SpendFilter::default() })?;
        fn labels(row: &journal::Spend) -> [(&str, &str); 2] {
            [("source", row.source.as_deref().unwrap_or_default()), ("model", &row.model)]
        }
        out.family("spend_today_usd", "gauge", "USD spent on this UTC day.");
        spend.iter().for_each(|row| out.sample("spend_today_usd", &labels(row), row.total().usd()));
        out.family("requests_today", "gauge", "Billed requests on this UTC day.");
        spend.iter().for_each(|row| out.sample("requests_today", &labels(row), row.requests));
        Ok(out.0)
    }
}

/// Label values need no escaping: they are codes, and names that the configuration has checked.
struct Metrics(String);

impl Metrics {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ =
            writeln!(self.0, "# HELP sandcastle_{name} {help}\n# TYPE sandcastle_{name} {kind}");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl Display) {
        let labels: Vec<_> =
            labels.iter().map(|(label, value)| format!("{label}=\"{value}\"")).collect();
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        let _ = writeln!(self.0, "sandcastle_{name}{labels} {value}");
    }
}

/// A reader never sees half a file.
fn replace(path: &Path, text: &str) -> Result<(), String> {
    let draft = path.with_extension("part");
    let _ = fs::remove_file(&draft);
    File::create_new(&draft)
        .and_then(|mut file| io::Write::write_all(&mut file, text.as_bytes()))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}
