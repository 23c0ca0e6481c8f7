//! A sheet's substream: its cells, and all that bears on how they look.

use std::ops::RangeInclusive;

use document::Fault;

use super::cells::Parser;
use super::conditions::Rules;
use super::globals::{Entry, Globals};
use super::objects::Objects;
use super::record::{Record, Records};
use super::styles::TWIPS_IN_POINT;
use super::{chart, hyperlink, shapes};
use crate::little_endian::AtOffset;
use crate::office::workbook::area::{Area, ROWS};
use crate::office::workbook::axis::{
    Axis, Band, COLUMN_PADDING, DEFAULT_DIGITS, DIGIT_WIDTH, Outline, row_height,
};
use crate::office::workbook::sheet::Draft;
use crate::office::workbook::{Tab, pay};

const DEFAULT_COLUMN: u16 = 0x055;
const COLUMNS: u16 = 0x07d;
const STANDARD_WIDTH: u16 = 0x099;
const IS_FILTERED: u16 = 0x09b;
const MERGES: u16 = 0x0e5;
const WALLPAPER: u16 = 0x0e9;
const HYPERLINK: u16 = 0x1b8;
const ROW: u16 = 0x208;
const DEFAULT_ROW: u16 = 0x225;
const WINDOW: u16 = 0x23e;
const TABLE: u16 = 0x872;

const SHOWS_ZEROS: u16 = 0x10;
const SHOWS_OUTLINE: u16 = 0x80;
/// A column's width is in so many parts of a digit.
const PARTS_OF_DIGIT: f64 = 256.0;

/// `room` pays for the substream, since many entries can claim the same.
pub(super) fn read(
    stream: &[u8],
    entry: &Entry,
    globals: &Globals,
    steps: &mut usize,
    room: &mut u64,
) -> Result<Tab<u32>, Fault> {
    let mut records = Records(stream.get(entry.offset..).unwrap_or_default());
    records.next().filter(|first| first.starts_substream()).ok_or(Fault::Damaged)?;
    let records = records.rest_of_substream()?;
    pay(room, records.0.len())?;
    let draft = Draft { name: entry.name.clone(), is_shown: entry.is_shown, ..Draft::default() };
    let mut tab = Tab::new(draft);
    if entry.is_chart() {
        tab.shapes = chart::read(records, globals)?;
    } else {
        let objects = read_cells(records, entry, &mut tab.draft, globals, steps, room)?;
        shapes::add(objects, &mut tab, globals)?;
    }
    Ok(tab)
}

/// Gives what floats above them.
fn read_cells<'a>(
    mut records: Records<'a>,
    entry: &Entry,
    draft: &mut Draft,
    globals: &'a Globals,
    steps: &mut usize,
    room: &mut u64,
) -> Result<Objects<'a>, Fault> {
    let (mut cells, mut rules, mut lines) =
        (Parser::new(globals), Rules::default(), Lines::default());
    let (mut objects, mut tables) = (Objects::default(), Vec::<Area>::new());
    while let Some(record) = records.next() {
        match record.kind {
            _ if record.starts_substream() => objects.add_chart(records.rest_of_substream()?),
            MERGES => draft.merges.extend(record.at(0).areas()),
            WALLPAPER => draft.has_wallpaper = true,
            TABLE => tables.extend(record.at(4).area()),
            HYPERLINK => {
                let address = hyperlink::address(record.at(8));
                draft.links.extend(record.at(0).area().zip(address.map(Into::into)));
            }
            _ => {
                cells.add(record, room)?;
                rules.add(record, globals);
                lines.add(record);
                objects.add(record, globals)?;
            }
        }
    }
    (draft.cells, draft.rules) = (cells.finish(), rules.all);
    draft.hides_zeros = !lines.shows(SHOWS_ZEROS);
    // Each table can have a filter of its own.
    let filter = entry.filter.clone().filter(|_| tables.is_empty()).unwrap_or(0..=ROWS);
    (draft.rows, draft.columns) = (lines.rows(filter), lines.columns());
    // The style of a table is not in the file, and may paint any of its cells.
    draft.has_other_fills = !tables.is_empty();
    draft.painted = vec![false; draft.cells.all.len()];
    for table in tables {
        for index in draft.cells.within(table, steps).ok_or(Fault::TooLarge)? {
            draft.painted[index] = true;
        }
    }
    Ok(objects)
}

/// The records on a sheet's rows and columns.
#[derive(Default)]
struct Lines<'a> {
    rows: Vec<Record<'a>>,
    columns: Vec<Record<'a>>,
    default_row: Option<Record<'a>>,
    /// In digits: with a column's padding, and without.
    standard_width: Option<f64>,
    base_width: Option<f64>,
    /// The flags of the first window.
    window: Option<u16>,
    is_filtered: bool,
}

impl<'a> Lines<'a> {
    fn add(&mut self, record: Record<'a>) {
        let number = || record.u16(0).map(f64::from);
        match record.kind {
            ROW if self.rows.len() < ROWS as usize => self.rows.push(record),
            COLUMNS if self.columns.len() < ROWS as usize => self.columns.push(record),
            DEFAULT_ROW => self.default_row = Some(record),
            DEFAULT_COLUMN => self.base_width = number(),
            STANDARD_WIDTH => self.standard_width = number().map(|parts| parts / PARTS_OF_DIGIT),
            WINDOW => self.window = self.window.or(record.u16(0)),
            IS_FILTERED => self.is_filtered = true,
            _ => {}
        }
    }

    fn shows(&self, flag: u16) -> bool {
        self.window.is_none_or(|flags| flags & flag != 0)
    }

    fn rows(&self, filter: RangeInclusive<u32>) -> Axis {
        const IS_FIXED: u16 = 1;
        const ARE_HIDDEN: u16 = 2;
        let field = |offset| self.default_row?.u16(offset);
        let flags = field(0).unwrap_or(0);
        let stated = field(2).map(|twips| f64::from(twips) / TWIPS_IN_POINT);
        let height = row_height(stated, flags & IS_FIXED != 0);
        let bands = self.rows.iter().filter_map(|record| row(*record, height)).collect();
        let filtered = Vec::from_iter(self.is_filtered.then_some(filter));
        let outline = Outline { has_buttons: self.shows(SHOWS_OUTLINE), filtered };
        Axis::new(bands, if flags & ARE_HIDDEN == 0 { height } else { 0.0 }, &outline)
    }

    fn columns(&self) -> Axis {
        let base = self.base_width.unwrap_or(DEFAULT_DIGITS) + COLUMN_PADDING;
        let width = self.standard_width.unwrap_or(base) * DIGIT_WIDTH;
        let bands = self.columns.iter().filter_map(|record| columns(*record, width)).collect();
        let outline = Outline { has_buttons: self.shows(SHOWS_OUTLINE), filtered: Vec::new() };
        Axis::new(bands, width, &outline)
    }
}

fn row(record: Record, default: f64) -> Option<Band> {
    const HAS_DEFAULT_HEIGHT: u16 = 0x8000;
    const LEVEL: u16 = 0x07;
    const IS_HIDDEN: u16 = 0x20;
    const IS_FIXED: u16 = 0x40;
    const HAS_STYLE: u16 = 0x80;
    let (index, twips, flags) = (u32::from(record.u16(0)?), record.u16(6)?, record.u16(12)?);
    let is_default = twips & HAS_DEFAULT_HEIGHT != 0 || twips == 0 && flags & IS_FIXED == 0;
    let height = if is_default { default } else { f64::from(twips) / TWIPS_IN_POINT };
    let style =
        record.u16(14).filter(|_| flags & HAS_STYLE != 0).map(|word| u32::from(word & 0xfff));
    let band = Band::new(index..index + 1, height, style);
    Some(band.hidden_if(flags & IS_HIDDEN != 0, default).at_level((flags & LEVEL).into()))
}

fn columns(record: Record, default: f64) -> Option<Band> {
    const IS_HIDDEN: u8 = 0x01;
    const LEVEL: u8 = 0x07;
    let lines = record.u16(0)?.into()..u32::from(record.u16(2)?) + 1;
    let width = f64::from(record.u16(4)?) / PARTS_OF_DIGIT * DIGIT_WIDTH;
    let (band, [flags, level]) =
        (Band::new(lines, width, record.u16(6).map(u32::from)), record.array(8)?);
    Some(band.hidden_if(flags & IS_HIDDEN != 0, default).at_level((level & LEVEL).into()))
}
