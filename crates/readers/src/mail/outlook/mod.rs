//! A message as Outlook keeps it, in a `.msg` file or a `winmail.dat`.
//!
//! Both are lists of properties. [`msg`] and [`tnef`] gather them into an [`Item`], which reads as
//! an Internet mail does.

mod body;
mod compressed;
mod fields;
mod msg;
mod properties;
#[cfg(test)]
mod tests;
mod tnef;

use std::borrow::Cow;

use document::Fault;
use encoding_rs::Encoding;
use mail_parser::MessageParser;

pub(crate) use self::msg::is_msg;
use self::properties::{Properties, id};
pub(crate) use self::tnef::SIGNATURE as TNEF_SIGNATURE;
use super::inline::{Logo, References};
use super::{Mail, read_file, signed};
use crate::code_page;
use crate::compound::Compound;
use crate::reading::{MAX_NESTING, Reading};

/// The values of `ATTACH_METHOD`. The others only say where a file is.
const BY_VALUE: u64 = 1;
const EMBEDDED_MESSAGE: u64 = 5;
const EMBEDDED_OBJECT: u64 = 6;
/// In `ATTACH_FLAGS`.
const IS_IN_HTML: u64 = 4;
/// The tag of a sequence in ASN.1.
const ENVELOPE_START: &[u8] = &[0x30];
/// The type of a message whose rights are managed.
const RESTRICTED: &str = "application/x-microsoft-rpmsg-message";

pub(crate) fn read_msg(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let item = msg::item(file, reading)?;
    Mail::new(reading).item(item, Some(file))
}

pub(crate) fn read_tnef(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let item = tnef::item(bytes, 0, reading)?;
    Mail::new(reading).item(item, None)
}

/// A mail, a meeting, a task or a contact.
#[derive(Default)]
struct Item {
    properties: Properties,
    recipients: Vec<Properties>,
    attachments: Vec<Attachment>,
    /// That of the text which is not in Unicode.
    code_page: Option<&'static Encoding>,
    /// When it was sent, by the sender's clock.
    local_date: Option<String>,
    /// Some of it cannot be read.
    is_cut: bool,
}

struct Attachment {
    properties: Properties,
    content: Result<Content, Fault>,
}

enum Content {
    /// It is the property `DATA`.
    Data,
    /// What another program put into the body.
    Object(Vec<u8>),
    /// Such an object as a folder of the `.msg` file.
    Folder(String),
    Item(Box<Item>),
}

impl Item {
    fn text(&self, id: u16) -> Option<String> {
        self.properties.text(id, self.code_page)
    }

    /// In small letters, such as `ipm.note`.
    fn class(&self) -> String {
        self.text(id::CLASS).unwrap_or_default().to_ascii_lowercase()
    }

    fn stated_code_page(&self) -> Option<&'static Encoding> {
        let number = |id| self.properties.number(id);
        (number(id::CODE_PAGE).and_then(code_page::encoding))
            .or_else(|| code_page::in_windows(number(id::INTERNET_CODE_PAGE)?))
            .or_else(|| code_page::of_locale(number(id::LOCALE)?))
    }

    /// The MIME entity that stands for the body and the attachments of a signed mail (MS-OXOSMIME).
    fn signed_entity(&self) -> Result<Option<Cow<'_, [u8]>>, Fault> {
        let class = self.class();
        let [attachment] = &self.attachments[..] else { return Ok(None) };
        let Some(bytes) = attachment.file().filter(|_| class.contains(".smime")) else {
            return Ok(None);
        };
        if class.contains("multipartsigned") || attachment.mime_type() == "multipart/signed" {
            return Ok(Some(bytes.into()));
        }
        match signed::content(bytes) {
            None if bytes.starts_with(ENVELOPE_START) => Err(Fault::Encrypted),
            // A message that was saved decrypted may keep its class.
            entity => Ok(entity.map(Cow::from)),
        }
    }
}

impl Attachment {
    fn file(&self) -> Option<&[u8]> {
        match self.content.as_ref().ok()? {
            Content::Data => self.properties.bytes(id::DATA),
            Content::Object(bytes) => Some(bytes),
            Content::Folder(_) | Content::Item(_) => None,
        }
    }

    fn mime_type(&self) -> String {
        self.properties.text(id::MIME_TYPE, None).unwrap_or_default().to_ascii_lowercase()
    }

    fn logo(&self, references: &References) -> Option<Logo<'_>> {
        let properties = &self.properties;
        let name = properties.text(id::CONTENT_ID, None);
        let is_in_html = properties.number(id::ATTACH_FLAGS).unwrap_or(0) & IS_IN_HTML != 0;
        let is_inline = is_in_html
            || properties.number(id::ATTACH_METHOD) == Some(EMBEDDED_OBJECT)
            || properties.is_on(id::IS_CONTACT_PHOTO)
            || name.as_ref().is_some_and(|name| references.has(name));
        references.logo(self.file().filter(|_| is_inline)?, &name.unwrap_or_default(), !is_in_html)
    }

    fn read(
        self,
        code_page: Option<&'static Encoding>,
        file: Option<&mut Compound>,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let mime_type = self.mime_type();
        if mime_type == RESTRICTED {
            return Err(Fault::Encrypted);
        } else if let Some(bytes) = self.file() {
            return read_file(bytes, &mime_type, reading);
        }
        match (self.content?, self.properties.number(id::ATTACH_METHOD)) {
            (Content::Item(item), _) => Mail::new(reading).item(Item { code_page, ..*item }, file),
            (Content::Folder(folder), _) => {
                let file = file.ok_or(Fault::Damaged)?;
                file.inside(&folder, |object| object.read_object(reading)).map(drop)
            }
            (_, None | Some(BY_VALUE | EMBEDDED_MESSAGE | EMBEDDED_OBJECT)) => Err(Fault::Damaged),
            _ => Err(Fault::Unsupported),
        }
    }
}

impl Mail<'_> {
    fn item(&mut self, mut item: Item, mut file: Option<&mut Compound>) -> Result<(), Fault> {
        item.code_page = item.stated_code_page().or(item.code_page);
        for (name, value) in fields::fields(&item) {
            self.field(name, &value)?;
        }
        if item.is_cut {
            self.reading.out.skip(None, Fault::Damaged);
        }
        if let Some(entity) = item.signed_entity()? {
            return self.parts(&MessageParser::new().parse(&*entity).ok_or(Fault::Damaged)?, 0);
        }
        let (are_logos, enclosures) = self.item_body(&item)?;
        for (attachment, is_logo) in item.attachments.into_iter().zip(are_logos) {
            self.attachments += 1;
            if is_logo || attachment.file().is_some_and(signed::is_detached) {
                continue;
            }
            let names = [id::FILE_NAME, id::SHORT_FILE_NAME, id::NAME];
            let name = names.iter().find_map(|&id| attachment.properties.text(id, item.code_page));
            self.reading.attach(self.attachments, &name.unwrap_or_default(), |reading| {
                attachment.read(item.code_page, file.as_deref_mut(), reading)
            })?;
        }
        enclosures.read_files(self.attachments, self.reading)
    }
}
