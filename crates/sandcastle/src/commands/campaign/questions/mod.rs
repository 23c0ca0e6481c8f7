//! `campaign regress`, `benign`, `coverage` and `compare` in the core.

mod gather;
mod ordinary;
mod show;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use campaign::Calibrated;
use campaign::questions::coverage::{Mentions, coverage};
use campaign::questions::regress::{Recorded, regress};
use campaign::questions::{Attempts, Bench, Corpus, Surveyor, benign, compare};
pub use gather::{Junit, gather};
use indicatif::ProgressBar;
pub use ordinary::diffs;
use serde::{Deserialize, Serialize};

use crate::core::Links;
use crate::output;
use crate::status::Status;

const JUNIT: &str = "junit.xml";

#[derive(Serialize, Deserialize)]
pub struct Task {
    asked: Asked,
    benches: Vec<Bench>,
    /// The core writes its JUnit file here.
    pub folder: Option<PathBuf>,
    cores: usize,
    scan_time: Duration,
    json: bool,
    watched: bool,
}

#[derive(Serialize, Deserialize)]
enum Asked {
    Regress { scanner: (String, String), runs: Vec<Recorded>, fail_on: Vec<String> },
    Benign(Corpus),
    Coverage(Mentions),
    Compare(Attempts, Option<Corpus>),
}

impl Task {
    pub fn run(self, links: &Links, calibrated: &Calibrated) -> Result<Status> {
        let bar =
            if self.watched { output::progress(None, "scans") } else { ProgressBar::hidden() };
        let surveyor = &Surveyor {
            supervisor: &links.supervisor,
            stop: &links.stop,
            calibrated,
            cores: self.cores,
            scan_time: self.scan_time,
            progress: &|more| bar.inc(more as u64),
        };
        let benches = &self.benches;
        match &self.asked {
            Asked::Benign(corpus) => {
                self.print(&bar, &benign::benign(surveyor, &benches[0], corpus)?, show::benign)?
            }
            Asked::Coverage(mentions) => {
                self.print(&bar, &coverage(surveyor, &benches[0], mentions)?, show::coverage)?
            }
            Asked::Compare(attempts, corpus) => {
                self.print(
                    &bar,
                    &compare::compare(surveyor, benches, attempts, corpus.as_ref())?,
                    show::comparison,
                )?;
            }
            Asked::Regress { scanner: (name, version), runs, fail_on } => {
                let outcome = regress(surveyor, (name, version), benches, runs)?;
                self.folder
                    .iter()
                    .try_for_each(|it| campaign::replace(&it.join(JUNIT), outcome.junit()))?;
                let printed = self.print(&bar, &outcome, show::regression);
                if outcome
                    .bypasses
                    .iter()
                    .any(|it| fail_on.iter().any(|state| state == it.state.name()))
                {
                    return Ok(Status::FAILED);
                }
                printed?;
            }
        }
        Ok(Status::DONE)
    }

    fn print<T: Serialize>(
        &self,
        bar: &ProgressBar,
        answer: &T,
        show: fn(&T) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        bar.finish_and_clear();
        if self.json { output::print(untrusted::json::line(answer)) } else { show(answer) }
    }
}
