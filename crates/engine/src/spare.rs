//! Boxes of the built-in capability, started ahead of their job while jobs keep coming.
//!
//! Only the built-in program qualifies: it does nothing until its content arrives, and it has none
//! of the operator's files, which could change meanwhile.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;
use crate::session::Session;

/// Jobs that end closer together than this get a spare, and one that nobody takes ends after it.
const GAP: Duration = Duration::from_millis(250);

/// At most one box, which has been sent nothing.
#[derive(Clone, Default)]
pub(crate) struct Spare(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    session: Option<Session>,
    last_job: Option<Instant>,
    is_watched: bool,
}

impl State {
    fn is_busy(&self) -> bool {
        self.last_job.is_some_and(|ended| ended.elapsed() < GAP)
    }
}

impl Spare {
    /// One that has ended, for whatever reason, is not held against a job.
    pub(crate) fn take(&self) -> Option<Session> {
        let session = lock(&self.0).session.take();
        session.filter(Session::is_running)
    }

    /// For a job that is known to be on its way.
    pub(crate) fn expect_job(&self, start: impl FnOnce() -> Option<Session>) {
        self.fill(&mut lock(&self.0), start());
    }

    /// For the end of a job, so that starting the spare takes no time from that job's box.
    pub(crate) fn refill(&self, start: impl FnOnce() -> Option<Session>) {
        let mut state = lock(&self.0);
        let is_wanted = state.is_busy() && state.session.is_none();
        state.last_job = Some(Instant::now());
        if is_wanted {
            self.fill(&mut state, start());
        }
    }

    fn fill(&self, state: &mut State, session: Option<Session>) {
        state.session = session;
        if !std::mem::replace(&mut state.is_watched, true) {
            let shared = Arc::clone(&self.0);
            std::thread::spawn(move || end_when_idle(&shared));
        }
    }
}

fn end_when_idle(shared: &Mutex<State>) {
    loop {
        std::thread::sleep(GAP);
        let mut state = lock(shared);
        if !state.is_busy() {
            (state.session, state.is_watched) = (None, false);
            return;
        }
    }
}
