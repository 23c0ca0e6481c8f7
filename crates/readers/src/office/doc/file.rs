//! The streams of a document, and the header (the FIB) that says what is where in them.

use std::ops::Range;

use document::{Fault, Foreign};

use super::MAIN_STREAM;
use super::bytes::Bytes;
use crate::compound::Compound;
use crate::reading::Reading;

const VERSION_AT: usize = 2;
const LANGUAGE_AT: usize = 6;
const FLAGS_AT: usize = 10;
const CHARACTER_SET_AT: usize = 20;
const TEXT_AT: usize = 24;
/// These two are for Word 97 and later, and for those before.
const LENGTHS_AT: [usize; 2] = [76, 52];
const TABLES_AT: [usize; 2] = [154, 88];
/// Before Word 97, ten bytes on the pages of formats stand before the table with this number.
const OLD_GAP: (usize, usize) = (38, 10);
const MIN_HEADER: usize = 512;

const WORD_6: u16 = 101;
const WORD_97: u16 = 106;
const MACINTOSH: u16 = 256;
const IS_ENCRYPTED: u16 = 0x100;
const HAS_SECOND_TABLE: u16 = 0x200;
const IS_WIDE: u16 = 0x1000;

/// The parts of the text, in their order.
#[derive(Clone, Copy)]
pub(super) enum Subdocument {
    Body,
    Footnotes,
    Headers,
    Comments = 4,
    Endnotes,
    Boxes,
    HeaderBoxes,
}

/// What the header points to, by its number there.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Styles = 1,
    FootnoteMarks = 2,
    Footnotes = 3,
    CommentMarks = 4,
    Comments = 5,
    Sections = 6,
    Headers = 11,
    RunPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Settings = 31,
    Pieces = 33,
    Commenters = 36,
    Anchors = 40,
    HeaderAnchors = 41,
    EndnoteMarks = 46,
    Endnotes = 47,
    Art = 50,
    Boxes = 56,
    HeaderBoxes = 58,
    Lists = 73,
    ListUses = 74,
}

pub(super) struct Streams {
    main: Vec<u8>,
    /// Those of tables and of data. Before Word 97, the main stream holds everything.
    others: Option<[Vec<u8>; 2]>,
}

impl Streams {
    pub(super) fn read(compound: &mut Compound, reading: &mut Reading) -> Result<Self, Fault> {
        let main = compound.stream(MAIN_STREAM, reading)?;
        let (version, flags) = (main.u16_at(VERSION_AT), main.u16_at(FLAGS_AT));
        if main.len() < MIN_HEADER {
            return Err(Fault::Damaged);
        } else if flags & IS_ENCRYPTED != 0 {
            return Err(Fault::Encrypted);
        } else if version < WORD_6 {
            return Err(Fault::Foreign(Foreign::OldOffice));
        } else if version < WORD_97 {
            return Ok(Self { main, others: None });
        }
        let name = if flags & HAS_SECOND_TABLE == 0 { "/0Table" } else { "/1Table" };
        let tables = compound.stream(name, reading)?;
        let data = compound.has("/Data").then(|| compound.stream("/Data", reading)).transpose()?;
        Ok(Self { main, others: Some([tables, data.unwrap_or_default()]) })
    }

    pub(super) fn file(&self) -> File<'_> {
        let [tables, data] =
            self.others.as_ref().map_or([&self.main; 2], |others| others.each_ref());
        File { main: &self.main, tables, data, is_old: self.others.is_none() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub(super) main: &'a [u8],
    tables: &'a [u8],
    pub(super) data: &'a [u8],
    /// Whether it is of Word 6 or Word 95.
    pub(super) is_old: bool,
}

impl<'a> File<'a> {
    /// Empty if the file has none.
    pub(super) fn table(self, table: Table) -> Result<&'a [u8], Fault> {
        let (start, length) = self.place(table);
        if length == 0 {
            return Ok(&[]);
        }
        self.tables.get(start..start + length).ok_or(Fault::Damaged)
    }

    /// A table with all that follows it.
    pub(super) fn onwards(self, table: Table) -> &'a [u8] {
        self.tables.after(self.place(table).0)
    }

    fn place(self, table: Table) -> (usize, usize) {
        let is_new = matches!(
            table,
            Table::Anchors | Table::HeaderAnchors | Table::Art | Table::Lists | Table::ListUses
        );
        if self.is_old && is_new {
            return (0, 0);
        }
        let gap = if self.is_old && table as usize >= OLD_GAP.0 { OLD_GAP.1 } else { 0 };
        let offset = TABLES_AT[usize::from(self.is_old)] + gap + table as usize * 8;
        (self.main.size_at(offset), self.main.size_at(offset + 4))
    }

    pub(super) fn range(self, subdocument: Subdocument) -> Range<usize> {
        let length = |index| self.main.size_at(LENGTHS_AT[usize::from(self.is_old)] + index * 4);
        let start = (0..subdocument as usize).map(length).sum();
        start..start + length(subdocument as usize)
    }

    /// A stretch that counts from the start of a subdocument, as far as it lies in that.
    pub(super) fn within(self, subdocument: Subdocument, stretch: Range<usize>) -> Range<usize> {
        let Range { start, end } = self.range(subdocument);
        (start + stretch.start).min(end)..(start + stretch.end.max(stretch.start)).min(end)
    }

    /// A picture or a form's data, which starts with its size.
    pub(super) fn record(self, location: usize) -> &'a [u8] {
        self.data.part(location, self.data.size_at(location))
    }

    /// Where the text is if it has no pieces.
    pub(super) fn text_offset(self) -> usize {
        self.main.size_at(TEXT_AT)
    }

    /// Whether a letter has two bytes, where no piece says so.
    pub(super) fn is_wide(self) -> bool {
        self.main.u16_at(FLAGS_AT) & IS_WIDE != 0
    }

    pub(super) fn language(self) -> u16 {
        self.main.u16_at(LANGUAGE_AT)
    }

    pub(super) fn is_from_macintosh(self) -> bool {
        self.main.u16_at(CHARACTER_SET_AT) == MACINTOSH
    }
}
