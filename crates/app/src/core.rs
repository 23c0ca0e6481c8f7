//! The core's process: what it is told to do, and how that is started on both sides.

use anyhow::Result;
use config::Config;
use engine::{KeepDoor, Stop, Supervisor};
use ipc::supervisor::Order;
use sandbox::confine::Part;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use supervisor::Ending;

use crate::{Console, Launch, Links, Status, doctor, eval, run, serve};

/// Work for a core that ends with something to print. Each executable has its own kind, so that
/// it holds no code for the other's.
pub trait Command: Serialize + DeserializeOwned {
    /// The core's locks, with the only folders that it will see.
    fn part(&self) -> Part;
}

/// The commands of `sandcastle-app`.
#[derive(Serialize, Deserialize)]
pub enum Task {
    Run(Box<run::Task>),
    Eval(Box<eval::Task>),
    Read(Box<crate::read::Task>),
    Calls(Box<crate::calls::Task>),
    Doctor(doctor::Online),
}

/// How to print. The core is told, since it has neither the arguments nor the environment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Style {
    pub json: bool,
    /// Whether a person is looking at stderr.
    pub watched: bool,
}

impl Command for Task {
    fn part(&self) -> Part {
        let folders = match self {
            Self::Run(task) => vec![task.work.config.data_dir.clone()],
            Self::Eval(task) => vec![task.work.config.data_dir.clone()],
            Self::Calls(task) => vec![task.config.data_dir.clone()],
            Self::Doctor(_) | Self::Read(_) => Vec::new(),
        };
        Part::Core { folders }
    }
}

#[derive(Serialize, Deserialize)]
enum Work<C> {
    Command(C, Style),
    Serve(Box<Config>),
}

impl<C: Command> Work<C> {
    fn part(&self) -> Part {
        match self {
            Self::Command(command, _) => command.part(),
            Self::Serve(config) => Part::Core { folders: vec![config.data_dir.clone()] },
        }
    }
}

/// In the supervisor: runs a core on the launch's task, and gives the command's status.
pub fn supervise<T, C: Command>(
    launch: Launch<T>,
    kind: fn(T) -> C,
    style: Style,
    console: &dyn Console,
) -> Result<Status> {
    start(launch, |task| Work::Command(kind(task), style), console)
}

/// In the supervisor: serves until it is stopped.
pub fn supervise_service(launch: Launch<Config>, console: &dyn Console) -> Result<Status> {
    start(launch, |config| Work::<Task>::Serve(config.into()), console)
}

fn start<T, C: Command>(
    Launch { host, plan, task }: Launch<T>,
    work: impl FnOnce(T) -> Work<C>,
    console: &dyn Console,
) -> Result<Status> {
    Ok(match supervisor::supervise(&host, plan, &work(task))? {
        Ending::Exited(status) => Status(status),
        Ending::Stopped(signal) => Status::signal(signal),
        Ending::Crashed(signal) => {
            let is_kill = i32::from(signal) == rustix::process::Signal::KILL.as_raw();
            let hint = if is_kill { ", which the kernel sends when memory runs out" } else { "" };
            console.note(&format!("sandcastle: the core was killed by signal {signal}{hint}"));
            Status::INTERNAL
        }
    })
}

/// In the core: `perform` runs a task and prints its outcome. `None` if the core could not start,
/// which the supervisor reports.
pub fn main<C: Command>(
    fd: i32,
    perform: fn(C, Style, Links) -> Result<Status>,
) -> Option<Result<Status>> {
    let core = supervisor::part::start_core(fd, Work::part)?;
    let work = || {
        let stop = Stop::new()?;
        let links = Links {
            supervisor: Supervisor { door: core.supervisor, room: core.room },
            keep: KeepDoor(core.keep),
            stop: stop.clone(),
        };
        let control = core.control;
        match core.task {
            Work::Serve(config) => serve::run(&config, links, &control),
            Work::Command(task, style) => {
                std::thread::spawn(move || {
                    let _ = control.receive::<Order>();
                    stop.set();
                });
                perform(task, style, links)
            }
        }
    };
    Some(work())
}
