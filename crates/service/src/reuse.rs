//! Asking each question once: answers come from the journal, and a job waits for any other, of any
//! process, that is asking the same.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use engine::Stop;
use engine::memory::{Answer, IsCurrent, Key, Memory, Recognitions};
use ipc::job::Done;
use serde_json::Value;

use crate::journal::{self, Claim, Effort, Found, Journal, PartsOf, Since};

/// Which stored answers count.
#[derive(Clone, Copy)]
pub(crate) struct Reuse(Since);

impl Reuse {
    /// The answers that were given or used at most this long before now, and all that follow.
    pub(crate) fn within(age: Duration) -> Self {
        let age = age.as_millis().try_into().unwrap_or(i64::MAX);
        Self(Since { given: 0, used: journal::now().saturating_sub(age) })
    }

    /// Only the answers that are given from now on.
    pub(crate) fn fresh() -> Self {
        Self(Since { given: journal::now(), used: 0 })
    }

    pub(crate) fn of_parts(self) -> PartsOf {
        PartsOf::AnyJob(self.0)
    }

    /// A journal that cannot be read cannot reserve either, so the job then fails before it pays.
    pub(crate) fn peek(self, journal: &Journal, key: Key, is_current: IsCurrent) -> Option<Found> {
        journal.answer(key, self.0, is_current).ok().flatten()
    }

    /// Like [`Reuse::peek`], and counts as a use of the answer.
    pub(crate) fn take(self, journal: &Journal, key: Key, is_current: IsCurrent) -> Option<Found> {
        self.peek(journal, key, is_current).inspect(|found| journal.note_use(found))
    }
}

/// Replies that all workers of a fleet can find.
pub(crate) trait SharedReplies: Sync {
    fn recall(&self, key: Key, is_current: IsCurrent) -> Option<Value>;

    fn remember(&self, answer: &Answer);
}

/// One job's use of those.
#[derive(Clone, Copy)]
pub(crate) struct Sharing<'a> {
    pub(crate) replies: &'a dyn SharedReplies,
    /// Whether it only adds to them.
    pub(crate) is_fresh: bool,
}

impl Sharing<'_> {
    pub(crate) fn recall(self, key: Key, is_current: IsCurrent) -> Option<Done> {
        (!self.is_fresh).then(|| self.replies.recall(key, is_current))?.map(Done::from)
    }
}

/// One job's [`Memory`]. Dropping it lets those go on that wait for its answer.
pub(crate) struct Recollection<'a> {
    pub(crate) reuse: Option<Reuse>,
    /// In place of the journal's answers.
    pub(crate) sharing: Option<Sharing<'a>>,
    /// Only jobs with the same scope share an answer.
    pub(crate) scope: Option<String>,
    job: i64,
    pub(crate) journal: &'a Journal,
    stop: &'a Stop,
    /// Whether the job has stored what OCR found.
    pub(crate) has_recognised: Cell<bool>,
    claim: Cell<Option<Claim>>,
    pub(crate) found: Cell<Option<Effort>>,
    pub(crate) answer: RefCell<Option<Answer>>,
}

impl<'a> Recollection<'a> {
    pub(crate) fn new(
        reuse: Option<Reuse>,
        scope: Option<String>,
        job: i64,
        journal: &'a Journal,
        stop: &'a Stop,
    ) -> Self {
        let (has_recognised, claim, found, answer) = Default::default();
        Self {
            reuse,
            sharing: None,
            scope,
            job,
            journal,
            stop,
            has_recognised,
            claim,
            found,
            answer,
        }
    }

    pub(crate) fn with(self, sharing: Option<Sharing<'a>>) -> Self {
        Self { sharing, ..self }
    }

    /// Before a job waits for another turn, which those that wait for it would be holding.
    pub(crate) fn release(&self) {
        self.claim.take();
    }

    fn scoped(&self, key: Key) -> Key {
        scoped(key, &self.scope)
    }
}

pub(crate) fn scoped(key: Key, scope: &Option<String>) -> Key {
    // No text that a model gets starts with this byte, so no question can pass for a scope.
    scope.as_ref().map_or(key, |scope| key.and([&[0xff], scope.as_bytes()].concat()))
}

/// A journal that fails here only costs time.
impl Recognitions for Recollection<'_> {
    fn recall_pages(&self, key: Key) -> String {
        let stored = self.reuse.and_then(|_| self.journal.recognitions(self.scoped(key)).ok());
        let (lines, jobs) = stored.unwrap_or_default();
        let _ = self.journal.renew(jobs);
        lines
    }

    fn keep_pages(&self, key: Key, line: &str) {
        if self.reuse.is_some() {
            let _ = self.journal.add_recognition(self.job, self.scoped(key), line.into());
            self.has_recognised.set(true);
        }
    }
}

impl Memory for Recollection<'_> {
    fn recall(&self, key: Key, is_current: IsCurrent) -> Option<Done> {
        if let Some(sharing) = self.sharing {
            return sharing.recall(key, is_current);
        }
        let (reuse, key) = (self.reuse?, self.scoped(key));
        // A job that asks again would wait for itself.
        self.release();
        // After the stop, or without a file to lock, the reservation fails too.
        let claim = self.journal.claim(key, self.stop).ok();
        let Some(found) = reuse.take(self.journal, key, is_current) else {
            self.claim.set(claim);
            return None;
        };
        self.found.set(Some(found.effort));
        Some(found.done)
    }

    fn keeps_answers(&self) -> bool {
        self.reuse.is_some() || self.sharing.is_some()
    }

    fn remember(&self, answer: Answer) {
        if let Some(sharing) = self.sharing {
            return sharing.replies.remember(&answer);
        }
        self.answer.replace(Some(Answer { key: self.scoped(answer.key), ..answer }));
    }
}
