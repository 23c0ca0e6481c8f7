//! `sandcastle-net`: the keep, the gate and the relay, apart from all that reads a job.

use app::Status;
use supervisor::part::{self, Role};

use crate::output::{self, exit_on_panic, internal};

pub fn main() -> Status {
    exit_on_panic(Status::INTERNAL);
    let words = Vec::from_iter(std::env::args_os().skip(1));
    match Vec::from_iter(words.iter().map_while(|word| word.to_str()))[..] {
        [part::ARGUMENT, role, fd] => run_part(role, fd).unwrap_or(Status::USAGE),
        [install::GATE_ARGUMENT, rules] => internal(install::run_gate(rules)),
        [install::KEEP_ARGUMENT, ..] => internal(install::run_keep()),
        _ => {
            output::note("sandcastle-net is started by sandcastle; try `sandcastle --help`");
            Status::USAGE
        }
    }
}

fn run_part(role: &str, fd: &str) -> Option<Status> {
    let run = match Role::named(role)? {
        Role::Keep => part::run_keep,
        Role::Gate => part::run_gate,
        Role::Relay => part::run_relay,
        Role::Core | Role::Reader => return None,
    };
    run(fd.parse().ok()?).map(internal)
}
