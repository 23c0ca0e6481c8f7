//! The native back end: the kernel's namespaces and cgroups, with no runtime in between.

use std::cell::Cell;
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use box_init::error::{Error, Step};
use box_init::root::{READ_ONLY, Tree};
use box_init::spec::Spec;
use box_init::{brief, report};
use ipc::Door;
use ipc::box_settings::BoxSettings;
use rustix::process::Signal;
use rustix::thread::CapabilitySet;
use sys::process::Namespaces;
use sys::spawn::Spawn;

use crate::backend::Backend;
use crate::cgroup::pool::{Pool, Share};
use crate::cgroup::{Cgroup, Cgroups};
use crate::copies::Sender;
use crate::executable::Executable;
use crate::ids::{self, Ids};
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
    /// What the first tight box was born with. No later one makes do with less.
    tight_birth: Cell<Option<Birth>>,
}

/// The locks that a process gets from its parent. Only a tight box can do without any.
#[derive(Clone, Copy)]
struct Birth {
    in_namespaces: bool,
    /// If there are cgroups. On v2 that takes `clone3`, which a container may deny.
    in_cgroup: bool,
}

/// The best first.
const BIRTHS: [Birth; 4] = [
    Birth { in_namespaces: true, in_cgroup: true },
    Birth { in_namespaces: false, in_cgroup: true },
    Birth { in_namespaces: true, in_cgroup: false },
    Birth { in_namespaces: false, in_cgroup: false },
];

/// A box's first process, before it is started.
#[derive(Clone, Copy)]
struct First<'a> {
    executable: &'a File,
    name: &'a CStr,
    stdio: [BorrowedFd<'a>; 3],
    birth: Birth,
}

impl Native {
    pub(crate) fn prepare(missing: &mut Vec<Missing>) -> Result<Self, Error> {
        sys::env::wipe_except(KEPT_VARIABLES).step("wipe the environment")?;
        let init = Executable::Box.open()?;
        let cgroups = Cgroups::find().map_err(|lack| missing.push(lack)).ok();
        missing.extend(cgroups.as_ref().and_then(Cgroups::missing_cpu));
        let ids = Ids::acquire().unwrap_or_else(|lack| {
            missing.push(lack);
            Ids::Operator
        });
        Ok(Self { init, cgroups, pool: Pool::default(), ids, tight_birth: Cell::new(None) })
    }

    /// Starts the process, and gives it its ids and a cgroup, which may be one of `share`.
    fn spawn(
        &self,
        number: u64,
        first: First<'_>,
        settings: &BoxSettings,
        share: Option<Share>,
    ) -> Result<Running, Error> {
        let empty_cgroup = |all: &Cgroups| {
            share.as_ref().and_then(Share::take).map_or_else(|| all.create(number, settings), Ok)
        };
        let cgroups = self.cgroups.as_ref().filter(|_| first.birth.in_cgroup);
        let has_namespaces = first.birth.in_namespaces;
        let cgroup = cgroups.filter(|all| all.is_v2()).map(empty_cgroup).transpose()?;
        let birthplace = cgroup.as_ref().map(Cgroup::birthplace).transpose();
        let birthplace = birthplace.step("open the box's cgroup")?;
        let (reporter, reports) = report::channel().step("make a pipe")?;
        let (door, its_door) = Door::pair().step("make a socket pair")?;
        let argv = [first.name];
        let mut spawn = Spawn::new(first.executable.as_fd(), &argv);
        spawn.cgroup = birthplace.as_ref().map(AsFd::as_fd);
        if has_namespaces {
            spawn.namespaces = Namespaces::NEWUSER | Namespaces::NEWPID;
            spawn.capabilities = SET_UP;
        }
        let [stdin, stdout, stderr] = first.stdio;
        let child = spawn.start([stdin, stdout, stderr, reporter.as_fd(), its_door.as_fd()]);
        let child = child.namespace_step("create the box's namespaces")?;
        let child = child.step(format_args!("run {}", first.name.to_string_lossy()))?;
        let mut running = Running::new(child, Signal::KILL, reports, door);
        running.cgroup = cgroup;

        // All this goes on while the box is busy making its other namespaces.
        if has_namespaces {
            self.ids.map(running.pid()).namespace_step("map the box's uid")?;
        }
        if let Some(all) = cgroups.filter(|all| !all.is_v2()) {
            running.cgroup = Some(empty_cgroup(all)?);
        }
        running.share = share;
        Ok(running)
    }

    fn once_briefed(
        &self,
        number: u64,
        running: Running,
        briefed: io::Result<()>,
    ) -> Result<Running, Error> {
        if number == 0 {
            self.cgroups.iter().for_each(Cgroups::remove_those_of_dead_owners);
        }
        match briefed {
            // The box has given up, and its report says why.
            Err(error) if is_hung_up(&error) => Ok(running),
            briefed => briefed.map(|()| running).step("brief the box"),
        }
    }

    fn brief_tight(&self, running: &Running, spec: &Spec, birth: Birth) -> io::Result<()> {
        let entrance = running.v1_cgroup().map(Cgroup::entrance).transpose()?.unwrap_or_default();
        let brief = brief::Tight {
            memory: running.cgroup.is_none().then_some(spec.settings.memory),
            passwords: spec.passwords.clone(),
            has_own_ids: matches!(self.ids, Ids::Apart { .. }),
            stranger: if birth.in_namespaces { None } else { ids::stranger_for(running.pid()) },
        };
        running.control.send(&brief, &Vec::from_iter(entrance.iter().map(AsFd::as_fd)))
    }

    fn brief(&self, running: &Running, spec: &Spec) -> io::Result<()> {
        let (door, v1) = (&running.control, running.v1_cgroup());
        let mut entrance = v1.map(Cgroup::entrance).transpose()?.unwrap_or_default();
        let cgroup = match v1 {
            _ if self.cgroups.is_none() => brief::Cgroup::Missing,
            Some(cgroup) => {
                entrance.extend(cgroup.watch()?);
                brief::Cgroup::Watched
            }
            None => brief::Cgroup::Unwatched,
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
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        let first =
            First { executable: &self.init, name: c"sandcastle-box", stdio, birth: BIRTHS[0] };
        let mut running = self.spawn(number, first, &spec.settings, None)?;
        let briefed = self
            .brief(&running, spec)
            .and_then(|()| Sender::start(spec, &running.control))
            .map(|sender| running.sender = sender);
        self.once_briefed(number, running, briefed)
    }

    fn start_tight(
        &self,
        number: u64,
        program: &File,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        let spawn = |birth| {
            let first = First { executable: program, name: c"sandcastle-read", stdio, birth };
            let share = self.pool.share(&spec.settings);
            self.spawn(number, first, &spec.settings, Some(share)).map(|running| (running, birth))
        };
        let known = self.tight_birth.get();
        let mut started = spawn(known.unwrap_or(BIRTHS[0]));
        for &lesser in &BIRTHS[1..] {
            if known.is_none() && started.as_ref().is_err_and(Error::is_refusal) {
                started = spawn(lesser);
            }
        }
        let (running, birth) = started?;
        self.tight_birth.set(Some(birth));
        let briefed = self.brief_tight(&running, spec, birth);
        self.once_briefed(number, running, briefed)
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
