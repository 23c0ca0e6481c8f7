//! `sandcastle run`: the supervisor's plan for it, and the core's half.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use crate::{Console, Launch, Links, launch};
use anyhow::{Result, anyhow, bail, ensure};
use config::{Config, MicroUsd, Price};
use engine::Engine;
use ipc::job::JobError;
use serde::{Deserialize, Serialize};
use service::journal::{self, Journal};
use service::sources::files::{self, Batch, Inputs, Sink};
use supervisor::Plan;

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub config: Config,
    capability: String,
    inputs: Inputs,
    max_usd: Option<MicroUsd>,
}

pub struct Options {
    pub capability: String,
    /// In place of the capability's own.
    pub model: Option<String>,
    pub price: Option<Price>,
    pub files: Vec<PathBuf>,
    pub jsonl: Option<PathBuf>,
    pub jobs: Option<u16>,
    pub max_usd: Option<MicroUsd>,
    pub verbose: bool,
}

pub struct Ended {
    pub stopped: bool,
    pub never_started: u64,
    /// Why the model was not asked any more.
    pub given_up: Option<JobError>,
    /// What ended the run early.
    pub fault: Option<anyhow::Error>,
    /// These billed more than their worst case.
    pub paused_models: Vec<String>,
}

pub fn prepare(
    mut config: Config,
    options: Options,
    console: &dyn Console,
) -> Result<Launch<Box<Task>>> {
    let name = options.capability;
    let Some(capability) = config.capabilities.get_mut(&name) else {
        let known: Vec<_> = config.capabilities.keys().map(String::as_str).collect();
        let hint = match config::nearest(&name, known.iter().copied()) {
            Some(near) => format!("; did you mean {near}?"),
            None if known.is_empty() => String::new(),
            None => format!("; it has {}", known.join(", ")),
        };
        bail!(
            "there is no capability {} {}{hint}",
            untrusted::line(&name),
            launch::origin(&config)
        );
    };
    if let Some(model) = options.model {
        let asks = capability.command.is_none() || capability.model.is_some();
        ensure!(asks, "--model: the capability {name} asks no model");
        capability.model = Some(model);
    }
    if let Some(model) = capability.model.clone() {
        config.add_model(&model, options.price).map_err(|why| anyhow!("--model: {why}"))?;
    }
    let capability = &config.capabilities[&name];
    let mut plan = Plan {
        log: options.verbose,
        private: config.private_paths(),
        grace: Some(launch::STOP_GRACE),
        ..Plan::default()
    };
    plan.boxes.insert(name.clone(), supervisor::capability_spec(capability)?);
    plan.egress.add_capability(&config, capability)?;

    let is_lines = options.jsonl.is_some();
    plan.inputs = options.jsonl.into_iter().chain(options.files).collect();
    let mut names: Vec<String> =
        plan.inputs.iter().map(|path| path.to_string_lossy().into()).collect();
    if names.is_empty() {
        names.push("-".into());
    }
    if names.iter().any(|name| name == "-") && io::stdin().is_terminal() {
        console.note("sandcastle: reading from the terminal; end with Ctrl-D");
    }
    let inputs = if is_lines { Inputs::Lines(names.remove(0)) } else { Inputs::Files(names) };

    journal::prepare_folder(&config.data_dir)?;
    let host = launch::prepare_host(&config, console)?;
    config.capabilities.retain(|other, _| *other == name);
    config.concurrency = options.jobs.map_or(config.concurrency, usize::from);
    let task = Task { config, capability: name, inputs, max_usd: options.max_usd };
    Ok(Launch { host, plan, task: task.into() })
}

impl Task {
    /// `None` if the sink's reader went away.
    pub fn run(
        self,
        Links { supervisor, keep, stop }: Links,
        sink: &mut impl Sink,
    ) -> Result<Option<Ended>> {
        let Self { config, capability, inputs, max_usd } = self;
        // The one waits for the disk while the other computes.
        let (journal, engine) = std::thread::scope(|scope| {
            let journal = scope.spawn(|| Journal::open(&config.data_dir));
            let engine = Engine::new(&config, supervisor, keep);
            let engine = engine.inspect(|engine| engine.start_ahead(&capability));
            (journal.join().expect("a panic ends the process"), engine)
        });
        let (journal, engine) = (journal?, engine?);
        let batch = Batch {
            config: &config,
            engine: &engine,
            journal: &journal,
            stop: &stop,
            capability: &capability,
            inputs: &inputs,
            max_usd,
        };
        let files::Ending { never_started, given_up, error } = batch.run(sink);
        let erased = journal.erase_older_than(config.retention);
        if erased.as_ref().is_ok_and(|&count| count > 0) {
            journal.flush_erased();
        }
        let fault = match error {
            Some(files::Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                return Ok(None);
            }
            Some(error) => Some(error.into()),
            None => erased.err().map(Into::into),
        };
        let paused_models = engine.paused_models().cloned().collect();
        Ok(Some(Ended { stopped: stop.is_set(), never_started, given_up, fault, paused_models }))
    }
}
