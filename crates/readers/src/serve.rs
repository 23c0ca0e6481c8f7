//! The program in the box: what its arguments ask for, from stdin to stdout.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use crate::table;

pub fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os().filter_map(|word| word.into_string().ok()));
    let outcome = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [_, ipc::table::ARGUMENT, request] => table::serve(request),
        [_, ipc::reader::ARGUMENT] => document(),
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

fn document() -> io::Result<()> {
    let (mut stdin, mut line, mut bytes) = (io::stdin().lock(), String::new(), Vec::new());
    stdin.read_line(&mut line)?;
    stdin.read_to_end(&mut bytes)?;
    let mut answer = serde_json::to_vec(&crate::read(&bytes, serde_json::from_str(&line)?))?;
    answer.push(b'\n');
    io::stdout().write_all(&answer)
}
