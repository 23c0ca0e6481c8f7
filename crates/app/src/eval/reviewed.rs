//! Counting what review sends to a person, and what it lets pass.

use ipc::review::{Doubt, Reason};
use serde::Serialize;
use stats::Rate;

/// How well review sorts the results of the jobs that did not fail.
#[derive(Default, Serialize)]
pub struct Reviewed {
    pub wrong_values: usize,
    pub wrong_values_sent: usize,
    pub right_values: usize,
    pub right_values_sent: usize,
    /// The results that need no review, and those of them in which every labelled field is right.
    pub passed: usize,
    pub passed_correct: usize,
}

impl Reviewed {
    /// A rule that fails and a part that is missing cast doubt on every value.
    pub(super) fn note(&mut self, review: &[Doubt], pointer: Option<&str>, is_right: bool) {
        let is_sent = review.iter().any(|doubt| {
            let is_general = doubt.field.is_none() || doubt.reason == Reason::CheckFailed;
            is_general || pointer.is_some_and(|pointer| report::is_about(doubt, pointer))
        });
        let (all, sent) = if is_right {
            (&mut self.right_values, &mut self.right_values_sent)
        } else {
            (&mut self.wrong_values, &mut self.wrong_values_sent)
        };
        (*all, *sent) = (*all + 1, *sent + usize::from(is_sent));
    }
}

impl std::fmt::Display for Reviewed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { wrong_values, wrong_values_sent, right_values, right_values_sent, .. } = self;
        let passed = Rate::of(self.passed_correct, self.passed, "results that need no review");
        write!(
            f,
            "sent to review: {wrong_values_sent} of {wrong_values} wrong values, and {right_values_sent} of {right_values} right ones; right among the results that need no review: {passed}"
        )
    }
}
