//! Empty cgroups, kept for the next tight box while such boxes run.
//!
//! Making and removing a cgroup is a fifth of a short job's work. Only a tight box qualifies:
//! it is one process with no file, so it leaves nothing in a cgroup and can read nothing from one.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use ipc::box_settings::BoxSettings;

use super::Cgroup;

/// Memory, processes and CPUs.
type Limits = (u64, u32, f64);
type Empty = Mutex<Vec<(Limits, Cgroup)>>;

/// Only the running boxes hold the cgroups, which therefore go with the last of them.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Weak<Empty>>);

/// One box's share in the pool.
pub(crate) struct Share {
    empty: Arc<Empty>,
    limits: Limits,
}

impl Pool {
    pub(crate) fn share(&self, settings: &BoxSettings) -> Share {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let empty = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&empty);
        Share { empty, limits: (settings.memory, settings.pids, settings.cpus) }
    }
}

impl Share {
    pub(crate) fn take(&self) -> Option<Cgroup> {
        let mut empty = self.empty.lock().ok()?;
        let index = empty.iter().position(|(limits, _)| *limits == self.limits)?;
        Some(empty.swap_remove(index).1)
    }

    /// For a cgroup that is empty and has never counted a kill.
    pub(crate) fn give_back(&self, cgroup: Cgroup) {
        if let Ok(mut empty) = self.empty.lock() {
            empty.push((self.limits, cgroup));
        }
    }
}
