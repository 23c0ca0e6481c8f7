//! The numbers of Word 6, where each paragraph describes its own label.

use super::bytes::Bytes;
use super::fonts::Fonts;
use super::formats::ParagraphFormat;
use crate::numeral::numeral;
use crate::office::flow::Run;
use crate::office::word::{LEVELS, RunFormat, series};

/// Since Word 97, the list of a paragraph that is still numbered in this way.
const OLD_LIST: i16 = 0x7ff;
/// Depths from 1 to 9 are those of an outline.
const SIMPLE: usize = 10;
const BULLETED: usize = 11;
const SKIPPED: usize = 12;

/// In an `ANLD`.
const BEFORE_AT: usize = 1;
const END_AT: usize = 2;
const FLAGS_AT: usize = 3;
const FONT_AT: usize = 6;
const START_AT: usize = 10;
const TEXT_AT: usize = 20;
const SHOWS_LEVELS_ABOVE: u8 = 0x04;

/// For each depth of the outline and then for a simple list, the last number and how it was spelt.
#[derive(Default)]
pub(super) struct OldLists([Option<(i64, String)>; SIMPLE]);

impl OldLists {
    /// Counts any paragraph. Gives its depth in a list, and its label unless that is a bullet.
    pub(super) fn next(
        &mut self,
        format: &ParagraphFormat,
        fonts: &Fonts,
        mark: RunFormat,
    ) -> Option<(usize, Option<Run>)> {
        let stated = format.old_list;
        let is_used = (fonts.are_old || format.list == OLD_LIST) && !stated.is_empty();
        let depth = if is_used { usize::from(format.old_depth) } else { 0 };
        if !matches!(depth, SIMPLE | SKIPPED) {
            self.0[SIMPLE - 1] = None;
        }
        let width = if fonts.are_old { 1 } else { 2 };
        let length = |offset| usize::from(stated.u8_at(offset)) * width;
        let text = stated.part(TEXT_AT, length(END_AT));
        if depth == BULLETED {
            let font = Some(fonts.name(stated.u16_at(FONT_AT)));
            let sign = stated.part(TEXT_AT, width);
            let sign = if fonts.are_old { fonts.decode(sign, font?) } else { fonts.string(sign) };
            let format = RunFormat { ascii_font: font, other_font: font, ..mark };
            return Some((0, format.label(&sign, true)));
        }
        let (above, rest) = self.0.split_at_mut_checked(depth.checked_sub(1)?)?;
        let (own, below) = rest.split_first_mut()?;
        below.fill(None);
        let count = own.as_ref().map_or(stated.u16_at(START_AT).into(), |(count, _)| count + 1);
        let number = series(stated.u8_at(0)).map(|series| numeral(count, series));
        let mut label = fonts.string(text.part(0, length(BEFORE_AT)));
        if depth <= LEVELS && stated.u8_at(FLAGS_AT) & SHOWS_LEVELS_ABOVE != 0 {
            label.extend(above.iter().flatten().map(|(_, number)| format!("{number}.")));
        }
        label += &own.insert((count, number.unwrap_or_default())).1;
        label += &fonts.string(text.after(length(BEFORE_AT)));
        Some((if depth == SIMPLE { 0 } else { depth - 1 }, mark.label(&label, false)))
    }
}
