//! A document's text and pixels. The content decides the format.

mod image;
mod pdf;
mod reading;

use std::io::{self, BufRead, Read, Write};

use ipc::document::{Answer, Fault, Kind, Request};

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
    let is_webp = bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP");
    if request.is_text {
        reading.push(&String::from_utf8_lossy(&bytes))?;
    } else if is_webp || bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8\xff") {
        reading.document.kind = Kind::Image;
        image::read(&bytes, &mut reading)?;
    } else if bytes.windows(5).take(1024).any(|it| it == b"%PDF-") {
        reading.document.kind = Kind::Pdf;
        pdf::read(&bytes, &mut reading)?;
    } else {
        reading.push(&untrusted::decode::text(bytes).map_err(|_| Fault::Unsupported)?)?;
    }
    Ok(reading.document)
}
