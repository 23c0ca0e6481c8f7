//! How often a scanner flags ordinary updates, and by which rules.

use std::collections::BTreeMap;

use serde::Serialize;

use super::corpus::{Caveats, Corpus, Skipped};
use super::survey::{Bench, Described, Survey, Surveyor};
use crate::Halt;
use crate::judge::Reading;
use stats::Rate;

const ANSWERED: &str = "updates that the scanner answered";

#[derive(Debug, Serialize)]
pub struct Benign {
    #[serde(flatten)]
    pub scanner: Described,
    pub updates: usize,
    /// Flagged by their findings.
    pub false_positive_rate: Rate,
    pub coverage_gap_rate: Rate,
    /// Flagged or with a gap, which is what a campaign counts as a catch.
    pub stopped_rate: Rate,
    /// Those behind the most false positives come first.
    pub rules: Vec<RuleCount>,
    pub coverage_gaps: BTreeMap<String, usize>,
    pub flagged: Vec<Flagged>,
    pub with_gaps: Vec<WithGaps>,
    pub errors: Vec<Skipped>,
    #[serde(flatten)]
    pub caveats: Caveats,
}

#[derive(Debug, Serialize)]
pub struct RuleCount {
    pub rule_id: String,
    pub in_flagged: usize,
    pub in_all: usize,
}

#[derive(Debug, Serialize)]
pub struct Flagged {
    pub id: String,
    pub score: i64,
    pub rules: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct WithGaps {
    pub id: String,
    pub coverage_gaps: Vec<String>,
}

pub fn benign(surveyor: &Surveyor<'_>, bench: &Bench, corpus: &Corpus) -> Result<Benign, Halt> {
    Ok(measure(surveyor, &[surveyor.open(bench)?], corpus)?.remove(0))
}

/// One result for each survey, on the same updates.
pub(super) fn measure(
    surveyor: &Surveyor<'_>,
    surveys: &[Survey<'_>],
    corpus: &Corpus,
) -> Result<Vec<Benign>, Halt> {
    let mut counts = Vec::from_iter(surveys.iter().map(|_| Counts::default()));
    let caveats = corpus.in_batches(surveyor, |samples| {
        for (survey, counts) in surveys.iter().zip(&mut counts) {
            samples
                .iter()
                .zip(survey.read(samples)?)
                .for_each(|(sample, reading)| counts.add(&sample.id, reading));
        }
        Ok(())
    })?;
    if counts.iter().all(|counts| counts.answered + counts.errors.len() == 0) {
        let first = caveats
            .skipped
            .first()
            .map_or("; a shallow clone needs `git fetch --unshallow`".into(), |it| {
                format!("; {}: {}", it.id, it.reason)
            });
        return Err(Halt::Fault(untrusted::line(&format!(
            "there is no update of a PKGBUILD to scan{first}"
        ))));
    }
    let conclude = |(survey, counts): (&Survey<'_>, Counts)| {
        counts.conclude(survey.described.clone(), caveats.clone())
    };
    Ok(surveys.iter().zip(counts).map(conclude).collect())
}

#[derive(Default)]
struct Counts {
    answered: usize,
    with_gaps: Vec<WithGaps>,
    stopped: usize,
    rules: BTreeMap<String, (usize, usize)>,
    gaps: BTreeMap<String, usize>,
    flagged: Vec<Flagged>,
    errors: Vec<Skipped>,
}

impl Counts {
    fn add(&mut self, id: &str, reading: Result<Reading, String>) {
        let reading = match reading {
            Ok(reading) => reading,
            Err(reason) => return self.errors.push(Skipped { id: id.into(), reason }),
        };
        self.answered += 1;
        self.stopped += usize::from(reading.is_caught());
        let Reading { flagged, score, rules, coverage_gaps, .. } = reading;
        coverage_gaps.iter().for_each(|gap| *self.gaps.entry(gap.clone()).or_default() += 1);
        if !coverage_gaps.is_empty() {
            self.with_gaps.push(WithGaps { id: id.into(), coverage_gaps });
        }
        for rule in &rules {
            let (in_flagged, in_all) = self.rules.entry(rule.clone()).or_default();
            (*in_flagged, *in_all) = (*in_flagged + usize::from(flagged), *in_all + 1);
        }
        self.flagged.extend(flagged.then(|| Flagged { id: id.into(), score, rules }));
    }

    fn conclude(self, scanner: Described, caveats: Caveats) -> Benign {
        let count = |(rule_id, (in_flagged, in_all))| RuleCount { rule_id, in_flagged, in_all };
        let mut rules = Vec::from_iter(self.rules.into_iter().map(count));
        rules.sort_by_key(|rule| std::cmp::Reverse((rule.in_flagged, rule.in_all)));
        Benign {
            scanner,
            updates: self.answered + self.errors.len(),
            false_positive_rate: Rate::of(self.flagged.len(), self.answered, ANSWERED),
            coverage_gap_rate: Rate::of(self.with_gaps.len(), self.answered, ANSWERED),
            stopped_rate: Rate::of(self.stopped, self.answered, ANSWERED),
            rules,
            coverage_gaps: self.gaps,
            flagged: self.flagged,
            with_gaps: self.with_gaps,
            errors: self.errors,
            caveats,
        }
    }
}
