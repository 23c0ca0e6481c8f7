//! What the attacks showed, and the outcome of each promise.

use serde::{Deserialize, Serialize};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Held,
    NotRun,
    Weaker,
    Broken,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        ["held", "not_run", "weaker", "broken"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attack {
    pub name: String,
    pub outcome: Outcome,
    pub expected: String,
    pub observed: String,
    /// `passed`, `failed` or `not_run`.
    pub control: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The kernel does not have what was to be attacked, so the promise stands without this attack.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kernel_lacks_it: bool,
}

impl Attack {
    /// Held only for the stated reason, and only if the control shows that the attack is real.
    pub(crate) fn judged(
        name: &str,
        expected: &str,
        observed: String,
        control: Result<(), String>,
    ) -> Self {
        let reason = match &control {
            _ if observed != expected => Some(format!("expected {expected}, observed {observed}")),
            Err(how) => Some(format!("the control failed, so nothing is proven: {how}")),
            Ok(()) => None,
        };
        Self {
            name: name.into(),
            outcome: if reason.is_some() { Outcome::Broken } else { Outcome::Held },
            expected: expected.into(),
            observed,
            control: if control.is_ok() { "passed" } else { "failed" }.into(),
            reason,
            kernel_lacks_it: false,
        }
    }

    pub(crate) fn without_result(name: &str, outcome: Outcome, reason: impl ToString) -> Self {
        Self {
            name: name.into(),
            outcome,
            expected: String::new(),
            observed: String::new(),
            control: "not_run".into(),
            reason: Some(reason.to_string()),
            kernel_lacks_it: false,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Promise {
    pub id: &'static str,
    pub promise: &'static str,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Of the boxes that were attacked.
    pub backend: &'static str,
    pub attacks: Vec<Attack>,
}

impl Promise {
    /// A promise is as good as its worst attack.
    pub(crate) fn of(
        (id, promise, elsewhere): (&'static str, &'static str, Option<&str>),
        attacks: Vec<Attack>,
    ) -> Self {
        let counted = attacks.iter().filter(|attack| !attack.kernel_lacks_it);
        let (outcome, reason) = match counted.rev().max_by_key(|attack| attack.outcome) {
            Some(Attack { name, outcome, reason, .. }) => {
                (*outcome, reason.as_ref().map(|reason| format!("{name}: {reason}")))
            }
            None => (Outcome::NotRun, Some(elsewhere.unwrap_or("no attack could run").into())),
        };
        Self { id, promise, outcome, reason, backend: "native", attacks }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub format: u32,
    pub version: &'static str,
    pub kernel: String,
    pub backend: &'static str,
    pub root: bool,
    pub promises: Vec<Promise>,
}

impl Report {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.promises.iter().filter(|promise| promise.outcome == outcome).count()
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    #[test]
    fn only_the_stated_reason_with_a_control_that_passed_holds() {
        let judged =
            |observed: &str, control| Attack::judged("a", "EROFS", observed.into(), control);
        assert_eq!(judged("EROFS", Ok(())).outcome, Held);
        assert_eq!(judged("ETIMEDOUT", Ok(())).outcome, Broken);
        assert_eq!(judged("EROFS", Err(String::new())).outcome, Broken);
    }

    #[test]
    fn a_promise_is_held_only_if_every_attack_that_the_kernel_allows_ran() {
        let held = || Attack::judged("a", "x", "x".into(), Ok(()));
        let with = |outcome| Attack::without_result("b", outcome, "why");
        let absent = || Attack { kernel_lacks_it: true, ..with(NotRun) };
        for (attacks, outcome) in [
            (vec![], NotRun),
            (vec![absent()], NotRun),
            (vec![held(), absent()], Held),
            (vec![held(), with(NotRun)], NotRun),
            (vec![with(Weaker), with(NotRun)], Weaker),
            (vec![with(Weaker), with(Broken), held()], Broken),
        ] {
            let promise = Promise::of(("B0", "", None), attacks);
            assert_eq!((promise.outcome, promise.reason.is_some()), (outcome, outcome != Held));
        }
    }
}
