//! The `sandcastle` binary: it parses arguments and prints. The commands are in `app`.
//!
//! The same file also runs as each part and as the programs of its own boxes, chosen by its first
//! argument before anything else is parsed.

#![forbid(unsafe_code)]

mod args;
mod builtin;
mod commands;
mod output;

use std::ffi::OsString;
use std::process::ExitCode;

use app::Status;
use clap::{CommandFactory, Parser};
use supervisor::part::{self, Role};

use crate::args::{Arguments, Command};

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let word = |index: usize| words.get(index).and_then(|word| word.to_str());
    exit_on_panic(Status::INTERNAL);
    match word(1) {
        Some(supervisor::BUILTIN_ARGUMENT) => builtin::main(),
        Some(campaign::examiner::ARGUMENT) => internal(campaign::examiner::serve()),
        Some(campaign::history::ARGUMENT) => internal(campaign::history::serve()),
        Some(sandbox::podman::ARGUMENT) => {
            internal(sandbox::podman::run_init(word(2).unwrap_or_default()))
        }
        Some(install::GATE_ARGUMENT) => internal(install::run_gate(word(2).unwrap_or_default())),
        Some(install::KEEP_ARGUMENT) => internal(install::run_keep()),
        Some(verify::ARGUMENT) => {
            internal(verify::run_trial(word(2).unwrap_or_default(), word(3).unwrap_or_default()))
        }
        Some(verify::probe::ARGUMENT) => {
            internal(verify::probe::main(&Vec::from_iter((2..words.len()).filter_map(word))))
        }
        Some(part::ARGUMENT) => run_part(word(2), word(3)).unwrap_or(Status::USAGE),
        _ => match Arguments::try_parse_from(&words) {
            Ok(arguments) => run_command(arguments),
            Err(error) => explain_usage(&error, &words),
        },
    }
    .into()
}

fn run_part(role: Option<&str>, fd: Option<&str>) -> Option<Status> {
    let fd = fd?.parse().ok()?;
    let outcome = match Role::named(role?)? {
        Role::Core => {
            return Some(output::conclude(app::core::main(fd, commands::perform)?, Status::USAGE));
        }
        Role::Keep => part::run_keep(fd),
        Role::Gate => part::run_gate(fd),
        Role::Relay => part::run_relay(fd),
        Role::Reader => supervisor::reader::run(fd, app::campaign::read::answer),
    };
    outcome.map(internal)
}

fn internal(outcome: Result<(), impl Into<anyhow::Error>>) -> Status {
    output::conclude(outcome.map(|()| Status::DONE).map_err(Into::into), Status::INTERNAL)
}

fn run_command(arguments: Arguments) -> Status {
    let mut fault = Status::USAGE;
    if let Command::Exec(_) = arguments.command {
        fault = Status::EXEC_FAULT;
        exit_on_panic(fault);
    }
    output::conclude(commands::dispatch(arguments), fault)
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

/// A panic in any thread ends the process at once: nothing carries on from a broken assumption.
fn exit_on_panic(status: Status) {
    std::panic::set_hook(Box::new(move |panic| {
        output::note(format!(
            "sandcastle: internal fault: {}",
            untrusted::line(&panic.to_string())
        ));
        std::process::exit(status.0.into());
    }));
}
