//! The limit on the work of all searches of a stranger's text for a model's words.

use std::cell::Cell;

/// In bytes that are compared. After that, no more is found.
const MOST_WORK: usize = 200_000_000;

pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(MOST_WORK.into())
    }

    /// Says whether any is left.
    pub(super) fn spend(&self, work: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(work));
        self.0.get() > 0
    }
}
