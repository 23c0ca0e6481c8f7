//! Whether a cell's text is seen: it needs room, a size that can be read, and contrast.

use std::ops::Range;

use document::Cell;

use super::area::{Area, COLUMNS};
use super::cells::{Stored, Value};
use super::conditions::Effect;
use super::sheet::{Bounds, Sheet};
use super::styles::{CellStyle, Font, Overflow, Side};
use crate::colour::Colour;
use crate::office::theme::Fill;

/// In points. Smaller text cannot be read.
pub(super) const MIN_SIZE: f64 = 2.0;
/// In points. A narrower column holds little but its own margins.
const MIN_WIDTH: f64 = 3.0;
/// In points. A lower row shows only the space under a line of ordinary size.
const MIN_HEIGHT: f64 = 3.0;
/// In ems, about the most and the least that a Latin letter takes on average.
const WIDE_LETTER: f64 = 0.7;
const NARROW_LETTER: f64 = 0.45;
/// A text that runs on over more cells counts as seen.
const MAX_SPILL: usize = 64;
/// In points, how much of a cell's edge a cover may leave free.
const MARGIN: f64 = 1.5;

/// The place where one cell's text is drawn.
pub(super) struct Stage<'a> {
    sheet: &'a Sheet<'a>,
    cell: &'a Stored,
    style: &'a CellStyle,
    effect: &'a Effect,
    is_painted: bool,
    area: Area,
    bounds: Bounds,
    /// In ems, about how wide the text is in letters of full width.
    letters: f64,
    /// In points, of its largest font.
    size: f64,
}

impl<'a> Stage<'a> {
    /// For the cell at this index, which shows this text.
    pub(super) fn new(sheet: &'a Sheet, index: usize, effect: &'a Effect, text: &str) -> Self {
        let cell = &sheet.cells.all[index];
        let style = sheet.book.styles.of_cell(cell.style);
        let area = sheet.area(cell.place);
        let size = match &cell.value {
            Value::Text(text) => {
                text.runs().map(|(_, font)| font.unwrap_or(&style.font).size).fold(0.0, f64::max)
            }
            _ => style.font.size,
        };
        Self {
            sheet,
            cell,
            style,
            effect,
            is_painted: sheet.painted[index],
            area,
            bounds: sheet.bounds(area),
            letters: text.chars().map(|letter| if letter.len_utf8() > 2 { 1.5 } else { 1.0 }).sum(),
            size,
        }
    }

    /// Whether anything in the cell can be seen.
    pub(super) fn is_open(&self) -> bool {
        self.sheet.shows(&self.bounds)
            && length(&self.bounds.down) >= MIN_HEIGHT.min(self.size)
            && !self.sheet.merged_away.contains(&self.cell.place)
            && !self.is_covered()
    }

    pub(super) fn is_large_enough(&self, font: &Font) -> bool {
        let fitting = length(&self.bounds.across) / (self.letters * NARROW_LETTER * self.size);
        let scale = if self.style.overflow == Overflow::Shrinks { fitting.min(1.0) } else { 1.0 };
        font.size * scale >= MIN_SIZE
    }

    /// Whether ink of this colour shows, in the cell or where its text runs on.
    pub(super) fn shows(&self, ink: Option<Colour>) -> bool {
        let is_seen_on = |fill: Fill| {
            self.effect.has_unknown_colours || ink.is_none_or(|ink| self.stands_out(ink, fill))
        };
        let own_fill = self.effect.fill().unwrap_or(self.style.fill);
        // A table's style also colours the text that has the workbook's default colour.
        let is_restyled = self.is_painted && ink == self.sheet.book.styles.of_cell(0).font.colour;
        if length(&self.bounds.across) >= MIN_WIDTH && (is_restyled || is_seen_on(own_fill)) {
            return true;
        }
        let mut room = if is_seen_on(own_fill) { length(&self.bounds.across) } else { 0.0 };
        for (fill, width) in self.spill() {
            room += if is_seen_on(fill) { width } else { 0.0 };
        }
        room >= MIN_WIDTH
    }

    fn stands_out(&self, ink: Colour, fill: Fill) -> bool {
        match fill {
            Fill::None => {
                self.is_painted || self.sheet.has_wallpaper || ink.stands_out_on(Colour::WHITE)
            }
            Fill::Solid(ground) => ink.stands_out_on(ground),
            Fill::Varied { least, most } => ink.stands_out_on(least) || ink.stands_out_on(most),
            Fill::Unknown => true,
        }
    }

    fn can_spill(&self) -> bool {
        matches!(self.cell.value, Value::Text(_))
            && self.style.overflow == Overflow::Spills
            && self.area.first == self.area.last
    }

    /// Where the text would start and end if nothing cut it off.
    fn extent(&self) -> Range<f64> {
        let Range { start, end } = self.bounds.across;
        let width = self.letters * WIDE_LETTER * self.size;
        match (self.style.side, &self.cell.value) {
            (Side::Left, _) | (Side::General, Value::Text(_)) => start..start + width,
            (Side::Right, _) | (Side::General, Value::Number(_)) => end - width..end,
            _ => (start + end - width) / 2.0..(start + end + width) / 2.0,
        }
    }

    /// The fill of each empty cell that the text runs on into, and how much of it lies there.
    fn spill(&self) -> Vec<(Fill, f64)> {
        let mut reached = Vec::new();
        if self.can_spill() {
            let own = self.cell.place.column;
            self.spill_over((0..own).rev(), &mut reached);
            self.spill_over(own + 1..COLUMNS, &mut reached);
        }
        reached
    }

    fn spill_over(&self, columns: impl Iterator<Item = u16>, reached: &mut Vec<(Fill, f64)>) {
        let (sheet, extent) = (self.sheet, self.extent());
        for (count, column) in columns.enumerate() {
            let place = Cell { column, ..self.cell.place };
            let across = sheet.columns.stretch(column.into(), column.into());
            let stored = sheet.cells.get(place);
            let is_taken = stored.is_some_and(|cell| !matches!(cell.value, Value::Empty))
                || sheet.merges.contains_key(&place);
            if across.start >= extent.end || across.end <= extent.start {
                return;
            } else if count == MAX_SPILL {
                return reached.push((Fill::Unknown, MIN_WIDTH));
            } else if across.is_empty() {
                continue;
            } else if is_taken {
                return;
            }
            let style = stored.map(|cell| cell.style).or(sheet.rows.style(place.row));
            let style = style.or(sheet.columns.style(column.into())).unwrap_or(0);
            reached.push((sheet.book.styles.of_cell(style).fill, overlap(&across, &extent)));
        }
    }

    fn is_covered(&self) -> bool {
        let Some(cover) = self.sheet.covers.get(&self.cell.place) else { return false };
        let (own, extent) = (&self.bounds.across, self.extent());
        let mut across = extent.start.max(own.start)..extent.end.min(own.end);
        if self.style.is_moved {
            across = own.clone();
        }
        if self.spill().iter().any(|(_, width)| *width > 0.0) {
            across = extent.start.min(across.start)..extent.end.max(across.end);
        }
        let spans = |cover: &Range<f64>, text: &Range<f64>| {
            cover.start <= text.start + MARGIN && text.end - MARGIN <= cover.end
        };
        spans(&cover.across, &across) && spans(&cover.down, &self.bounds.down)
    }
}

fn length(range: &Range<f64>) -> f64 {
    range.end - range.start
}

/// How much two stretches have in common.
pub(super) fn overlap(one: &Range<f64>, other: &Range<f64>) -> f64 {
    (one.end.min(other.end) - one.start.max(other.start)).max(0.0)
}
