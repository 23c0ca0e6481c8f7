//! A part's own start: take the brief, close the locks, say so, and work.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use gate::relay::Sockets;
use ipc::Door;
use ipc::supervisor::Room;
use sandbox::confine::{Part, confine, confine_in_container};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sys::signal::{SIGHUP, SIGINT, SIGTERM};

/// Makes sandcastle's binary act as a part. Its role and its control door's descriptor follow.
pub const ARGUMENT: &str = "__part";

/// Ctrl-C reaches the whole process group, but only the supervisor decides what stops when.
pub(crate) const IGNORED: &[i32] = &[SIGINT, SIGTERM, SIGHUP];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Core,
    Keep,
    Gate,
    Relay,
    Reader,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::Keep => "keep",
            Self::Gate => "gate",
            Self::Relay => "relay",
            Self::Reader => "reader",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Core, Self::Keep, Self::Gate, Self::Relay, Self::Reader]
            .into_iter()
            .find(|role| role.name() == name)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Setup<T> {
    pub(crate) log: bool,
    pub(crate) task: T,
}

/// A core that is under its locks.
pub struct Core<T> {
    pub task: T,
    pub keep: Door,
    pub supervisor: Door,
    /// Brings the supervisor's orders.
    pub control: Door,
    pub room: Room,
}

/// Starts the core. `part` picks its locks from its task.
pub fn start_core<T: DeserializeOwned>(fd: i32, part: impl FnOnce(&T) -> Part) -> Option<Core<T>> {
    let ((task, keep, supervisor), control) =
        start(Role::Core, fd, part, |task, fds| Ok((task, door(fds)?, door(fds)?)))?;
    // Comes once the other parts are ready.
    let (room, _) = control.receive().ok()??;
    Some(Core { task, keep, supervisor, control, room })
}

pub fn run_keep(fd: i32) -> Option<std::io::Result<()>> {
    let ((keep, door, doors), control) =
        start(Role::Keep, fd, |_| Part::Keep, |table, fds| prepare_keep(table, fds, None))?;
    Some(keep.run(door, control, doors))
}

/// Installed: a keep that systemd started is briefed like any other, but once for each supervisor
/// that connects. Each brief's secrets are wiped when its supervisor hangs up.
pub fn run_installed_keep(socket: &Path, gate: SocketAddr) -> Result<()> {
    let listener =
        Door::listen(socket).with_context(|| format!("cannot listen at {}", socket.display()))?;
    confine_in_container(false, &[gate.port()])?;
    loop {
        let control = Door::accept(&listener)?;
        std::thread::spawn(move || {
            let ((keep, door, doors), control) = take_brief(Role::Keep, control, |table, fds| {
                Ok((prepare_keep(table, fds, Some(gate))?, None))
            })?;
            keep.run(door, control, doors).ok()
        });
    }
}

fn prepare_keep(
    table: keep::Table,
    fds: &mut Fds,
    gate_address: Option<SocketAddr>,
) -> Result<(keep::Keep, Door, keep::Doors)> {
    sys::heap::wipe_on_free();
    let (own, doors) =
        (door(fds)?, keep::Doors { gate: door(fds)?, relay: door(fds)?, gate_address });
    let secrets: Vec<_> = fds.map(File::from).collect();
    Ok((keep::Keep::new(table, &secrets).map_err(|cause| anyhow!(cause))?, own, doors))
}

pub fn run_gate(fd: i32) -> Option<std::io::Result<()>> {
    let part = |rules: &gate::Rules| Part::Gate { ports: rules.ports() };
    let ((rules, door), control) =
        start(Role::Gate, fd, part, |rules, fds| Ok((rules, door(fds)?)))?;
    Some(gate::run(rules, door, control))
}

pub fn run_relay(fd: i32) -> Option<std::io::Result<()>> {
    let part = |list: &Sockets| Part::Relay { ports: list.ports() };
    let ((list, door, supervisor), control) =
        start(Role::Relay, fd, part, |list, fds| Ok((list, door(fds)?, door(fds)?)))?;
    Some(gate::relay::run(list, door, supervisor, control))
}

type Fds = std::vec::IntoIter<OwnedFd>;

fn door(fds: &mut Fds) -> Result<Door> {
    fds.next().map(Door::from).context("the brief lacks a door")
}

/// Confines this process as `part`, and then runs `prepare`.
/// `None` if the part cannot start. The supervisor, if there is one, has then been told why.
pub(crate) fn start<T: DeserializeOwned, R>(
    role: Role,
    fd: i32,
    part: impl FnOnce(&T) -> Part,
    prepare: impl FnOnce(T, &mut Fds) -> Result<R>,
) -> Option<(R, Door)> {
    let name = std::ffi::CString::new(format!("sandcastle-{}", role.name())).ok()?;
    rustix::thread::set_name(&name).ok()?;
    take_brief(role, Door::from(sys::process::inherit(fd).ok()?), |task, fds| {
        let stderr = confine(&part(&task))?.stderr;
        Ok((prepare(task, fds)?, stderr))
    })
}

/// `prepare` also gives the stderr that the supervisor is to pass on, if there is one.
fn take_brief<T: DeserializeOwned, R>(
    role: Role,
    control: Door,
    prepare: impl FnOnce(T, &mut Fds) -> Result<(R, Option<OwnedFd>)>,
) -> Option<(R, Door)> {
    let prepared = (|| {
        let mut fds = control.receive::<()>()?.context("the supervisor is gone")?.1.into_iter();
        let mut file = File::from(fds.next().context("the brief is empty")?);
        file.rewind()?;
        let setup: Setup<T> = serde_json::from_reader(BufReader::new(file))?;
        if setup.log {
            untrusted::log::enable(role.name());
        }
        prepare(setup.task, &mut fds)
    })();
    let said = prepared.as_ref().map(drop).map_err(|error| format!("{}: {error:#}", role.name()));
    let stderr = prepared.as_ref().ok().and_then(|(_, stderr)| stderr.as_ref()).map(AsFd::as_fd);
    control.send(&said, stderr.as_slice()).ok()?;
    Some((prepared.ok()?.0, control))
}
