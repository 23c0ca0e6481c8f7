//! The columns of a table, and which of them each cell stands in.

use std::ops::Range;

use super::cells::{NARROW_GAP, are_one_number, is_figure, is_typed_space};
use super::lines::{ALIGNED, HALF_LINE, Line, Phrase, gap};
use super::{SPACE, Word};

/// In font sizes: how far a cell may reach into the next column and not span it.
const OVERLAP: f64 = 0.1;
/// In points: edges that lie closer were aligned on purpose.
const SAME_EDGE: f64 = 0.6;
/// How many cells the line of a total has at most: a note, a label and the amount.
const TOTAL_CELLS: usize = 3;
/// With so many dividers in a line, they are likely to part all of its columns.
const GRID_DIVIDERS: usize = 3;
/// In font sizes: how far a header lies beside its own values at most.
const MAX_OFFSET: f64 = 8.0;
/// A table has fewer. This bounds the work that each of its rows takes.
pub(super) const MAX_COLUMNS: usize = 256;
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

/// What the lines say about a column, and all but the minor ones about the border to its right.
#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    numbers: usize,
    markers: usize,
    /// How many of its cells lie below the header.
    in_body: usize,
    /// How many of its cells are words in a minor line below the header.
    notes: usize,
    /// How many lines have a cell on each side of the border.
    parted: usize,
    /// How many lines have a cell across the border.
    crossed: usize,
    /// Whether any line has, minor ones included.
    is_ever_crossed: bool,
}

impl Columns {
    /// Finds the columns, and parts the cells that stood as close as words. There must be a line.
    pub(super) fn new(lines: &mut [Line]) -> Self {
        let major = lines
            .iter()
            .zip(are_minor(lines))
            .filter(|(line, is_minor)| !is_minor || line.dividers.len() > TOTAL_CELLS);
        let mut dividers: Vec<f64> = major.flat_map(|(line, _)| &line.dividers).copied().collect();
        dividers.sort_by(f64::total_cmp);
        dividers.dedup();
        let mut columns = Self { all: Vec::new(), dividers };
        columns.gather(lines);
        columns.join(lines, false);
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
            if !columns.join(lines, true) {
                break;
            }
        }
        columns
    }

    /// The columns that a cell stands in. A price has one: where it ends flush, or most of it lies.
    pub(super) fn of(&self, cell: &Phrase) -> Range<usize> {
        let span = self.reached(cell);
        if span.len() == 1 || !cell.is_price() {
            return span;
        }
        let last = span.end - 1;
        let is_flush = (self.all[last].right - cell.right).abs() < SAME_EDGE;
        let shared = |&index: &usize| {
            self.all[index].right.min(cell.right) - self.all[index].left.max(cell.left)
        };
        let column = span
            .max_by(|a, b| shared(a).total_cmp(&shared(b)))
            .filter(|_| !is_flush)
            .unwrap_or(last);
        column..column + 1
    }

    /// The columns that a cell reaches into, or else the nearest.
    fn reached(&self, cell: &Phrase) -> Range<usize> {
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

    /// Where each lies on a page of this width.
    pub(super) fn shares_of(&self, width: f64) -> Vec<Range<f64>> {
        self.all.iter().map(|column| column.left / width..column.right / width).collect()
    }

    /// The columns whose centres lie between two edges.
    pub(super) fn within(&self, left: f64, right: f64) -> Range<usize> {
        let count = |edge| self.all.partition_point(|column| column.centre() < edge);
        count(left)..count(right)
    }

    /// Whether a line of a cell in these columns has no room for the first word of the next.
    pub(super) fn is_full(&self, span: &Range<usize>, line: &Phrase, next: &Phrase) -> bool {
        let room = self.all[span.end - 1].right - self.all[span.start].left;
        let word = next.words[0];
        line.width() + NARROW_GAP * word.size + word.right - word.left > room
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
        for (line, is_minor) in lines.iter().zip(are_minor(lines)) {
            for cell in &line.phrases {
                let slack = cell.size / 2.0;
                let is_across = self.is_divided(cell.left + slack, cell.right - slack);
                cells.push((is_minor || is_across, cell));
            }
        }
        cells.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.width().total_cmp(&b.1.width())));
        self.all.clear();
        for (may_span, cell) in cells {
            let met = self.met(cell);
            if met.is_empty() && self.all.len() < MAX_COLUMNS {
                self.all.insert(met.start, Column { left: cell.left, right: cell.right });
            } else if let ([column], false) = (&mut self.all[met], may_span) {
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
        let (is_number, is_prose) = (cell.is_number(), cell.is_prose());
        let is_border = |one: &Word, next: &Word| {
            let slack = ALIGNED * one.size;
            let after = self.all.partition_point(|column| column.left < one.right - slack);
            let [.., before] = &self.all[..after] else { return false };
            let Some(after) = self.all.get(after) else { return false };
            let is_in_gutter = next.left > before.right - slack
                && cell.left < before.right
                && cell.right > after.left;
            let is_same = |a: f64, b: f64| (a - b).abs() < SAME_EDGE;
            let is_aligned = is_same(one.right, before.right) || is_same(next.left, after.left);
            let is_wide = gap(one, next) >= NARROW_GAP && !is_typed_space(one, next);
            let are_figures = is_figure(one) && is_figure(next);
            let ends_number = is_figure(one) && is_number && gap(one, next) >= NARROW_GAP;
            let is_flush = is_same(one.right, before.right) && is_same(cell.right, after.right)
                || is_same(cell.left, before.left) && is_same(next.left, after.left);
            let is_hinted = is_wide
                || is_flush
                || ends_number && cells_in_line > 2
                || !next.follows(one)
                || is_aligned && cells_in_line > 2;
            is_in_gutter
                && gap(one, next) > SPACE
                && !are_one_number(one, next)
                && (is_wide || !one.text.ends_with(','))
                && (is_hinted && !is_prose || is_aligned && (is_wide || are_figures))
        };
        cell.words.chunk_by(|one, next| !is_border(one, next)).map(Phrase::new).collect()
    }

    fn tally(&self, lines: &[Line]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.all.len()];
        let mut is_in_body = false;
        for (line, is_minor) in lines.iter().zip(are_minor(lines)) {
            is_in_body |= line.phrases.iter().any(Phrase::is_number);
            let mut before = None;
            for cell in &line.phrases {
                let span = self.reached(cell);
                if span.len() == 1 {
                    let tally = &mut tallies[span.start];
                    tally.cells += 1;
                    tally.in_body += usize::from(is_in_body);
                    tally.numbers += usize::from(cell.is_number());
                    tally.markers += usize::from(span.start == 0 && cell.is_marker());
                    tally.notes += usize::from(is_minor && is_in_body && !cell.is_value());
                }
                if before == Some(span.start) && !is_minor {
                    tallies[span.start - 1].parted += 1;
                }
                for tally in &mut tallies[span.start..span.end - 1] {
                    tally.crossed += usize::from(!is_minor);
                    tally.is_ever_crossed = true;
                }
                before = Some(span.end);
            }
        }
        // The cells of a header stand side by side even where their lines interlock.
        let head = &lines
            [..lines.iter().take_while(|line| !line.phrases.iter().any(Phrase::is_number)).count()];
        for row in
            head.chunk_by(|above, below| above.pitch(below) < HALF_LINE).filter(|row| row.len() > 1)
        {
            let mut is_filled = vec![false; self.all.len()];
            for span in row.iter().flat_map(|line| &line.phrases).map(|cell| self.reached(cell)) {
                is_filled[span.start] |= span.len() == 1;
            }
            for (tally, pair) in tallies.iter_mut().zip(is_filled.windows(2)) {
                tally.parted = tally.parted.max(usize::from(pair[0] && pair[1]));
            }
        }
        tallies
    }

    /// Joins neighbours that are one column, such as a header on the left and amounts on the right.
    /// With `heeds_crossings`, cells across a border speak against it. Says whether any were joined.
    fn join(&mut self, lines: &[Line], heeds_crossings: bool) -> bool {
        let tallies = self.tally(lines);
        let rows = lines.iter().filter(|line| line.dividers.len() >= GRID_DIVIDERS).count();
        let is_grid = rows * 2 > lines.len();
        let is_one = |index: usize| {
            let (one, next) = (tallies[index], tallies[index + 1]);
            let are_numbers = one.numbers >= 2 && next.numbers >= 2;
            let distance = self.all[index + 1].left - self.all[index].right;
            let is_note = |tally: Tally| tally.notes == tally.cells;
            let are_apart = (one.cells.min(next.cells) >= 2 || is_note(one) || is_note(next))
                && distance > MAX_OFFSET * lines[0].size;
            let is_tail = next.cells == 1
                && next.in_body == 1
                && one.is_ever_crossed
                && distance < lines[0].size;
            let is_crossed = is_tail || one.crossed > one.parted && next.numbers * 2 <= next.cells;
            // The words of a justified cell line up now and then.
            let is_stray = is_grid && one.parted * 2 < rows && next.numbers * 3 <= next.cells;
            let is_numbering = one.markers == one.cells && one.crossed >= 2 && next.numbers == 0;
            !self.is_divided(self.all[index].centre(), self.all[index + 1].centre())
                && (one.parted == 0 && !are_numbers && !are_apart
                    || heeds_crossings && (is_crossed || is_numbering || is_stray))
        };
        let pairs = best_pairs(&self.all, is_one);
        for &first in pairs.iter().rev() {
            self.all[first].right = self.all.remove(first + 1).right;
        }
        !pairs.is_empty()
    }
}

/// The first columns of the pairs to join: the most pairs, and of those the closest. The nearest
/// neighbour alone would not do, as an amount may be closer to the next header than to its own.
fn best_pairs(columns: &[Column], may_join: impl Fn(usize) -> bool) -> Vec<usize> {
    #[derive(Clone, Default)]
    struct Choice {
        firsts: Vec<usize>,
        distance: f64,
    }
    // The best choices among the columns before the one at hand, and among those up to it.
    let (mut before, mut best) = (Choice::default(), Choice::default());
    for (first, pair) in columns.windows(2).enumerate() {
        let mut joined = std::mem::replace(&mut before, best.clone());
        joined.firsts.push(first);
        joined.distance += pair[1].left - pair[0].right;
        if may_join(first)
            && (joined.firsts.len(), -joined.distance) > (best.firsts.len(), -best.distance)
        {
            best = joined;
        }
    }
    best.firsts
}

/// For each line, whether it says little about the columns: a note, or a total under the items.
fn are_minor(lines: &[Line]) -> impl Iterator<Item = bool> {
    let (mut most, mut has_items) = (0, false);
    lines.iter().map(move |line| {
        let cells = line.phrases.len();
        let numbers = line.phrases.iter().filter(|cell| cell.is_number()).count();
        most = cells.max(most);
        has_items |= numbers > 1;
        let is_total = has_items && numbers == 1 && line.phrases[cells - 1].is_price();
        cells == 1 || is_total || cells <= TOTAL_CELLS && most > TOTAL_CELLS
    })
}
