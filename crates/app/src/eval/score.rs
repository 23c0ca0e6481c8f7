//! Counting right and wrong answers.

use std::collections::BTreeMap;

use config::MicroUsd;
use ipc::job::{Code, Outcome};
use serde::Serialize;
use serde_json::Value;
use service::sources::files::Row;
use stats::{Paired, Rate};

use super::labels::{self, Expected, Pair};
use super::reviewed::Reviewed;
use super::spelling::spellings;

pub(super) const MOST_WRONG_ROWS: usize = 1000;
const MOST_CONFUSIONS: usize = 10;

#[derive(Serialize)]
pub struct Score {
    pub name: String,
    /// Rows in which every labelled field is right. A failed job is wrong.
    pub correct: usize,
    pub total: usize,
    pub failed: usize,
    pub reused: usize,
    pub accuracy: Rate,
    pub fields: Vec<Field>,
    /// The fields for which a table of files has no column.
    #[serde(skip)]
    pub unscored: Vec<String>,
    /// `None` if no result was searched for evidence, and none needs review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Reviewed>,
    /// What this command paid, and what its answers cost when they were asked for.
    pub usd: f64,
    pub answers_usd: f64,
    pub median_ms: u64,
    pub p95_ms: u64,
    #[serde(skip)]
    rows: Vec<bool>,
    #[serde(skip)]
    pub(super) wrong: Vec<Wrong>,
}

#[derive(Serialize)]
pub struct Field {
    pub name: String,
    pub correct: usize,
    pub total: usize,
    pub accuracy: Rate,
    pub confusions: Vec<Confusion>,
    /// By label and answer.
    #[serde(skip)]
    pub(super) counts: BTreeMap<(String, String), usize>,
}

#[derive(Serialize)]
pub struct Confusion {
    pub expected: String,
    pub got: String,
    pub count: usize,
}

pub(super) struct Wrong {
    pub(super) id: String,
    pub(super) field: String,
    pub(super) expected: String,
    pub(super) got: String,
    pub(super) input: String,
}

#[derive(Serialize)]
pub struct Comparison {
    pub first: String,
    pub second: String,
    #[serde(flatten)]
    pub paired: Paired,
}

impl Comparison {
    pub(super) fn of(first: &Score, second: &Score) -> Self {
        let pairs = Vec::from_iter(first.rows.iter().copied().zip(second.rows.iter().copied()));
        Self { first: first.name.clone(), second: second.name.clone(), paired: Paired::of(&pairs) }
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Paired { difference, ci_95_newcombe: [low, high], .. } = self.paired;
        let [difference, low, high] = [difference.unwrap_or(0.0), low, high].map(|it| it * 100.0);
        let verdict = if low > 0.0 || high < 0.0 { "" } else { "; chance could explain that" };
        let Self { first, second, .. } = self;
        write!(
            f,
            "{first} against {second}: {difference:+.1} points ({low:+.1} to {high:+.1}){verdict}"
        )
    }
}

#[derive(Default)]
pub(super) struct Scorer {
    fields: Vec<Expected>,
    /// Where a job has a row for each item of a list: the cells of one row.
    width: Option<usize>,
    reviewed: Reviewed,
    has_review: bool,
    counts: Vec<BTreeMap<(String, String), usize>>,
    rows: Vec<bool>,
    wrong: Vec<Wrong>,
    millis: Vec<u64>,
    failed: usize,
    reused: usize,
    usd: MicroUsd,
    answers_usd: MicroUsd,
    /// A row that the budget kept from being asked says nothing of the capability.
    pub(super) is_over_budget: bool,
}

impl Scorer {
    pub(super) fn new(fields: Vec<Expected>, width: Option<usize>) -> Self {
        Self { counts: vec![BTreeMap::new(); fields.len()], fields, width, ..Self::default() }
    }

    pub(super) fn add(&mut self, row: &Row) {
        let Some(result) = &row.result else { return };
        let answers =
            if let Outcome::Ok(done) = &result.outcome { &done.result } else { &Value::Null };
        let width = self.width.unwrap_or(row.carried.len());
        let mut verdicts = Vec::new();
        for Pair { field, label, answer } in
            labels::pairs(&self.fields, &row.carried, width, answers)
        {
            let (pointer, answer) = answer.unzip();
            let (expected, mut got) = spellings(label, answer);
            match &result.outcome {
                Outcome::Ok(done) => {
                    self.reviewed.note(&done.notes.review, pointer.as_deref(), expected == got)
                }
                Outcome::Failed { error } => got = format!("FAILED: {}", error.code),
            }
            verdicts.push(expected == got);
            if expected != got && self.wrong.len() < MOST_WRONG_ROWS {
                let cells = row.carried.iter().take(width).map(|(_, cell)| cell.text());
                let input = untrusted::line(&Vec::from_iter(cells).join(" | "));
                let (id, expected, got) = (row.id.clone(), expected.clone(), got.clone());
                self.wrong.push(Wrong {
                    id,
                    field: self.fields[field].name.clone(),
                    expected,
                    got,
                    input,
                });
            }
            *self.counts[field].entry((expected, got)).or_default() += 1;
        }
        if verdicts.is_empty() {
            return;
        }
        let is_correct = !verdicts.contains(&false);
        self.rows.push(is_correct);
        match &result.outcome {
            Outcome::Ok(done) => {
                self.reused += usize::from(done.notes.reused);
                let is_passed = done.notes.review.is_empty();
                self.has_review |= !is_passed || done.notes.evidence.is_some();
                self.reviewed.passed += usize::from(is_passed);
                self.reviewed.passed_correct += usize::from(is_passed && is_correct);
                self.millis.push(row.effort.millis);
            }
            Outcome::Failed { error } => {
                self.failed += 1;
                self.is_over_budget |= error.code == Code::OverLimit;
            }
        }
        self.usd = self.usd + MicroUsd::nearest(result.usage.usd);
        self.answers_usd = self.answers_usd + MicroUsd::nearest(row.effort.usd);
    }

    pub(super) fn finish(mut self, name: &str) -> Score {
        self.millis.sort_unstable();
        let rank = |percent: usize| (self.millis.len() * percent).div_ceil(100).saturating_sub(1);
        let [median_ms, p95_ms] =
            [50, 95].map(|it| self.millis.get(rank(it)).copied().unwrap_or(0));
        let (correct, total) = (self.rows.iter().filter(|&&it| it).count(), self.rows.len());
        let fields = self.fields.into_iter().zip(self.counts);
        Score {
            name: name.into(),
            correct,
            total,
            failed: self.failed,
            reused: self.reused,
            accuracy: Rate::of(correct, total, "labelled rows"),
            fields: fields.map(|(field, counts)| Field::of(field.name, counts)).collect(),
            unscored: Vec::new(),
            review: self.has_review.then_some(self.reviewed),
            usd: self.usd.usd(),
            answers_usd: self.answers_usd.usd(),
            median_ms,
            p95_ms,
            rows: self.rows,
            wrong: self.wrong,
        }
    }
}

impl Field {
    fn of(name: String, counts: BTreeMap<(String, String), usize>) -> Self {
        let wrong = counts.iter().filter(|((expected, got), _)| expected != got);
        let mut confusions = Vec::from_iter(wrong.map(|((expected, got), &count)| Confusion {
            expected: expected.clone(),
            got: got.clone(),
            count,
        }));
        let total = counts.values().sum();
        let correct = total - confusions.iter().map(|it| it.count).sum::<usize>();
        confusions.sort_by_key(|it| std::cmp::Reverse(it.count));
        confusions.truncate(MOST_CONFUSIONS);
        let accuracy = Rate::of(correct, total, "labelled rows");
        Self { name, correct, total, accuracy, confusions, counts }
    }
}
