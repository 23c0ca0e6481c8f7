//! Searching a stranger's text for a model's words, with a limit on the work of all searches together.

use std::cell::Cell;
use std::ops::Range;

use memchr::memmem::Finder;

/// In bytes that are compared. After that, no more is found.
const MOST_WORK: usize = 200_000_000;
/// What it takes to judge one place, in the same unit.
const WORK_FOR_A_PLACE: usize = 100;
/// So many bytes are passed over in the time that one is judged.
const SKIMMED: usize = 32;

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

    /// The bytes of each occurrence, also of those that overlap. Each is to be compared with `value`.
    pub(crate) fn occurrences(
        &self,
        text: &str,
        wanted: &str,
        value: &str,
    ) -> impl Iterator<Item = Range<usize>> {
        let (finder, mut from) = (Finder::new(wanted), 0);
        let text = if self.spend(text.len() / SKIMMED) { text } else { "" };
        std::iter::from_fn(move || {
            let start = from + finder.find(text.as_bytes().get(from..)?)?;
            from = start + 1;
            self.spend(WORK_FOR_A_PLACE + value.len()).then_some(start..start + wanted.len())
        })
    }
}
