//! Getting a cgroup v2 branch of one's own.
//!
//! On v2 a cgroup that hands controllers to its children may hold no process itself, and under
//! systemd only a delegated one may be changed. So the process needs a cgroup in which it is
//! alone; it then steps down into a leaf, and boxes become that leaf's siblings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::files::{is_writable, write};
use super::mounts::Own;

pub(super) const FIX: &str = "log in through systemd (or run `loginctl enable-linger`), \
    or start sandcastle in a unit with `Delegate=memory pids cpu`";

const LEAF: &str = "supervisor";
const SCOPE_WAIT: Duration = Duration::from_secs(5);

pub(super) fn v2_parent(own: &Own) -> Result<PathBuf, String> {
    let mut folder = own.v2().ok_or("no memory, pids and cpu cgroups are mounted")?;
    // Only the root cgroup can hold processes and hand controllers down.
    if is_writable(&folder) && lacking(&folder, "cgroup.subtree_control").is_none() {
        return Ok(folder);
    }
    if Path::new("/run/systemd/system").exists()
        && !(is_delegated(&folder) && is_ours_alone(&folder))
    {
        folder = move_to_new_scope()?;
    }
    if !is_ours_alone(&folder) {
        return Err(format!("the cgroup {} is not delegated to this process", folder.display()));
    }
    if let Some(controller) = lacking(&folder, "cgroup.controllers") {
        return Err(format!(
            "the {controller} controller is not delegated to {}",
            folder.display()
        ));
    }
    let controllers = if lists(&folder, "cgroup.controllers", "cpu") {
        "+memory +pids +cpu"
    } else {
        "+memory +pids"
    };
    let leaf = folder.join(LEAF);
    fs::create_dir_all(&leaf)
        .and_then(|()| write(&leaf, "cgroup.procs", 0))
        .and_then(|()| write(&folder, "cgroup.subtree_control", controllers))
        .map_err(|error| format!("cannot divide the cgroup {}: {error}", folder.display()))?;
    Ok(folder)
}

fn lacking(folder: &Path, file: &str) -> Option<&'static str> {
    ["memory", "pids"].into_iter().find(|wanted| !lists(folder, file, wanted))
}

pub(super) fn lists(folder: &Path, file: &str, controller: &str) -> bool {
    fs::read_to_string(folder.join(file))
        .is_ok_and(|names| names.split_whitespace().any(|name| name == controller))
}

fn is_ours_alone(folder: &Path) -> bool {
    let processes = fs::read_to_string(folder.join("cgroup.procs")).unwrap_or_default();
    is_writable(folder) && processes.trim() == std::process::id().to_string()
}

/// systemd marks the cgroups of units with `Delegate=`.
fn is_delegated(folder: &Path) -> bool {
    let is_set = |name| rustix::fs::getxattr(folder, name, &mut [0; 8]).is_ok();
    is_set("user.delegate") || is_set("trusted.delegate")
}

/// Asks systemd for what `systemd-run --scope -p Delegate=yes` makes, around this very process.
fn move_to_new_scope() -> Result<PathBuf, String> {
    let pid = std::process::id().to_string();
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    let unit = format!("sandcastle-{pid}-{}.scope", now.tv_nsec);
    let output = Command::new("busctl")
        .arg(if rustix::process::geteuid().is_root() { "--system" } else { "--user" })
        .args(["--timeout=5", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1"])
        .args(["org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))"])
        .args([&unit, "fail", "3", "PIDs", "au", "1", &pid, "Delegate", "b", "true"])
        .args(["CollectMode", "s", "inactive-or-failed", "0"])
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run busctl to ask systemd for a cgroup: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("systemd gave no cgroup: {}", said.trim()));
    }
    // The call only queues a job, and systemd offers no file to wait on.
    let deadline = Instant::now() + SCOPE_WAIT;
    while Instant::now() < deadline {
        let folder = Own::read().ok().and_then(|own| own.v2());
        if let Some(folder) = folder.filter(|folder| folder.ends_with(&unit)) {
            return Ok(folder);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Err(format!("systemd did not move this process into {unit}"))
}
