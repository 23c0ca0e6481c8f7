//! Asking each question once: answers come from the journal, and a job waits for one that is
//! asking the same.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use engine::memory::{Answer, Key, Memory};
use engine::{Stop, lock};
use ipc::job::Done;

use crate::journal::{self, Effort, Journal};

const TICK: Duration = Duration::from_millis(200);

pub(crate) struct Reuse {
    /// Older answers do not count.
    since: i64,
    asking: Mutex<HashSet<Key>>,
    ended: Condvar,
}

impl Reuse {
    /// For answers that are at most this old now, and all that follow.
    pub(crate) fn within(age: Duration) -> Self {
        let since = journal::now().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
        Self { since, asking: Mutex::default(), ended: Condvar::new() }
    }

    /// A journal that cannot be read cannot reserve either, so the job then fails before it pays.
    pub(crate) fn find(&self, journal: &Journal, key: Key) -> Option<(Done, Effort)> {
        journal.answer(key, self.since).ok().flatten()
    }
}

/// One job's [`Memory`]. Dropping it lets those go on that wait for its answer.
pub(crate) struct Recollection<'a> {
    reuse: Option<&'a Reuse>,
    journal: &'a Journal,
    stop: &'a Stop,
    claim: Cell<Option<Key>>,
    pub(crate) found: Cell<Option<Effort>>,
    pub(crate) answer: RefCell<Option<Answer>>,
}

impl<'a> Recollection<'a> {
    pub(crate) fn new(reuse: Option<&'a Reuse>, journal: &'a Journal, stop: &'a Stop) -> Self {
        Self { reuse, journal, stop, claim: None.into(), found: None.into(), answer: None.into() }
    }

    /// Before a job waits for another turn, which those that wait for it would be holding.
    pub(crate) fn release(&self) {
        if let Some((reuse, key)) = self.reuse.zip(self.claim.take()) {
            lock(&reuse.asking).remove(&key);
            reuse.ended.notify_all();
        }
    }
}

impl Drop for Recollection<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

impl Memory for Recollection<'_> {
    fn recall(&self, key: Key) -> Option<Done> {
        let (reuse, mut asking) = (self.reuse?, lock(&self.reuse?.asking));
        while !asking.insert(key) {
            if self.stop.is_set() {
                return None;
            }
            asking = reuse.ended.wait_timeout(asking, TICK).ok()?.0;
        }
        drop(asking);
        self.claim.set(Some(key));
        let (done, effort) = reuse.find(self.journal, key)?;
        self.release();
        self.found.set(Some(effort));
        Some(done)
    }

    fn remember(&self, answer: Answer) {
        self.answer.replace(self.reuse.map(|_| answer));
    }
}
