//! A document's text and pixels. The content decides the format.

mod reading;

use std::io::{self, BufRead, Read, Write};

use ipc::document::{Answer, Fault, Request};

use self::reading::Reading;

pub(crate) fn serve() -> io::Result<()> {
    let (mut stdin, mut line, mut bytes) = (io::stdin().lock(), String::new(), Vec::new());
    stdin.read_line(&mut line)?;
    stdin.read_to_end(&mut bytes)?;
    let mut answer = serde_json::to_vec(&answer(bytes, serde_json::from_str(&line)?))?;
    answer.push(b'\n');
    io::stdout().write_all(&answer)
}

fn answer(bytes: Vec<u8>, request: Request) -> Answer {
    let mut reading = Reading::new(request);
    reading.push(&untrusted::decode::text(bytes).map_err(|_| Fault::Unsupported)?)?;
    Ok(reading.document)
}
