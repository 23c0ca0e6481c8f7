//! Whose a cgroup or a container is, so that a dead process's can be removed.

use std::os::unix::fs::MetadataExt;

use rustix::process::{Pid, test_kill_process};

/// A pid means something only within its namespace.
fn namespace() -> u64 {
    std::fs::metadata("/proc/self/ns/pid").map_or(0, |metadata| metadata.ino())
}

pub(crate) fn own() -> String {
    format!("{}-{}", namespace(), std::process::id())
}

/// `name` starts with what [`own`] gave. It is asked before this process has a box, so its own pid
/// stands for an earlier holder of it.
pub(crate) fn is_dead(name: &str) -> bool {
    let mut numbers = name.split('-').map(|number| number.parse::<u64>().ok());
    let is_here = numbers.next().flatten() == Some(namespace());
    let pid = numbers.next().flatten().and_then(|pid| Pid::from_raw(i32::try_from(pid).ok()?));
    is_here
        && pid.is_some_and(|pid| {
            pid == rustix::process::getpid()
                || test_kill_process(pid) == Err(rustix::io::Errno::SRCH)
        })
}
