//! One module for each command.

pub mod campaign;
mod check;
mod doctor;
mod exec;
mod init;
mod jobs;
pub mod run;
mod scanner;

use std::io::Write;

use anyhow::Result;
use boxes::Host;
use clap::CommandFactory;
use config::{Config, Search};

use crate::args::{Arguments, Command, ConfigCommand, JobsCommand};
use crate::output;
use crate::status::Status;

pub fn dispatch(arguments: Arguments) -> Result<Status> {
    let file = arguments.config.as_deref();
    let load = || config::load(file, Search::WorkingFolder);
    // A cloned folder of campaigns must not act as the operator.
    let load_own = || config::load(file, Search::SkipWorkingFolder);
    match arguments.command {
        Command::Init => init::init(file),
        Command::Config(ConfigCommand::Check(format)) => check::check(&load()?, format),
        Command::Doctor(options) => doctor::doctor(load(), &options),
        Command::Run(options) => run::run(load()?, options),
        Command::Exec(options) => exec::exec(&config::load_for_exec(file)?, options),
        Command::Jobs(JobsCommand::List(options)) => jobs::list(&load()?, options),
        Command::Jobs(JobsCommand::Show(options)) => jobs::show(&load()?, options),
        Command::Scanner(command) => scanner::dispatch(&load_own()?, command),
        Command::Campaign(command) => campaign::dispatch(&load_own()?, command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "sandcastle", &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(Status::DONE)
        }
    }
}

/// Prepares to start boxes, and warns of each missing lock that the operator has not accepted.
fn prepare_host(config: &Config) -> Result<Host> {
    let host = Host::prepare()?;
    for missing in
        host.missing().iter().filter(|missing| !config.accept_missing.contains(&missing.lock))
    {
        output::note(format!(
            "sandcastle: warning: the lock `{}` is missing, so {}: {}. `sandcastle doctor` gives the fix.",
            missing.lock.name(),
            missing.effect,
            missing.cause
        ));
    }
    Ok(host)
}

/// Where the configuration came from, to end a message about it.
fn origin(config: &Config) -> String {
    match &config.file {
        Some(file) => format!("in {}", file.display()),
        None => "since no configuration was found; `sandcastle init` writes one".into(),
    }
}
