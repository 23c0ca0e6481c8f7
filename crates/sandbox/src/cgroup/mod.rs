//! One cgroup per box, below the process's own, on cgroup v1 or v2.

mod delegate;
mod files;
pub(crate) mod mounts;
pub(crate) mod pool;

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;

use box_init::error::{Error, Step};
use box_init::memory::counts_a_kill;
use ipc::box_settings::{BoxSettings, Lock};
use rustix::event::{EventfdFlags, eventfd};

use self::files::{is_writable, write};
use crate::missing::Missing;
use crate::owner;

const CONTROLLERS: [&str; 3] = ["memory", "pids", "cpu"];
/// The cause of a missing `cgroups` lock that still limits memory and processes.
pub const NO_CPU_CONTROLLER: &str = "the cpu controller is not delegated";
const MOST_PIDS: u64 = 1 << 22;
const CPU_PERIOD_MICROS: f64 = 100_000.0;

/// Where boxes' cgroups are made.
pub(crate) struct Cgroups {
    /// On v1, a folder for each of [`CONTROLLERS`]; on v2, the one folder.
    parents: Vec<PathBuf>,
    owner: String,
    has_cpu: bool,
}

impl Cgroups {
    pub(crate) fn find() -> Result<Self, Missing> {
        let missing = |cause: String, fix: &str| Missing {
            lock: Lock::Cgroups,
            effect: "memory is limited only for each process, not for the box or its kernel buffers, and CPU only by time (B5)",
            cause,
            fix: fix.into(),
        };
        let own = mounts::Own::read().map_err(|error| {
            missing(format!("cannot read this process's cgroups: {error}"), "mount /proc")
        })?;
        let parents = match CONTROLLERS.iter().map(|name| own.v1(name)).collect::<Option<Vec<_>>>()
        {
            Some(parents) => match parents.iter().find(|parent| !is_writable(parent)) {
                None => parents,
                Some(parent) => {
                    return Err(missing(
                        format!("the cgroup {} is not writable", parent.display()),
                        "run as root, or in memory, pids and cpu cgroups that are chowned to you, \
                         or boot with cgroup v2",
                    ));
                }
            },
            None => vec![delegate::v2_parent(&own).map_err(|cause| missing(cause, delegate::FIX))?],
        };
        let has_cpu =
            parents.len() > 1 || delegate::lists(&parents[0], "cgroup.subtree_control", "cpu");
        Ok(Self { has_cpu, parents, owner: owner::own() })
    }

    /// systemd before 252 gives users the memory and pids controllers only.
    pub(crate) fn missing_cpu(&self) -> Option<Missing> {
        (!self.has_cpu).then(|| Missing {
            lock: Lock::Cgroups,
            effect: "CPU is limited only by time (B5)",
            cause: NO_CPU_CONTROLLER.into(),
            fix: "set `Delegate=memory pids cpu` with `sudo systemctl edit user@.service`, and log in again".into(),
        })
    }

    pub(crate) fn describe(&self) -> String {
        format!("v{}, below {}", if self.is_v2() { 2 } else { 1 }, self.parents[0].display())
    }

    pub(crate) fn is_v2(&self) -> bool {
        self.parents.len() == 1
    }

    /// A killed owner's boxes die with it, but their empty cgroups stay.
    pub(crate) fn remove_those_of_dead_owners(&self) {
        let own = format!("{}-", self.owner);
        for entry in self.parents.iter().flat_map(fs::read_dir).flatten().flatten() {
            if entry
                .file_name()
                .to_string_lossy()
                .strip_prefix("sandcastle-")
                .is_some_and(|name| !name.starts_with(&own) && owner::is_dead(name))
            {
                let _ = fs::remove_dir(entry.path());
            }
        }
    }

    pub(crate) fn create(&self, number: u64, settings: &BoxSettings) -> Result<Cgroup, Error> {
        let name = format!("sandcastle-{}-{number}", self.owner);
        let mut cgroup = Cgroup { folders: Vec::new(), v2: self.is_v2() };
        for folder in self.parents.iter().map(|parent| parent.join(&name)) {
            // Controllers that are mounted together share a folder.
            if !cgroup.folders.contains(&folder) {
                // One that exists was left by an earlier holder of this pid.
                let make = || fs::create_dir(&folder);
                make()
                    .or_else(|error| {
                        fs::remove_dir(&folder).map_err(|_| error).and_then(|()| make())
                    })
                    .step(format_args!("create the cgroup {}", folder.display()))?;
            }
            cgroup.folders.push(folder);
        }
        cgroup.limit(settings, self.has_cpu)?;
        Ok(cgroup)
    }
}

/// One box's cgroup, removed when dropped.
pub(crate) struct Cgroup {
    folders: Vec<PathBuf>,
    v2: bool,
}

impl Cgroup {
    pub(crate) fn is_v2(&self) -> bool {
        self.v2
    }

    fn limit(&self, settings: &BoxSettings, has_cpu: bool) -> Result<(), Error> {
        let quota = (settings.cpus * CPU_PERIOD_MICROS).ceil() as u64;
        // The box's own first process does not count against the program.
        let pids = (u64::from(settings.pids) + 1).min(MOST_PIDS);
        let is = |result: &io::Result<()>, kind| result.as_ref().is_err_and(|e| e.kind() == kind);
        match &self.folders[..] {
            [memory, tasks, cpu] => {
                write(memory, "memory.limit_in_bytes", settings.memory).step("limit memory")?;
                let mut swap = write(memory, "memory.memsw.limit_in_bytes", settings.memory);
                if is(&swap, io::ErrorKind::NotFound) {
                    swap = write(memory, "memory.swappiness", 0);
                }
                swap.step("forbid swap")?;
                // A parent's `oom_kill_disable` is inherited, and would leave the box hanging.
                write(memory, "memory.oom_control", 0).step("limit memory")?;
                write(tasks, "pids.max", pids).step("limit processes")?;
                let quota = write(cpu, "cpu.cfs_quota_us", quota);
                // v1 refuses a quota above the parent's, which then is the tighter limit.
                if is(&quota, io::ErrorKind::InvalidInput) {
                    Ok(())
                } else {
                    quota.step("limit CPU")
                }
            }
            folders => {
                let all = &folders[0];
                write(all, "memory.max", settings.memory).step("limit memory")?;
                let swap = write(all, "memory.swap.max", 0);
                // The file is absent where the kernel does not count swap: safe only without any.
                if !is(&swap, io::ErrorKind::NotFound) || rustix::system::sysinfo().totalswap > 0 {
                    swap.step("forbid swap")?;
                }
                write(all, "memory.oom.group", 1).step("limit memory")?;
                write(all, "pids.max", pids).step("limit processes")?;
                if !has_cpu {
                    return Ok(());
                }
                write(all, "cpu.max", format_args!("{quota} {CPU_PERIOD_MICROS}")).step("limit CPU")
            }
        }
    }

    /// v2: the folder to be born in. Like [`Cgroup::entrance`], this avoids the kernel's
    /// machine-wide lock on moving whole processes, which costs milliseconds.
    pub(crate) fn birthplace(&self) -> io::Result<File> {
        File::open(&self.folders[0])
    }

    /// v1: the files to which a process writes `0` to join.
    pub(crate) fn entrance(&self) -> io::Result<Vec<File>> {
        let open = |folder: &PathBuf| OpenOptions::new().write(true).open(folder.join("tasks"));
        self.folders.iter().map(open).collect()
    }

    /// v1: the file that counts kills, and one that becomes readable at a memory limit. v2 kills
    /// the whole box there by itself.
    pub(crate) fn watch(&self) -> io::Result<[File; 2]> {
        let alarm = File::from(eventfd(0, EventfdFlags::CLOEXEC)?);
        let subject = File::open(self.folders[0].join("memory.oom_control"))?;
        write(
            &self.folders[0],
            "cgroup.event_control",
            format_args!("{} {}", alarm.as_raw_fd(), subject.as_raw_fd()),
        )?;
        Ok([subject, alarm])
    }

    pub(crate) fn ran_out_of_memory(&self) -> bool {
        let file = if self.v2 { "memory.events" } else { "memory.oom_control" };
        File::open(self.folders[0].join(file)).is_ok_and(|file| counts_a_kill(file.as_fd()))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // One that is still busy is removed at the next start.
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
    }
}
