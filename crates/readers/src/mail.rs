//! A mail as a mail program shows it: its head, one of its bodies, and its attachments.

use std::borrow::Cow;

use crate::detect::sniff;
use document::{Fault, Kind};
use encoding_rs::Encoding as Charset;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::parsers::MessageStream;
use mail_parser::{
    Addr, Address, Header, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};
use memchr::memmem;

use super::reading::Reading;
use super::{html, text};

/// Of multiparts in multiparts.
const MAX_DEPTH: usize = 64;
pub(super) const MAX_PARTS: usize = 10_000;
const FIELDS: [&str; 8] = ["From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"];

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let mut rest = bytes.trim_ascii_start();
    // A mailbox gets here whole when it is attached or piped.
    let is_mailbox = rest.starts_with(b"From ");
    let mut attachments = 0;
    while !rest.is_empty() {
        let mut stamps = memmem::find_iter(rest, b"\nFrom ").take_while(|_| is_mailbox);
        let next = stamps.find(|&at| sniff(&rest[at + 1..]) == Some(Kind::Mail));
        let (first, others) = rest.split_at(next.map_or(rest.len(), |at| at + 1));
        let message = MessageParser::new().parse(first).ok_or(Fault::Damaged)?;
        reading.out.end_part()?;
        match is_memo(&message) {
            true => text::read(first, reading)?,
            false => attachments = Mail { message: &message, attachments }.read(reading)?,
        }
        rest = others;
    }
    Ok(())
}

/// Typed text that starts like a mail. No mail program hides its other lines.
fn is_memo(message: &Message) -> bool {
    let is_by_program = |field: &Header| {
        let name = field.name().to_ascii_lowercase();
        let raw = message.raw_message.get(field.offset_start as usize..field.offset_end as usize);
        ["content-", "mime-", "message-id", "received"].iter().any(|it| name.starts_with(it))
            || memmem::find(raw.unwrap_or_default(), b"=?").is_some()
    };
    message.parts.first().is_some_and(|root| !root.headers.iter().any(is_by_program))
}

struct Mail<'a> {
    message: &'a Message<'a>,
    attachments: u32,
}

impl<'a> Mail<'a> {
    /// Gives the position of the last attachment.
    fn read(mut self, reading: &mut Reading) -> Result<u32, Fault> {
        let root = self.message.parts.first().ok_or(Fault::Damaged)?;
        if self.message.parts.len() > MAX_PARTS {
            return Err(Fault::TooLarge);
        } else if is_encrypted(root) {
            return Err(Fault::Encrypted);
        }
        for name in FIELDS {
            for field in root.headers.iter().filter(|it| it.name().eq_ignore_ascii_case(name)) {
                let raw = self.raw(field.offset_start, field.offset_end);
                let value = field_text(name, &field.value, raw);
                let words = String::from_iter(value.split_whitespace().flat_map(|it| [" ", it]));
                reading.out.verbatim(&format!("{name}:{words}\n"))?;
            }
        }
        let mut leaves = Vec::new();
        let mut is_cut = self.leaves(0, 0, &mut leaves)?;
        let (bodies, attachments): (Vec<_>, Vec<_>) =
            leaves.into_iter().partition(|it| is_body(it));
        for body in bodies {
            is_cut |= body.is_encoding_problem;
            let Ok(bytes) = self.content(body) else {
                is_cut = true;
                continue;
            };
            reading.out.end_part()?;
            match has_type(body, "text", "html") {
                true => html::read_body(&bytes, reading)?,
                false => reading.out.verbatim(&text::decode(&bytes, None).replace("\r\n", "\n"))?,
            }
        }
        for part in attachments {
            self.attachments += 1;
            is_cut |= part.is_encoding_problem;
            reading.attach(
                self.attachments,
                part.attachment_name().unwrap_or_default(),
                |reading| self.attachment(part, reading),
            )?;
        }
        if is_cut {
            reading.out.skip(None, Fault::Damaged);
        }
        Ok(self.attachments)
    }

    fn attachment(&self, part: &'a MessagePart<'a>, reading: &mut Reading) -> Result<(), Fault> {
        match &part.body {
            _ if is_encrypted(part) => Err(Fault::Encrypted),
            PartType::Message(message) => Mail { message, attachments: 0 }.read(reading).map(drop),
            PartType::Html(_) => html::read(&self.content(part)?, reading),
            _ if has_type(part, "text", "rfc822-headers") => {
                text::read(&self.content(part)?, reading)
            }
            _ => crate::detect::read(&self.content(part)?, reading).map(drop),
        }
    }

    /// Collects the parts to show, and says whether the mail ends too early.
    fn leaves(
        &self,
        id: usize,
        depth: usize,
        leaves: &mut Vec<&'a MessagePart<'a>>,
    ) -> Result<bool, Fault> {
        let parts = &self.message.parts;
        let Some(part) = parts.get(id) else { return Ok(true) };
        let (PartType::Multipart(children), false) = (&part.body, is_encrypted(part)) else {
            let signatures = ["pkcs7-signature", "x-pkcs7-signature", "pgp-signature"];
            if !signatures.iter().any(|it| has_type(part, "application", it)) {
                leaves.push(part);
            }
            return Ok(false);
        };
        if depth == MAX_DEPTH {
            return Err(Fault::TooLarge);
        }
        let children = children.iter().map(|&it| it as usize).filter(|&it| it > id);
        let rank = |&child: &usize| match parts.get(child) {
            Some(it) if it.is_multipart() => 2,
            Some(it) if is_body(it) && it.contents().trim_ascii().is_empty() => 1,
            Some(it) if is_body(it) => 2 + u8::from(it.is_text_html()),
            _ => 0,
        };
        let is_choice = has_type(part, "multipart", "alternative");
        let shown = children.clone().max_by_key(rank);
        let mut is_cut = shown.is_none();
        for child in children.filter(|it| !is_choice || rank(it) == 0 || Some(*it) == shown) {
            is_cut |= self.leaves(child, depth + 1, leaves)?;
        }
        Ok(is_cut)
    }

    fn raw(&self, start: u32, end: u32) -> &'a [u8] {
        self.message.raw_message.get(start as usize..end as usize).unwrap_or_default()
    }

    /// The parser spoils what is called text and is not in the charset that it declares.
    fn content(&self, part: &'a MessagePart<'a>) -> Result<Cow<'a, [u8]>, Fault> {
        let label = part.content_type().and_then(|it| it.attribute("charset"));
        let charset = label.and_then(|it| Charset::for_label_no_replacement(it.as_bytes()));
        let is_doubtful = |text: &str| match charset.filter(|it| it.is_single_byte()) {
            Some(_) => !text.is_ascii(),
            None => text.contains(char::REPLACEMENT_CHARACTER),
        };
        let is_doubtful = part.is_text() && part.text_contents().is_some_and(is_doubtful);
        if !is_doubtful && !part.is_encoding_problem {
            return Ok(part.contents().into());
        }
        let raw = self.raw(part.offset_body, part.offset_end);
        let named = part.content_transfer_encoding().unwrap_or_default().to_ascii_lowercase();
        let bytes = match &*named {
            "base64" => base64_decode(raw).ok_or(Fault::Damaged)?.into(),
            "quoted-printable" => match MessageStream::new(raw).decode_quoted_printable_mime(b"") {
                (usize::MAX, _) => raw.into(),
                (_, bytes) => bytes,
            },
            _ => Cow::from(raw),
        };
        let is_text = is_body(part) || !(text::is_binary(&bytes) || bytes.starts_with(b"%PDF-"));
        Ok(match charset.filter(|_| is_text) {
            Some(_) => text::decode(&bytes, charset).into_owned().into_bytes().into(),
            None => bytes,
        })
    }
}

fn field_text(name: &str, value: &HeaderValue, raw: &[u8]) -> String {
    let one = |address: &Addr| match (address.name(), address.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    };
    let list = |addresses: &[Addr]| Vec::from_iter(addresses.iter().map(one)).join(", ");
    match value {
        _ if name == "Date" || str::from_utf8(raw).is_err() => text::decode(raw, None).into(),
        HeaderValue::Address(Address::List(addresses)) => list(addresses),
        HeaderValue::Address(Address::Group(groups)) => {
            String::from_iter(groups.iter().map(|group| match &group.name {
                Some(name) => format!("{name}: {}; ", list(&group.addresses)),
                None => list(&group.addresses) + "; ",
            }))
        }
        other => other.as_text().unwrap_or_default().into(),
    }
}

fn has_type(part: &MessagePart, main: &str, sub: &str) -> bool {
    part.content_type().is_some_and(|it| it.ctype() == main && it.subtype() == Some(sub))
}

fn is_body(part: &MessagePart) -> bool {
    let is_prose = part.content_type().is_none_or(|it| {
        it.ctype() == "multipart"
            || it.ctype() == "text" && matches!(it.subtype(), None | Some("plain" | "html"))
    });
    let is_attached = part.content_disposition().is_some_and(|it| it.is_attachment());
    part.is_text() && is_prose && !is_attached && part.attachment_name().is_none()
}

fn is_encrypted(part: &MessagePart) -> bool {
    let is_smime =
        ["pkcs7-mime", "x-pkcs7-mime"].iter().any(|it| has_type(part, "application", it));
    let purpose = part.content_type().and_then(|it| it.attribute("smime-type"));
    has_type(part, "multipart", "encrypted") || is_smime && purpose != Some("signed-data")
}
