//! The core's process: what it is told to do, and how that is started on both sides.

use std::path::PathBuf;

use anyhow::Result;
use config::Config;
use ipc::supervisor::Order;
use sandbox::Host;
use serde::{Deserialize, Serialize};
use service::{Keep, Stop, Supervisor};
use supervisor::{Ending, Plan};

use crate::commands::{campaign, doctor, run, serve};
use crate::output;
use crate::status::Status;

#[derive(Serialize, Deserialize)]
pub enum Task {
    Run(Box<run::Task>),
    Campaign(campaign::Task),
    Serve(Box<Config>),
    Doctor(doctor::Online),
}

/// All that a confined core has of the world.
pub struct Links {
    pub supervisor: Supervisor,
    pub keep: Keep,
    pub stop: Stop,
}

impl Task {
    fn folders(&self) -> Vec<PathBuf> {
        match self {
            Self::Run(task) => vec![task.config.data_dir.clone()],
            Self::Campaign(task) => task.folders(),
            Self::Serve(config) => vec![config.data_dir.clone()],
            Self::Doctor(_) => Vec::new(),
        }
    }

    /// In the supervisor: runs a core on this task, and gives the command's status.
    pub fn supervise(&self, host: &Host, plan: Plan) -> Result<Status> {
        Ok(match supervisor::supervise(host, plan, self)? {
            Ending::Exited(status) => Status(status),
            Ending::Stopped(signal) => Status::signal(signal),
            Ending::Crashed(signal) => {
                output::note(format!("sandcastle: the core was killed by signal {signal}"));
                Status::INTERNAL
            }
        })
    }
}

/// In the core. `None` if it could not start, which the supervisor reports.
pub fn main(fd: i32) -> Option<Status> {
    let core = supervisor::part::start_core(fd, Task::folders)?;
    let work = || {
        let stop = Stop::new()?;
        let links = Links {
            supervisor: Supervisor(core.supervisor),
            keep: Keep(core.keep),
            stop: stop.clone(),
        };
        let control = core.control;
        if let Task::Serve(config) = &core.task {
            return serve::run(config, links, &control);
        }
        std::thread::spawn(move || {
            let _ = control.receive::<Order>();
            stop.set();
        });
        match core.task {
            Task::Run(task) => task.run(links),
            Task::Campaign(task) => task.run(&links),
            Task::Doctor(task) => task.run(&links),
            Task::Serve(_) => unreachable!("a service takes its own orders"),
        }
    };
    Some(output::conclude(work(), Status::USAGE))
}
