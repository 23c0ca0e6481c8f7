//! Who may work now: only as many as there are places and memory for, in the order in which they came.
//! Readers share the machine in this way, and requests a server's context.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::{Stop, lock};

/// How often a job that waits looks at its stop.
const LOOK_AGAIN: Duration = Duration::from_millis(50);

pub(crate) struct Turns {
    /// How many may work at once, and their memory together.
    most: usize,
    memory: u64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<u64>,
    tickets: u64,
    at_work: usize,
    /// The sum of their limits.
    memory: u64,
}

/// Dropping it lets the next one work.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    memory: u64,
}

impl Turns {
    pub(crate) fn new(most: usize, memory: u64) -> Self {
        Self { most, memory, state: Mutex::default(), changed: Condvar::new() }
    }

    /// For one with this limit on its memory. `None` at the stop.
    pub(crate) fn wait(&self, memory: u64, stop: &Stop) -> Option<Turn<'_>> {
        let mut state = lock(&self.state);
        state.tickets += 1;
        let ticket = state.tickets;
        state.waiting.push_back(ticket);
        let has_turn = loop {
            let fits = state.at_work < self.most && state.memory + memory <= self.memory;
            if fits && state.waiting.front() == Some(&ticket) {
                break true;
            } else if stop.is_set() {
                break false;
            }
            let waited = self.changed.wait_timeout(state, LOOK_AGAIN);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        };
        state.waiting.retain(|&other| other != ticket);
        self.changed.notify_all();
        has_turn.then(|| {
            state.at_work += 1;
            state.memory += memory;
            Turn { turns: self, memory }
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.turns.state);
        state.at_work -= 1;
        state.memory -= self.memory;
        self.turns.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use ipc::supervisor::Room;

    use super::*;

    /// How many readers with this limit get a turn without waiting.
    fn at_once(memory: u64, cpus: usize, each: u64) -> usize {
        let (turns, stop) = (
            Turns::new(Room { memory, cpus, is_limited: true }.readers_for_cpus(), memory),
            Stop::new().unwrap(),
        );
        stop.set();
        let taken = Vec::from_iter(std::iter::from_fn(|| turns.wait(each, &stop)));
        let count = taken.len();
        drop(taken);
        assert!(turns.wait(each, &stop).is_some());
        count
    }

    #[test]
    fn memory_or_cpus_decide_how_many_readers_work() {
        assert_eq!(at_once(240, 8, 240), 1);
        assert_eq!(at_once(1500, 8, 512), 2);
        assert_eq!(at_once(9000, 2, 512), 3);
    }
}
