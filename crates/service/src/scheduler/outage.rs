//! A model or a box that is out of service. One job at a time tries whether it is back.

use std::time::{Duration, Instant};

use engine::pacer::{Refusal, RefusalKind};

use crate::backoff::doubling;

/// A provider's longer wait is not taken on trust.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A trial that has gone unrefused for so long, and for three times as long as a refusal takes,
/// is being answered.
const TAKEN_AFTER: Duration = Duration::from_millis(500);

/// How many tries show that waiting a little does not help.
pub(super) const FEW_TRIES: u32 = 4;

pub(super) struct Outage {
    pub(super) refusal: Refusal,
    pub(super) since: Instant,
    pub(super) failures: u32,
    /// The newest request at the last failure. Older ones bring no news.
    pub(super) after: u64,
    until: Instant,
    refusal_took: Duration,
    pub(super) trial: Option<u64>,
    /// From then on others may follow the trial.
    taken_at: Option<Instant>,
}

/// Whether a refusal of this kind can be one job's own doing.
pub(super) fn may_be_the_job(kind: RefusalKind) -> bool {
    matches!(kind, RefusalKind::RateLimit | RefusalKind::Overload | RefusalKind::Forbidden)
}

impl Outage {
    /// Unless the limit is known to be real, a few other jobs try before `retry-after` holds them all.
    pub(super) fn after(
        earlier: Option<&Self>,
        refusal: &Refusal,
        (after, is_real): (u64, bool),
        refusal_took: Duration,
        now: Instant,
    ) -> Self {
        let (since, failures) = earlier.map_or((now, 0), |it| (it.since, it.failures));
        let (first, longest) = match refusal.kind {
            RefusalKind::Setup | RefusalKind::Forbidden => (1000, 30),
            _ => (150, 10),
        };
        let own = doubling(Duration::from_millis(first), failures, Duration::from_secs(longest));
        // `retry-after` counts in whole seconds, so one of them may stand for a moment.
        let asked_for = refusal
            .retry_after
            .filter(|wait| is_real && wait.as_secs() > 1 || failures + 1 >= FEW_TRIES);
        Self {
            refusal: refusal.clone(),
            since,
            failures: failures.saturating_add(1),
            after,
            until: now + own.max(asked_for.unwrap_or_default().min(LONGEST_WAIT)),
            refusal_took,
            trial: None,
            taken_at: None,
        }
    }

    /// From when this job may go on. `None` while it must wait for another's trial.
    pub(super) fn opens_at(&self, job: u64) -> Option<Instant> {
        if self.trial.is_none_or(|trial| trial == job) { Some(self.until) } else { self.taken_at }
    }

    pub(super) fn sent(&mut self, job: u64, now: Instant) {
        let is_passing =
            matches!(self.refusal.kind, RefusalKind::RateLimit | RefusalKind::Overload);
        if *self.trial.get_or_insert(job) == job && is_passing {
            self.taken_at = Some(now + TAKEN_AFTER.max(3 * self.refusal_took));
        }
    }

    /// Whether another job's trial has been taken, so that this job's refusal starts a new outage.
    pub(super) fn has_let_up(&self, job: u64, now: Instant) -> bool {
        self.trial != Some(job) && self.taken_at.is_some_and(|at| at <= now)
    }

    pub(super) fn try_now(&mut self, now: Instant) {
        (self.until, self.failures) = (now, 0);
    }
}
