//! A `winmail.dat` (MS-OXTNEF): a row of attributes, some of which are lists of properties.

use document::Fault;

use super::properties::{FIRST_NAMED, Properties, id, kind};
use super::{Attachment, Content, Item, MAX_NESTING};
use crate::compound::Compound;
use crate::little_endian::Fields;
use crate::mail::MAX_PARTS;
use crate::reading::Reading;

pub(crate) const SIGNATURE: &[u8] = b"\x78\x9f\x3e\x22";
/// The signature and a key.
const HEADER: usize = 6;
/// What an attribute has beside its data: a level, an id, a type, a length and a checksum.
const FRAME: usize = 11;

const FROM: u16 = 0x8000;
const SUBJECT: u16 = 0x8004;
const DATE_SENT: u16 = 0x8005;
const CLASS: u16 = 0x8008;
const BODY: u16 = 0x800c;
const ATTACHMENT_DATA: u16 = 0x800f;
const ATTACHMENT_TITLE: u16 = 0x8010;
const ATTACHMENT_START: u16 = 0x9002;
const MESSAGE_PROPERTIES: u16 = 0x9003;
const RECIPIENTS: u16 = 0x9004;
const ATTACHMENT_PROPERTIES: u16 = 0x9005;
const CODE_PAGE: u16 = 0x9007;

/// In a type, the bit that makes it a list.
const MULTIPLE: u16 = 0x1000;
const GUID_SIZE: usize = 16;

pub(super) fn item(bytes: &[u8], depth: usize, reading: &mut Reading) -> Result<Item, Fault> {
    if depth > MAX_NESTING {
        return Err(Fault::TooLarge);
    }
    // Each level of attached messages is a copy.
    reading.room = reading.room.checked_sub(bytes.len() as u64).ok_or(Fault::TooLarge)?;
    let mut rest = Fields(bytes.get(HEADER..).ok_or(Fault::Damaged)?);
    let mut tnef = Tnef::default();
    // Mailers leave a line break or some zeros at the end.
    while rest.0.len() >= FRAME && rest.0.iter().any(|&byte| byte != 0) {
        let Some((name, data)) = attribute(&mut rest) else {
            tnef.item.is_cut = true;
            break;
        };
        tnef.item.is_cut |= tnef.add(name, data).is_none();
        if tnef.attachments.len() + tnef.item.recipients.len() > MAX_PARTS {
            return Err(Fault::TooLarge);
        }
    }
    let Tnef { mut item, attributes, attachments } = tnef;
    item.properties.fill(attributes);
    for Part { mut properties, attributes, object } in attachments {
        properties.fill(attributes);
        let content = match object {
            Some(inner) if inner.starts_with(SIGNATURE) => {
                self::item(inner, depth + 1, reading).map(|item| Content::Item(item.into()))
            }
            Some(object) => {
                let bitmap = Compound::open(object).ok().and_then(|mut file| file.bitmap(reading));
                Ok(Content::Object(bitmap.unwrap_or_else(|| object.into())))
            }
            None => Ok(Content::Data),
        };
        item.attachments.push(Attachment { properties, content });
    }
    Ok(item)
}

fn attribute<'a>(rest: &mut Fields<'a>) -> Option<(u16, &'a [u8])> {
    rest.u8().filter(|level| matches!(level, 1 | 2))?;
    let (name, _kind, length) = (rest.u16()?, rest.u16()?, rest.size()?);
    let (data, _checksum) = (rest.bytes(length)?, rest.u16()?);
    Some((name, data))
}

#[derive(Default)]
struct Tnef<'a> {
    item: Item,
    /// What the older attributes say. It counts where the properties say nothing.
    attributes: Properties,
    attachments: Vec<Part<'a>>,
}

#[derive(Default)]
struct Part<'a> {
    properties: Properties,
    attributes: Properties,
    /// An attached message or a compound file.
    object: Option<&'a [u8]>,
}

impl<'a> Tnef<'a> {
    /// Nothing if the attribute is damaged.
    fn add(&mut self, name: u16, data: &'a [u8]) -> Option<()> {
        let mut rest = Fields(data);
        match name {
            SUBJECT => self.attributes.set(id::SUBJECT, kind::NARROW_TEXT, data.into()),
            CLASS => self.attributes.set(id::CLASS, kind::NARROW_TEXT, data.into()),
            BODY => self.attributes.set(id::PLAIN_BODY, kind::NARROW_TEXT, data.into()),
            CODE_PAGE => self.attributes.set(id::CODE_PAGE, kind::LONG, data.into()),
            DATE_SENT => self.item.local_date = date(rest),
            FROM => {
                let [_kind, _size, name, address] = [(); 4].map(|()| rest.u16());
                let (name, address) = (rest.bytes(name?.into())?, rest.bytes(address?.into())?);
                let address = address.splitn(2, |&byte| byte == b':').last()?;
                self.attributes.set(id::SENDER_NAME, kind::NARROW_TEXT, name.into());
                self.attributes.set(id::SENDER_ADDRESS, kind::NARROW_TEXT, address.into());
            }
            MESSAGE_PROPERTIES => list(&mut rest, &mut self.item.properties, &mut None)?,
            RECIPIENTS => {
                for _ in 0..rest.size()?.min(MAX_PARTS + 1) {
                    let mut recipient = Properties::default();
                    list(&mut rest, &mut recipient, &mut None)?;
                    self.item.recipients.push(recipient);
                }
            }
            ATTACHMENT_START => self.attachments.push(Part::default()),
            ATTACHMENT_DATA => {
                self.attachments.last_mut()?.attributes.set(id::DATA, kind::BINARY, data.into());
            }
            ATTACHMENT_TITLE => {
                let attributes = &mut self.attachments.last_mut()?.attributes;
                attributes.set(id::SHORT_FILE_NAME, kind::NARROW_TEXT, data.into());
            }
            ATTACHMENT_PROPERTIES => {
                let part = self.attachments.last_mut()?;
                list(&mut rest, &mut part.properties, &mut part.object)?;
            }
            _ => {}
        }
        Some(())
    }
}

/// It has no time zone.
fn date(mut fields: Fields) -> Option<String> {
    let [year, month, day, hour, minute, second] = [(); 6].map(|()| fields.u16());
    let (year, month, day) = (year?, month?, day.filter(|day| *day > 0)?);
    Some(format!("{year}-{month:02}-{day:02} {:02}:{:02}:{:02}", hour?, minute?, second?))
}

/// Reads a list of properties.
fn list<'a>(
    rest: &mut Fields<'a>,
    properties: &mut Properties,
    object: &mut Option<&'a [u8]>,
) -> Option<()> {
    for _ in 0..rest.size()? {
        let (kind, stored) = (rest.u16()?, rest.u16()?);
        let id = if stored < FIRST_NAMED { Some(stored) } else { name(rest)? };
        let size = fixed_size(kind & !MULTIPLE);
        let count = if size.is_none() || kind & MULTIPLE != 0 { rest.size()? } else { 1 };
        for _ in 0..count {
            let size = size.or_else(|| rest.size())?;
            let value = rest.padded(size)?;
            match id {
                // The id of an interface stands before it.
                Some(id::DATA) if kind == kind::OBJECT => *object = value.get(GUID_SIZE..),
                Some(id) if Properties::is_read(id) => properties.set(id, kind, value.into()),
                _ => {}
            }
        }
    }
    Some(())
}

/// Passes a property's name, and gives it if it is a number.
fn name(rest: &mut Fields) -> Option<Option<u16>> {
    let (_set, is_text, number) = (rest.bytes(GUID_SIZE)?, rest.size()? != 0, rest.size()?);
    if is_text {
        return rest.padded(number).map(|_| None);
    }
    Some(u16::try_from(number).ok().filter(|number| *number >= FIRST_NAMED))
}

/// Nothing for a type whose values have their length before them.
fn fixed_size(kind: u16) -> Option<usize> {
    match kind {
        kind::OBJECT | kind::NARROW_TEXT | kind::WIDE_TEXT | kind::BINARY => None,
        kind::DOUBLE | kind::CURRENCY | kind::DAYS | kind::LONG_LONG | kind::TIME => Some(8),
        kind::GUID => Some(GUID_SIZE),
        _ => Some(4),
    }
}
