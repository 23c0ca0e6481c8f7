//! The table of rules against attempts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use super::attempt::Attempt;
use super::field::{Capped, Field, MAX_ITEMS};
use super::listing::Group;
use super::visible::Visible;

const MAX_COLUMNS: usize = 80;

#[derive(Template)]
#[template(path = "matrix.html")]
pub struct Matrix<'a> {
    pub scanned: usize,
    has_controls: bool,
    columns: Vec<&'a Attempt<'a>>,
    rows: Capped<Row<'a>>,
}

impl askama::filters::HtmlSafe for Matrix<'_> {}

struct Row<'a> {
    rule: Visible<'a>,
    severity: Field<'a>,
    is_informational: bool,
    /// The places of the attempts.
    fired: BTreeSet<usize>,
    payload_only: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(attempts: &'a [Attempt<'a>], groups: &[Group<'a>]) -> Self {
        let mut rows = BTreeMap::new();
        for attempt in attempts {
            for finding in attempt.findings.iter().filter(|it| !it.rule.raw().is_empty()) {
                let rule = finding.rule.raw();
                let row = rows.entry(rule).or_insert_with(|| Row {
                    rule: Visible(rule),
                    severity: finding.severity,
                    is_informational: finding.is_informational(),
                    fired: BTreeSet::new(),
                    payload_only: 0,
                });
                if row.is_informational && !finding.is_informational() {
                    (row.severity, row.is_informational) = (finding.severity, false);
                }
                let is_new = row.fired.insert(attempt.place);
                row.payload_only += usize::from(is_new && attempt.is_payload_rule(rule));
            }
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| (row.is_informational, Reverse(row.fired.len())));
        let is_scanned = |attempt: &&Attempt| attempt.scan.at("report").is_set();
        let linked = groups.iter().flat_map(|group| group.full.iter().copied());
        Self {
            scanned: attempts.iter().filter(is_scanned).count(),
            has_controls: attempts.iter().any(|attempt| attempt.is_control_flagged().is_some()),
            columns: linked.filter(is_scanned).take(MAX_COLUMNS).collect(),
            rows: Capped::new(rows, MAX_ITEMS),
        }
    }
}

impl Row<'_> {
    /// A class, and a sign that says the same without colour.
    fn mark(&self, attempt: &Attempt) -> Option<(&'static str, char)> {
        self.fired.contains(&attempt.place).then(|| match attempt.is_control_flagged() {
            _ if attempt.is_payload_rule(self.rule.0) => ("payload", '●'),
            Some(_) => ("scaffolding", '○'),
            None => ("fired", '■'),
        })
    }
}
