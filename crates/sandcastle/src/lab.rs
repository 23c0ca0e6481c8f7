//! `sandcastle-lab`: `campaign`, `scanner` and `verify`. It also runs as a campaign's core, the part that reads
//! its files, and the programs that these commands put into boxes, all chosen by its first argument.

use std::ffi::OsString;

use app::Status;
use supervisor::part::{self, Role};

use crate::commands;
use crate::output::{self, exit_on_panic, internal};

pub fn main(build: &str) -> Status {
    let words: Vec<OsString> = std::env::args_os().collect();
    let word = |index: usize| words.get(index).and_then(|word| word.to_str());
    exit_on_panic(Status::INTERNAL);
    match word(1) {
        None if word(0) == Some(verify::takeover::READER) => {
            Status(box_init::tight::run(build, |_| verify::takeover::reader()) as u8)
        }
        Some(campaign::examiner::ARGUMENT) => internal(campaign::examiner::serve()),
        Some(campaign::history::ARGUMENT) => internal(campaign::history::serve()),
        Some(verify::ARGUMENT) => {
            internal(verify::run_trial(word(2).unwrap_or_default(), word(3).unwrap_or_default()))
        }
        Some(verify::probe::ARGUMENT) => {
            internal(verify::probe::main(&Vec::from_iter((2..words.len()).filter_map(word))))
        }
        Some(part::ARGUMENT) => run_part(word(2), word(3)).unwrap_or(Status::USAGE),
        _ => crate::app::run_command(&words, commands::dispatch_in_lab),
    }
}

fn run_part(role: Option<&str>, fd: Option<&str>) -> Option<Status> {
    let fd = fd?.parse().ok()?;
    match Role::named(role?)? {
        Role::Core => {
            let performed = app::core::main(fd, commands::campaign::perform)?;
            Some(output::conclude(performed, Status::USAGE))
        }
        Role::Reader => supervisor::reader::run(fd, app::campaign::read::answer).map(internal),
        Role::Keep | Role::Gate | Role::Relay => None,
    }
}
