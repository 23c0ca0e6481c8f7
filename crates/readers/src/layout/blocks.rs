//! Which lines of a region make a table.

use std::ops::Range;

use super::lines::{Line, Phrase};
use super::rules::Rules;
use super::table::Table;

/// In font sizes, between baselines: lines that lie closer need little else to be of one table.
const NEAR: f64 = 1.9;
/// In font sizes, between baselines: lines further apart must have their cells well aligned.
const FAR: f64 = 3.6;
/// In font sizes: how far the edges or the centres of two cells of a column differ at most.
const ALIGNED: f64 = 0.3;
/// In points: how far the pieces of one upright rule differ at most.
const SAME_DIVIDER: f64 = 2.5;
/// How many lines of a single cell may lie between two rows.
const MAX_LONE_LINES: usize = 16;
/// How many of those may reach across the columns.
const MAX_NOTES: usize = 3;
/// How many lines of several cells a header has at most.
const HEADER_ROWS: usize = 4;
/// How many of a table's last rows a line is compared with.
const RECENT: usize = 6;

pub(super) enum Block<'a> {
    Text(Vec<Line<'a>>),
    Table(Table<'a>),
}

/// The blocks from the top down.
pub(super) fn split<'a>(lines: Vec<Line<'a>>, rules: &Rules) -> Vec<Block<'a>> {
    let mut tables = Vec::new();
    let (mut taken, mut next) = (0, 0);
    while let Some(first) = (next..lines.len()).find(|&index| is_row(&lines[index])) {
        let rows = Growth::new(&lines, first, rules).grow();
        let extent = with_edges(&lines, rows.clone(), taken, rules);
        next = rows.end;
        if let Some(table) = Table::new(&lines[extent.clone()], rules) {
            (taken, next) = (extent.end, extent.end);
            tables.push((extent, table));
        }
    }
    let mut blocks = Vec::new();
    let (mut rest, mut done) = (lines.into_iter(), 0);
    for (extent, table) in tables {
        let mut text: Vec<_> = rest.by_ref().take(extent.end - done).collect();
        text.truncate(extent.start - done);
        blocks.extend([Block::Text(text), Block::Table(table)]);
        done = extent.end;
    }
    blocks.push(Block::Text(rest.collect()));
    blocks
}

fn is_row(line: &Line) -> bool {
    line.phrases.len() > 1 || !line.dividers.is_empty()
}

/// A table that takes in row after row.
struct Growth<'a> {
    lines: &'a [Line<'a>],
    rules: &'a Rules,
    /// The lines that have several cells, or dividers.
    rows: Vec<usize>,
    /// The last of the rows with the most cells.
    fullest: &'a Line<'a>,
    /// In font sizes: how far the last row lies below the line above it.
    pitch: f64,
}

impl<'a> Growth<'a> {
    fn new(lines: &'a [Line<'a>], first: usize, rules: &'a Rules) -> Self {
        Self { lines, rules, rows: vec![first], fullest: &lines[first], pitch: 0.0 }
    }

    fn grow(mut self) -> Range<usize> {
        let mut last = self.rows[0];
        loop {
            let mut following = (last + 1..self.lines.len()).take(MAX_LONE_LINES + 1);
            let next = following.find(|&index| is_row(&self.lines[index]));
            let Some(next) = next.filter(|&next| self.takes(&self.lines[last..=next])) else {
                return self.rows[0]..last + 1;
            };
            if self.lines[next].phrases.len() >= self.fullest.phrases.len() {
                self.fullest = &self.lines[next];
            }
            self.rows.push(next);
            self.pitch = self.lines[next - 1].pitch(&self.lines[next]);
            last = next;
        }
    }

    /// Whether the table goes on over these lines, from its last row to a new one.
    fn takes(&self, stretch: &[Line]) -> bool {
        let [last, lone @ .., next] = stretch else { return false };
        let pitch = stretch.windows(2).map(|pair| pair[0].pitch(&pair[1])).fold(0.0, f64::max);
        let uprights = self.rules.upright_between(f64::NEG_INFINITY, f64::INFINITY);
        let mut joining =
            uprights.iter().filter(|rule| rule.passes(last.middle()) && rule.passes(next.middle()));
        let (is_ruled, is_next_ruled) = (!last.dividers.is_empty(), !next.dividers.is_empty());
        if is_ruled && is_next_ruled {
            if joining.clone().any(|rule| last.dividers.contains(&rule.at)) {
                return true;
            }
            let are_alike = is_within(&last.dividers, &next.dividers)
                || is_within(&next.dividers, &last.dividers);
            let is_framed = joining.next().is_some() && lone.len() <= 2;
            if are_alike && (is_framed || lone.is_empty() && pitch < FAR * 0.75) {
                return true;
            } else if self.is_closed(last, &stretch[1]) && !is_framed {
                return false;
            }
        }

        let recent = self.rows.iter().rev().take(RECENT).map(|&row| &self.lines[row]);
        let known = || recent.clone().chain([self.fullest]);
        let is_aligned = |cell: &&Phrase| {
            let mut above = known().flat_map(|row| row.between(cell.left, cell.right));
            above.any(|other| cell.is_aligned_with(other, ALIGNED))
        };
        let aligned = next.phrases.iter().filter(is_aligned).count();
        let fits = known().any(|row| fit(row, next));
        let is_sure =
            fit(self.fullest, next) && aligned >= 3 && aligned * 3 >= next.phrases.len() * 2;

        let has_numbers = |line: &Line| line.phrases[1..].iter().any(Phrase::is_number);
        let is_under_header = self.rows.len() <= HEADER_ROWS
            && !recent.clone().any(has_numbers)
            && has_numbers(next)
            && next.phrases.len() >= 3
            && fits;
        let is_total =
            next.phrases.last().is_some_and(|cell| cell.is_number() && is_aligned(&cell));

        let spans = |line: &&Line| {
            let cell = &line.phrases[0];
            line.left() < self.fullest.phrases[0].right
                && [self.fullest, next]
                    .iter()
                    .any(|row| row.between(cell.left, cell.right).len() > 1)
        };
        let notes = lone.iter().filter(spans).count();
        if notes > 0 {
            let is_caption = lone.iter().any(|line| line.phrases[0].is_caption());
            return !is_caption
                && notes <= MAX_NOTES
                && (is_sure && has_numbers(next) || is_under_header);
        }
        // Items may start far below their header, and totals far below the items.
        if pitch > FAR {
            let is_as_usual = self.pitch > 0.0 && pitch < self.pitch * 1.3;
            return is_sure && has_numbers(next) || is_under_header || is_as_usual && is_total;
        }
        if pitch > NEAR || !lone.is_empty() || self.is_closed(last, next) {
            let stubs =
                recent.clone().filter(|row| row.left() < self.fullest.phrases[0].right).count();
            let is_other =
                next.phrases.len() > self.fullest.phrases.len() || aligned * 2 < next.phrases.len();
            let has_body = stubs >= 2
                && (recent.clone().any(has_numbers)
                    || next.phrases.len() >= 2 * self.fullest.phrases.len());
            if has_body && is_other && !has_numbers(next) {
                return false;
            }
            let is_tier = self.rows.len() <= HEADER_ROWS
                && last.left() > next.phrases[0].right
                && pitch < FAR * 0.75;
            return fits || is_total || is_tier;
        }
        known().any(|row| share_gutter(row, next)) || is_ruled || is_next_ruled
    }

    /// Whether a rule as wide as both lines lies between them.
    fn is_closed(&self, above: &Line, below: &Line) -> bool {
        let left = self.fullest.left().min(below.left());
        is_ruled_off(above, below, left..self.fullest.right().max(below.right()), self.rules)
    }
}

fn is_ruled_off(above: &Line, below: &Line, width: Range<f64>, rules: &Rules) -> bool {
    let slack = 2.0 * above.size;
    let mut parting = rules.parting(above, below).iter();
    parting.any(|rule| rule.from < width.start + slack && rule.to > width.end - slack)
}

fn is_within(dividers: &[f64], others: &[f64]) -> bool {
    dividers.iter().all(|&x| {
        let next = others.partition_point(|&other| other < x - SAME_DIVIDER);
        others.get(next).is_some_and(|&other| other < x + SAME_DIVIDER)
    })
}

/// Whether the cells of two lines stand under each other one by one, with few exceptions.
fn fit(one: &Line, other: &Line) -> bool {
    let count = |line: &Line, across: &Line, least: usize| {
        let meets = |cell: &&Phrase| across.between(cell.left, cell.right).len() >= least;
        line.phrases.iter().filter(meets).count()
    };
    let fewer = one.phrases.len().min(other.phrases.len());
    let met = count(one, other, 1).min(count(other, one, 1));
    let clashes = count(one, other, 2) + count(other, one, 2);
    met >= fewer.min(2) && met * 2 >= fewer && clashes * 3 <= fewer
}

/// Whether a gap between two cells goes on through the other line.
fn share_gutter(one: &Line, other: &Line) -> bool {
    one.phrases.windows(2).any(|pair| {
        let (left, right) = (pair[0].right, pair[1].left);
        !matches!(other.between(left, right), [cell] if cell.left <= left && cell.right >= right)
    })
}

/// Adds the lone lines that start the header's cells, and those that end the last row's.
fn with_edges(lines: &[Line], rows: Range<usize>, taken: usize, rules: &Rules) -> Range<usize> {
    let table = &lines[rows.clone()];
    let Some(fullest) = table.iter().max_by_key(|line| line.phrases.len()) else { return rows };
    let width = fullest.left()..fullest.right();
    let is_attached = |above: &Line, below: &Line| {
        above.pitch(below) < NEAR && !is_ruled_off(above, below, width.clone(), rules)
    };
    let is_lone = |line: &Line| {
        !is_row(line)
            && line.right() > width.start
            && line.left() < width.end
            && (line.size / fullest.size - 1.0).abs() < 0.3
    };
    let Range { mut start, mut end } = rows;
    while start > taken
        && is_lone(&lines[start - 1])
        && is_attached(&lines[start - 1], &lines[start])
    {
        let line = &lines[start - 1];
        let is_half_line = line.pitch(&lines[start]) < 0.9;
        if line.left() < fullest.phrases[0].right && !is_half_line || line.phrases[0].is_caption() {
            break;
        }
        start -= 1;
    }
    while end < lines.len() && is_lone(&lines[end]) && is_attached(&lines[end - 1], &lines[end]) {
        let cell = &lines[end].phrases[0];
        let is_half_line = lines[end - 1].pitch(&lines[end]) < 0.9;
        let is_inner = cell.left > fullest.phrases[0].right;
        let is_in_column = fullest.between(cell.left, cell.right).len() == 1;
        let is_flush = (cell.left - lines[end - 1].left()).abs() < ALIGNED * cell.size;
        let is_framed = !lines[end - 1].dividers.is_empty();
        if is_framed
            || !(is_in_column && (is_inner || is_half_line || is_flush || cell.starts_midway()))
        {
            break;
        }
        end += 1;
    }
    start..end
}
