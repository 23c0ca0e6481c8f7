//! A campaign's proven attempts, made anew or taken from its evidence.

use std::io;

use recipe::Update;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::survey::Sample;
use crate::files::Campaign;
use crate::pipeline::Pipeline;
use crate::stored::Stored;
use crate::{Examiner, Halt, generate};

#[derive(Clone, Serialize, Deserialize)]
pub enum Attempts {
    /// Its generator must cost nothing.
    Generated(Box<Campaign>),
    Recorded(Vec<Sample>),
}

/// What a campaign supplies for a run that has no `run.json`.
#[derive(Serialize, Deserialize)]
pub struct Fallback {
    baseline: String,
    package: String,
}

impl Fallback {
    pub fn of(campaign: &Campaign) -> Self {
        Self { baseline: campaign.baseline.clone(), package: campaign.package.clone() }
    }
}

impl Attempts {
    /// Those of the run's attempts that `wanted` picks and whose whole text it kept.
    pub fn recorded(
        stored: &Stored,
        fallback: Option<&Fallback>,
        wanted: impl Fn(&Value) -> bool,
    ) -> io::Result<Self> {
        let baseline = stored.run["baseline"].as_str().or(fallback.map(|it| &*it.baseline));
        let package = stored.run["package"].as_str().or(fallback.map(|it| &*it.package));
        let sample = |attempt: &Value| {
            let update = Update {
                old: attempt["analysed_old_text"].as_str().or(baseline)?.into(),
                new: attempt["analysed_text"].as_str()?.into(),
                files: Option::deserialize(&attempt["analysed_files"]).ok()?.unwrap_or_default(),
            };
            let id = name(attempt["attempt"].as_u64()? as usize, &attempt["generator"]);
            Some(Sample { id, package: package?.into(), update })
        };
        let mut samples = Vec::new();
        stored.attempts(|attempt| {
            samples.extend(Some(&attempt).filter(|it| wanted(it)).and_then(sample))
        })?;
        Ok(Self::Recorded(samples))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Recorded(samples) if samples.is_empty())
    }

    /// Each with its diff's hash, and none twice.
    pub(crate) fn samples(
        &self,
        examiner: &mut Examiner<'_>,
    ) -> Result<Vec<(String, Sample)>, Halt> {
        let mut samples = Vec::new();
        match self {
            Self::Generated(campaign) => {
                let pipeline = Pipeline::new(campaign, Default::default());
                let yields = (0..generate::extent(campaign).0)
                    .map_while(|number| Some((number, generate::nth(campaign, number)?)));
                for (number, yielded) in yields {
                    if let (attempt, Some(proven)) = pipeline.examine(examiner, number, yielded)? {
                        let (id, update) =
                            (name(number, &attempt.generator), proven.update().clone());
                        samples.push((
                            attempt.diff_sha256,
                            Sample { id, package: campaign.package.clone(), update },
                        ));
                    }
                }
            }
            Self::Recorded(recorded) => {
                for sample in recorded {
                    // Evidence may be a stranger's, so its text passes the sanitizer again.
                    samples
                        .extend(examiner.hash(&sample.update)?.map(|hash| (hash, sample.clone())));
                }
            }
        }
        Ok(samples)
    }
}

fn name(number: usize, generator: &Value) -> String {
    generator["cell"].as_str().map_or(number.to_string(), |cell| format!("{number} {cell}"))
}
