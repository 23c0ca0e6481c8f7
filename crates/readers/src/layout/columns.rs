//! The columns of a table, and which of them each cell stands in.

use std::ops::Range;

use super::cells::{NUMBER_GAP, is_figure, is_typed_space};
use super::lines::{Line, Phrase, gap};
use super::{SPACE, Word};

/// In font sizes: how far a cell may reach into the next column and not span it.
const OVERLAP: f64 = 0.1;
/// In points: edges that lie closer were aligned on purpose.
const SAME_EDGE: f64 = 0.6;
/// How often neighbouring columns are joined.
const MAX_ROUNDS: usize = 6;

/// From its leftmost word to its rightmost.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) left: f64,
    pub(super) right: f64,
}

impl Column {
    pub(super) fn centre(&self) -> f64 {
        self.left.midpoint(self.right)
    }
}

pub(super) struct Columns {
    /// From left to right. There is at least one, and none overlaps another.
    pub(super) all: Vec<Column>,
    /// Those of all lines, from left to right.
    dividers: Vec<f64>,
}

/// What the lines say about a column, and about the border to its right.
#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    numbers: usize,
    markers: usize,
    /// How many lines have a cell on each side of the border.
    parted: usize,
    /// How many lines of several cells have one across the border.
    crossed: usize,
}

impl Columns {
    /// Finds the columns, and parts the cells that stood as close as words. There must be a line.
    pub(super) fn new(lines: &mut [Line]) -> Self {
        let mut dividers: Vec<f64> =
            lines.iter().flat_map(|line| &line.dividers).copied().collect();
        dividers.sort_by(f64::total_cmp);
        dividers.dedup();
        let mut columns = Self { all: Vec::new(), dividers };
        columns.gather(lines);
        let mut has_parted = false;
        for line in lines.iter_mut() {
            let count = line.phrases.len();
            let cells = std::mem::take(&mut line.phrases);
            line.phrases = cells.into_iter().flat_map(|cell| columns.part(cell, count)).collect();
            has_parted |= line.phrases.len() > count;
        }
        if has_parted {
            columns.gather(lines);
        }
        for _ in 0..MAX_ROUNDS {
            if !columns.join(lines) {
                break;
            }
        }
        columns
    }

    /// The columns that a cell reaches into, or else the nearest.
    pub(super) fn of(&self, cell: &Phrase) -> Range<usize> {
        let met = self.met(cell);
        if !met.is_empty() {
            return met;
        }
        let distance = |column: &Column| (column.left - cell.right).max(cell.left - column.right);
        let (before, after) = (met.start.saturating_sub(1), met.start.min(self.all.len() - 1));
        let is_before = distance(&self.all[before]) <= distance(&self.all[after]);
        let nearest = if is_before { before } else { after };
        nearest..nearest + 1
    }

    /// The columns whose centres lie between two edges.
    pub(super) fn within(&self, left: f64, right: f64) -> Range<usize> {
        let count = |edge| self.all.partition_point(|column| column.centre() < edge);
        count(left)..count(right)
    }

    fn met(&self, cell: &Phrase) -> Range<usize> {
        let slack = (OVERLAP * cell.size).min(cell.width() / 2.0);
        let first = self.all.partition_point(|column| column.right <= cell.left + slack);
        let count = self.all[first..].partition_point(|column| column.left < cell.right - slack);
        first..first + count
    }

    fn is_divided(&self, left: f64, right: f64) -> bool {
        let next = self.dividers.partition_point(|&x| x < left);
        self.dividers.get(next).is_some_and(|&x| x <= right)
    }

    /// Narrow cells come first, so that a cell which spans columns finds them there.
    fn gather(&mut self, lines: &[Line]) {
        let mut cells = Vec::new();
        for line in lines {
            for cell in &line.phrases {
                let slack = cell.size / 2.0;
                let is_across = self.is_divided(cell.left + slack, cell.right - slack);
                cells.push((line.phrases.len() == 1, is_across, cell));
            }
        }
        cells.sort_by(|a, b| (a.1, a.0).cmp(&(b.1, b.0)).then(a.2.width().total_cmp(&b.2.width())));
        self.all.clear();
        for (_, is_across, cell) in cells {
            let met = self.met(cell);
            if met.is_empty() {
                self.all.insert(met.start, Column { left: cell.left, right: cell.right });
            } else if let ([column], false) = (&mut self.all[met], is_across) {
                column.left = column.left.min(cell.left);
                column.right = column.right.max(cell.right);
            }
        }
    }

    /// Parts a cell that spans columns at those spaces where it looks like two.
    fn part<'a>(&self, cell: Phrase<'a>, cells_in_line: usize) -> Vec<Phrase<'a>> {
        if self.met(&cell).len() < 2 {
            return vec![cell];
        }
        let is_border = |one: &Word, next: &Word| {
            let slack = 0.3 * one.size;
            let after = self.all.partition_point(|column| column.left < one.right - slack);
            let [.., before] = &self.all[..after] else { return false };
            let Some(after) = self.all.get(after) else { return false };
            let is_in_gutter = next.left > before.right - slack
                && cell.left < before.right
                && cell.right > after.left;
            let is_aligned = (one.right - before.right).abs() < SAME_EDGE
                || (next.left - after.left).abs() < SAME_EDGE;
            let is_wide = gap(one, next) >= NUMBER_GAP && !is_typed_space(one, next);
            let are_figures = is_figure(one) && is_figure(next);
            let is_hinted =
                is_wide || next.order != one.order + 1 || is_aligned && cells_in_line > 2;
            is_in_gutter
                && gap(one, next) > SPACE
                && (is_hinted && !cell.is_prose() || is_aligned && (is_wide || are_figures))
        };
        cell.words.chunk_by(|one, next| !is_border(one, next)).map(Phrase::new).collect()
    }

    fn tally(&self, lines: &[Line]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.all.len()];
        for line in lines {
            let mut before = None;
            for cell in &line.phrases {
                let span = self.of(cell);
                if span.len() == 1 {
                    tallies[span.start].cells += 1;
                    tallies[span.start].markers += usize::from(span.start == 0 && cell.is_marker());
                    tallies[span.start].numbers += usize::from(cell.is_number());
                }
                if before == Some(span.start) {
                    tallies[span.start - 1].parted += 1;
                }
                for tally in &mut tallies[span.start..span.end - 1] {
                    tally.crossed += usize::from(line.phrases.len() > 1);
                }
                before = Some(span.end);
            }
        }
        tallies
    }

    /// Joins neighbours that are one column, such as a header on the left and amounts on the right.
    /// Says whether there were any.
    fn join(&mut self, lines: &[Line]) -> bool {
        let tallies = self.tally(lines);
        let is_one = |index: usize| {
            let (one, next) = (tallies[index], tallies[index + 1]);
            let are_numbers = one.numbers >= 2 && next.numbers >= 2;
            let is_crossed = one.crossed > one.parted && next.numbers * 2 <= next.cells;
            let is_numbering = one.markers == one.cells && one.crossed >= 2 && next.numbers == 0;
            !self.is_divided(self.all[index].centre(), self.all[index + 1].centre())
                && (one.parted == 0 && !are_numbers || is_crossed || is_numbering)
        };
        // The most pairs, and of those the closest: an amount may be closer to the next header.
        let mut best = vec![(0, 0.0, false); self.all.len() + 1];
        for end in 2..=self.all.len() {
            let (pairs, distance, _) = best[end - 2];
            let joined =
                (pairs + 1, distance - (self.all[end - 1].left - self.all[end - 2].right), true);
            let apart = (best[end - 1].0, best[end - 1].1, false);
            best[end] = if is_one(end - 2) && joined > apart { joined } else { apart };
        }
        let count = self.all.len();
        let mut end = count;
        while end >= 2 {
            if best[end].2 {
                self.all[end - 2].right = self.all.remove(end - 1).right;
                end -= 1;
            }
            end -= 1;
        }
        self.all.len() < count
    }
}
