//! The supervisor's life: start the parts, keep them running, and end with the core.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use boxes::Host;
use protocol::Door;
use protocol::supervisor::Order;
use rustix::process::Pid;
use serde::Serialize;
use serde_json::json;
use sys::signal::Signals;

use crate::boxing::Boxes;
use crate::events::{Event, Events};
use crate::part::Role;
use crate::plan::Plan;
use crate::spawn::Process;

/// The least time between two starts of a part that keeps dying.
const RESTART_GAP: Duration = Duration::from_millis(200);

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

/// Both ends of a door: where callers knock, and where the part answers.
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

struct Supervisor<'a, T> {
    host: &'a Host,
    plan: Plan,
    task: &'a T,
    events: Events,
    boxes: Boxes,
    parts: Vec<(Process, Instant)>,
    /// Parts to start again, and when.
    due: Vec<(Role, Instant)>,
    keep: Doorway,
    gate: Doorway,
    relay: Doorway,
    own: Doorway,
    /// The first signal, and when it came.
    signal: Option<(u8, Instant)>,
}

/// Runs a core on `task` until it ends. Only the parts that the plan needs are started.
pub fn supervise(host: &Host, plan: Plan, task: &impl Serialize) -> Result<Ending> {
    let signals = Signals::stopping()?;
    let mut supervisor = Supervisor {
        host,
        plan,
        task,
        events: Events::new()?,
        boxes: Boxes::default(),
        parts: Vec::new(),
        due: Vec::new(),
        keep: Doorway::new()?,
        gate: Doorway::new()?,
        relay: Doorway::new()?,
        own: Doorway::new()?,
        signal: None,
    };
    supervisor.events.watch(&signals, Event::Signal)?;
    supervisor.events.watch(&supervisor.own.inside, Event::Request)?;
    supervisor.start_all()?;
    loop {
        if let Some(ending) = supervisor.step(&signals)? {
            return Ok(ending);
        }
    }
}

impl<T: Serialize> Supervisor<'_, T> {
    /// All load side by side. The core is briefed last, so no job starts before the rest is ready.
    fn start_all(&mut self) -> Result<()> {
        if self.plan.log {
            inert::log::enable("supervisor");
        }
        let egress = &self.plan.egress;
        let needed = [
            (Role::Gate, !egress.rules().allow.is_empty()),
            (Role::Relay, !egress.sockets().list.is_empty()),
            (Role::Keep, !egress.table.destinations.is_empty()),
            (Role::Core, true),
        ];
        let spawned =
            needed.into_iter().filter(|&(_, needed)| needed).map(|(role, _)| Process::spawn(role));
        spawned
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .try_for_each(|process| self.enlist(process))
    }

    fn enlist(&mut self, process: Process) -> Result<()> {
        let Plan { egress, log, .. } = &self.plan;
        match process.role {
            Role::Gate => process.brief(&egress.rules(), *log, &[self.gate.inside.as_fd()]),
            Role::Relay => process.brief(&egress.sockets(), *log, &[self.relay.inside.as_fd()]),
            Role::Core => process.brief(
                self.task,
                *log,
                &[self.keep.outside.as_fd(), self.own.outside.as_fd()],
            ),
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
        }?;
        process.ready()?;
        self.events.watch(&process.child.pidfd, Event::PartEnded(process.child.pid))?;
        self.parts.push((process, Instant::now()));
        Ok(())
    }

    fn step(&mut self, signals: &Signals) -> Result<Option<Ending>> {
        self.restart_those_due();
        let give_up = self
            .signal
            .zip(self.plan.grace)
            .map(|((signal, since), grace)| (signal, since + grace));
        if let Some((signal, _)) = give_up.filter(|&(_, when)| when <= Instant::now()) {
            return Ok(Some(Ending::Stopped(signal)));
        }
        let times = self.due.iter().map(|&(_, when)| when).chain(give_up.map(|(_, when)| when));
        let next_due = times.min().map(|when| when.saturating_duration_since(Instant::now()));
        match self.events.next(next_due)? {
            None => {}
            Some(Event::Signal) => return Ok(self.on_signal(signals.next()? as u8)),
            Some(Event::PartEnded(pid)) => return self.on_part_ended(pid),
            Some(Event::BoxEnded(number)) => self.boxes.finish(number, &mut self.events),
            Some(Event::BoxUnwanted(number)) => self.boxes.kill(number, &mut self.events),
            Some(Event::Request) => {
                // A request that cannot be read closes the door that it carried, which fails its job.
                if let Ok(Some((request, fds))) = self.own.inside.try_receive() {
                    self.boxes.answer(request, fds, self.host, &self.plan, &mut self.events);
                }
            }
        }
        Ok(None)
    }

    /// The first signal lets the core record what it gives up; the second does not wait for that.
    fn on_signal(&mut self, signal: u8) -> Option<Ending> {
        let cores = self.parts.iter().filter(|(process, _)| process.role == Role::Core);
        cores.for_each(|(core, _)| core.order(Order::Stop));
        self.signal.replace((signal, Instant::now())).map(|(first, _)| Ending::Stopped(first))
    }

    fn on_part_ended(&mut self, pid: Pid) -> Result<Option<Ending>> {
        let index = self.parts.iter().position(|(process, _)| process.child.pid == pid);
        let (process, started) = self.parts.swap_remove(index.context("an unknown part ended")?);
        self.events.forget(&process.child.pidfd);
        let status = process.child.wait()? as u8;
        if process.role == Role::Core {
            return Ok(Some(
                match (self.signal, status.checked_sub(128).filter(|&signal| signal != SIGPIPE)) {
                    (Some((signal, _)), _) => Ending::Stopped(signal),
                    (None, Some(signal)) => Ending::Crashed(signal),
                    (None, None) => Ending::Exited(status),
                },
            ));
        }
        inert::log::event("part_died", json!({"which": process.role.name(), "status": status}));
        self.due.push((process.role, started + RESTART_GAP));
        Ok(None)
    }

    fn restart_those_due(&mut self) {
        let now = Instant::now();
        let (due, later) =
            std::mem::take(&mut self.due).into_iter().partition(|&(_, when)| when <= now);
        self.due = later;
        for (role, _) in Vec::into_iter(due) {
            if let Err(error) = Process::spawn(role).and_then(|process| self.enlist(process)) {
                inert::log::event(
                    "restart_failed",
                    json!({"which": role.name(), "error": format!("{error:#}")}),
                );
                self.due.push((role, now + RESTART_GAP * 5));
            }
        }
    }
}
