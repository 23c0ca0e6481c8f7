//! Which format a file has.

use document::{Fault, Kind};
use memchr::memmem;

use crate::reading::Reading;
use crate::{html, image, mail, office, pdf, text};

/// Whether text is HTML or a mail, by its start alone. Only then is it worth a reader.
pub fn sniff(text: &[u8]) -> Option<Kind> {
    let head = text[..text.len().min(16 << 10)].to_ascii_lowercase();
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head).trim_ascii_start();
    let has = |part: &str| head.windows(part.len()).any(|it| it == part.as_bytes());
    if head.starts_with(b"<") {
        let tags = "<!doctype html,<html,<head>,<body,<meta ,<div,<p>,<p ,<span,<table,<h1,<h2,<br,<a href";
        return tags.split(',').any(has).then_some(Kind::Html);
    }
    let lines = head.split(|&byte| byte == b'\n').take_while(|it| !it.trim_ascii().is_empty());
    let fields = lines
        .skip(usize::from(head.starts_with(b"from ")))
        .filter(|it| !it[0].is_ascii_whitespace());
    let names = fields.map_while(|line| {
        let name = &line[..line.iter().position(|&byte| byte == b':')?];
        name.iter().all(u8::is_ascii_graphic).then_some(name)
    });
    let usual = "from to subject date received message-id mime-version content-type return-path \
        delivered-to dkim-signature";
    let count = names.filter(|name| usual.split(' ').any(|it| it.as_bytes() == *name)).count();
    (count >= 2).then_some(Kind::Mail)
}

pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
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
