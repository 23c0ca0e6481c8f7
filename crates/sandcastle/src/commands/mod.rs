//! One module for each command.

pub mod campaign;
mod check;
pub mod doctor;
mod exec;
mod init;
mod jobs;
pub mod run;
mod scanner;
pub mod serve;
mod spend;
mod status;
mod trust;
mod verify;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::CommandFactory;
use config::{Config, Search};
use sandbox::Host;

use crate::args::{Arguments, Command, ConfigCommand};
use crate::output;
use crate::status::Status;

/// Stopping takes moments, unless the reader of stdout has stalled.
const STOP_GRACE: Duration = Duration::from_secs(5);

pub fn dispatch(arguments: Arguments) -> Result<Status> {
    let file = arguments.config.as_deref();
    let load = || trust::load(file, Search::WorkingFolder).inspect(hide_secrets);
    // A cloned folder of campaigns must not act as the operator.
    let load_own = || config::load(file, Search::SkipWorkingFolder);
    let load_top = || trust::load_top(file);
    match arguments.command {
        Command::Init => init::init(file),
        Command::Trust => trust::trust(file),
        Command::Config(ConfigCommand::Check(format)) => check::check(&load()?, format),
        Command::Doctor(options) => doctor::doctor(load(), &options),
        Command::Verify { ids, format } => {
            let own = config::load_top(file, Search::SkipWorkingFolder);
            verify::verify(&load_top()?, own.as_ref().ok().map(|own| &*own.data_dir), &ids, format)
        }
        Command::Run(options) => run::run(load()?, options),
        Command::Exec(options) => exec::exec(&trust::load_for_exec(file)?, options),
        Command::Serve { keep } => serve::serve(load()?, keep),
        Command::Setup { dry_run } => {
            install::setup(&load()?, dry_run, &output::note)?;
            Ok(Status::DONE)
        }
        Command::Uninstall => install::uninstall(&output::note).map(|()| Status::DONE),
        Command::Prepare { part } => install::prepare(&load()?, &part).map(|()| Status::DONE),
        Command::Status(format) => {
            let config = match load().map_err(anyhow::Error::downcast::<config::Error>) {
                Ok(config) => config,
                Err(Ok(fault)) => {
                    output::note(format!("sandcastle: warning: {fault}"));
                    load_top()?
                }
                Err(Err(untrusted)) => return Err(untrusted),
            };
            status::status(&config, format)
        }
        Command::Spend(options) => spend::spend(&load_top()?, options),
        Command::Jobs(command) => jobs::dispatch(&load_top()?, command),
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

/// A `secrets_dir` that holds the configuration is the project itself.
fn hide_secrets(config: &Config) {
    if !config.file.as_ref().is_some_and(|file| file.starts_with(&config.secrets_dir)) {
        untrusted::folder::hide_from_git(&config.secrets_dir);
    }
}

/// Prepares to start boxes, and warns of each missing lock that the operator has not accepted.
fn prepare_host(config: &Config) -> Result<Host> {
    let host = Host::prepare(config.backend)?;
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

/// Makes the folder, if the core may have it.
fn writable_folder(config: &Config, folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let real = folder.canonicalize()?;
    let secret = config
        .secrets_dir
        .canonicalize()
        .ok()
        .filter(|secrets| secrets.starts_with(&real) || real.starts_with(secrets));
    if secret.is_some() || real.parent().is_none() {
        bail!(
            "cannot write to {}: it overlaps secrets_dir; name a folder of its own",
            real.display()
        );
    }
    Ok(real)
}
