//! The format of a table's row and of its cells, which the mark at the row's end has.

use super::bytes::Bytes;
use super::changes::{Change, row::*};
use super::{paint, points};
use crate::office::theme::Fill;

/// Word has no more in a row.
const MAX_CELLS: usize = 63;
/// One change holds the shadings of so many cells.
const SHADINGS_IN_CHANGE: usize = 22;
/// The bytes that describe a cell since Word 97, and before.
const CELL_SIZES: [usize; 2] = [20, 10];
/// In a cell's flags.
const STARTS_MERGE: u16 = 0x01;
const JOINS_LEFT: u16 = 0x02;
const IS_TURNED: u16 = 0x1c;
const IS_MERGED_DOWN: u16 = 0x20;
const STARTS_MERGE_DOWN: u16 = 0x40;
/// The top and the bottom among the sides of a padding.
const TOP_OR_BOTTOM: u8 = 0x05;

#[derive(Default)]
pub(super) struct Row {
    /// In twips, as the widths are.
    pub(super) left: i32,
    pub(super) cells: Vec<CellFormat>,
    /// If that is exact.
    pub(super) height: Option<f32>,
    /// Above and below a cell's text together, at the most.
    pub(super) padding: f32,
    /// For cells without their own.
    pub(super) fill: Option<Fill>,
    pub(super) is_aligned: bool,
    /// Whether it floats, or runs from right to left.
    pub(super) is_moved: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CellFormat {
    pub(super) width: i32,
    pub(super) fill: Option<Fill>,
    flags: u16,
}

impl CellFormat {
    pub(super) fn joins(&self, before: &Self) -> bool {
        self.flags & JOINS_LEFT != 0 && before.flags & (STARTS_MERGE | JOINS_LEFT) != 0
    }

    pub(super) fn joins_above(&self) -> bool {
        self.flags & (IS_MERGED_DOWN | STARTS_MERGE_DOWN) == IS_MERGED_DOWN
    }

    pub(super) fn is_merged_down(&self) -> bool {
        self.flags & IS_MERGED_DOWN != 0
    }

    pub(super) fn is_turned(&self) -> bool {
        self.flags & IS_TURNED != 0
    }
}

impl Row {
    pub(super) fn new(changes: &[Change], is_old: bool) -> Self {
        let mut row = Self::default();
        changes.iter().for_each(|change| row.change(*change, is_old));
        row
    }

    fn change(&mut self, Change { code, operand }: Change, is_old: bool) {
        let (word, rest) = (operand.i16_at(0), operand.after(2));
        let count = self.cells.len();
        // Many changes start with the first cell that they are for, and the one after their last.
        let first = usize::from(operand.u8_at(0)).min(count);
        let range = first..usize::from(operand.u8_at(1)).clamp(first, count);
        let named = self.cells[range.clone()].iter_mut();
        match code {
            CELLS => self.define(operand, is_old),
            INSERT => {
                let added = usize::from(operand.u8_at(1)).min(MAX_CELLS - count);
                let cell = CellFormat { width: rest.i16_at(0).into(), ..CellFormat::default() };
                self.cells.splice(first..first, std::iter::repeat_n(cell, added));
            }
            DELETE => drop(self.cells.drain(range)),
            WIDTH => named.for_each(|cell| cell.width = rest.i16_at(0).into()),
            MERGE => named.enumerate().for_each(|(index, cell)| {
                cell.flags |= if index == 0 { STARTS_MERGE } else { JOINS_LEFT };
            }),
            SPLIT => named.for_each(|cell| cell.flags &= !(STARTS_MERGE | JOINS_LEFT)),
            TEXT_FLOW if rest.u16_at(0) != 0 => named.for_each(|cell| cell.flags |= IS_TURNED),
            MERGE_DOWN => self.cells.get_mut(first).into_iter().for_each(|cell| {
                cell.flags &= !(IS_MERGED_DOWN | STARTS_MERGE_DOWN);
                cell.flags |= u16::from(operand.u8_at(1) & 3) * IS_MERGED_DOWN;
            }),
            SHADING => named.for_each(|cell| cell.fill = stated(paint::shading(rest))),
            SHADING_80 => named.for_each(|cell| cell.fill = stated(paint::numbered_shading(rest))),
            SHADINGS_80 => {
                for (cell, shading) in self.cells.iter_mut().zip(operand.chunks_exact(2)) {
                    cell.fill = stated(paint::numbered_shading(shading));
                }
            }
            SHADINGS_1 | OWN_SHADINGS_1 => self.shade(0, operand, code == SHADINGS_1),
            SHADINGS_2 | OWN_SHADINGS_2 => self.shade(1, operand, code == SHADINGS_2),
            SHADINGS_3 | OWN_SHADINGS_3 => self.shade(2, operand, code == SHADINGS_3),
            TABLE_SHADING => self.fill = stated(paint::shading(operand)),
            HEIGHT => self.height = (word < 0).then(|| -points(word)),
            PADDING | USUAL_PADDING | SPACING if rest.u8_at(0) & TOP_OR_BOTTOM != 0 => {
                self.padding = self.padding.max(points(rest.u16_at(2)) * 2.0);
            }
            ALIGN | ALIGN_90 => self.is_aligned = word != 0,
            IS_RIGHT_TO_LEFT | ORIGINS | ACROSS | DOWN => self.is_moved |= word != 0,
            _ => {}
        }
    }

    /// From the number of cells, their edges, and a description of some of them.
    fn define(&mut self, operand: &[u8], is_old: bool) {
        let count = usize::from(operand.u8_at(0));
        let edge = |index: usize| i32::from(operand.i16_at(1 + index * 2));
        let descriptions = operand.after(1 + (count + 1) * 2);
        let known = if is_old { STARTS_MERGE | JOINS_LEFT } else { u16::MAX };
        let cell = |index: usize| CellFormat {
            width: edge(index + 1) - edge(index),
            fill: None,
            flags: descriptions.u16_at(index * CELL_SIZES[usize::from(is_old)]) & known,
        };
        (self.left, self.cells) = (edge(0), (0..count.min(MAX_CELLS)).map(cell).collect());
    }

    /// Word writes the shadings twice: with what the table's style gives, and without.
    fn shade(&mut self, part: usize, shadings: &[u8], has_style: bool) {
        let cells = self.cells.iter_mut().skip(part * SHADINGS_IN_CHANGE);
        for (cell, shading) in cells.zip(shadings.chunks_exact(paint::SHADING)) {
            cell.fill = stated(paint::shading(shading)).or(cell.fill.filter(|_| !has_style));
        }
    }
}

fn stated(fill: Fill) -> Option<Fill> {
    (fill != Fill::None).then_some(fill)
}
