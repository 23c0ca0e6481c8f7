//! From each command's arguments to its function in `app`, and from what that returns to the terminal.

mod bound;
pub mod campaign;
mod configuration;
mod doctor;
mod doubts;
mod eval;
mod jobs;
mod ocr_progress;
mod progress;
mod read;
mod reveal;
mod run;
mod scanner;
mod spend;
mod status;
mod verify;

use std::io::Write;

use anyhow::{Result, bail};
use app::core::{Style, Task};
use app::{Links, Status, trust};
use clap::CommandFactory;
use config::{Config, Search};
use sandbox::Executable;

use crate::args::{Arguments, Command, ConfigCommand, OcrCommand};
use crate::output::{self, Terminal};

pub fn dispatch(arguments: Arguments) -> Result<Status> {
    let file = arguments.config.as_deref();
    let load = || trust::load(file, &Terminal);
    let load_top = || trust::load_top(file, &Terminal);
    match arguments.command {
        Command::Init { provider } => configuration::init(file, provider.as_deref()),
        Command::Trust => configuration::trust(file),
        Command::Config(ConfigCommand::Check(format)) => configuration::check(&load()?, format),
        Command::Doctor(options) => doctor::doctor(load(), &options),
        Command::Verify { .. } | Command::Scanner(_) | Command::Campaign(_) => {
            crate::front::become_other(Executable::Lab)
        }
        Command::Run(options) => run::run(load()?, options.capability, options.batch),
        Command::Extract(options) => {
            let mut config = load()?;
            options.question.add_to(&mut config)?;
            run::run(config, app::extract::CAPABILITY.into(), options.batch)
        }
        Command::Read { files, reading, format } => {
            read::read(trust::load_for_exec(file, &Terminal)?, files, &reading.into(), format)
        }
        Command::Ocr(OcrCommand::Install { from }) => {
            app::reading::install_ocr(from.as_deref(), &output::note).map(|()| Status::DONE)
        }
        Command::Eval(options) => eval::eval(load()?, options),
        Command::Exec(options) => {
            app::exec::exec(&trust::load_for_exec(file, &Terminal)?, options.into(), &Terminal)
        }
        Command::Bound { capability, format } => bound::bound(&load()?, &capability, format),
        Command::Reveal { handles } => reveal::reveal(&load_top()?, &handles),
        Command::Mcp(options) => answer_calls(load()?, options.into()),
        Command::Serve(options) if options.stdio => answer_calls(load()?, options.into()),
        Command::Serve(options) => {
            let (launch, _lock) = app::serve::prepare(load()?, options.keep)?;
            app::core::supervise_service(launch, &Terminal)
        }
        Command::Setup { dry_run } => {
            install::setup(&load()?, dry_run, &output::note)?;
            Ok(Status::DONE)
        }
        Command::Uninstall => install::uninstall(&output::note).map(|()| Status::DONE),
        Command::Prepare { part } => install::prepare(&load()?, &part).map(|()| Status::DONE),
        Command::Status(format) => status::status(&trust::load_or_top(file, &Terminal)?, format),
        Command::Spend(options) => spend::spend(&load_top()?, options),
        Command::Jobs(command) => jobs::dispatch(&load_top()?, command),
        Command::SeccompProfile => {
            std::io::stdout().write_all(include_bytes!("../../../../packaging/seccomp.json"))?;
            Ok(Status::DONE)
        }
        Command::ManPages { folder } => {
            clap_mangen::generate_to(Arguments::command(), folder)?;
            Ok(Status::DONE)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "sandcastle", &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(Status::DONE)
        }
    }
}

/// The commands that [`dispatch`] hands to `sandcastle-lab`.
pub fn dispatch_in_lab(arguments: Arguments) -> Result<Status> {
    let file = arguments.config.as_deref();
    // A cloned folder of campaigns must not act as the operator.
    let load_own = || config::load(file, Search::SkipWorkingFolder);
    match arguments.command {
        Command::Verify { ids, format } => {
            let own = config::load_top(file, Search::SkipWorkingFolder);
            let scanners = own.as_ref().ok().map(|own| &*own.data_dir);
            verify::verify(&trust::load_top(file, &Terminal)?, scanners, &ids, format)
        }
        Command::Scanner(command) => scanner::dispatch(&load_own()?, command),
        Command::Campaign(command) => campaign::dispatch(&load_own()?, command),
        _ => bail!("sandcastle-lab is started by sandcastle; try `sandcastle --help`"),
    }
}

fn answer_calls(config: Config, options: app::calls::Options) -> Result<Status> {
    let launch = app::calls::prepare(config, options, &Terminal)?;
    app::core::supervise(launch, Task::Calls, Style { json: true, watched: false }, &Terminal)
}

/// In the core.
pub fn perform(task: Task, style: Style, links: Links) -> Result<Status> {
    match task {
        Task::Run(task) => run::perform(&task, style, links),
        Task::Read(task) => read::perform(&task, style, links),
        Task::Calls(task) => task.run(links, output::is_closed).map(|()| Status::DONE),
        Task::Eval(task) => eval::perform(&task, style, links),
        Task::Doctor(task) => doctor::report(task.run(&links), style.json),
    }
}
