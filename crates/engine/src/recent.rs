//! Which system prompts come often enough to be read from a provider's cache.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The shortest that a provider keeps a prompt. Rarer jobs would each pay to write it, and never read.
const CACHE_LIFE: Duration = Duration::from_secs(300);
/// A program may write another prompt for each job.
const MOST_PROMPTS: usize = 64;

#[derive(Default)]
pub struct RecentPrompts {
    hasher: RandomState,
    /// The latest first.
    seen: Mutex<VecDeque<(u64, Instant)>>,
}

impl RecentPrompts {
    /// Notes a prompt, and says whether a cache would still hold it from its last use.
    pub fn repeats(&self, system: &str, now: Instant) -> bool {
        let hash = self.hasher.hash_one(system);
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let last = seen.iter().position(|it| it.0 == hash).and_then(|at| seen.remove(at));
        seen.push_front((hash, now));
        seen.truncate(MOST_PROMPTS);
        last.is_some_and(|(_, then)| now.duration_since(then) < CACHE_LIFE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_that_take_turns_repeat_and_a_rare_one_does_not() {
        let (recent, start) = (RecentPrompts::default(), Instant::now());
        let uses = [("a", 0), ("b", 1), ("a", 2), ("b", 3), ("a", 3600), ("a", 3899)];
        let repeats = uses.map(|(it, at)| recent.repeats(it, start + Duration::from_secs(at)));
        assert_eq!(repeats, [false, false, true, true, false, true]);
    }
}
