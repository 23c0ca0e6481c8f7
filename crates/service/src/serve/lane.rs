//! One remote source, and what the service knows of it.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex};
use std::time::Instant;

use config::MicroUsd;
use engine::lock;

use crate::backoff::Backoff;
use crate::sources::Remote;
use crate::sources::nats::fleet::is_fleet_id;

pub(super) struct Lane<'a> {
    /// In the scheduler.
    pub(super) index: usize,
    pub(super) name: &'a str,
    pub(super) settings: &'a config::Source,
    pub(super) source: Box<dyn Remote + 'a>,
    pub(super) state: Mutex<State>,
    pub(super) news: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) unreachable: Option<Backoff>,
    /// The worst case of the last job that a daily budget refused, and when.
    pub(super) refused: Option<(MicroUsd, Instant)>,
    /// Why the source is not being polled, as its claimer last found.
    pub(super) held: Option<String>,
    /// Set when there is something new to deliver.
    pub(super) has_news: bool,
    pub(super) retry_deliveries: bool,
    /// No job will run any more.
    pub(super) is_over: bool,
    /// Finished jobs by status or error code, since this process started.
    pub(super) finished: BTreeMap<String, u64>,
}

impl Lane<'_> {
    /// Whether the job with this id comes from `--fleet`.
    pub(super) fn is_from_submitter(&self, id: &str) -> bool {
        self.source.is_shared() && is_fleet_id(id)
    }

    /// Makes a change that the deliverer should see.
    pub(super) fn announce(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        state.has_news = true;
        self.news.notify_all();
    }

    pub(super) fn count(&self, outcome: String) {
        self.announce(|state| *state.finished.entry(outcome).or_default() += 1);
    }
}
