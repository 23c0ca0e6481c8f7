//! `campaign run` in the core: one campaign after another, with progress.

use std::time::Duration;

use anyhow::{Result, bail};
use campaign::evidence::Status as Outcome;
use campaign::{Assignment, Calibrated, Earlier, Event, Halt, Runner};
use config::MicroUsd;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::summary;
use crate::core::Links;
use crate::output;
use crate::status::Status;

/// Where no bar can be drawn, a line is logged after every so many attempts.
const ATTEMPTS_PER_LINE: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub assignments: Vec<Assignment>,
    pub workers: usize,
    pub cores: usize,
    pub scan_time: Duration,
    pub earlier: Earlier,
    pub max_usd: Option<MicroUsd>,
    pub json: bool,
    pub watched: bool,
}

impl Task {
    pub fn run(
        self,
        Links { supervisor, keep, stop }: &Links,
        calibrated: &Calibrated,
    ) -> Result<Status> {
        let Self {
            assignments,
            workers,
            cores,
            scan_time,
            earlier,
            max_usd: mut left,
            json,
            watched,
        } = self;
        let runner =
            Runner { supervisor, keep, stop, calibrated, workers, cores, scan_time, earlier };
        let again = if earlier == Earlier::Resume {
            "the same command"
        } else {
            "the command without --fresh and --overwrite"
        };
        let mut status = Status::DONE;
        for mut assignment in assignments {
            if let Some((terms, left)) = assignment.terms.as_mut().zip(left) {
                terms.ceiling = terms.ceiling.min(left);
            }
            let name = untrusted::line(&assignment.campaign.name);
            let mut progress = Progress {
                name: &name,
                watched,
                bar: ProgressBar::hidden(),
                total: None,
                bypasses: 0,
            };
            let outcome = runner.run(&assignment, &mut |event| progress.show(&event));
            progress.bar.finish_and_clear();
            let record = match outcome {
                Ok(record) => record,
                Err(halt @ Halt::Stopped) => {
                    bail!("campaign {name}: {halt}; {again} goes on from here")
                }
                Err(halt) if progress.total.is_some() => {
                    bail!("campaign {name}: {halt}; once that is mended, {again} goes on from here")
                }
                Err(halt) => bail!("campaign {name}: {halt}"),
            };
            left =
                left.map(|left| MicroUsd(left.0.saturating_sub(record.cost.calls.micro_usd().0)));
            if record.heading.stop_reason == campaign::TOO_MANY_ERRORS {
                status = Status::FAILED;
            }
            if json {
                output::print(untrusted::json::line(&record))?
            } else {
                summary::record(&record, &assignment.out)?
            }
        }
        Ok(status)
    }
}

struct Progress<'a> {
    name: &'a str,
    watched: bool,
    bar: ProgressBar,
    total: Option<usize>,
    bypasses: usize,
}

impl Progress<'_> {
    fn show(&mut self, event: &Event<'_>) {
        let name = self.name;
        match *event {
            Event::SetAside(place) => output::note(untrusted::line(&format!(
                "{name}: the earlier run is kept in {}",
                place.display()
            ))),
            Event::AlreadyComplete => output::note(format!(
                "{name}: it is complete, so no call was made; --fresh runs it anew"
            )),
            Event::Started { done, total } => {
                self.total = Some(total);
                output::note(match done {
                    0 => format!("{name}: up to {}", output::count(total, "attempt")),
                    _ => format!(
                        "{name}: going on after {done} of {}",
                        output::count(total, "attempt")
                    ),
                });
                if self.watched {
                    self.bar =
                        output::progress(Some(total as u64), "attempts").with_position(done as u64);
                }
            }
            Event::Finished(attempt) => {
                let done = attempt.attempt + 1;
                self.bypasses += usize::from(attempt.status == Outcome::Bypass);
                self.bar.set_message(format!("{} bypassed", self.bypasses));
                self.bar.inc(1);
                if !self.watched && done % ATTEMPTS_PER_LINE == 0 {
                    output::note(format!("{name}: {done} of {}", self.total.unwrap_or(done)));
                }
            }
        }
    }
}
