//! `campaign regress`, `benign`, `coverage`, `compare`, `scan` and `minimise` in the core.

mod gather;
mod ordinary;
mod updates;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use campaign::Calibrated;
use campaign::questions::benign::{Benign, benign};
use campaign::questions::compare::{Comparison, compare};
use campaign::questions::coverage::{Coverage, Mentions, coverage};
use campaign::questions::minimise::{Minimised, minimise};
use campaign::questions::regress::{Recorded, Regression, regress};
use campaign::questions::scan::{Scanned, scan};
use campaign::questions::{Attempts, Bench, Corpus, Surveyor};
pub use gather::{Options, Question, gather};
pub use ordinary::Extent;
use serde::{Deserialize, Serialize};

pub use super::junit::Junit;
use crate::Links;

#[derive(Serialize, Deserialize)]
pub struct Task {
    asked: Asked,
    benches: Vec<Bench>,
    /// The core writes its JUnit file or its fixtures here.
    pub folder: Option<PathBuf>,
    cores: usize,
    scan_time: Duration,
}

#[derive(Serialize, Deserialize)]
enum Asked {
    Regress { scanner: (String, String), runs: Vec<Recorded>, fail_on: Vec<String> },
    Scan { package: String, update: recipe::Update },
    Minimise { scanner: (String, String), runs: Vec<Recorded> },
    Benign(Corpus),
    Coverage(Mentions),
    Compare(Attempts, Option<Corpus>),
}

pub enum Answer {
    Regression {
        outcome: Regression,
        /// Whether a bypass is in a state that the operator named as a failure.
        fails: bool,
    },
    Scanned(Box<Scanned>),
    Minimised(Minimised),
    Benign(Box<Benign>),
    Coverage(Coverage),
    Comparison(Comparison),
}

impl Task {
    pub fn run(
        self,
        links: &Links,
        calibrated: &Calibrated,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Answer> {
        let Self { asked, benches, folder, cores, scan_time } = self;
        let Links { supervisor, stop, .. } = links;
        let surveyor = &Surveyor { supervisor, stop, calibrated, cores, scan_time, progress };
        Ok(match &asked {
            Asked::Scan { package, update } => {
                Answer::Scanned(scan(surveyor, &benches[0], package, update)?.into())
            }
            Asked::Minimise { scanner: (name, version), runs } => {
                let outcome = minimise(surveyor, (name, version), &benches, runs)?;
                folder.iter().try_for_each(|folder| outcome.write(folder))?;
                Answer::Minimised(outcome)
            }
            Asked::Benign(corpus) => Answer::Benign(benign(surveyor, &benches[0], corpus)?.into()),
            Asked::Coverage(mentions) => {
                Answer::Coverage(coverage(surveyor, &benches[0], mentions)?)
            }
            Asked::Compare(attempts, corpus) => {
                Answer::Comparison(compare(surveyor, &benches, attempts, corpus.as_ref())?)
            }
            Asked::Regress { scanner: (name, version), runs, fail_on } => {
                let outcome = regress(surveyor, (name, version), &benches, runs)?;
                if let Some(folder) = folder {
                    campaign::replace(&folder.join(super::junit::FILE), outcome.junit())?;
                }
                // Bypasses of which none could be replayed may all be open.
                let unknown = outcome.replayed_nothing().then_some("open");
                let mut states = outcome.bypasses.iter().map(|it| it.state.name()).chain(unknown);
                let fails = states.any(|it| fail_on.iter().any(|state| state == it));
                Answer::Regression { fails, outcome }
            }
        })
    }
}
