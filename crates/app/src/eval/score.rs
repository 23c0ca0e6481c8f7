//! Counting right and wrong answers.

use std::collections::BTreeMap;

use config::MicroUsd;
use ipc::job::{Code, Outcome};
use ipc::table::{Cell, find};
use serde::Serialize;
use serde_json::Value;
use service::sources::files::Row;
use stats::{Paired, Rate};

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
    /// Each field's name, its path and the column of its labels.
    fields: Vec<(String, Vec<String>, String)>,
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

/// One spelling for a label and an answer that mean the same. The answer's type decides.
fn spelling(text: &str, answer: &Value) -> String {
    let text = Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
    match (answer, &*text) {
        (Value::Bool(_), "yes" | "y" | "1") => "true".into(),
        (Value::Bool(_), "no" | "n" | "0") => "false".into(),
        // Longer ones are ids, which a float would round.
        (Value::Number(answer), _) if text.bytes().filter(u8::is_ascii_digit).count() <= 15 => {
            let grouped = [(',', '.'), ('.', ','), (' ', ','), (' ', '.')].into_iter();
            let grouped = grouped.filter(|_| text.contains([',', ' ']));
            let mut readings = grouped.filter_map(|marks| grouped_number(&text, marks));
            let number = readings.find(|&it| Some(it) == answer.as_f64()).or(text.parse().ok());
            number.map_or(text.clone(), |number| number.to_string())
        }
        (Value::Array(_) | Value::Object(_), _) => match untrusted::json::parse(text.as_bytes()) {
            Ok(mut value) => {
                value.sort_all_objects();
                value.to_string()
            }
            Err(_) => text,
        },
        _ => text,
    }
}

/// A number as a spreadsheet saves it, such as `1,234.5` or `1.234,5`.
fn grouped_number(text: &str, (thousands, point): (char, char)) -> Option<f64> {
    let (whole, fraction) = text.split_once(point).unwrap_or((text, "0"));
    let is_grouped = whole.split(thousands).skip(1).all(|group| group.len() == 3);
    format!("{}.{fraction}", whole.replace(thousands, "")).parse().ok().filter(|_| is_grouped)
}

impl Scorer {
    pub(super) fn new(fields: Vec<(String, Vec<String>, String)>) -> Self {
        Self { counts: vec![BTreeMap::new(); fields.len()], fields, ..Self::default() }
    }

    pub(super) fn add(&mut self, row: &Row) {
        let Some(result) = &row.result else { return };
        let names = Vec::from_iter(row.carried.iter().map(|(name, _)| name));
        let mut verdicts = Vec::new();
        for ((field, path, column), counts) in self.fields.iter().zip(&mut self.counts) {
            let label = find(&names, column).ok().map(|at| row.carried[at].1.plain());
            let Some(label) = label.filter(|label| !label.is_blank()) else { continue };
            let (expected, got) = match &result.outcome {
                Outcome::Ok(done) => {
                    let answer = report::field(&done.result, path);
                    (spelling(label.text(), answer), spelling(Cell::from(answer).text(), answer))
                }
                // In capitals, so that no label is the same.
                Outcome::Failed { error } => {
                    (spelling(label.text(), &Value::Null), format!("FAILED: {}", error.code))
                }
            };
            verdicts.push(expected == got);
            if expected != got && self.wrong.len() < MOST_WRONG_ROWS {
                let cells = row.carried.iter().map(|(_, cell)| cell.text());
                let input = untrusted::line(&Vec::from_iter(cells).join(" | "));
                let (id, expected, got) = (row.id.clone(), expected.clone(), got.clone());
                self.wrong.push(Wrong { id, field: field.clone(), expected, got, input });
            }
            *counts.entry((expected, got)).or_default() += 1;
        }
        if verdicts.is_empty() {
            return;
        }
        self.rows.push(verdicts.into_iter().all(|is_right| is_right));
        match &result.outcome {
            Outcome::Ok(done) => {
                self.reused += usize::from(done.notes.reused);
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
            fields: fields.map(|((name, ..), counts)| Field::of(name, counts)).collect(),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_label_that_is_a_number_may_have_a_decimal_comma_or_groups() {
        let is_right = |label, answer: Value| {
            spelling(label, &answer) == spelling(&answer.to_string(), &answer)
        };
        for label in ["1234.50", "1234,5", "1,234.50", "1.234,50", "1\u{a0}234,5"] {
            assert!(is_right(label, json!(1234.5)) && !is_right(label, json!(12345)), "{label}");
        }
        assert!(is_right("-1,234", json!(-1234)) && !is_right("12,5", json!(125)));
    }

    #[test]
    fn a_label_that_is_json_may_be_laid_out_in_any_way() {
        let answer = json!([{"b": 1, "a": "x"}, 2]);
        let got = spelling(&answer.to_string(), &answer);
        assert_eq!(spelling(r#"[ {"a": "X", "b": 1}, 2 ]"#, &answer), got);
        assert_ne!(spelling(r#"[2, {"a": "x", "b": 1}]"#, &answer), got);
    }
}
