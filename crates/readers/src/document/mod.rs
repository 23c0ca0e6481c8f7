//! A document's text and pixels. The content decides the format.

mod flow;
mod html;
mod image;
mod mail;
mod office;
mod pdf;
mod reading;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, BufRead, Read, Write};

use ipc::document::{Answer, Fault, Kind, Request, sniff};
use memchr::memmem;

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
    match request.is_text {
        true => reading.push(&String::from_utf8_lossy(&bytes))?,
        false => reading.document.kind = read(&bytes, &mut reading)?,
    }
    Ok(reading.document)
}

fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    let is_webp = bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP");
    if is_webp || bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8\xff") {
        return image::read(bytes, reading).map(|()| Kind::Image);
    } else if bytes.starts_with(b"PK\x03\x04") {
        return office::read(bytes, reading);
    } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(office::compound_fault(bytes));
    } else if bytes.starts_with(b"{\\rtf") {
        return Err(Fault::Unsupported);
    }
    let unmarked = text::unmarked(bytes);
    // Junk may stand before a PDF's mark, but a text may mention the mark too.
    let is_pdf = || match memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-") {
        Some(at) => at == 0 || memmem::find(bytes, b"endobj").is_some(),
        None => false,
    };
    match sniff(&unmarked) {
        Some(Kind::Mail) => mail::read(&unmarked, reading).map(|()| Kind::Mail),
        Some(_) => html::read(&unmarked, reading).map(|()| Kind::Html),
        None if is_pdf() => pdf::read(bytes, reading).map(|()| Kind::Pdf),
        None => text::read(&unmarked, reading).map(|()| Kind::Text),
    }
}
