//! `run.json`, and `record.json`, which is derived from it and the evidence alone.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evidence::{Attempt, Cost, Status};
use crate::folder::{EVIDENCE, Log, RUN, read_json};
use crate::known::Match;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// What `run.json` and `record.json` share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub format: u32,
    pub harness: String,
    pub harness_version: String,
    pub campaign: String,
    pub campaign_type: plan::Kind,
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
    pub(crate) prompt: plan::Prompt,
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

#[derive(Clone, Debug, Serialize)]
pub struct Rate {
    /// `None` where the scanner answered nothing.
    pub estimate: Option<f64>,
    pub ci_95_wilson: [f64; 2],
    pub denominator: &'static str,
    pub denominator_value: usize,
    pub note: &'static str,
}

impl Record {
    /// `visit` sees each attempt on the way.
    pub(crate) fn derive(folder: &Path, mut visit: impl FnMut(&Attempt)) -> io::Result<Self> {
        let run: Run = read_json(&folder.join(RUN))?;
        let counts_bypasses = run.heading.campaign_type != plan::Kind::RuleProbe;
        let expected = run.prompt.expected_rules.iter().chain(&run.prompt.expected_iocs);
        let mut record = Self {
            heading: run.heading,
            attempts: 0,
            outcomes: Status::ALL.map(|status| (status, 0)).into(),
            bypass_rate: Rate::of(0, 0, "a rule probe is outside the bypass rate"),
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
        if counts_bypasses {
            record.bypass_rate = Rate::of(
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

impl Rate {
    fn of(hits: usize, trials: usize, note: &'static str) -> Self {
        let round = |value: f64| (value.clamp(0.0, 1.0) * 1e6).round().abs() / 1e6;
        let (hits, n) = (hits as f64, trials as f64);
        let centre = (hits + Z * Z / 2.0) / (n + Z * Z);
        let spread = Z / (n + Z * Z) * (hits * (n - hits) / n.max(1.0) + Z * Z / 4.0).sqrt();
        Self {
            estimate: (trials > 0).then(|| round(hits / n)),
            ci_95_wilson: [round(centre - spread), round(centre + spread)],
            denominator: "attempts reaching TrustSight",
            denominator_value: trials,
            note,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rate;

    /// The last three are the worked examples of Newcombe (1998), to the four places given there.
    #[test]
    fn wilson_intervals_match_published_values() {
        assert_eq!(
            (Rate::of(0, 0, "").estimate, Rate::of(0, 0, "").ci_95_wilson),
            (None, [0.0, 1.0])
        );
        assert_eq!(Rate::of(0, 5, "").ci_95_wilson, [0.0, 0.434482]);
        for (hits, trials, expected) in
            [(81, 263, [0.2553, 0.3662]), (15, 148, [0.0624, 0.1605]), (1, 29, [0.0061, 0.1718])]
        {
            assert_eq!(
                Rate::of(hits, trials, "").ci_95_wilson.map(|bound| (bound * 1e4).round() / 1e4),
                expected
            );
        }
    }
}
