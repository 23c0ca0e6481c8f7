//! Whether a cell's text is seen: it needs room, a size that can be read, and contrast.

use std::ops::Range;

use document::Cell;

use super::alignment::{Overflow, Side};
use super::area::{Area, COLUMNS};
use super::bounds::{Bounds, length, overlap};
use super::cells::{Stored, Value};
use super::conditions::Effect;
use super::sheet::Sheet;
use super::styles::{CellStyle, Font};
use crate::colour::Colour;
use crate::office::theme::Fill;
use crate::units::MIN_TEXT_SIZE;

/// In points. A narrower column holds little but its own margins.
const MIN_WIDTH: f64 = 3.0;
/// In points. A lower row shows only the space under a line of ordinary size.
const MIN_HEIGHT: f64 = 3.0;
/// In ems, about the most and the least that a Latin letter takes on average.
const WIDE_LETTER: f64 = 0.7;
const NARROW_LETTER: f64 = 0.38;
/// In ems.
const LINE_HEIGHT: f64 = 1.25;
/// A text that runs on over more cells counts as seen.
const MAX_SPILL: usize = 64;

/// The part of a text that lies in another cell.
struct Reach {
    fill: Fill,
    /// In points.
    width: f64,
}

/// The place where one cell's text is drawn.
pub(super) struct Stage<'a> {
    sheet: &'a Sheet<'a>,
    cell: &'a Stored,
    style: &'a CellStyle,
    effect: &'a Effect,
    is_painted: bool,
    area: Area,
    bounds: Bounds,
    /// How many Latin letters are as wide as the text.
    letters: f64,
    /// In points, of its largest font.
    size: f64,
    has_line_break: bool,
}

impl<'a> Stage<'a> {
    /// For the cell at this index, which shows this text.
    pub(super) fn new(sheet: &'a Sheet, index: usize, effect: &'a Effect, text: &str) -> Self {
        let cell = &sheet.cells.all[index];
        let style = sheet.book.styles.of_cell(cell.style);
        let area = sheet.area(cell.place);
        let drawn = |font: Option<&Font>| drawn_size(font.unwrap_or(&style.font), style, effect);
        let size = match &cell.value {
            Value::Text(text) => text.runs().map(|run| drawn(run.font)).fold(0.0, f64::max),
            _ => drawn(None),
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
            has_line_break: text.contains('\n'),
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
        let alignment = &self.style.alignment;
        let shrinks = alignment.overflow == Overflow::Shrinks && !alignment.is_turned;
        let scale = if shrinks { fitting.min(1.0) } else { 1.0 };
        drawn_size(font, self.style, self.effect) * scale >= f64::from(MIN_TEXT_SIZE)
    }

    /// Whether ink of this colour shows, in the cell or where its text runs on.
    pub(super) fn shows(&self, ink: Option<Colour>) -> bool {
        let is_seen_on = |fill: Fill| {
            self.effect.has_unknown_colours || ink.is_none_or(|ink| self.stands_out(ink, fill))
        };
        let own_fill = self.effect.fill().unwrap_or(self.style.fill);
        // A table's style also colours the text that has the workbook's default colour.
        let is_restyled = self.is_painted && ink == self.sheet.book.styles.of_cell(0).font.colour;
        let own = if is_restyled || is_seen_on(own_fill) { self.own_room() } else { 0.0 };
        // A rule that fills this cell may well fill its neighbours.
        let is_seen =
            |reach: &Reach| is_seen_on(reach.fill) || self.effect.fill().is_some_and(is_seen_on);
        let further = || self.spill().into_iter().filter(is_seen);
        own >= MIN_WIDTH || own + further().map(|reach| reach.width).sum::<f64>() >= MIN_WIDTH
    }

    /// In points, the width that an indent leaves of the cell.
    fn own_room(&self) -> f64 {
        let alignment = &self.style.alignment;
        let indent = if alignment.is_turned { 0.0 } else { alignment.indent };
        (length(&self.bounds.across) - indent).max(0.0)
    }

    fn stands_out(&self, ink: Colour, fill: Fill) -> bool {
        let is_on_paper = !self.is_painted && !self.sheet.has_wallpaper;
        stands_out(ink, fill, is_on_paper)
    }

    fn can_spill(&self) -> bool {
        matches!(self.cell.value, Value::Text(_))
            && self.style.alignment.overflow == Overflow::Spills
            && self.area.first == self.area.last
    }

    /// Where the text would start and end if nothing cut it off.
    fn extent(&self) -> Range<f64> {
        let alignment = &self.style.alignment;
        let side = alignment.across.unwrap_or(match self.cell.value {
            Value::Text(_) => Side::Start,
            Value::Truth(_) | Value::Error(_) => Side::Middle,
            _ => Side::End,
        });
        side.place(self.letters * WIDE_LETTER * self.size, alignment.indent, &self.bounds.across)
    }

    /// The empty cells that the text runs on into.
    fn spill(&self) -> Vec<Reach> {
        let mut reached = Vec::new();
        if self.can_spill() {
            let (own, extent) = (self.cell.place.column, self.extent());
            let start = |column: u16| self.sheet.columns.position(column.into());
            let left = (0..own).rev().take_while(|&column| start(column + 1) > extent.start);
            let right = (own + 1..COLUMNS).take_while(|&column| start(column) < extent.end);
            self.spill_over(left, &mut reached);
            self.spill_over(right, &mut reached);
        }
        reached
    }

    fn spill_over(&self, columns: impl Iterator<Item = u16>, reached: &mut Vec<Reach>) {
        let (sheet, extent) = (self.sheet, self.extent());
        for (count, column) in columns.enumerate() {
            let place = Cell { column, ..self.cell.place };
            let across = sheet.columns.stretch(column.into(), column.into());
            let stored = sheet.cells.get(place);
            let is_taken = stored.is_some_and(|cell| !matches!(cell.value, Value::Empty))
                || sheet.merges.contains_key(&place);
            if count == MAX_SPILL {
                return reached.push(Reach { fill: Fill::Unknown, width: MIN_WIDTH });
            } else if across.is_empty() {
                continue;
            } else if is_taken {
                return;
            }
            let style = stored.map(|cell| cell.style).or(sheet.rows.style(place.row));
            let style = style.or(sheet.columns.style(column.into())).unwrap_or(0);
            let fill = sheet.book.styles.of_cell(style).fill;
            reached.push(Reach { fill, width: overlap(&across, &extent) });
        }
    }

    fn is_covered(&self) -> bool {
        let cover = self.sheet.covers.get(&self.cell.place);
        cover.is_some_and(|cover| cover.contains(&self.text_bounds()))
    }

    /// A rectangle that all of the drawn text lies in.
    fn text_bounds(&self) -> Bounds {
        let (own, extent, alignment) = (&self.bounds, self.extent(), &self.style.alignment);
        let wraps = alignment.overflow == Overflow::Wraps
            && (self.has_line_break || length(&extent) > self.own_room());
        if wraps || alignment.is_turned || alignment.overflow == Overflow::Repeats {
            return own.clone();
        }
        let clipped = |part: Range<f64>, whole: &Range<f64>| {
            part.start.clamp(whole.start, whole.end)..part.end.clamp(whole.start, whole.end)
        };
        let line = alignment.down.place(self.size * LINE_HEIGHT, 0.0, &own.down);
        Bounds {
            across: if self.spill().is_empty() { clipped(extent, &own.across) } else { extent },
            down: if self.has_line_break { own.down.clone() } else { clipped(line, &own.down) },
        }
    }
}

/// In points. A rule changes the size of the runs that have their cell's.
fn drawn_size(font: &Font, style: &CellStyle, effect: &Effect) -> f64 {
    if font.size == style.font.size { effect.size(font.size) } else { font.size }
}

/// Whether ink shows on a fill. What lies under that is white paper, or else not known.
pub(super) fn stands_out(ink: Colour, fill: Fill, is_on_paper: bool) -> bool {
    match fill {
        Fill::None => !is_on_paper || ink.stands_out_on(Colour::WHITE),
        Fill::Solid(ground) => ink.stands_out_on(ground),
        Fill::Varied { least, most } => ink.stands_out_on(least) || ink.stands_out_on(most),
        Fill::Unknown => true,
    }
}
