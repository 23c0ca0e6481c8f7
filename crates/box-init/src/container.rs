//! A Podman box's first process. It trusts Podman with nothing that it can check.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use ipc::Door;
use ipc::box_settings::BoxSettings;
use rustix::process::{getegid, geteuid};
use sys::process::{Namespaces, unshare};

use crate::error::{Error, Step};
use crate::init::Init;
use crate::memory::Memory;
use crate::mounts::{Shield, Sockets, cover_hidden};
use crate::spec::Spec;
use crate::{brief, control, copies, identity, privileges};

const CGROUP: &str = "/sys/fs/cgroup";

/// A container that is known to be the one that was asked for, with the box's pipes in place.
pub(crate) struct Entered {
    pub(crate) spec: Spec,
    /// The file of its cgroup that counts kills at the memory limit.
    counter: &'static str,
    parent: Door,
}

pub(crate) fn enter(brief: File, own_build: &str) -> Result<Entered, Error> {
    let brief::Container::<Spec> { spec, build } =
        brief::read(brief).step("read the box's description")?;
    if build != own_build {
        return Err(io::Error::other("it is from another build"))
            .step("use sandcastle's image")
            .map_err(|error| error.with_fix("remove it with `podman rmi`, and it is built anew"));
    }
    let counter =
        check_limits(&spec.settings).step("rely on Podman's limits").map_err(|error| {
            error.with_fix(
                "without root, Podman needs cgroup v2 with memory, pids and cpu delegated",
            )
        })?;
    let parent = Door::from(sys::process::inherit(5).step("find the supervisor's door")?);
    control::take_stdio(&parent).step("take the box's pipes")?;
    Ok(Entered { spec, counter, parent })
}

pub(crate) fn lock(brief: File, own_build: &str) -> Result<Init, Error> {
    let Entered { spec, counter, parent } = enter(brief, own_build)?;
    let sockets = cover_mounts(&spec, sys::host::landlock_version(), &parent)?;
    privileges::drop_held()?;
    let kills = File::open(Path::new(CGROUP).join(counter)).step("watch the memory limit")?;
    Init::lock(spec, Memory::Counter { kills: kills.into(), alarm: None }, sockets, parent)
}

/// Podman leaves this process no right to mount, so it makes namespaces in which it has one.
fn cover_mounts(spec: &Spec, landlock: Option<i64>, parent: &Door) -> Result<Sockets, Error> {
    let (uid, gid) = (geteuid().as_raw(), getegid().as_raw());
    let mounts = !spec.snapshots.is_empty() || spec.mounts.iter().any(|it| it.target.is_dir());
    let is_nested = mounts && unshare(Namespaces::NEWUSER | Namespaces::NEWNS).is_ok();
    if is_nested {
        identity::map_own("/proc/self", uid, gid).step("map the box's uid")?;
    }
    let mut shield = Shield::new(landlock)?;
    for target in BTreeSet::from_iter(spec.mounts.iter().map(|mount| &mount.target)) {
        shield.cover(target)?;
    }
    cover_hidden(spec)?;
    copies::make(spec, parent)?;
    if is_nested {
        privileges::empty_bounding_set()?;
    }
    shield.finish()
}

/// Returns the file that counts kills at the memory limit.
fn check_limits(settings: &BoxSettings) -> io::Result<&'static str> {
    let (memory, pids, quota) =
        (settings.memory, u64::from(settings.pids) + 1, (settings.cpus * 100_000.0).ceil() as u64);
    let (limits, counter) = if Path::new(CGROUP).join("cgroup.controllers").exists() {
        (
            [
                ("memory.max", memory),
                ("memory.swap.max", 0),
                ("pids.max", pids),
                ("cpu.max", quota),
            ],
            "memory.events",
        )
    } else {
        let swap = ("memory/memory.memsw.limit_in_bytes", memory);
        (
            [
                ("memory/memory.limit_in_bytes", memory),
                swap,
                ("pids/pids.max", pids),
                ("cpu/cpu.cfs_quota_us", quota),
            ],
            "memory/memory.oom_control",
        )
    };
    for (file, most) in limits {
        let value = fs::read_to_string(Path::new(CGROUP).join(file))
            .ok()
            .and_then(|text| text.split_whitespace().next()?.parse::<u64>().ok());
        let is_needless = file.contains("sw") && rustix::system::sysinfo().totalswap == 0;
        if !is_needless && value.is_none_or(|value| value > most) {
            return Err(io::Error::other(format!("it has not set {file}")));
        }
    }
    Ok(counter)
}
