//! `sandcastle-app`: every command. It also runs as the core, the reader, and the programs that
//! campaigns and `verify` put into boxes, chosen by its first argument before anything is parsed.

use std::ffi::OsString;

use app::Status;
use clap::{CommandFactory, Parser};
use supervisor::part::{self, Role};

use crate::args::{Arguments, Command};
use crate::commands;
use crate::output::{self, exit_on_panic, internal};

pub fn main() -> Status {
    let words: Vec<OsString> = std::env::args_os().collect();
    let word = |index: usize| words.get(index).and_then(|word| word.to_str());
    exit_on_panic(Status::INTERNAL);
    match word(1) {
        Some(campaign::examiner::ARGUMENT) => internal(campaign::examiner::serve()),
        Some(campaign::history::ARGUMENT) => internal(campaign::history::serve()),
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
}

fn run_part(role: Option<&str>, fd: Option<&str>) -> Option<Status> {
    let fd = fd?.parse().ok()?;
    let outcome = match Role::named(role?)? {
        Role::Core => {
            return Some(output::conclude(app::core::main(fd, commands::perform)?, Status::USAGE));
        }
        Role::Keep | Role::Gate | Role::Relay => return None,
        Role::Reader => supervisor::reader::run(fd, app::campaign::read::answer),
    };
    outcome.map(internal)
}

fn run_command(arguments: Arguments) -> Status {
    let _ = rustix::thread::set_name(c"sandcastle");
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
