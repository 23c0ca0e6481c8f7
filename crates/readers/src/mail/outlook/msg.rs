//! A `.msg` file (MS-OXMSG): a folder of properties for the message, and one for each of its parts.

use std::collections::HashMap;

use document::Fault;

use super::properties::{FIRST_NAMED, Properties, id, kind};
use super::{Attachment, Content, EMBEDDED_MESSAGE, Item, MAX_NESTING};
use crate::compound::Compound;
use crate::little_endian::Fields;
use crate::mail::MAX_PARTS;
use crate::reading::Reading;

/// The stream of a folder's values of fixed size.
const FIXED_VALUES: &str = "__properties_version1.0";
/// Any other value is a stream whose name goes on with the id and the type.
const VALUE: &str = "__substg1.0_";
const RECIPIENT: &str = "__recip_version1.0_";
const ATTACHMENT: &str = "__attach_version1.0_";
/// The folder of an attached message or object.
const OBJECT: &str = "__substg1.0_3701000D";
const NAMED_ENTRIES: &str = "/__nameid_version1.0/__substg1.0_00030102";
/// The bytes before the first of the fixed values.
const FILE_HEADER: usize = 32;
const ATTACHED_HEADER: usize = 24;
const PART_HEADER: usize = 8;

pub(crate) fn is_msg(file: &Compound) -> bool {
    file.has(&format!("/{FIXED_VALUES}"))
}

pub(super) fn item(file: &mut Compound, reading: &mut Reading) -> Result<Item, Fault> {
    let entries = file.stream(NAMED_ENTRIES, reading).unwrap_or_default();
    let named = entries.chunks_exact(8).filter_map(named_entry).collect();
    Msg { file, reading, named, parts: 0 }.item("", 0)
}

/// A property's id in this file, and the number that names it.
fn named_entry(entry: &[u8]) -> Option<(u16, u16)> {
    let mut entry = Fields(entry);
    let (name, set, index) = (u16::try_from(entry.size()?).ok()?, entry.u16()?, entry.u16()?);
    let is_number = set & 1 == 0;
    (is_number && name >= FIRST_NAMED).then_some((FIRST_NAMED.checked_add(index)?, name))
}

struct Msg<'a, 'f> {
    file: &'a mut Compound<'f>,
    reading: &'a mut Reading,
    named: HashMap<u16, u16>,
    /// How many recipients and attachments were read.
    parts: usize,
}

impl Msg<'_, '_> {
    fn item(&mut self, folder: &str, depth: usize) -> Result<Item, Fault> {
        if depth > MAX_NESTING {
            return Err(Fault::TooLarge);
        }
        let mut item = Item::default();
        let header = if depth == 0 { FILE_HEADER } else { ATTACHED_HEADER };
        item.properties = self.properties(folder, header, &mut item.is_cut)?;
        let mut names = self.file.names(&format!("{folder}/"));
        names.retain(|name| name.starts_with(RECIPIENT) || name.starts_with(ATTACHMENT));
        names.sort();
        self.parts += names.len();
        if self.parts > MAX_PARTS {
            return Err(Fault::TooLarge);
        }
        for name in names {
            let folder = format!("{folder}/{name}");
            if name.starts_with(RECIPIENT) {
                item.recipients.push(self.properties(&folder, PART_HEADER, &mut item.is_cut)?);
            } else {
                item.attachments.push(self.attachment(&folder, depth)?);
            }
        }
        Ok(item)
    }

    fn attachment(&mut self, folder: &str, depth: usize) -> Result<Attachment, Fault> {
        let mut is_cut = false;
        let properties = self.properties(folder, PART_HEADER, &mut is_cut)?;
        let object = format!("{folder}/{OBJECT}");
        let is_message = properties.number(id::ATTACH_METHOD) == Some(EMBEDDED_MESSAGE)
            || self.file.has(&format!("{object}/{FIXED_VALUES}"));
        let content = if is_cut {
            Err(Fault::Damaged)
        } else if !self.file.has(&object) {
            Ok(Content::Data)
        } else if is_message {
            self.item(&object, depth + 1).map(|item| Content::Item(item.into()))
        } else {
            let bitmap = self.file.inside(&object, |object| object.bitmap(self.reading));
            Ok(bitmap.map_or(Content::Folder(object), Content::Object))
        };
        Ok(Attachment { properties, content })
    }

    fn properties(
        &mut self,
        folder: &str,
        header: usize,
        is_cut: &mut bool,
    ) -> Result<Properties, Fault> {
        let mut properties = Properties::default();
        for name in self.file.names(&format!("{folder}/")) {
            // A list has a stream of lengths, and one with a number after its name for each value.
            let (tag, is_in_list) =
                name.split_once('-').map_or((&*name, false), |(tag, _)| (tag, true));
            let tag = tag.strip_prefix(VALUE).and_then(|tag| u32::from_str_radix(tag, 16).ok());
            let value = tag.and_then(|tag| Some((self.id((tag >> 16) as u16)?, tag as u16)));
            let is_value =
                |(_, kind)| kind != kind::OBJECT && is_in_list == (kind == kind::BINARIES);
            if name != FIXED_VALUES && !value.is_some_and(is_value) {
                continue;
            }
            match (self.file.stream(&format!("{folder}/{name}"), self.reading), value) {
                (Ok(bytes), Some((id, kind))) => properties.set(id, kind, bytes),
                (Ok(bytes), None) => {
                    self.fixed_values(bytes.get(header..).unwrap_or_default(), &mut properties);
                }
                (Err(Fault::Damaged), _) => *is_cut = true,
                (Err(fault), _) => return Err(fault),
            }
        }
        Ok(properties)
    }

    fn fixed_values(&self, entries: &[u8], properties: &mut Properties) {
        for &[kind_low, kind_high, id_low, id_high, _, _, _, _, ref value @ ..] in
            entries.as_chunks::<16>().0
        {
            let kind = u16::from_le_bytes([kind_low, kind_high]);
            if let Some(id) = self.id(u16::from_le_bytes([id_low, id_high]))
                && matches!(kind, kind::SHORT | kind::LONG | kind::BOOLEAN | kind::TIME)
            {
                properties.set(id, kind, value.into());
            }
        }
    }

    /// Nothing for a property that is not read.
    fn id(&self, stored: u16) -> Option<u16> {
        let id = if stored < FIRST_NAMED { stored } else { *self.named.get(&stored)? };
        Properties::is_read(id).then_some(id)
    }
}
