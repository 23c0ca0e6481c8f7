//! `sandcastle run`: the supervisor's plan for it, and the core's printing of its results.

use std::io::{self, IsTerminal};

use anyhow::{Result, anyhow, bail};
use config::{Config, MicroUsd};
use indicatif::ProgressBar;
use ipc::job::{JobResult, Outcome};
use serde::{Deserialize, Serialize};
use service::batch::{self, Batch, Sink};
use service::journal::{self, Budgets, Journal};
use service::{Engine, Inputs};
use supervisor::Plan;

use crate::args::Run;
use crate::core::{self, Links};
use crate::output;
use crate::status::Status;

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub config: Config,
    capability: String,
    inputs: Inputs,
    max_usd: Option<MicroUsd>,
    watched: bool,
}

pub fn run(mut config: Config, options: Run) -> Result<Status> {
    let name = options.capability;
    let Some(capability) = config.capabilities.get(&name) else {
        let known: Vec<_> = config.capabilities.keys().map(String::as_str).collect();
        let hint = match config::nearest(&name, known.iter().copied()) {
            Some(near) => format!("; did you mean {near}?"),
            None if known.is_empty() => String::new(),
            None => format!("; it has {}", known.join(", ")),
        };
        bail!("there is no capability {} {}{hint}", untrusted::line(&name), super::origin(&config));
    };
    let mut plan = Plan {
        log: options.verbose,
        private: config.private_paths(),
        grace: Some(super::STOP_GRACE),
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
        output::note("sandcastle: reading from the terminal; end with Ctrl-D");
    }
    let inputs = if is_lines { Inputs::Lines(names.remove(0)) } else { Inputs::Files(names) };

    let watched = output::is_watched() && !options.verbose;
    journal::prepare_folder(&config.data_dir)?;
    let host = super::prepare_host(&config)?;
    config.capabilities.retain(|other, _| *other == name);
    config.concurrency = options.jobs.map_or(config.concurrency, usize::from);
    let task = Task { config, capability: name, inputs, max_usd: options.max_usd, watched };
    core::Task::Run(task.into()).supervise(&host, plan)
}

impl Task {
    pub fn run(self, Links { supervisor, keep, stop }: Links) -> Result<Status> {
        let Self { config, capability, inputs, max_usd, watched } = self;
        let journal = Journal::open(&config.data_dir)?;
        let engine =
            Engine::new(&config, supervisor, keep, stop).map_err(|cause| anyhow!(cause))?;
        let budgets = Budgets { process: max_usd, source: None, global: config.usd_per_day };
        let batch = Batch {
            engine: &engine,
            journal: &journal,
            capability: &capability,
            inputs: &inputs,
            workers: config.concurrency,
            budgets,
            fault: Default::default(),
        };
        let mut printer =
            Printer { watched, bar: ProgressBar::hidden(), ok: 0, failed: 0, usd: 0.0 };
        let outcome = batch.run(&mut printer);
        printer.bar.finish_and_clear();
        let erased = journal.erase_older_than(config.retention);
        if erased.as_ref().is_ok_and(|&count| count > 0) {
            journal.flush_erased();
        }
        match outcome {
            Err(batch::Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                return Ok(Status::CLOSED_PIPE);
            }
            other => other?,
        }
        erased?;
        for model in engine.paused_models() {
            output::note(format!(
                "sandcastle: warning: the model {model} billed more than its worst case, so a budget may have been passed; it was not asked again"
            ));
        }
        if engine.stop.is_set() {
            output::note(format!("sandcastle: stopped: {}", printer.summary()));
        } else if printer.ok + printer.failed == 0 {
            output::note("sandcastle: the input holds no job");
        } else if printer.watched && printer.ok + printer.failed > 1 {
            output::note(printer.summary());
        }
        Ok(if printer.failed == 0 { Status::DONE } else { Status::FAILED })
    }
}

struct Printer {
    /// Whether a person is looking at stderr.
    watched: bool,
    bar: ProgressBar,
    ok: u64,
    failed: u64,
    usd: f64,
}

impl Printer {
    fn summary(&self) -> String {
        format!("{} ok, {} failed, ${:.6}", self.ok, self.failed, self.usd)
    }
}

impl Sink for Printer {
    fn wants_total(&self) -> bool {
        self.watched
    }

    fn begin(&mut self, total: Option<u64>) {
        let is_typed = total.is_none() && io::stdin().is_terminal();
        if self.watched && total.is_none_or(|total| total > 1) && !is_typed {
            self.bar = output::progress(total, "jobs");
        }
    }

    fn result(&mut self, result: &JobResult) -> io::Result<()> {
        match result.outcome {
            Outcome::Ok { .. } => self.ok += 1,
            Outcome::Failed { .. } => self.failed += 1,
        }
        self.usd += result.usage.usd;
        self.bar.set_message(self.summary());
        self.bar.inc(1);
        output::print_above(&self.bar, untrusted::json::line(result))?;
        if let Outcome::Failed { error } = &result.outcome
            && error.cause().is_some()
        {
            let id = untrusted::line(&result.id);
            self.bar.suspend(|| output::note(format!("sandcastle: {id}: {}", error.in_full())));
        }
        Ok(())
    }
}
