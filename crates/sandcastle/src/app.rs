//! `sandcastle-app`: the commands on jobs. It also runs as their core, which its first argument chooses.

use std::ffi::OsString;

use anyhow::Result;
use app::Status;
use clap::{CommandFactory, Parser};
use supervisor::part::{self, Role};

use crate::args::{Arguments, Command};
use crate::commands;
use crate::output::{self, exit_on_panic};

pub fn main() -> Status {
    let words: Vec<OsString> = std::env::args_os().collect();
    let word = |index: usize| words.get(index).and_then(|word| word.to_str());
    exit_on_panic(Status::INTERNAL);
    match word(1) {
        Some(part::ARGUMENT) => run_core(word(2), word(3)).unwrap_or(Status::USAGE),
        _ => run_command(&words, commands::dispatch),
    }
}

fn run_core(role: Option<&str>, fd: Option<&str>) -> Option<Status> {
    Role::named(role?).filter(|&role| role == Role::Core)?;
    Some(output::conclude(app::core::main(fd?.parse().ok()?, commands::perform)?, Status::USAGE))
}

pub(crate) fn run_command(words: &[OsString], dispatch: fn(Arguments) -> Result<Status>) -> Status {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) => return explain_usage(&error, words),
    };
    let _ = rustix::thread::set_name(c"sandcastle");
    let mut fault = Status::USAGE;
    if let Command::Exec(_) = arguments.command {
        fault = Status::EXEC_FAULT;
        exit_on_panic(fault);
    }
    output::conclude(dispatch(arguments), fault)
}

fn explain_usage(error: &clap::Error, words: &[OsString]) -> Status {
    if !error.use_stderr() {
        let _ = error.print();
        return Status::DONE;
    }
    // The message quotes arguments, and a glob can bring a stranger's file name.
    output::note(
        untrusted::TerminalFilter::default().filter(error.to_string().as_bytes()).trim_end(),
    );
    let parsed = Arguments::command().ignore_errors(true).try_get_matches_from(words);
    if parsed.is_ok_and(|matches| matches.subcommand_name() == Some("exec")) {
        Status::EXEC_FAULT
    } else {
        Status::USAGE
    }
}
