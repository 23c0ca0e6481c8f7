//! The first substream: the list of sheets, and all that they share.

use std::ops::RangeInclusive;
use std::rc::Rc;

use document::Fault;
use ssfmt::DateSystem;

use super::record::{Record, Records, Version};
use super::strings::Spelling;
use super::{code_pages, styles};
use crate::code_page::CodePage;
use crate::little_endian::AtOffset;
use crate::office::workbook::styles::Font;
use crate::office::workbook::text::Text;
use crate::office::workbook::{Book, MAX_STRINGS, pay};

const NAME: u16 = 0x018;
const DATE_1904: u16 = 0x022;
const FILE_PASS: u16 = 0x02f;
const SHEET: u16 = 0x085;
const DRAWING_GROUP: u16 = 0x0eb;
const SHARED_STRINGS: u16 = 0x0fc;

/// What the first record says that its substream is.
const GLOBALS: u16 = 0x0005;
const WORKSPACE: u16 = 0x0100;
/// What an entry says that its sheet is.
const WORKSHEET: u8 = 0;
const CHART: u8 = 2;
const MODULE: u8 = 6;
const IS_HIDDEN: u8 = 0x03;

/// A sheet in the list.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) is_shown: bool,
    /// In the stream.
    pub(super) offset: usize,
    /// The rows of its filter, if a name gives them.
    pub(super) filter: Option<RangeInclusive<u32>>,
    kind: u8,
}

impl Entry {
    fn new(record: Record, spelling: Spelling) -> Option<Self> {
        Some(Self {
            name: spelling.short(&mut record.at(6))?,
            is_shown: record.u8(4)? & IS_HIDDEN == 0,
            offset: record.u32(0)? as usize,
            filter: None,
            kind: record.u8(5)?,
        })
    }

    pub(super) fn is_worksheet(&self) -> bool {
        self.kind == WORKSHEET
    }

    pub(super) fn is_chart(&self) -> bool {
        self.kind == CHART
    }
}

pub(super) struct Globals {
    pub(super) book: Book,
    pub(super) spelling: Spelling,
    /// By style, where its font has one of its own.
    code_pages: Vec<Option<CodePage>>,
    /// By their numbers.
    pub(super) fonts: Vec<Rc<Font>>,
    pub(super) strings: Vec<Rc<Text>>,
    pub(super) sheets: Vec<Entry>,
    /// The OfficeArt record that holds the pictures.
    pub(super) art: Vec<u8>,
}

impl Globals {
    pub(super) fn read(stream: &[u8], room: &mut u64) -> Result<Self, Fault> {
        let version = Version::of(stream).ok_or(Fault::Damaged)?;
        let mut records = Records(stream);
        let content = records.next().and_then(|first| first.u16(2));
        let records = records.rest_of_substream()?;
        let all = |kind| records.clone().filter(move |record| record.kind == kind);
        if all(FILE_PASS).next().is_some() {
            return Err(Fault::Encrypted);
        } else if content == Some(WORKSPACE) {
            return Err(Fault::Unsupported);
        }

        let spelling = Spelling { version, code_page: code_pages::of_book(&records) };
        let code_pages = code_pages::of_styles(&records, version);
        let (styles, fonts) = styles::read(records.clone(), spelling);
        let is_1904 = all(DATE_1904).next().and_then(|record| record.u16(0)) == Some(1);
        let dates = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };

        let entries = all(SHEET).map(|record| Entry::new(record, spelling));
        let mut sheets: Vec<Entry> = entries.collect::<Option<_>>().ok_or(Fault::Damaged)?;
        for (index, rows) in all(NAME).filter(|_| version == Version::Biff8).filter_map(filter) {
            if let Some(entry) = sheets.get_mut(index) {
                entry.filter = Some(rows);
            }
        }
        sheets.retain(|entry| entry.kind != MODULE);
        if content != Some(GLOBALS) {
            // The file is one sheet, which has the styles among its own records.
            let name = "Sheet1".into();
            sheets = vec![Entry { name, is_shown: true, offset: 0, filter: None, kind: WORKSHEET }];
        }
        let mut art = Vec::new();
        all(DRAWING_GROUP).for_each(|record| record.at(0).append_rest(&mut art));
        let table = all(SHARED_STRINGS).next();
        let strings =
            table.map(|table| shared_strings(table, spelling, &fonts, room)).transpose()?;
        let book = Book { styles, dates };
        let strings = strings.unwrap_or_default();
        Ok(Self { book, spelling, code_pages, fonts, strings, sheets, art })
    }

    /// That of the cells in a style.
    pub(super) fn spelling_in(&self, style: u32) -> Spelling {
        let own = self.code_pages.get(style as usize).copied().flatten();
        Spelling { code_page: own.unwrap_or(self.spelling.code_page), ..self.spelling }
    }
}

/// The index of a sheet and the rows of its filter, if this is the built-in name for them.
fn filter(name: Record) -> Option<(usize, RangeInclusive<u32>)> {
    const IS_BUILT_IN: u16 = 0x20;
    /// The narrow letter that stands for `_FilterDatabase`, and the token of an area on a sheet.
    const FILTER_AREA: [u8; 3] = [0, 0x0d, 0x3b];
    (name.u16(0)? & IS_BUILT_IN != 0 && name.array(14)? == FILTER_AREA).then_some(())?;
    Some((name.u16(8)?.checked_sub(1)?.into(), name.u16(19)?.into()..=name.u16(21)?.into()))
}

/// Its counts are often wrong, so all that is there is read. A cell finds out if one is missing.
fn shared_strings(
    table: Record,
    spelling: Spelling,
    fonts: &[Rc<Font>],
    room: &mut u64,
) -> Result<Vec<Rc<Text>>, Fault> {
    let (mut cursor, mut strings) = (table.at(8), Vec::new());
    while let Some((letters, runs)) = spelling.long(&mut cursor) {
        if strings.len() == MAX_STRINGS {
            return Err(Fault::TooLarge);
        }
        let text = letters.with_runs(&runs, fonts);
        pay(room, text.size() - text.whole.len())?;
        strings.push(text.into());
    }
    Ok(strings)
}
