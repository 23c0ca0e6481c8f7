//! The styles of cells, from a workbook's palette, fonts, number formats and `XF` records.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Baseline, Style};

use super::extensions;
use super::record::{Record, Records, Version};
use super::strings::Spelling;
use crate::colour::Colour;
use crate::little_endian::AtOffset;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;
use crate::office::workbook::alignment::{Alignment, INDENT_STEP, Overflow, Side};
use crate::office::workbook::palette::{Palette, WINDOW, WINDOW_TEXT};
use crate::office::workbook::styles::{CellStyle, Font, MAX_STYLES, Styles};

const PALETTE: u16 = 0x092;
pub(super) const FONT: u16 = 0x031;
const FONT_3: u16 = 0x231;
const FORMAT: u16 = 0x41e;
const FORMAT_3: u16 = 0x01e;
pub(super) const XF: u16 = 0x0e0;
const XF_3: u16 = 0x243;
const XF_4: u16 = 0x443;

/// The colours before it cannot be changed.
const FIRST_OWN_COLOUR: usize = 8;
/// Before BIFF5, the index of the window's text. That of its background follows.
const OLD_WINDOW_TEXT: u16 = 24;
/// No font has this number.
const SKIPPED_FONT: usize = 4;
pub(super) const TWIPS_IN_POINT: f64 = 20.0;
const IS_STRUCK: u16 = 0x08;
const WRAPS: u8 = 0x08;
const SHRINKS: u8 = 0x10;
const NO_PATTERN: u16 = 0;
pub(super) const SOLID: u16 = 1;

/// The styles, and the fonts by their numbers.
pub(super) fn read(records: Records, spelling: Spelling) -> (Styles, Vec<Rc<Font>>) {
    let all = |kinds: &'static [u16]| {
        records.clone().filter(move |record| kinds.contains(&record.kind)).take(MAX_STYLES)
    };
    let own = all(&[PALETTE]).next().and_then(|palette| palette.body.get(2..)).unwrap_or_default();
    let own = own.as_chunks().0.iter().map(|bytes| Some(colour(*bytes)));
    let palette = Palette::new(FIRST_OWN_COLOUR, own);

    let fonts = all(&[FONT, FONT_3]).map(|record| font(record, spelling, &palette));
    let fonts = by_font_number(fonts.map(|font| Rc::new(font.unwrap_or_default())));
    let formats = (0..=u16::MAX).zip(all(&[FORMAT, FORMAT_3]));
    let formats = formats.filter_map(|(position, record)| format(record, position, spelling));
    let mut formats: HashMap<u16, Rc<NumberFormat>> = formats.collect();

    let mut style = |record: Record| {
        let xf = Xf::new(record, spelling.version)?;
        let built_in = || Rc::new(NumberFormat::built_in(xf.format.into()));
        Some(CellStyle {
            font: fonts.get(usize::from(xf.font)).map(|font| Font::clone(font)).unwrap_or_default(),
            fill: fill(xf.pattern, xf.colours.map(|index| palette.by_index(index.into()))),
            format: formats.entry(xf.format).or_insert_with(built_in).clone(),
            alignment: xf.alignment(),
            is_tick_box: false,
        })
    };
    let of_cells = all(&[XF, XF_3, XF_4]).map(|record| style(record).unwrap_or_default()).collect();
    let mut styles = Styles::new(palette, of_cells);
    extensions::apply(records, &mut styles);
    (styles, fonts)
}

/// What each font's record gives, at the index that is the font's number.
pub(super) fn by_font_number<T: Clone>(in_order: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::from_iter(in_order);
    if all.len() >= SKIPPED_FONT {
        all.insert(SKIPPED_FONT, all[0].clone());
    }
    all
}

pub(super) fn colour([red, green, blue, _]: [u8; 4]) -> Colour {
    Colour([red, green, blue, u8::MAX].map(|byte| f32::from(byte) / 255.0))
}

/// A pattern in its own colour, on that of its ground.
pub(super) fn fill(pattern: u16, [own, ground]: [Option<Colour>; 2]) -> Fill {
    let own = own.unwrap_or(Colour::BLACK);
    match pattern {
        NO_PATTERN => Fill::None,
        SOLID => Fill::Solid(own),
        _ => Fill::spanning([own, ground.unwrap_or(Colour::WHITE)]),
    }
}

/// From BIFF5 on, a word holds the indexes of a pattern's colour and of its ground's.
pub(super) fn pattern_colours(word: u16) -> [u16; 2] {
    [word & 0x7f, word >> 7 & 0x7f]
}

fn font(record: Record, spelling: Spelling, palette: &Palette) -> Option<Font> {
    let is_old = spelling.version < Version::Biff5;
    let baseline = match record.u16(8).filter(|_| !is_old) {
        Some(1) => Baseline::Raised,
        Some(2) => Baseline::Lowered,
        _ => Baseline::Level,
    };
    let index = if is_old { old_colour(record.u16(4)?) } else { record.u16(4)? };
    let name = spelling.short(&mut record.at(if is_old { 6 } else { 14 })).unwrap_or_default();
    let style = Style { is_struck: record.u16(2)? & IS_STRUCK != 0, baseline };
    let font = Font { colour: palette.by_index(index.into()), style, ..Font::default() };
    Some(font.named(&name).sized(Some(f64::from(record.u16(0)?) / TWIPS_IN_POINT)))
}

fn old_colour(index: u16) -> u16 {
    match index.checked_sub(OLD_WINDOW_TEXT) {
        Some(0) => WINDOW_TEXT as u16,
        Some(1) => WINDOW as u16,
        _ => index,
    }
}

/// Before BIFF5, a format's number is its position.
fn format(record: Record, position: u16, spelling: Spelling) -> Option<(u16, Rc<NumberFormat>)> {
    let (id, code) = match spelling.version {
        Version::Biff8 => (record.u16(0)?, spelling.long(&mut record.at(2))?.0.text()),
        Version::Biff5 => (record.u16(0)?, spelling.short(&mut record.at(2))?),
        Version::Biff4 => (position, spelling.short(&mut record.at(2))?),
        Version::Biff3 => (position, spelling.short(&mut record.at(0))?),
    };
    Some((id, Rc::new(NumberFormat::new(&code))))
}

/// The fields of a style, wherever a version has them.
pub(super) struct Xf {
    pub(super) font: u16,
    format: u16,
    across: u8,
    down: u8,
    wraps: bool,
    is_turned: bool,
    /// The steps of its indent, and whether it shrinks.
    fitting: u8,
    pub(super) pattern: u16,
    pub(super) colours: [u16; 2],
}

impl Xf {
    pub(super) fn new(record: Record, version: Version) -> Option<Self> {
        const BOTTOM: u8 = 2;
        if version < Version::Biff5 {
            let (sides, area) = (record.u8(4)?, record.u16(6)?);
            let is_fourth = version == Version::Biff4;
            return Some(Self {
                font: record.u8(0)?.into(),
                format: record.u8(1)?.into(),
                across: sides & 7,
                down: if is_fourth { sides >> 4 & 3 } else { BOTTOM },
                wraps: sides & WRAPS != 0,
                is_turned: is_fourth && sides >> 6 != 0,
                fitting: 0,
                pattern: area & 0x3f,
                colours: [area >> 6 & 0x1f, area >> 11].map(old_colour),
            });
        }
        let (sides, turn) = (record.u8(6)?, record.u8(7)?);
        let (turn, fitting, pattern, colours) = match version {
            Version::Biff8 => (turn, record.u8(8)?, record.u16(16)? >> 10, record.u16(18)?),
            _ => (turn & 3, 0, record.u16(10)? & 0x3f, record.u16(8)?),
        };
        Some(Self {
            font: record.u16(0)?,
            format: record.u16(2)?,
            across: sides & 7,
            down: sides >> 4 & 7,
            wraps: sides & WRAPS != 0,
            is_turned: turn != 0,
            fitting,
            pattern,
            colours: pattern_colours(colours),
        })
    }

    fn alignment(&self) -> Alignment {
        const LEFT: u8 = 1;
        const CENTRED: u8 = 2;
        const RIGHT: u8 = 3;
        const FILLS: u8 = 4;
        const JUSTIFIED: u8 = 5;
        const CENTRED_OVER_CELLS: u8 = 6;
        const DISTRIBUTED: u8 = 7;
        /// Top, centre, bottom, justified and distributed.
        const DOWN: [Side; 5] = [Side::Start, Side::Middle, Side::End, Side::Start, Side::Middle];
        let steps = if matches!(self.across, LEFT | RIGHT) { self.fitting & 0x0f } else { 0 };
        Alignment {
            across: match self.across {
                LEFT | FILLS | JUSTIFIED => Some(Side::Start),
                CENTRED | CENTRED_OVER_CELLS | DISTRIBUTED => Some(Side::Middle),
                RIGHT => Some(Side::End),
                _ => None,
            },
            down: DOWN.get(usize::from(self.down)).copied().unwrap_or(Side::End),
            indent: f64::from(steps) * INDENT_STEP,
            overflow: match self.across {
                FILLS => Overflow::Repeats,
                JUSTIFIED | DISTRIBUTED => Overflow::Wraps,
                _ if self.wraps => Overflow::Wraps,
                _ if self.fitting & SHRINKS != 0 => Overflow::Shrinks,
                _ => Overflow::Spills,
            },
            is_turned: self.is_turned,
        }
    }
}
