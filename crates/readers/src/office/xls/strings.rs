//! Strings, which are in UTF-16 from BIFF8 on, and in a code page before it.

use std::rc::Rc;

use super::record::{Cursor, Version};
use crate::code_page::CodePage;
use crate::office::workbook::styles::Font;
use crate::office::workbook::text::{Text, tidy};

/// In the byte before the letters. Without the first, each has only its low byte.
const IS_WIDE: u8 = 0x01;
const HAS_GUIDES: u8 = 0x04;
const HAS_RUNS: u8 = 0x08;

/// Where a run starts, in units of its string, and the number of its font.
pub(super) type Runs = Vec<(u16, u16)>;

/// How a workbook spells its strings.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub(super) version: Version,
    pub(super) code_page: CodePage,
}

/// A string before it is decoded.
pub(super) enum Letters {
    Units(Vec<u16>),
    Bytes(Vec<u8>, CodePage),
}

impl Spelling {
    /// A string whose length has one byte.
    pub(super) fn short(self, cursor: &mut Cursor) -> Option<String> {
        let length = cursor.u8()?;
        Some(self.letters(cursor, length.into())?.0.text())
    }

    /// A string whose length has two.
    pub(super) fn long(self, cursor: &mut Cursor) -> Option<(Letters, Runs)> {
        let length = cursor.u16()?;
        self.letters(cursor, length.into())
    }

    /// What follows a string's length. Phonetic guides only repeat it.
    pub(super) fn letters(self, cursor: &mut Cursor, length: usize) -> Option<(Letters, Runs)> {
        if self.version < Version::Biff8 {
            return Some((Letters::Bytes(cursor.bytes(length)?, self.code_page), Runs::new()));
        }
        let mut flags = cursor.u8().or((length == 0).then_some(0))?;
        let run_count = if flags & HAS_RUNS == 0 { 0 } else { cursor.u16()? };
        let guides = if flags & HAS_GUIDES == 0 { 0 } else { cursor.u32()? };
        let mut units = Vec::new();
        loop {
            let width = 1 + usize::from(flags & IS_WIDE);
            let count = (length - units.len()).min(cursor.piece.len() / width);
            let letters = cursor.piece.split_off(..count * width)?.chunks_exact(width);
            let unit = |bytes: &[u8]| u16::from_le_bytes([bytes[0], *bytes.get(1).unwrap_or(&0)]);
            units.extend(letters.map(unit));
            if units.len() == length {
                break;
            }
            // Each piece says anew how wide its letters are.
            cursor.next_piece()?;
            flags = cursor.u8()?;
        }
        let runs = (0..run_count).map(|_| Some((cursor.u16()?, cursor.u16()?)));
        let runs = runs.collect::<Option<_>>()?;
        cursor.skip(guides as usize)?;
        Some((Letters::Units(units), runs))
    }
}

impl Letters {
    fn len(&self) -> usize {
        match self {
            Self::Units(units) => units.len(),
            Self::Bytes(bytes, _) => bytes.len(),
        }
    }

    fn part(&self, start: usize, end: usize) -> String {
        tidy(match self {
            Self::Units(units) => String::from_utf16_lossy(&units[start..end]),
            Self::Bytes(bytes, code_page) => code_page.decode(&bytes[start..end]),
        })
    }

    pub(super) fn text(&self) -> String {
        self.part(0, self.len())
    }

    /// With a font for each run. What stands before the first has the cell's.
    pub(super) fn with_runs(&self, runs: &[(u16, u16)], fonts: &[Rc<Font>]) -> Text {
        let (mut text, mut start, mut font) = (Text::default(), 0, None::<&Rc<Font>>);
        let changes = runs.iter().map(|&(at, font)| (at.into(), fonts.get(usize::from(font))));
        for (end, next) in changes.chain([(self.len(), None)]) {
            let end = end.clamp(start, self.len());
            if end > start {
                text.push(&self.part(start, end), font.cloned());
            }
            (start, font) = (end, next);
        }
        text
    }
}
