//! Boxes of sandcastle's own programs, started ahead of their job while jobs keep coming.
//!
//! Only those programs qualify: they do nothing until their content arrives, and they have none of
//! the operator's files, which could change meanwhile.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;
use crate::session::Session;

/// Jobs that ask closer together than this get spares, and one that nobody takes ends after it.
const GAP: Duration = Duration::from_millis(250);
/// With two, a job that follows another at once takes a box that has had a whole job's time to start.
const MOST: usize = 2;

#[derive(Clone, Default)]
pub(crate) struct Spares(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// They have been sent nothing.
    fresh: VecDeque<Session>,
    /// Killed, and perhaps not yet gone.
    spent: Option<Session>,
    last_job: Option<Instant>,
    is_watched: bool,
}

impl State {
    fn is_busy(&self) -> bool {
        self.last_job.is_some_and(|asked| asked.elapsed() < GAP)
    }
}

impl Spares {
    /// One that has ended, for whatever reason, is not held against a job.
    pub(crate) fn take(&self) -> Option<Session> {
        let session = lock(&self.0).fresh.pop_front();
        session.filter(Session::is_running)
    }

    /// For a job that is known to be on its way.
    pub(crate) fn expect_job(&self, session: Option<Session>) {
        let mut state = lock(&self.0);
        state.fresh.extend(session);
        self.watch(&mut state);
    }

    /// For a job that is about to wait for its model, which leaves the supervisor free.
    pub(crate) fn refill(&self, start: impl Fn() -> Option<Session>) {
        let mut state = lock(&self.0);
        if state.is_busy() {
            let missing = state.fresh.len()..MOST;
            state.fresh.extend(missing.filter_map(|_| start()));
            self.watch(&mut state);
        }
        state.last_job = Some(Instant::now());
    }

    /// Kills a box that has done its work. While jobs keep coming, the next waits for its end.
    pub(crate) fn retire(&self, session: Session) {
        session.dismiss();
        let mut state = lock(&self.0);
        let awaited = if state.is_watched { state.spent.replace(session) } else { Some(session) };
        drop(state);
        drop(awaited);
    }

    fn watch(&self, state: &mut State) {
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
            *state = State::default();
            return;
        }
    }
}
