//! The JSON lines that pass between a campaign and the adapter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The adapter's first line. After an error, it exits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hello {
    Ready(Ready),
    Error(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ready {
    pub version: String,
    pub python_version: String,
    pub config_fingerprint: String,
    pub flag_threshold: i64,
    /// 64 hexadecimal digits for a seeded database, and otherwise empty.
    pub seed_sha256: String,
    /// The former ids of each renamed rule, by its present id.
    #[serde(default)]
    pub aliases: BTreeMap<String, Vec<String>>,
    /// The present id of every rule. Empty if the scanner cannot list them.
    #[serde(default)]
    pub rules: Vec<String>,
    /// The rules that no diff can set off, each with the scanner's reason.
    #[serde(default)]
    pub unreachable: BTreeMap<String, String>,
    /// The scanner's rule for "flagged", in words.
    #[serde(default)]
    pub flagged_when: String,
    #[serde(default)]
    pub reads_companions: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Analysis<'a> {
    pub package: &'a str,
    pub old: &'a str,
    pub new: &'a str,
    pub files: &'a BTreeMap<String, recipe::Companion>,
    /// For a scanner that reads diffs: one to scan as it is, and the PKGBUILD after it.
    pub diff: Option<&'a str>,
    pub post: Option<&'a str>,
    /// Sees the database that the next analysis will see, and leaves no trace in it.
    pub control: bool,
    /// Sees the pristine database even when others accumulate, and leaves no trace in theirs.
    pub canary: bool,
}

/// The reply to one [`Analysis`]. After an error, the adapter goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Answer {
    Report { report: Value, config_fingerprint: String },
    Error { error: String },
}
