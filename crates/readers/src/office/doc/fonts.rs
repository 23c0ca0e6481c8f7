//! The names of fonts, and what the bytes of text mean in them.

use std::collections::HashMap;

use document::Fault;
use encoding_rs::MACINTOSH;

use super::bytes::{Bytes, take_string};
use super::file::{File, Table};
use crate::code_page::{self, CodePage};
use crate::office::art::utf16;
use crate::symbols;

/// In a font's record.
const CHARACTER_SET_AT: usize = 3;
const OLD_NAME_AT: usize = 5;
const NAME_AT: usize = 39;
/// The codes of a font that draws signs are moved up by this in Unicode.
const SIGNS: u16 = 0xf000;

pub(super) struct Fonts {
    names: Vec<String>,
    /// Before Word 97, a font may have an encoding of its own.
    encodings: HashMap<String, CodePage>,
    usual: CodePage,
    pub(super) are_old: bool,
}

impl Fonts {
    pub(super) fn new(file: File) -> Result<Self, Fault> {
        let usual = match file.is_old {
            true if file.is_from_macintosh() => Some(MACINTOSH),
            true => code_page::of_locale(file.language().into()),
            false => None,
        };
        let usual = usual.map(CodePage::Known).unwrap_or_default();
        let (mut names, mut encodings) = (Vec::new(), HashMap::new());
        let mut rest = file.table(Table::Fonts)?.after(if file.is_old { 2 } else { 4 });
        while !rest.is_empty() && names.len() <= usize::from(u16::MAX) {
            let font = take_string(&mut rest, true);
            if file.is_old {
                let name = font.after(OLD_NAME_AT).split(|byte| *byte == 0).next();
                let name = usual.decode(name.unwrap_or_default());
                let stated = Some(font.u8_at(CHARACTER_SET_AT)).filter(|set| *set != 0);
                let own = stated.and_then(|set| CodePage::of_charset(set.into()));
                encodings.extend(own.map(|own| (name.clone(), own)));
                names.push(name);
            } else {
                names.push(utf16(font.after(NAME_AT)));
            }
        }
        Ok(Self { names, encodings, usual, are_old: file.is_old })
    }

    pub(super) fn name(&self, number: u16) -> &str {
        self.names.get(usize::from(number)).map_or("", String::as_str)
    }

    /// Text of one byte a letter, or of one or two in the Far East.
    pub(super) fn decode(&self, bytes: &[u8], font: &str) -> String {
        if !bytes.is_ascii() && symbols::has_signs(font) {
            let sign = |byte: &u8| u16::from(*byte) + if byte.is_ascii() { 0 } else { SIGNS };
            return String::from_utf16_lossy(&Vec::from_iter(bytes.iter().map(sign)));
        }
        self.encodings.get(font).unwrap_or(&self.usual).decode(bytes)
    }

    /// A name or a label.
    pub(super) fn string(&self, bytes: &[u8]) -> String {
        if self.are_old { self.decode(bytes, "") } else { utf16(bytes) }
    }
}
