//! What this machine can lock.

use std::cell::Cell;

use config::{Backend, Lock};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use seccompiler::BpfProgram;

use crate::cgroup::Cgroups;
use crate::error::{Error, Step};
use crate::ids::Ids;
use crate::podman::Podman;
use crate::seccomp;

/// The variables that [`Host::prepare`] needs to find `newuidmap` and the user's systemd.
const KEPT_VARIABLES: &[&str] = &["PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// A lock that this machine does not give.
#[derive(Clone, Debug)]
pub struct Missing {
    pub lock: Lock,
    /// What boxes do without it, and which promise that weakens.
    pub effect: &'static str,
    pub cause: String,
    pub fix: String,
}

/// Starts boxes. It forks, so its process must have a single thread.
pub struct Host {
    pub(crate) podman: Option<Podman>,
    pub(crate) cgroups: Option<Cgroups>,
    pub(crate) ids: Ids,
    pub(crate) landlock: Option<i64>,
    pub(crate) filter: BpfProgram,
    pub(crate) started: Cell<u64>,
    missing: Vec<Missing>,
}

impl Host {
    /// Finds the locks, and makes this process fit to be the parent of boxes. That wipes its
    /// environment, because a box's first process is a copy of this one.
    pub fn prepare(backend: Backend) -> Result<Self, Error> {
        let podman = (backend == Backend::Podman).then(Podman::from_environment);
        sys::env::wipe_except(KEPT_VARIABLES).namespace_step("wipe the environment")?;
        // An inherited SIG_IGN would make the kernel discard every box's exit status.
        sys::signal::restore(libc::SIGCHLD);
        let files = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: files, maximum: files })
            .step("raise the limit on open files")?;

        let mut missing = Vec::new();
        // Podman brings its own cgroups and ids, and each of its boxes refuses to run without them.
        podman.as_ref().map(Podman::prepare_for_boxes).transpose()?;
        let cgroups = podman
            .is_none()
            .then(|| Cgroups::find().map_err(|lack| missing.push(lack)).ok())
            .flatten();
        missing.extend(cgroups.as_ref().and_then(Cgroups::missing_cpu));
        let ids = if podman.is_some() { Ok(Ids::Operator) } else { Ids::acquire() };
        let ids = ids.unwrap_or_else(|lack| {
            missing.push(lack);
            Ids::Operator
        });
        let landlock = sys::host::landlock_version();
        if landlock.is_none() {
            missing.push(Missing {
                lock: Lock::Landlock,
                effect: "only their mounts limit the files that boxes reach (B0)",
                cause: "the kernel has Landlock turned off".into(),
                fix: "add `landlock` to the kernel's `lsm=` boot parameter".into(),
            });
        }
        sys::env::wipe_except(&[]).step("wipe the environment")?;
        let filter = seccomp::for_box(cgroups.is_some());
        Ok(Self { podman, cgroups, ids, landlock, filter, started: Cell::new(0), missing })
    }

    pub fn missing(&self) -> &[Missing] {
        &self.missing
    }

    /// How this machine gives a lock, for the operator to read.
    pub fn describe(&self, lock: Lock) -> Option<String> {
        match lock {
            Lock::Cgroups | Lock::Subuid if self.podman.is_some() => {
                Some("from Podman; each box checks it".into())
            }
            Lock::Cgroups => self.cgroups.as_ref().map(Cgroups::describe),
            Lock::Subuid => self.ids.describe(),
            Lock::Landlock => self.landlock.map(|version| format!("ABI {version}")),
        }
    }
}
