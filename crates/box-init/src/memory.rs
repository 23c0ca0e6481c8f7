//! How a box's first process learns that the box has reached its memory limit, and whom the kernel
//! kills when the whole machine or container has.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

pub(crate) enum Memory {
    /// There is no cgroup, so the program gets an rlimit.
    Rlimit,
    /// The kernel ends the whole box.
    Kernel,
    /// A file of the box's cgroup counts the kills. With an alarm, it is read only once that has
    /// rung. The alarm alone proves nothing: it also rings at the limit of any cgroup above.
    Counter { kills: OwnedFd, alarm: Option<OwnedFd> },
}

/// Reads `memory.events` or `memory.oom_control`.
pub fn counts_a_kill(file: BorrowedFd<'_>) -> bool {
    let mut counts = [0; 512];
    let length = rustix::io::pread(file, &mut counts, 0).unwrap_or(0);
    let counts = String::from_utf8_lossy(&counts[..length]);
    counts.lines().filter_map(|line| line.strip_prefix("oom_kill ")).any(|count| count != "0")
}

/// Makes this process and its children the kernel's first choice when it must kill for memory.
pub(crate) fn offer_to_be_killed() -> io::Result<()> {
    std::fs::write("/proc/self/oom_score_adj", "1000")
}
