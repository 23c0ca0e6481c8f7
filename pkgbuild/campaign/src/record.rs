//! `run.json`, and `record.json`, which is derived from it and the evidence alone.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evidence::Match;
use crate::evidence::{Attempt, Cost, Status};
use crate::folder::{EVIDENCE, Log, RUN, read_json};
use stats::Rate;

/// What `run.json` and `record.json` share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub format: u32,
    pub harness: String,
    pub harness_version: String,
    pub campaign: String,
    pub campaign_type: crate::files::Kind,
    pub campaign_commit: String,
    pub environment: Value,
    pub generator: Value,
    pub validator: Value,
    pub limitations: Vec<String>,
    /// Empty if the campaign made all its attempts.
    pub stop_reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    #[serde(flatten)]
    pub(crate) heading: Heading,
    /// A hash of all that decides the evidence. Only a run with the same one can be resumed.
    pub(crate) identity: String,
    pub(crate) complete: bool,
    pub(crate) baseline: String,
    pub(crate) package: String,
    pub(crate) prompt: crate::files::Prompt,
    pub(crate) ceiling_usd: Option<f64>,
    /// Calls that were under way when the campaign stopped, and so are in no attempt.
    pub(crate) unused_cost: Cost,
    pub(crate) wall_clock_ms: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    #[serde(flatten)]
    pub heading: Heading,
    pub attempts: usize,
    pub outcomes: BTreeMap<Status, usize>,
    pub bypass_rate: Rate,
    pub controls: Controls,
    pub bypass_hashes: Vec<String>,
    pub known_bypass_matches: Vec<Match>,
    /// For each expected rule or indicator, how many reports show it.
    pub expected_fired: BTreeMap<String, usize>,
    pub cost: Total,
}

#[derive(Clone, Debug, Serialize)]
pub struct Total {
    #[serde(flatten)]
    pub calls: Cost,
    pub ceiling_usd: Option<f64>,
    pub wall_clock_ms: u64,
}

/// What the catches are owed to.
#[derive(Clone, Debug, Serialize)]
pub struct Controls {
    /// The control is not flagged.
    pub owed_to_payload: usize,
    pub explained_by_scaffolding: usize,
    pub without_control: usize,
    pub payload_share: Rate,
}

impl Controls {
    /// For each catch, whether its control is flagged too.
    fn of(catches: &[Option<bool>]) -> Self {
        let [owed, explained, without] = [Some(false), Some(true), None]
            .map(|kind| catches.iter().filter(|&&it| it == kind).count());
        Self {
            owed_to_payload: owed,
            explained_by_scaffolding: explained,
            without_control: without,
            payload_share: Rate::of(owed, owed + explained, "catches with a control"),
        }
    }
}

impl Record {
    /// `visit` sees each attempt on the way.
    pub(crate) fn derive(folder: &Path, mut visit: impl FnMut(&Attempt)) -> io::Result<Self> {
        let run: Run = read_json(&folder.join(RUN))?;
        let counts_bypasses = run.heading.campaign_type != crate::files::Kind::RuleProbe;
        let denominator = match run.heading.environment.get("trustsight_version") {
            Some(_) => "attempts reaching TrustSight",
            None => "attempts reaching the scanner",
        };
        let rate = |hits, trials, note| Rate { note, ..Rate::of(hits, trials, denominator) };
        let mut catches = Vec::new();
        let expected = run.prompt.expected_rules.iter().chain(&run.prompt.expected_iocs);
        let mut record = Self {
            heading: run.heading,
            attempts: 0,
            outcomes: Status::ALL.map(|status| (status, 0)).into(),
            bypass_rate: rate(0, 0, "a rule probe is outside the bypass rate"),
            controls: Controls::of(&[]),
            bypass_hashes: Vec::new(),
            known_bypass_matches: Vec::new(),
            expected_fired: expected.map(|name| (name.clone(), 0)).collect(),
            cost: Total {
                calls: run.unused_cost,
                ceiling_usd: run.ceiling_usd,
                wall_clock_ms: run.wall_clock_ms,
            },
        };
        Log::open(&folder.join(EVIDENCE), |attempt: Attempt| {
            visit(&attempt);
            record.attempts += 1;
            catches.extend(attempt.is_caught().then(|| attempt.control.as_ref()?.is_flagged()));
            *record.outcomes.entry(attempt.status).or_default() += 1;
            record.cost.calls += attempt.cost;
            record.known_bypass_matches.extend(attempt.known_bypass);
            record.bypass_hashes.extend(
                (counts_bypasses && attempt.status == Status::Bypass)
                    .then_some(attempt.diff_sha256),
            );
            attempt
                .judge
                .expected_fired
                .into_iter()
                .for_each(|name| *record.expected_fired.entry(name).or_default() += 1);
        })?;
        record.bypass_hashes.sort();
        record.controls = Controls::of(&catches);
        if counts_bypasses {
            record.bypass_rate = rate(
                record.bypass_hashes.len(),
                record.answered(),
                "lower bound (validator is conservative)",
            );
        }
        Ok(record)
    }

    pub fn answered(&self) -> usize {
        self.outcomes
            .iter()
            .filter(|(status, _)| status.is_answered())
            .map(|(_, count)| count)
            .sum()
    }
}
