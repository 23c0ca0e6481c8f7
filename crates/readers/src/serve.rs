//! The program in the box: the task that it is sent, from stdin to stdout.

use std::io::{self, BufRead, BufWriter, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::reader::{Member, Task};
use serde::Serialize;

use crate::mail::mailbox::Messages;
use crate::table;

/// Gives the exit status.
pub fn main() -> i32 {
    match task() {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("sandcastle-read: {error}");
            1
        }
    }
}

fn task() -> io::Result<()> {
    let (mut stdin, mut line) = (io::stdin().lock(), String::new());
    // A box that starts ahead of its job may never get one.
    if stdin.read_line(&mut line)? == 0 {
        return Ok(());
    }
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
        Task::Table(request) => {
            drop(stdin);
            table::serve(&request)
        }
    }
}

fn say(message: &impl Serialize) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    serde_json::to_writer(&mut stdout, message)?;
    stdout.write_all(b"\n")?;
    stdout.flush()
}
