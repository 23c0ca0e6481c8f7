//! What changes do to the formats of characters and of paragraphs.

use document::Baseline;

use super::bytes::Bytes;
use super::changes::{Change, character, paragraph};
use super::fonts::Fonts;
use super::{paint, points};
use crate::office::flow::{Align, Format, Line};
use crate::office::theme::Fill;
use crate::office::word::RunFormat;

/// The values of a switch that say "as the style has it", and the opposite of that.
const AS_STYLE: u8 = 0x80;
const UNLIKE_STYLE: u8 = 0x81;
/// In percent. Word takes no notice of any other.
const SCALES: std::ops::RangeInclusive<u16> = 1..=600;
/// In a frame's height.
const MAY_GROW: u16 = 0x8000;

/// The format of some characters, and what they stand for.
#[derive(Clone, Copy, Default)]
pub(super) struct Characters<'a> {
    pub(super) format: RunFormat<'a>,
    pub(super) is_deleted: bool,
    pub(super) is_hidden_field: bool,
    /// Whether they are the brackets of a content control.
    pub(super) is_control_mark: bool,
    /// Where a picture or a form's data is, or else the number of an object.
    pub(super) location: Option<usize>,
    pub(super) is_data: bool,
    pub(super) is_object: bool,
    /// A font, and the code of a sign in it.
    pub(super) symbol: Option<(&'a str, u16)>,
}

impl<'a> Characters<'a> {
    /// `style` is what the styles alone say.
    pub(super) fn change(&mut self, change: Change, style: &RunFormat, fonts: &'a Fonts) {
        use character::*;
        let (format, operand) = (&mut self.format, change.operand);
        let (byte, word) = (operand.u8_at(0), operand.u16_at(0));
        let switch = |styled: Option<bool>| match byte {
            AS_STYLE => styled,
            UNLIKE_STYLE => Some(styled != Some(true)),
            _ => Some(byte != 0),
        };
        let is_on = switch(None) == Some(true);
        let size = (word > 0).then(|| f32::from(word) / 2.0);
        match change.code {
            IS_DELETED => self.is_deleted = is_on,
            IS_HIDDEN_FIELD => self.is_hidden_field = is_on,
            IS_CONTROL_MARK => self.is_control_mark = is_on,
            LOCATION => self.location = Some(operand.size_at(0)),
            IS_DATA => self.is_data = is_on,
            IS_OBJECT => self.is_object = is_on,
            SYMBOL => self.symbol = Some((fonts.name(word), operand.u16_at(2))),
            VANISHES => format.vanishes = switch(style.vanishes),
            IS_STRUCK => format.is_struck = switch(style.is_struck),
            IS_STRUCK_TWICE => format.is_struck_twice = switch(style.is_struck_twice),
            HAS_CAPITALS => format.has_capitals = switch(style.has_capitals),
            IS_OUTLINED => format.is_outlined = switch(style.is_outlined),
            HAS_SHADOW => format.has_shadow = switch(style.has_shadow),
            IS_EMBOSSED => format.is_embossed = switch(style.is_embossed),
            IS_ENGRAVED => format.is_engraved = switch(style.is_engraved),
            IS_RIGHT_TO_LEFT | IS_COMPLEX => format.is_complex = switch(style.is_complex),
            BASELINE => format.baseline = Some(baseline(byte)),
            SIZE => format.size = size.or(format.size),
            COMPLEX_SIZE => format.complex_size = size.or(format.complex_size),
            SCALE if SCALES.contains(&word) => format.scale = Some(f32::from(word) / 100.0),
            SPACING => format.spacing = Some(points(operand.i16_at(0))),
            RISE => format.rise = Some(f32::from(operand.i16_at(0)) / 2.0),
            INK_80 => format.ink = Some(paint::numbered(byte).map(Fill::Solid)),
            INK => format.ink = Some(paint::colour(operand).map(Fill::Solid)),
            SHADING_80 => format.shading = Some(paint::numbered_shading(operand)),
            SHADING => format.shading = Some(paint::shading(operand)),
            HIGHLIGHT => format.highlight = Some(paint::numbered(byte)),
            FONT if fonts.are_old => {
                [format.ascii_font, format.other_font] = [Some(fonts.name(word)); 2];
            }
            ASCII_FONT => format.ascii_font = Some(fonts.name(word)),
            OTHER_FONT => format.other_font = Some(fonts.name(word)),
            COMPLEX_FONT => format.complex_font = Some(fonts.name(word)),
            _ => {}
        }
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.is_deleted || self.is_hidden_field || self.format.vanishes == Some(true)
    }
}

fn baseline(number: u8) -> Baseline {
    match number {
        1 => Baseline::Raised,
        2 => Baseline::Lowered,
        _ => Baseline::Level,
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphFormat<'a> {
    pub(super) set: Format,
    pub(super) is_right_to_left: bool,
    pub(super) starts_page: bool,
    pub(super) outline_level: Option<u8>,
    /// The number of its list's use, from 1.
    pub(super) list: i16,
    pub(super) depth: u8,
    /// The numbering of Word 6, and its level there.
    pub(super) old_list: &'a [u8],
    pub(super) old_depth: u8,
    pub(super) is_in_table: bool,
    pub(super) table_depth: i32,
    pub(super) ends_inner_cell: bool,
    pub(super) ends_row: bool,
    /// Whether it is the large first letter of the next.
    pub(super) is_initial: bool,
    pub(super) is_framed: bool,
    /// If that is exact.
    pub(super) frame_height: Option<f32>,
}

impl<'a> ParagraphFormat<'a> {
    pub(super) fn change(&mut self, Change { code, operand }: Change<'a>) {
        use paragraph::*;
        let (byte, word) = (operand.u8_at(0), operand.u16_at(0));
        let length = points(operand.i16_at(0));
        match code {
            LEFT | LEFT_80 => self.set.left = length,
            RIGHT | RIGHT_80 => self.set.right = length,
            FIRST | FIRST_80 => self.set.first = length,
            BEFORE => self.set.before = points(word),
            AFTER => self.set.after = points(word),
            LINE => self.set.line = line(length, operand.u16_at(2) != 0),
            ALIGN | ALIGN_80 => self.set.align = align(byte),
            SHADING_80 => self.set.fill = paint::numbered_shading(operand),
            SHADING => self.set.fill = paint::shading(operand),
            IS_RIGHT_TO_LEFT => self.is_right_to_left = byte != 0,
            STARTS_PAGE => self.starts_page = byte != 0,
            OUTLINE_LEVEL => self.outline_level = Some(byte),
            LIST => self.list = operand.i16_at(0),
            DEPTH => self.depth = byte,
            OLD_LIST => self.old_list = operand,
            OLD_DEPTH => self.old_depth = byte,
            IS_IN_TABLE => self.is_in_table = byte != 0,
            TABLE_DEPTH => self.table_depth = operand.i32_at(0),
            TABLE_DEEPER => self.table_depth = self.table_depth.saturating_add(operand.i32_at(0)),
            ENDS_INNER_CELL => self.ends_inner_cell = byte != 0,
            ENDS_ROW | ENDS_INNER_ROW => self.ends_row = byte != 0,
            INITIAL => self.is_initial = byte & 7 != 0,
            FRAME_ACROSS | FRAME_DOWN | FRAME_WIDTH => self.is_framed |= word != 0,
            FRAME_HEIGHT => self.frame_height = (1..MAY_GROW).contains(&word).then_some(length),
            _ => {}
        }
    }

    /// How many tables it is in.
    pub(super) fn tables(&self) -> usize {
        usize::try_from(self.table_depth).unwrap_or(0).max(self.is_in_table.into())
    }
}

fn line(height: f32, is_multiple: bool) -> Line {
    /// Single spacing is written as 240 twips.
    const SINGLE: f32 = 12.0;
    match height {
        ..0.0 => Line::Exactly(-height),
        _ if is_multiple && height > 0.0 => Line::Times(height / SINGLE),
        _ => Line::AtLeast(height),
    }
}

fn align(number: u8) -> Align {
    match number {
        0 | 3 => Align::Start,
        1 => Align::Centre,
        2 => Align::End,
        _ => Align::Unknown,
    }
}
