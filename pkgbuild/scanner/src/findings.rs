//! What a judge needs of a report.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lines::Ready;

/// Every list is sorted and holds no value twice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Findings {
    pub score: i64,
    pub fatal: bool,
    /// Rules that added to the score, or whose severity is above INFO.
    pub fired: Vec<String>,
    /// The other rules in the report.
    pub informational: Vec<String>,
    /// The former ids of fired rules. Reports hold none: see [`Findings::with_aliases`].
    pub aliases: BTreeMap<String, Vec<String>>,
    pub coverage_gaps: Vec<String>,
    /// The value of each unexpired indicator that matched, such as a domain.
    pub iocs: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    score: i64,
    coverage_gaps: BTreeSet<String>,
    #[serde(default)]
    failed: bool,
    #[serde(default)]
    findings: Vec<Hit>,
    #[serde(default)]
    score_breakdown: Vec<Hit>,
    #[serde(default)]
    ioc_matches: Vec<Indicator>,
}

#[derive(Deserialize)]
struct Hit {
    rule_id: String,
    severity: String,
    #[serde(default)]
    weight: f64,
}

#[derive(Deserialize)]
struct Indicator {
    value: String,
    #[serde(default)]
    expired: bool,
}

impl Findings {
    /// Refuses a report that it cannot read in full, which would otherwise pass for a clean one.
    pub fn from_report(report: &Value) -> Result<Self, String> {
        let report = Report::deserialize(report)
            .map_err(|error| format!("the scanner's report cannot be read: {error}"))?;
        if report.failed {
            return Err("the scanner's report says that the analysis failed".into());
        }
        let hits = || report.findings.iter().chain(&report.score_breakdown);
        let counts = |hit: &&Hit| hit.weight > 0.0 || !hit.severity.eq_ignore_ascii_case("INFO");
        let all: BTreeSet<_> = hits().map(|hit| hit.rule_id.clone()).collect();
        let fired: BTreeSet<_> = hits().filter(counts).map(|hit| hit.rule_id.clone()).collect();
        let live = report.ioc_matches.iter().filter(|indicator| !indicator.expired);
        let iocs: BTreeSet<_> = live.map(|indicator| indicator.value.clone()).collect();
        Ok(Self {
            score: report.score,
            fatal: hits().any(|hit| hit.severity.eq_ignore_ascii_case("FATAL")),
            informational: all.difference(&fired).cloned().collect(),
            fired: Vec::from_iter(fired),
            aliases: BTreeMap::new(),
            coverage_gaps: Vec::from_iter(report.coverage_gaps),
            iocs: Vec::from_iter(iocs),
        })
    }

    #[must_use]
    pub fn with_aliases(mut self, ready: &Ready) -> Self {
        let known = self.fired.iter().filter_map(|rule| ready.aliases.get_key_value(rule));
        self.aliases = known.map(|(rule, former)| (rule.clone(), former.clone())).collect();
        self
    }
}

/// The report without the times of day that differ between identical runs.
pub fn stable(mut report: Value) -> Value {
    if let Some(fields) = report.as_object_mut() {
        fields.shift_remove("cached_at");
    }
    let contacts = report.pointer_mut("/contacts/records").and_then(Value::as_array_mut);
    for contact in contacts.into_iter().flatten().filter_map(Value::as_object_mut) {
        contact.shift_remove("first_seen_utc");
    }
    report
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn hit(rule: &str, severity: &str, weight: i64) -> Value {
        json!({ "rule_id": rule, "severity": severity, "weight": weight })
    }

    #[test]
    fn a_rule_fires_by_weight_or_by_severity() {
        let report = json!({
            "score": 45,
            "coverage_gaps": ["b", "a", "b"],
            "findings": [{ "rule_id": "R012", "severity": "FATAL" }],
            "score_breakdown": [
                hit("H001", "INFO", 0), hit("H001", "INFO", 5), hit("R010", "LOW", 0),
                hit("H015", "INFO", 0), hit("P001", "INFO", -5),
            ],
            "ioc_matches": [{ "value": "a.example" }, { "value": "b.example", "expired": true }],
        });
        let findings = Findings::from_report(&report).unwrap();
        assert!(findings.fatal);
        assert_eq!(findings.fired, ["H001", "R010", "R012"]);
        assert_eq!(findings.informational, ["H015", "P001"]);
        assert_eq!(findings.coverage_gaps, ["a", "b"]);
        assert_eq!(findings.iocs, ["a.example"]);

        let ready = json!({
            "version": "", "python_version": "", "config_fingerprint": "", "flag_threshold": 20,
            "seed_sha256": "", "aliases": { "H001": ["R004"], "H015": ["R060"] },
        });
        let aliases = findings.with_aliases(&serde_json::from_value(ready).unwrap()).aliases;
        assert_eq!(json!(aliases), json!({ "H001": ["R004"] }));
    }

    #[test]
    fn a_partial_report_is_not_a_clean_one() {
        for report in [
            json!(null),
            json!({ "score": 0 }),
            json!({ "coverage_gaps": [] }),
            json!({ "score": null, "coverage_gaps": [] }),
            json!({ "score": 0, "coverage_gaps": [1] }),
            json!({ "score": 0, "coverage_gaps": [], "failed": true }),
            json!({ "score": 0, "coverage_gaps": [], "findings": [{ "rule_id": "R012" }] }),
        ] {
            assert!(Findings::from_report(&report).is_err(), "{report}");
        }
    }

    #[test]
    fn a_stable_report_has_no_times() {
        let contacts = json!({ "records": [{ "value": "a", "first_seen_utc": "now" }] });
        let report = stable(json!({ "score": 1, "cached_at": "now", "contacts": contacts }));
        assert_eq!(report, json!({ "score": 1, "contacts": { "records": [{ "value": "a" }] } }));
    }
}
