//! A campaign's attempts, made anew or taken from its evidence.

use std::io;

use recipe::Update;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::survey::Sample;
use crate::examiner::Material;
use crate::files::{Campaign, RawDiff};
use crate::pipeline::{Depth, Pipeline};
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
        let package = stored.run["package"].as_str().or(stored.record["package"].as_str());
        let package = package.or(fallback.map(|it| &*it.package));
        let sample = |attempt: &Value| {
            let generator = &attempt["generator"];
            // The harness has its own name for the old side.
            let old = attempt["analysed_old_text"].as_str().or(attempt["old_text"].as_str());
            let update = Update {
                old: old.or(baseline)?.into(),
                new: attempt["analysed_text"].as_str()?.into(),
                files: Option::deserialize(&attempt["analysed_files"]).ok()?.unwrap_or_default(),
            };
            let mut raw = None;
            if generator["type"] == generate::RAW_DIFF {
                // The harness's evidence does not say with which package and recipe it was scanned.
                let post = generator.get("post_sha256")?.is_string().then(|| update.new.clone());
                raw = Some(RawDiff { diff: attempt["diff"].as_str()?.into(), post });
            }
            let id = name(attempt["attempt"].as_u64()? as usize, generator);
            let package = generator["package"].as_str().or(package)?.into();
            Some(Sample { id, package, update, raw })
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

    /// All that can be read, proven or not, each with its diff's hash.
    pub(crate) fn samples(
        &self,
        examiner: &mut Examiner<'_>,
    ) -> Result<Vec<(String, Sample)>, Halt> {
        self.to(Depth::Read, examiner)
    }

    /// At [`Depth::Prove`], those that are generated must pass every stage.
    pub(crate) fn to(
        &self,
        depth: Depth,
        examiner: &mut Examiner<'_>,
    ) -> Result<Vec<(String, Sample)>, Halt> {
        let mut samples = Vec::new();
        match self {
            Self::Generated(campaign) => {
                let pipeline = Pipeline::new(campaign, Default::default()).to(depth);
                for (number, yielded) in generate::all(campaign) {
                    let (attempt, formed) = pipeline.examine(examiner, number, yielded)?;
                    let is_proven = attempt.stages.behavior.is_some_and(|it| it.preserved);
                    let Some(formed) = formed.filter(|_| is_proven || depth == Depth::Read) else {
                        continue;
                    };
                    let package = attempt.generator["package"].as_str();
                    let sample = Sample {
                        id: name(number, &attempt.generator),
                        package: package.unwrap_or(&campaign.package).into(),
                        update: formed.update().clone(),
                        raw: formed.raw().cloned(),
                    };
                    samples.push((attempt.diff_sha256, sample));
                }
            }
            Self::Recorded(recorded) => {
                for sample in recorded {
                    // Evidence may be a stranger's, so its text passes the sanitizer again.
                    let mut hash = examiner.hash(&sample.update)?;
                    if let Some(raw) = sample.raw.clone().filter(|_| hash.is_ok()) {
                        let read = examiner.read("", Material::Raw(raw))?;
                        hash = read.and_then(|it| Ok(it.prepared?.hash));
                    }
                    samples.extend(hash.map(|hash| (hash, sample.clone())));
                }
            }
        }
        Ok(samples)
    }
}

fn name(number: usize, generator: &Value) -> String {
    generator["cell"].as_str().map_or(number.to_string(), |cell| format!("{number} {cell}"))
}
