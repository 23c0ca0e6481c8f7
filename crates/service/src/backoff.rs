//! Waits that double.

use std::time::{Duration, Instant};

pub(crate) fn doubling(first: Duration, times: u32, longest: Duration) -> Duration {
    first.saturating_mul(1 << times.min(16)).min(longest)
}

/// From one second up to thirty.
#[derive(Clone, Debug)]
pub(crate) struct Backoff {
    pub(crate) until: Instant,
    failures: u32,
    pub(crate) cause: String,
}

impl Backoff {
    pub(crate) fn after(earlier: Option<&Self>, cause: &str, now: Instant) -> Self {
        let failures = earlier.map_or(0, |earlier| earlier.failures);
        let wait = doubling(Duration::from_secs(1), failures, Duration::from_secs(30));
        Self { until: now + wait, failures: failures.saturating_add(1), cause: cause.into() }
    }

    pub(crate) fn end(&mut self, now: Instant) {
        (self.until, self.failures) = (now, 0);
    }
}
