//! The rules of conditional formats. Those that Excel 2007 added are not worked out.

use std::cmp::Ordering;
use std::rc::Rc;

use super::formula;
use super::globals::Globals;
use super::record::{Cursor, Record};
use super::styles::{SOLID, fill, pattern_colours};
use crate::little_endian::AtOffset;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;
use crate::office::workbook::area::Area;
use crate::office::workbook::conditions::{Rule, Test};
use crate::office::workbook::styles::Overlay;

const GROUP: u16 = 0x1b0;
const RULE: u16 = 0x1b1;
const NEWER_GROUP: u16 = 0x879;
const AREAS_AT: usize = 12;
const NEWER_AREAS_AT: usize = 24;
const OVERLAY_AT: usize = 6;
const IS_FORMULA: u8 = 2;

/// The first flags of an overlay.
const KEEPS_PATTERN: u32 = 1 << 16;
const KEEPS_GROUND: u32 = 1 << 18;
const HAS_FORMAT: u32 = 1 << 25;
const HAS_FONT: u32 = 1 << 26;
const HAS_ALIGNMENT: u32 = 1 << 27;
const HAS_BORDERS: u32 = 1 << 28;
const HAS_PATTERN: u32 = 1 << 29;
/// In the second.
const HAS_OWN_FORMAT: u16 = 1;

/// In bytes. The borders take as many as the alignment.
const ALIGNMENT: usize = 8;
const FONT: usize = 118;
const FONT_FLAGS_AT: usize = 68;
const FONT_COLOUR_AT: usize = 80;
const KEPT_FONT_FLAGS_AT: usize = 88;
const IS_STRUCK: u8 = 0x80;

#[derive(Default)]
pub(super) struct Rules {
    /// From the strongest.
    pub(super) all: Vec<Rule>,
    /// Of the group at hand.
    areas: Rc<[Area]>,
}

impl Rules {
    /// Passes over a record of another kind.
    pub(super) fn add(&mut self, record: Record, globals: &Globals) {
        match record.kind {
            GROUP => self.areas = record.at(AREAS_AT).areas().collect(),
            RULE => self.all.extend(self.rule(record, globals).or_else(|| self.unknown())),
            NEWER_GROUP => {
                self.areas = record.at(NEWER_AREAS_AT).areas().collect();
                self.all.extend(self.unknown());
            }
            _ => {}
        }
    }

    fn unknown(&self) -> Option<Rule> {
        Some(Rule {
            areas: self.areas.clone(),
            origin: self.areas.first()?.first,
            test: Test::Unknown,
            formulas: [None, None],
            overlay: Rc::new(Overlay::unknown()),
            replaces_value: false,
            stops: true,
        })
    }

    fn rule(&self, record: Record, globals: &Globals) -> Option<Rule> {
        let origin = self.areas.first()?.first;
        let (mut rest, mut formulas) = (record.body, [None, None]);
        for index in [1, 0] {
            let length = record.u16(2 + 2 * index)?.into();
            let tokens = rest.split_off(rest.len().checked_sub(length)?..)?;
            formulas[index] = formula::decode(tokens, origin, globals.spelling);
        }
        let test = match record.array(0)? {
            [IS_FORMULA, _] => Test::Formula,
            [_, 1] => Test::Between,
            [_, 2] => Test::Not(Box::new(Test::Between)),
            [_, 3] => Test::Compares(Ordering::is_eq),
            [_, 4] => Test::Compares(Ordering::is_ne),
            [_, 5] => Test::Compares(Ordering::is_gt),
            [_, 6] => Test::Compares(Ordering::is_lt),
            [_, 7] => Test::Compares(Ordering::is_ge),
            [_, 8] => Test::Compares(Ordering::is_le),
            _ => Test::Unknown,
        };
        let overlay = Rc::new(overlay(record.at(OVERLAY_AT), globals)?);
        Some(Rule { test, formulas, overlay, ..self.unknown()? })
    }
}

fn overlay(mut cursor: Cursor, globals: &Globals) -> Option<Overlay> {
    let (flags, more_flags) = (cursor.u32()?, cursor.u16()?);
    let has = |flag: u32| flags & flag != 0;
    let (palette, mut overlay) = (&globals.book.styles.palette, Overlay::default());
    if has(HAS_FORMAT) && more_flags & HAS_OWN_FORMAT != 0 {
        cursor.u16()?;
        overlay.format = Some(NumberFormat::new(&globals.spelling.long(&mut cursor)?.0.text()));
    } else if has(HAS_FORMAT) {
        overlay.format = Some(NumberFormat::built_in((cursor.u16()? >> 8).into()));
    }
    if has(HAS_FONT) {
        let font: [u8; FONT] = cursor.array()?;
        let index = Cursor::over(&font[FONT_COLOUR_AT..]).u32()?;
        overlay.ink = (index != u32::MAX).then(|| palette.by_index(index as usize));
        let is_stated = font[KEPT_FONT_FLAGS_AT] & IS_STRUCK == 0;
        overlay.is_struck = is_stated.then_some(font[FONT_FLAGS_AT] & IS_STRUCK != 0);
    }
    cursor.skip(ALIGNMENT * (usize::from(has(HAS_ALIGNMENT)) + usize::from(has(HAS_BORDERS))))?;
    if has(HAS_PATTERN) {
        let (pattern, colours) = (cursor.u16()? >> 10, pattern_colours(cursor.u16()?));
        let colours = colours.map(|index| palette.by_index(index.into()));
        // A solid fill has the ground's colour here.
        overlay.fill = if has(KEEPS_PATTERN) || pattern == SOLID {
            (!has(KEEPS_GROUND)).then(|| colours[1].map_or(Fill::Unknown, Fill::Solid))
        } else {
            Some(fill(pattern, colours))
        };
    }
    Some(overlay)
}
