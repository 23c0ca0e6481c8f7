//! The program in the box: what its arguments ask for, from stdin to stdout.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::process::ExitCode;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::reader::{Member, Task};
use serde::Serialize;

use crate::mail::mailbox::Messages;
use crate::table;

pub fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os().filter_map(|word| word.into_string().ok()));
    let outcome = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [_, ipc::table::ARGUMENT, request] => table::serve(request),
        [_, ipc::reader::ARGUMENT] => task(),
        _ => Err(io::Error::other("it is started by sandcastle; try `sandcastle --help`")),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("sandcastle-read: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn task() -> io::Result<()> {
    let (mut stdin, mut line) = (io::stdin().lock(), String::new());
    stdin.read_line(&mut line)?;
    match serde_json::from_str(&line)? {
        Task::Read(request) => {
            let mut bytes = Vec::new();
            stdin.read_to_end(&mut bytes)?;
            say(&crate::read(&bytes, request))
        }
        Task::Members { max_bytes } => {
            for message in Messages::new(stdin, max_bytes as usize) {
                let message = message?;
                let fits = message.len() as u64 <= max_bytes;
                say(&if fits {
                    Member::Whole(BASE64_STANDARD.encode(message))
                } else {
                    Member::TooLarge
                })?;
            }
            say(&Member::End)
        }
    }
}

fn say(message: &impl Serialize) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    serde_json::to_writer(&mut stdout, message)?;
    stdout.write_all(b"\n")?;
    stdout.flush()
}
