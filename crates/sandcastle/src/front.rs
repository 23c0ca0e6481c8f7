//! `sandcastle`: runs `exec`, and becomes `sandcastle-app` for anything else.
//!
//! Loading the large executable takes a third as long as a whole box, so this one links no schema
//! validator, no journal and no TLS.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use app::Status;
use clap::{Parser, Subcommand};
use config::Search;
use sandbox::Executable;

use crate::args::Exec;
use crate::output::{self, Terminal, exit_on_panic};

/// Whatever this refuses, and `--help`, is left to the whole command line's parser.
#[derive(Parser)]
struct Arguments {
    #[arg(long, global = true)]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Only,
}

#[derive(Subcommand)]
enum Only {
    Exec(Exec),
}

pub fn main() -> Status {
    if sys::process::start_as_command().is_err() {
        return Status::USAGE;
    }
    let words = Vec::from_iter(std::env::args_os());
    let may_be_exec = words.iter().any(|word| word == "exec");
    let Some(Ok(Arguments { config, command: Only::Exec(options) })) =
        may_be_exec.then(|| Arguments::try_parse_from(&words))
    else {
        return output::conclude(become_other(Executable::App), Status::USAGE);
    };
    exit_on_panic(Status::EXEC_FAULT);
    let exec = || match config::found_here(config.as_deref(), Search::WorkingFolder) {
        // To know whether it is trusted, all of the file must be read.
        Some(_) => become_other(Executable::App),
        None => {
            let config = config::load_top(config.as_deref(), Search::SkipWorkingFolder)?;
            app::exec::exec(&config, options.into(), &Terminal)
        }
    };
    output::conclude(exec(), Status::EXEC_FAULT)
}

/// Hands this process and its arguments over.
pub(crate) fn become_other(executable: Executable) -> Result<Status> {
    let (path, mut words) = (executable.find()?, std::env::args_os());
    let mut command = Command::new(&path);
    command.arg0(words.next().unwrap_or_default()).args(words);
    Err(command.exec()).with_context(|| format!("cannot start {}", path.display()))
}
