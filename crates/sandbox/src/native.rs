//! The native back end: the kernel's namespaces and cgroups, with no runtime in between.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use box_init::error::{Error, Step};
use box_init::root::{READ_ONLY, Tree};
use box_init::spec::Spec;
use box_init::{brief, report};
use ipc::Door;
use rustix::process::Signal;
use rustix::thread::CapabilitySet;
use sys::process::Namespaces;
use sys::spawn::Spawn;

use crate::backend::Backend;
use crate::cgroup::pool::{Pool, Share};
use crate::cgroup::{Cgroup, Cgroups};
use crate::copies::Sender;
use crate::executable::Executable;
use crate::ids::Ids;
use crate::missing::Missing;
use crate::running::Running;

/// The variables that are needed to find `newuidmap` and the user's systemd.
const KEPT_VARIABLES: &[&str] = &["PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// What the first process needs to close its locks. They count in its own user namespace only.
const SET_UP: CapabilitySet = CapabilitySet::SYS_ADMIN
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETPCAP)
    .union(CapabilitySet::DAC_OVERRIDE);

pub(crate) struct Native {
    /// Held open, so that an upgrade under a running service does not mix two builds.
    init: File,
    cgroups: Option<Cgroups>,
    pool: Pool,
    ids: Ids,
}

impl Native {
    pub(crate) fn prepare(missing: &mut Vec<Missing>) -> Result<Self, Error> {
        sys::env::wipe_except(KEPT_VARIABLES).namespace_step("wipe the environment")?;
        let init = Executable::Box.open()?;
        let cgroups = Cgroups::find().map_err(|lack| missing.push(lack)).ok();
        missing.extend(cgroups.as_ref().and_then(Cgroups::missing_cpu));
        let ids = Ids::acquire().unwrap_or_else(|lack| {
            missing.push(lack);
            Ids::Operator
        });
        Ok(Self { init, cgroups, pool: Pool::default(), ids })
    }

    fn brief(&self, door: &Door, spec: &Spec, v1: Option<&Cgroup>) -> io::Result<()> {
        let mut entrance = v1.map(Cgroup::entrance).transpose()?.unwrap_or_default();
        let cgroup = match v1 {
            _ if self.cgroups.is_none() => brief::Cgroup::Missing,
            // The built-in capability is a single process, so its box ends with the first kill.
            Some(cgroup) if !spec.is_builtin() => {
                entrance.extend(cgroup.watch()?);
                brief::Cgroup::Watched
            }
            _ => brief::Cgroup::Unwatched,
        };
        let has_own_ids = matches!(self.ids, Ids::Apart { .. });
        let package_files = spec.system.package_files();
        let file = brief::write(&brief::Native { spec, cgroup, has_own_ids, package_files })?;
        door.send(&(), &Vec::from_iter([&file].into_iter().chain(&entrance).map(AsFd::as_fd)))?;
        // Root's power to pass through other users' folders does not enter the box, so root opens
        // the mounts here. For anyone else this fails, and the box opens them itself.
        spec.mounts.iter().try_for_each(|mount| {
            let tree = Tree::open(&mount.source, READ_ONLY).ok();
            door.send(&(), tree.as_ref().map(|tree| tree.0.as_fd()).as_slice())
        })
    }
}

impl Backend for Native {
    fn start(
        &self,
        number: u64,
        spec: &Spec,
        [stdin, stdout, stderr]: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        let (v2, v1) = match &self.cgroups {
            Some(all) if all.is_v2() => (Some(all), None),
            other => (None, other.as_ref()),
        };
        let share = self.pool.share(spec);
        let empty_cgroup = |all: &Cgroups| {
            share
                .as_ref()
                .and_then(Share::take)
                .map_or_else(|| all.create(number, &spec.settings), Ok)
        };
        let cgroup = v2.map(empty_cgroup).transpose()?;
        let birthplace = cgroup.as_ref().map(Cgroup::birthplace).transpose();
        let birthplace = birthplace.step("open the box's cgroup")?;
        let (reporter, reports) = report::channel().step("make a pipe")?;
        let (door, its_door) = Door::pair().step("make a socket pair")?;
        let spawn = Spawn {
            namespaces: Namespaces::NEWUSER | Namespaces::NEWPID,
            cgroup: birthplace.as_ref().map(AsFd::as_fd),
            capabilities: SET_UP,
            ..Spawn::new(self.init.as_fd(), &[c"sandcastle-box"])
        };
        let first = spawn.start([stdin, stdout, stderr, reporter.as_fd(), its_door.as_fd()]);
        let first =
            first.namespace_step("create the box's namespaces")?.step("run sandcastle-box")?;
        drop(its_door);
        let pid = first.pid;
        let mut running = Running::new(first, Signal::KILL, reports, door);
        running.cgroup = cgroup;

        // All this goes on while the box is busy making its other namespaces.
        self.ids.map(pid).namespace_step("map the box's uid")?;
        if let Some(all) = v1 {
            running.cgroup = Some(empty_cgroup(all)?);
        }
        running.share = share;
        let briefed = self
            .brief(&running.control, spec, v1.and(running.cgroup.as_ref()))
            .and_then(|()| Sender::start(spec, &running.control))
            .map(|sender| running.sender = sender);
        if number == 0 {
            self.cgroups.iter().for_each(Cgroups::remove_those_of_dead_owners);
        }
        match briefed {
            // The box has given up, and its report says why.
            Err(error) if is_hung_up(&error) => Ok(running),
            briefed => briefed.map(|()| running).step("brief the box"),
        }
    }

    fn describe_cgroups(&self) -> Option<String> {
        self.cgroups.as_ref().map(Cgroups::describe)
    }

    fn describe_ids(&self) -> Option<String> {
        self.ids.describe()
    }
}

fn is_hung_up(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset)
}
