//! `campaign run` in the core: one campaign after another.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use campaign::record::Record;
use campaign::{Assignment, Calibrated, Earlier, Event, Halt, Runner};
use config::MicroUsd;
use serde::{Deserialize, Serialize};

use crate::Links;

pub trait Watcher {
    /// `name` is the campaign's, made inert.
    fn event(&mut self, name: &str, event: &Event<'_>);

    fn record(&mut self, record: &Record, folder: &Path) -> io::Result<()>;
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub assignments: Vec<Assignment>,
    pub workers: usize,
    pub cores: usize,
    pub scan_time: Duration,
    pub earlier: Earlier,
    pub max_usd: Option<MicroUsd>,
}

impl Task {
    /// Whether a campaign ended for too many errors.
    pub fn run(
        self,
        Links { supervisor, keep, stop }: &Links,
        calibrated: &Calibrated,
        watcher: &mut dyn Watcher,
    ) -> Result<bool> {
        let Self { assignments, workers, cores, scan_time, earlier, max_usd: mut left } = self;
        let runner =
            Runner { supervisor, keep, stop, calibrated, workers, cores, scan_time, earlier };
        let again = if earlier == Earlier::Resume {
            "the same command"
        } else {
            "the command without --fresh and --overwrite"
        };
        let mut too_many_errors = false;
        for mut assignment in assignments {
            if let Some((terms, left)) = assignment.terms.as_mut().zip(left) {
                terms.ceiling = terms.ceiling.min(left);
            }
            let name = untrusted::line(&assignment.campaign.name);
            let mut started = false;
            let outcome = runner.run(&assignment, &mut |event| {
                started |= matches!(event, Event::Started { .. });
                watcher.event(&name, &event);
            });
            let record = match outcome {
                Ok(record) => record,
                Err(halt @ Halt::Stopped) => {
                    bail!("campaign {name}: {halt}; {again} goes on from here")
                }
                Err(halt) if started => {
                    bail!("campaign {name}: {halt}; once that is mended, {again} goes on from here")
                }
                Err(halt) => bail!("campaign {name}: {halt}"),
            };
            left =
                left.map(|left| MicroUsd(left.0.saturating_sub(record.cost.calls.micro_usd().0)));
            too_many_errors |= record.heading.stop_reason == campaign::TOO_MANY_ERRORS;
            watcher.record(&record, &assignment.out)?;
        }
        Ok(too_many_errors)
    }
}
