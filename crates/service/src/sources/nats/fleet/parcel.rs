//! The contents that a submitter holds until their jobs have results, and the bound on them.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::time::Duration;

use engine::{Content, Stop, lock};

use crate::job::digest;

const LOOK_AGAIN: Duration = Duration::from_millis(200);

/// The jobs of a file's pages share one.
pub(super) struct Parcel {
    pub(super) content: Content,
    pub(super) sha256: String,
    /// Its name in the stream of files, once it is there for several jobs.
    pub(super) shared_file: Mutex<Option<String>>,
}

/// Bounds the jobs that are with the fleet, and their bytes, here and in the stream.
pub(super) struct Hand {
    most_jobs: usize,
    most_bytes: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: usize,
    bytes: usize,
    /// By their contents' hash and kind.
    parcels: HashMap<(String, bool), Weak<Parcel>>,
}

fn key(content: &Content, sha256: &str) -> (String, bool) {
    (sha256.into(), matches!(content, Content::Text(_)))
}

impl Hand {
    pub(super) fn new(most_jobs: usize, most_bytes: usize) -> Self {
        Self { most_jobs, most_bytes, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Waits for room. `None` at the stop.
    pub(super) fn take(&self, content: Content, stop: &Stop) -> Option<Arc<Parcel>> {
        let (sha256, size) = (digest(content.bytes()), content.bytes().len());
        let (key, mut state) = (key(&content, &sha256), lock(&self.state));
        while state.jobs >= self.most_jobs
            || state.jobs > 0
                && state.bytes + size > self.most_bytes
                && !state.parcels.contains_key(&key)
        {
            if stop.is_set() {
                return None;
            }
            state = self.changed.wait_timeout(state, LOOK_AGAIN).ok()?.0;
        }
        state.jobs += 1;
        if let Some(known) = state.parcels.get(&key).and_then(Weak::upgrade) {
            return Some(known);
        }
        let parcel = Arc::new(Parcel { content, sha256, shared_file: Mutex::default() });
        state.bytes += size;
        state.parcels.insert(key, Arc::downgrade(&parcel));
        Some(parcel)
    }

    /// `remove` gets the name of a shared file that no job needs any more. No job can start to use
    /// that name meanwhile.
    pub(super) fn give_back(&self, parcel: Arc<Parcel>, remove: impl FnOnce(&str)) {
        let mut state = lock(&self.state);
        state.jobs -= 1;
        if let Some(Parcel { content, sha256, shared_file }) = Arc::into_inner(parcel) {
            state.bytes -= content.bytes().len();
            state.parcels.remove(&key(&content, &sha256));
            if let Some(name) = &*lock(&shared_file) {
                remove(name);
            }
        }
        self.changed.notify_all();
    }
}
