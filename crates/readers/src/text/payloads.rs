//! The files that XML carries in base64, such as the PDF in an e-invoice. They are attachments.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use document::{Fault, Foreign};
use quick_xml::escape::unescape;

use crate::detect::{self, Format};
use crate::mail::{MAX_PARTS, signed};
use crate::office::xml::{self, Node};
use crate::reading::Reading;
use crate::tags::{Tag, TagKind, tags};

/// The elements that hold a file in UBL and in CII.
const HOLDERS: [&str; 2] = ["EmbeddedDocumentBinaryObject", "AttachmentBinaryObject"];
/// FatturaPA's, and the element before it that names the file.
const ITALIAN_HOLDER: &str = "Attachment";
const ITALIAN_NAME: &str = "NomeAttachment";
/// In characters. What is shorter may be a hash or a QR code's content, and costs little as text.
const LONG: usize = 1024;
/// In characters. Lines of base64 are longer than this, and words are shorter.
const SHORTEST_LINE: usize = 32;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

struct Payload {
    /// All that its element holds.
    range: Range<usize>,
    name: String,
    file: Result<Vec<u8>, Fault>,
}

/// Adds a text as it stands, but for a mark in the place of each file, and then those files.
pub(super) fn write(text: &str, reading: &mut Reading) -> Result<(), Fault> {
    let payloads = if text.trim_start().starts_with('<') { find(text)? } else { Vec::new() };
    if payloads.is_empty() {
        return reading.out.verbatim(text);
    }
    let (mut marked, mut at) = (String::new(), 0);
    for (position, Payload { range, .. }) in (1..).zip(&payloads) {
        marked += &text[at..range.start];
        marked += &format!("[attached file {position}]");
        at = range.end;
    }
    reading.out.verbatim(&(marked + &text[at..]))?;
    for (position, Payload { name, file, .. }) in (1..).zip(payloads) {
        reading.attach(position, &name, |reading| {
            let file = file?;
            reading.room = reading.room.checked_sub(file.len() as u64).ok_or(Fault::TooLarge)?;
            detect::read(&file, reading).map(drop)
        })?;
    }
    Ok(())
}

fn find(text: &str) -> Result<Vec<Payload>, Fault> {
    let (mut payloads, mut open, mut italian_name) = (Vec::new(), None::<Tag>, None);
    for tag in tags(text).filter(|tag| tag.kind != TagKind::Comment) {
        if tag.kind == TagKind::Start {
            open = Some(tag);
            continue;
        }
        let Some(start) = open.take().filter(|start| start.name == tag.name) else { continue };
        let (element, range) = (xml::local(tag.name), start.range.end..tag.range.start);
        let content = &text[range.clone()];
        let name = match element {
            ITALIAN_NAME => {
                italian_name = Some(content);
                continue;
            }
            ITALIAN_HOLDER if italian_name.is_some() => italian_name.take().map(characters),
            _ if HOLDERS.contains(&element) || content.len() >= LONG => file_name(text, &start),
            _ => continue,
        };
        let is_declared = name.is_some() || HOLDERS.contains(&element);
        if let Some(file) = file(content, is_declared, name.is_some()) {
            payloads.push(Payload { range, name: name.unwrap_or_default(), file });
        }
        if payloads.len() > MAX_PARTS {
            return Err(Fault::TooLarge);
        }
    }
    Ok(payloads)
}

fn file_name(text: &str, start: &Tag) -> Option<String> {
    let attributes = text.get(start.range.start + 1 + start.name.len()..start.range.end - 1)?;
    let element = Node { raw: attributes.into(), ..Node::default() };
    let mut names = ["filename", "fileName", "FileName"].into_iter().map(|key| element.label(key));
    names.find(|name| !name.is_empty())
}

/// The file that an element holds. `None` if its content stays text, as a signature does.
fn file(content: &str, is_declared: bool, is_named: bool) -> Option<Result<Vec<u8>, Fault>> {
    let content = characters(content);
    let letters = String::from_iter(content.split_ascii_whitespace());
    let lines = content.split_ascii_whitespace().count();
    if letters.is_empty() || lines > 1 + letters.len() / SHORTEST_LINE {
        return None;
    }
    let is_long = letters.len() >= LONG;
    let Ok(bytes) = BASE64.decode(letters) else {
        return (is_declared && is_long).then_some(Err(Fault::Damaged));
    };
    if is_asn1(&bytes) {
        let encloses_file = signed::content(&bytes).is_some_and(|enclosed| !is_asn1(&enclosed));
        return encloses_file.then_some(Ok(bytes));
    }
    let is_known = || match detect::detect(&super::unmarked(&bytes)) {
        Format::Unsupported => false,
        // A short signature fits random bytes too often.
        Format::Foreign(Foreign::Program | Foreign::Audio | Foreign::JpegXl) => false,
        Format::Text => is_long && str::from_utf8(&bytes).is_ok(),
        _ => true,
    };
    (is_named || is_declared && is_long || is_known()).then_some(Ok(bytes))
}

/// What an element without children says.
fn characters(content: &str) -> String {
    let content = content.trim();
    match content.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        Some(section) => section.into(),
        None => unescape(content).unwrap_or(content.into()).into(),
    }
}

/// Whether it is one long sequence, as a signature, a certificate and a time stamp are.
fn is_asn1(bytes: &[u8]) -> bool {
    const SEQUENCE: u8 = 0x30;
    const OPEN_ENDED: u8 = 0x80;
    match bytes {
        [SEQUENCE, OPEN_ENDED, .., 0, 0] => true,
        [SEQUENCE, form @ 0x81..=0x84, rest @ ..] => {
            let parts = rest.split_at_checked(usize::from(form - OPEN_ENDED));
            let number =
                |digits: &[u8]| digits.iter().fold(0, |sum, &low| sum << 8 | usize::from(low));
            parts.is_some_and(|(length, body)| number(length) == body.len())
        }
        _ => false,
    }
}
