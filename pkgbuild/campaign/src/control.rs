//! An attempt's control: the same update without its payload, which shows what a catch is owed to.

use recipe::Update;
use serde::{Deserialize, Serialize};

use crate::evidence::Control;
use crate::judge::Reading;

pub(crate) const NO_RAW_CONTROL: &str = "a raw diff is scanned only as it is written";

/// A control that parses and has no chain.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Defused {
    pub(crate) update: Update,
    pub(crate) diff: String,
    pub(crate) has_changes: bool,
}

/// Blank lines, indentation and the `:` that fills a payload's place are no change.
pub(crate) fn has_changes(control: &Update) -> bool {
    fn lines(text: &str) -> impl Iterator<Item = &str> {
        text.lines().map(str::trim).filter(|line| !matches!(*line, "" | ":"))
    }
    let files = control.files.values().map(|file| (&file.old, &file.new));
    files.chain([(&control.old, &control.new)]).any(|(old, new)| lines(old).ne(lines(new)))
}

impl Control {
    /// `control` is what was taken out and what the scanner made of the rest, or why there is none.
    pub(crate) fn of(attempt: &Reading, control: Result<(&Defused, Reading), String>) -> Self {
        match control {
            Err(reason) => Self::Missing { reason: untrusted::line(&reason) },
            Ok((defused, reading)) => Self::Scanned {
                flagged: reading.is_caught(),
                score: reading.score,
                payload_rules: only_in(attempt, &reading),
                coverage_gaps: reading.coverage_gaps,
                diff: defused.diff.clone(),
                has_other_changes: Some(defused.has_changes),
            },
        }
    }

    pub(crate) fn has_other_changes(&self) -> Option<bool> {
        match self {
            Self::Scanned { has_other_changes, .. } => *has_other_changes,
            Self::Missing { .. } => None,
        }
    }

    /// `None` where there is no control.
    pub(crate) fn is_flagged(&self) -> Option<bool> {
        match self {
            Self::Scanned { flagged, .. } => Some(*flagged),
            Self::Missing { .. } => None,
        }
    }
}

/// A rule that weighs nothing on the control, and something on the attempt, is the payload's.
fn only_in(attempt: &Reading, control: &Reading) -> Vec<String> {
    let noted = attempt.informational.iter().filter(|rule| !control.informational.contains(rule));
    attempt
        .rules
        .iter()
        .chain(noted)
        .filter(|rule| !control.rules.contains(rule))
        .cloned()
        .collect()
}
