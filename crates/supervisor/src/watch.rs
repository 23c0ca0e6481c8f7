//! The supervisor's life: start the parts, keep them running, and end with the core.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ipc::Door;
use ipc::supervisor::{Order, Request};
use sandbox::{Executable, Host};
use serde::Serialize;
use serde_json::json;
use sys::signal::{SIGHUP, SIGINT, SIGTERM, SIGTSTP, Signals};

use crate::boxing::Boxes;
use crate::events::{Event, Events};
use crate::part::Role;
use crate::plan::Plan;
use crate::service::ResolverWatch;
use crate::spawn::{Process, Streams};

/// The least time between two starts of a part that keeps dying.
const RESTART_GAP: Duration = Duration::from_millis(200);
/// The same for one that fails by itself.
const FAILURE_GAP: Duration = Duration::from_secs(1);

/// The core ignores it, and exits with its status when stdout closes.
const SIGPIPE: u8 = 13;

pub enum Ending {
    /// The core exited with this status.
    Exited(u8),
    /// This signal killed the core.
    Crashed(u8),
    /// The operator sent this signal.
    Stopped(u8),
}

/// Both ends of a door: where callers connect, and where the part answers.
struct Doorway {
    outside: Door,
    inside: Door,
}

impl Doorway {
    fn new() -> Result<Self> {
        let (outside, inside) = Door::pair()?;
        Ok(Self { outside, inside })
    }
}

pub(crate) struct Part {
    pub(crate) process: Process,
    started: Instant,
    /// Another has taken its place, so its end is no loss.
    pub(crate) is_replaced: bool,
}

pub(crate) struct Supervisor<'a, T> {
    host: &'a Host,
    pub(crate) plan: Plan,
    task: &'a T,
    /// Held open, so that a part that is started again after an upgrade is of this build.
    app: File,
    net: File,
    events: Events,
    boxes: Boxes<'a>,
    pub(crate) parts: Vec<Part>,
    /// Parts to start again, and when.
    due: Vec<(Role, Instant)>,
    keep: Doorway,
    gate: Doorway,
    relay: Doorway,
    unix_sockets: Doorway,
    own: Doorway,
    pub(crate) resolver: ResolverWatch,
    was_up: bool,
    is_draining: bool,
    /// The first signal, and when the time for stopping began.
    signal: Option<(u8, Instant)>,
}

/// Runs a core on `task` until it ends. Only the parts that the plan needs are started.
pub fn supervise(host: &Host, plan: Plan, task: &impl Serialize) -> Result<Ending> {
    let signals = if plan.service.is_some() {
        Signals::catch(&[SIGINT, SIGTERM, SIGHUP, SIGTSTP])
    } else {
        Signals::stopping_or_suspending()
    }?;
    let mut supervisor = Supervisor {
        host,
        plan,
        task,
        app: Executable::open_own()?,
        net: Executable::Net.open()?,
        events: Events::new()?,
        boxes: Boxes::new(host)?,
        parts: Vec::new(),
        due: Vec::new(),
        keep: Doorway::new()?,
        gate: Doorway::new()?,
        relay: Doorway::new()?,
        unix_sockets: Doorway::new()?,
        own: Doorway::new()?,
        resolver: ResolverWatch::new(),
        was_up: false,
        is_draining: false,
        signal: None,
    };
    supervisor.events.watch(&signals, Event::Signal)?;
    supervisor.events.watch(&supervisor.own.inside, Event::Request)?;
    supervisor.events.watch(&supervisor.unix_sockets.inside, Event::UnixSocket)?;
    supervisor.start_all()?;
    loop {
        if let Some(ending) = supervisor.step(&signals)? {
            return Ok(ending);
        }
    }
}

impl<T> Drop for Supervisor<'_, T> {
    /// All are killed first, so that they die side by side and not one after another.
    fn drop(&mut self) {
        self.parts.iter().for_each(|part| part.process.kill());
    }
}

impl<T: Serialize> Supervisor<'_, T> {
    /// All load and lock side by side. The core is let go last, so no job starts before the rest is ready.
    fn start_all(&mut self) -> Result<()> {
        if self.plan.log {
            untrusted::log::enable("supervisor");
        }
        let egress = &self.plan.egress;
        let needed = [
            (Role::Core, true),
            (Role::Keep, !egress.table.destinations.is_empty()),
            (Role::Relay, !egress.sockets().list.is_empty()),
            (Role::Gate, !egress.rules().allow.is_empty() && self.plan.installed_keep.is_none()),
        ];
        let mut briefed = Vec::new();
        for (role, _) in needed.into_iter().filter(|&(_, needed)| needed) {
            let process = self.spawn(role)?;
            self.brief(&process)?;
            briefed.push(process);
        }
        self.boxes.start_first(&self.plan);
        briefed.into_iter().rev().try_for_each(|process| self.adopt(process))
    }

    pub(crate) fn spawn(&self, role: Role) -> Result<Process> {
        match &self.plan.installed_keep {
            Some(socket) if role == Role::Keep => Process::installed_keep(socket),
            _ if role == Role::Core => self.spawn_core(),
            _ => Process::spawn(role, &self.net, Streams::None),
        }
    }

    fn spawn_core(&self) -> Result<Process> {
        let streams = if self.plan.service.is_some() { Streams::None } else { Streams::Inherited };
        let core = Process::spawn(Role::Core, &self.app, streams)?;
        if self.host.room().is_limited {
            core.offer_to_be_killed().context("cannot set the core's oom_score_adj")?;
        }
        Ok(core)
    }

    pub(crate) fn enlist(&mut self, process: Process) -> Result<()> {
        self.brief(&process)?;
        self.adopt(process)
    }

    fn brief(&self, process: &Process) -> Result<()> {
        let Plan { egress, log, .. } = &self.plan;
        match process.role {
            Role::Gate => process.brief(&egress.rules(), *log, &[self.gate.inside.as_fd()]),
            Role::Relay => process.brief(
                &egress.sockets(),
                *log,
                &[self.relay.inside.as_fd(), self.unix_sockets.outside.as_fd()],
            ),
            Role::Core => process.brief(
                self.task,
                *log,
                &[self.keep.outside.as_fd(), self.own.outside.as_fd()],
            ),
            Role::Reader => unreachable!("a reader ends before the parts start"),
            Role::Keep => {
                let doors =
                    [&self.keep.inside, &self.gate.outside, &self.relay.outside].map(AsFd::as_fd);
                let secrets = egress.secrets.iter().map(|(_, file)| file.as_fd());
                process.brief(
                    &egress.table,
                    *log,
                    &doors.into_iter().chain(secrets).collect::<Vec<_>>(),
                )
            }
        }
    }

    fn adopt(&mut self, mut process: Process) -> Result<()> {
        process.ready()?;
        if process.role == Role::Core {
            process.let_go(self.host.room());
        }
        if let Some(stderr) = process.stderr() {
            self.events.watch(stderr, Event::PartWrote(process.end().as_raw_fd()))?;
        }
        self.events.watch(process.end(), Event::PartEnded(process.end().as_raw_fd()))?;
        self.parts.push(Part { process, started: Instant::now(), is_replaced: false });
        Ok(())
    }

    fn step(&mut self, signals: &Signals) -> Result<Option<Ending>> {
        self.restart_those_due();
        self.follow_resolver();
        let give_up = self
            .signal
            .zip(self.plan.grace)
            .map(|((signal, since), grace)| (signal, since + grace));
        if let Some((signal, _)) = give_up.filter(|&(_, when)| when <= Instant::now()) {
            return Ok(Some(Ending::Stopped(signal)));
        }
        let times = self.due.iter().map(|&(_, when)| when).chain(give_up.map(|(_, when)| when));
        let next_due = times
            .chain([self.resolver.due])
            .min()
            .map(|when| when.saturating_duration_since(Instant::now()));
        match self.events.next(next_due)? {
            None => {}
            Some(Event::Signal) => match signals.next()? {
                SIGTSTP => self.boxes.suspend(),
                signal => return Ok(self.on_signal(signal as u8)),
            },
            Some(Event::PartEnded(fd)) => return self.on_part_ended(fd),
            Some(Event::PartWrote(fd)) => {
                let part = self.parts.iter().find(|part| part.process.end().as_raw_fd() == fd);
                if let Some(Part { process, .. }) = part
                    && !process.pass_on_stderr()
                {
                    process.stderr().into_iter().for_each(|stderr| self.events.forget(stderr));
                }
            }
            Some(Event::BoxEnded(number)) => self.boxes.finish(number, &mut self.events),
            Some(Event::BoxUnwanted(number)) => self.boxes.kill(number, &mut self.events),
            Some(Event::UnixSocket) => {
                crate::unix_sockets::answer(&self.unix_sockets.inside, &self.plan.egress.sockets())
            }
            Some(Event::Request) => {
                // A request that cannot be read closes the door that it carried, which fails its job.
                match self.own.inside.try_receive() {
                    Ok(Some((Request::Ready, _))) => {
                        self.was_up = true;
                        self.notify("READY=1");
                        untrusted::log::event("ready", json!({"pid": std::process::id()}));
                    }
                    Ok(Some((Request::MoreTime, _))) => {
                        self.signal = self.signal.map(|(signal, _)| (signal, Instant::now()));
                    }
                    Ok(Some((request, fds))) => {
                        self.boxes.answer(request, fds, &self.plan, &mut self.events)
                    }
                    Ok(None) | Err(_) => {}
                }
            }
        }
        Ok(None)
    }

    pub(crate) fn order(&self, role: Role, order: Order) {
        self.parts
            .iter()
            .filter(|part| part.process.role == role)
            .for_each(|part| part.process.order(order));
    }

    /// Each signal is one step firmer: a service drains; the core gives up what is running and
    /// records that; everything is killed.
    fn on_signal(&mut self, signal: u8) -> Option<Ending> {
        let is_service = self.plan.service.is_some();
        if is_service && i32::from(signal) == SIGHUP {
            self.reload_secrets();
            return None;
        }
        if !self.parts.iter().any(|part| part.process.role == Role::Core) {
            return Some(Ending::Exited(0));
        }
        if is_service && !std::mem::replace(&mut self.is_draining, true) {
            self.notify("STOPPING=1");
            untrusted::log::event("draining", json!({}));
            self.order(Role::Core, Order::Drain);
            return None;
        }
        self.order(Role::Core, Order::Stop);
        self.signal.replace((signal, Instant::now())).map(|(first, _)| Ending::Stopped(first))
    }

    fn on_part_ended(&mut self, fd: RawFd) -> Result<Option<Ending>> {
        let index = self.parts.iter().position(|part| part.process.end().as_raw_fd() == fd);
        let Part { process, started, is_replaced } =
            self.parts.swap_remove(index.context("an unknown part ended")?);
        process.stderr().into_iter().chain([process.end()]).for_each(|fd| self.events.forget(fd));
        let status = process.wait()? as u8;
        let killed_by = status.checked_sub(128).filter(|&signal| signal != SIGPIPE);
        // A service that fails before it was ever up is misconfigured, and would fail again.
        let goes_on = self.plan.service.is_some()
            && !self.is_draining
            && (self.was_up || killed_by.is_some());
        if process.role == Role::Core && !goes_on {
            return Ok(Some(match (self.signal, killed_by) {
                (Some((signal, _)), _) => Ending::Stopped(signal),
                (None, Some(signal)) => Ending::Crashed(signal),
                (None, None) => Ending::Exited(status),
            }));
        }
        if !is_replaced {
            untrusted::log::event(
                "part_died",
                json!({"which": process.role.name(), "status": status}),
            );
            let gap = if killed_by.is_some() { RESTART_GAP } else { FAILURE_GAP };
            self.due.push((process.role, started + gap));
        }
        Ok(None)
    }

    fn restart_those_due(&mut self) {
        let now = Instant::now();
        let (due, later) =
            std::mem::take(&mut self.due).into_iter().partition(|&(_, when)| when <= now);
        self.due = later;
        for (role, _) in Vec::into_iter(due) {
            if let Err(error) = self.spawn(role).and_then(|process| self.enlist(process)) {
                untrusted::log::event(
                    "restart_failed",
                    json!({"which": role.name(), "error": format!("{error:#}")}),
                );
                self.due.push((role, now + FAILURE_GAP));
            }
        }
    }
}
