//! What makes a box's namespaces, ids and cgroup.

use std::fs::File;
use std::os::fd::BorrowedFd;

use box_init::error::Error;
use box_init::spec::Spec;

use crate::running::Running;

pub(crate) trait Backend {
    /// Starts a box on stdin, stdout and stderr. No two boxes of a process have the same `number`.
    fn start(&self, number: u64, spec: &Spec, stdio: [BorrowedFd<'_>; 3])
    -> Result<Running, Error>;

    /// Starts a tight box. Podman has its own copy of `program`, which is `sandcastle-read`.
    fn start_tight(
        &self,
        number: u64,
        program: &File,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error>;

    /// Where boxes get their cgroups, for the operator to read. `None` if they get none.
    fn describe_cgroups(&self) -> Option<String>;

    /// The same for their uids.
    fn describe_ids(&self) -> Option<String>;
}
