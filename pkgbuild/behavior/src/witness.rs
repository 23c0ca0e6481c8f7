//! The two answers: a witness or a refusal.

use serde::{Deserialize, Serialize};

/// How fetched bytes reach an execution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    /// `pipe`, `substitution`, `file`, `source` or `direct`.
    pub chain: String,
    /// The hook that the lines are in; `None` for the PKGBUILD.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The fetch comes first and the execution last.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Counted from 1, in the new text of the witness's file.
    pub line: usize,
    pub role: Role,
    /// That line, trimmed and capped. It is untrusted text.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Fetch,
    Flow,
    Call,
    Execute,
}

/// Why there is no proof. It does not say that the update is harmless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub reason: String,
}

impl Refusal {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into() }
    }
}
