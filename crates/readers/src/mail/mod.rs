//! A mail as a mail program shows it: its head, one of its bodies, and its attachments.

mod flowed;
pub(crate) mod head;
mod inline;
pub(crate) mod mailbox;
pub(crate) mod outlook;
mod part;
pub(crate) mod signed;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use document::{Aside, Builder, Fault, Fragment, Style};
use mail_parser::{
    Addr, Address, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};

use self::inline::{Enclosed, Pictures, References};
use self::part::{has_parameter, has_type, is_body, is_encrypted};
use crate::html::Inserts;
use crate::reading::Reading;
use crate::{detect, html, text};

/// Of multiparts and signatures, each in the other.
const MAX_DEPTH: usize = 64;
pub(crate) const MAX_PARTS: usize = 10_000;
const FIELDS: [&str; 8] = ["From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"];
/// Lists of fields, which may look like a mail's head and are none.
const FIELD_LISTS: [&str; 7] = [
    "text/rfc822-headers",
    "message/global-headers",
    "message/delivery-status",
    "message/global-delivery-status",
    "message/disposition-notification",
    "message/global-disposition-notification",
    "message/feedback-report",
];

pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let bytes = bytes.trim_ascii_start();
    let mut mail = Mail::new(reading);
    if !mailbox::is_mailbox(bytes) {
        return mail.read(bytes);
    }
    // A mailbox gets here whole when it is attached, or given as bytes.
    for message in mailbox::Messages::new(bytes, usize::MAX) {
        mail.reading.out.end_part()?;
        mail.read(&mailbox::unwrapped(&message.map_err(|_| Fault::Damaged)?))?;
    }
    Ok(())
}

struct Mail<'r> {
    reading: &'r mut Reading,
    /// How many have been numbered.
    attachments: u32,
}

/// The parts of a message that are no multiparts.
#[derive(Default)]
struct Leaves<'a> {
    bodies: Vec<Body<'a>>,
    attachments: Vec<&'a MessagePart<'a>>,
    /// The mail ends too early.
    is_cut: bool,
}

struct Body<'a> {
    shown: &'a MessagePart<'a>,
    /// What the sender offers in its place.
    alternatives: Vec<&'a MessagePart<'a>>,
}

/// Those of the body that is shown.
struct Words<'a>(HashSet<&'a str>);

impl<'a> Words<'a> {
    fn of(shown: &'a Fragment) -> Self {
        Self(words(shown.text()).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Counts the words that only an alternative has as hidden.
    fn hide_others(&self, alternative: &str, out: &mut Builder) {
        out.hide(&String::from_iter(words(alternative).filter(|word| !self.0.contains(word))));
    }
}

impl<'r> Mail<'r> {
    fn new(reading: &'r mut Reading) -> Self {
        Self { reading, attachments: 0 }
    }

    fn read(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if !head::is_by_program(bytes) {
            return text::read(bytes, self.reading);
        }
        let mended = head::without_stray_lines(bytes);
        if let Some((_, stray)) = &mended {
            self.reading.out.hide(&String::from_utf8_lossy(stray));
        }
        let bytes = mended.as_ref().map_or(bytes, |(mail, _)| mail);
        self.message(&MessageParser::new().parse(bytes).ok_or(Fault::Damaged)?)
    }

    fn message(&mut self, message: &Message) -> Result<(), Fault> {
        let root = message.parts.first().ok_or(Fault::Damaged)?;
        for name in FIELDS {
            for field in root.headers.iter().filter(|field| field.name().eq_ignore_ascii_case(name))
            {
                let raw = part::raw(message, field.offset_start, field.offset_end);
                self.field(name, &field_text(name, &field.value, raw))?;
            }
        }
        self.parts(message, 0)
    }

    fn field(&mut self, name: &str, value: &str) -> Result<(), Fault> {
        self.reading.out.words(&format!("{name}: {value}"), Style::PLAIN)?;
        self.reading.out.end_line();
        Ok(())
    }

    fn parts(&mut self, message: &Message, depth: usize) -> Result<(), Fault> {
        if message.parts.len() > MAX_PARTS {
            return Err(Fault::TooLarge);
        } else if message.parts.first().is_some_and(is_encrypted) {
            return Err(Fault::Encrypted);
        }
        let mut leaves = Leaves::default();
        leaves.collect(message, 0, depth)?;
        let mut references = References::default();
        for body in leaves.bodies.iter().filter(|body| has_type(body.shown, "text", "html")) {
            references.add(&part::content(message, body.shown).unwrap_or_default(), self.reading);
        }
        // The parts inside a signature take numbers too.
        let numbered = leaves.attachments.iter().take_while(|part| !part::is_smime(part)).count();
        let enclosed =
            Vec::from_iter(leaves.attachments.iter().enumerate().map(|(index, part)| Enclosed {
                content_id: part.content_id().map(String::from),
                logo: part::logo(part, &references),
                position: (index < numbered).then_some(self.attachments + 1 + index as u32),
            }));
        let mut pictures = Pictures::read(&enclosed, &references, self.reading)?;
        for body in &leaves.bodies {
            self.reading.out.end_part()?;
            leaves.is_cut |= body.shown.is_encoding_problem;
            match self.body(message, body, &mut pictures.inserts) {
                Err(Fault::Damaged) => leaves.is_cut = true,
                outcome => outcome?,
            }
        }
        pictures.write_rest(&mut self.reading.out);
        for (part, Enclosed { logo, .. }) in leaves.attachments.into_iter().zip(enclosed) {
            leaves.is_cut |= part.is_encoding_problem;
            if logo.is_some() || signed::is_detached(part.contents()) {
                // It keeps its number, so that a position is the same whatever is made of it.
                self.attachments += 1;
                continue;
            }
            match part::is_smime(part).then(|| signed::content(part.contents())).flatten() {
                Some(entity) => {
                    let inner = MessageParser::new().parse(&entity).ok_or(Fault::Damaged)?;
                    self.parts(&inner, depth + 1)?;
                }
                None => self.attachment(message, part)?,
            }
        }
        if leaves.is_cut {
            self.reading.out.skip(None, Fault::Damaged);
        }
        Ok(())
    }

    /// Where the HTML shows no word, a person turns to the plain text. Otherwise, the words that
    /// only an alternative has are hidden.
    fn body(&mut self, message: &Message, body: &Body, inserts: &mut Inserts) -> Result<(), Fault> {
        let shown = self.written(message, body.shown, inserts)?;
        self.reading.out.insert(&shown);
        let known = Words::of(&shown);
        for alternative in &body.alternatives {
            if known.is_empty() && !alternative.is_text_html() {
                let plain = self.written(message, alternative, inserts)?;
                self.reading.out.aside(Aside::PlainText, &plain);
            } else {
                let text = alternative.text_contents().unwrap_or_default();
                known.hide_others(text, &mut self.reading.out);
            }
        }
        Ok(())
    }

    fn written(
        &mut self,
        message: &Message,
        body: &MessagePart,
        inserts: &mut Inserts,
    ) -> Result<Fragment, Fault> {
        let bytes = part::content(message, body)?;
        if detect::is_binary(&bytes) {
            return Err(Fault::Damaged);
        }
        if has_type(body, "text", "html") {
            return self
                .apart(|reading| html::read_body(&bytes, inserts, &mut reading.out).map(drop));
        }
        let mut text = text::decode(&bytes, None).replace("\r\n", "\n");
        if has_parameter(body, "format", "flowed") {
            text = flowed::joined(&text, has_parameter(body, "delsp", "yes"));
        }
        self.apart(|reading| reading.out.exact(&text, Style::PLAIN))
    }

    fn apart(
        &mut self,
        write: impl FnOnce(&mut Reading) -> Result<(), Fault>,
    ) -> Result<Fragment, Fault> {
        let around = self.reading.out.suspend();
        let outcome = write(self.reading);
        let fragment = self.reading.out.resume(around);
        outcome.map(|()| fragment)
    }

    fn attachment(&mut self, message: &Message, part: &MessagePart) -> Result<(), Fault> {
        self.attachments += 1;
        let name = part.attachment_name().unwrap_or_default();
        self.reading.attach(self.attachments, name, |reading| match &part.body {
            _ if is_encrypted(part) => Err(Fault::Encrypted),
            PartType::Message(inner) => Mail::new(reading).message(inner),
            _ => read_file(&part::content(message, part)?, &part::mime_type(part), reading),
        })
    }
}

/// An attachment's type only tells one kind of text from another.
fn read_file(bytes: &[u8], mime_type: &str, reading: &mut Reading) -> Result<(), Fault> {
    match detect::detect(bytes) {
        detect::Format::Text if mime_type == "text/html" => html::read(bytes, reading),
        detect::Format::Mail if FIELD_LISTS.contains(&mime_type) => text::read(bytes, reading),
        _ => detect::read(bytes, reading).map(drop),
    }
}

impl<'a> Leaves<'a> {
    /// Adds those in and below the part `id`.
    fn collect(&mut self, message: &'a Message<'a>, id: usize, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::TooLarge);
        }
        let Some(part) = message.parts.get(id) else {
            self.is_cut = true;
            return Ok(());
        };
        let (PartType::Multipart(children), false) = (&part.body, is_encrypted(part)) else {
            if is_body(part) {
                self.bodies.push(Body { shown: part, alternatives: Vec::new() });
            } else if !part::is_signature(part) {
                self.attachments.push(part);
            }
            return Ok(());
        };
        let children = children.iter().map(|&child| child as usize).filter(|&child| child > id);
        let rank = |child: &usize| message.parts.get(*child).and_then(rank);
        let chosen = children.clone().max_by_key(rank);
        self.is_cut |= chosen.is_none();
        let is_choice = has_type(part, "multipart", "alternative");
        let (shown, passed_over): (Vec<_>, Vec<_>) = children
            .partition(|child| !is_choice || rank(child).is_none() || Some(*child) == chosen);
        let first_body = self.bodies.len();
        for child in shown {
            // Beside its root, a related part is a resource and no body.
            let is_resource =
                has_type(part, "multipart", "related") && self.bodies.len() > first_body;
            match message.parts.get(child).filter(|part| is_resource && is_body(part)) {
                Some(resource) => self.attachments.push(resource),
                None => self.collect(message, child, depth + 1)?,
            }
        }
        let mut others = Self::default();
        for child in passed_over {
            others.collect(message, child, depth + 1)?;
        }
        self.attachments.extend(others.attachments);
        if let Some(body) = self.bodies.get_mut(first_body) {
            body.alternatives.extend(others.bodies.iter().map(|other| other.shown));
        }
        Ok(())
    }
}

/// Of alternatives, a mail program shows the last with the highest rank. `None` for an attachment.
fn rank(part: &MessagePart) -> Option<u8> {
    match part {
        part if part.is_multipart() => Some(2),
        part if !is_body(part) => None,
        part if part.contents().trim_ascii().is_empty() => Some(0),
        part => Some(1 + u8::from(part.is_text_html())),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn name_and_address(name: Option<&str>, address: Option<&str>) -> String {
    match (name, address) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    }
}

fn field_text(name: &str, value: &HeaderValue, raw: &[u8]) -> String {
    let one = |person: &Addr| name_and_address(person.name(), person.address());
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
