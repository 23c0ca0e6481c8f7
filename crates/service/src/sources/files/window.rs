//! How far a batch may run ahead of the result that is next to be printed.

use std::sync::{Condvar, Mutex};

use engine::lock;

use super::Row;

/// It bounds a batch's memory, and what is paid for after its reader has stalled.
const JOBS_PER_WORKER: usize = 16;
/// Behind a job that its provider refuses, the others go on until their results take this much.
const BYTES_WHEN_WIDE: usize = 64 << 20;
const OVERHEAD: usize = 1024;

pub(super) struct Window {
    size: usize,
    state: Mutex<State>,
    moved: Condvar,
}

#[derive(Default)]
struct State {
    jobs: usize,
    is_wide: bool,
    /// Of the results that have come since it was last within its size.
    bytes: usize,
}

impl Window {
    pub(super) fn new(workers: usize) -> Self {
        Self { size: workers * JOBS_PER_WORKER, state: Mutex::default(), moved: Condvar::new() }
    }

    pub(super) fn enter(&self) {
        let is_full = |state: &mut State| {
            state.jobs >= self.size && !(state.is_wide && state.bytes < BYTES_WHEN_WIDE)
        };
        self.moved
            .wait_while(lock(&self.state), is_full)
            .unwrap_or_else(|it| it.into_inner())
            .jobs += 1;
    }

    pub(super) fn hold(&self, row: &Row) {
        let mut state = lock(&self.state);
        if state.jobs > self.size {
            state.bytes += row.line().map_or(0, |line| line.len()) + OVERHEAD;
        }
    }

    /// Until the next result is printed.
    pub(super) fn widen(&self) {
        lock(&self.state).is_wide = true;
        self.moved.notify_one();
    }

    pub(super) fn leave(&self) {
        let mut state = lock(&self.state);
        (state.jobs, state.is_wide) = (state.jobs - 1, false);
        if state.jobs < self.size {
            state.bytes = 0;
            self.moved.notify_one();
        }
    }
}
