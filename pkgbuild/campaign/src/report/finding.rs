//! A report's findings, joined with its score's breakdown: either may name rules that the other lacks.

use std::collections::{BTreeMap, VecDeque};

use super::field::Field;

pub struct Finding<'a> {
    pub rule: Field<'a>,
    pub severity: Field<'a>,
    pub weight: Field<'a>,
    pub message: Field<'a>,
    pub file: Field<'a>,
    pub line: Field<'a>,
}

impl<'a> Finding<'a> {
    fn new(found: Field<'a>, scored: Field<'a>) -> Self {
        let either = |key| found.at(key).or(scored.at(key));
        Self {
            rule: either("rule_id"),
            severity: either("severity"),
            weight: either("weight"),
            message: either("reason").or(either("message")).or(either("description")),
            file: either("file"),
            line: either("line"),
        }
    }

    pub fn is_informational(&self) -> bool {
        self.severity.raw().eq_ignore_ascii_case("info")
    }
}

pub fn findings(report: Field<'_>) -> Vec<Finding<'_>> {
    let mut scored = BTreeMap::<_, VecDeque<_>>::new();
    for entry in report.at("score_breakdown").items() {
        scored.entry(entry.at("rule_id").raw()).or_default().push_back(entry);
    }
    let mut all = Vec::new();
    for found in report.at("findings").items() {
        let entry = scored.get_mut(found.at("rule_id").raw()).and_then(VecDeque::pop_front);
        all.push(Finding::new(found, entry.unwrap_or(Field::ABSENT)));
    }
    all.extend(scored.into_values().flatten().map(|entry| Finding::new(Field::ABSENT, entry)));
    all.sort_by_key(Finding::is_informational);
    all
}
