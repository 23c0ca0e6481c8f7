//! Which lines of a region make a table.

use std::ops::Range;

use super::columns::MAX_COLUMNS;
use super::lines::{ALIGNED, CLEARLY, HALF_LINE, Line, Phrase};
use super::rules::{Rule, Rules};
use super::table::Table;
use super::wording::FIELDS;

/// In font sizes, between baselines: lines that lie closer need little else to be of one table.
const NEAR: f64 = 1.9;
/// In font sizes, between baselines: the rows of a padded table lie no further apart.
const ROOMY: f64 = 2.7;
/// In font sizes, between baselines: lines further apart must have their cells well aligned.
const FAR: f64 = 3.6;

/// A line whose size differs from the table's by this share is its title or its note.
const OTHER_SIZE: f64 = 0.3;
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
    (line.phrases.len() > 1 || !line.dividers.is_empty()) && line.phrases.len() < MAX_COLUMNS
}

/// Whether a line has a number after its first cell.
fn has_numbers(line: &Line) -> bool {
    line.phrases[1..].iter().any(Phrase::is_number)
}

/// The way from the last row of a table to one that may be its next.
struct Step<'a> {
    last: &'a Line<'a>,
    lone: &'a [Line<'a>],
    next: &'a Line<'a>,
    /// In font sizes: the widest between any two of these lines.
    pitch: f64,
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
            let Some(next) = next.filter(|&next| self.takes(last, next)) else {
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

    /// Whether the table goes on from its last row to a new one, over the lone lines between.
    fn takes(&self, last: usize, next: usize) -> bool {
        let pairs = self.lines[last..=next].windows(2);
        let step = Step {
            last: &self.lines[last],
            lone: &self.lines[last + 1..next],
            next: &self.lines[next],
            pitch: pairs.map(|pair| pair[0].pitch(&pair[1])).fold(0.0, f64::max),
        };
        if step.pitch < HALF_LINE {
            return true;
        }
        self.by_dividers(&step).unwrap_or_else(|| !self.starts_header(next) && self.by_cells(&step))
    }

    /// What the upright rules say, if both rows have some and they say anything.
    fn by_dividers(&self, &Step { last, lone, next, pitch }: &Step) -> Option<bool> {
        if last.dividers.is_empty() || next.dividers.is_empty() {
            return None;
        }
        let is_joining = |rule: &&Rule| rule.passes(last.middle()) && rule.passes(next.middle());
        let mut joining = self.rules.upright().iter().filter(is_joining).peekable();
        let is_framed = joining.peek().is_some() && lone.len() <= MAX_NOTES;
        if joining.any(|rule| last.dividers.binary_search_by(|x| x.total_cmp(&rule.at)).is_ok()) {
            return Some(true);
        }
        let are_alike =
            is_within(&last.dividers, &next.dividers) || is_within(&next.dividers, &last.dividers);
        let is_section = lone.len() == 1
            && (next.phrases.len() == 1 && self.has_stub(next) || has_numbers(next));
        if are_alike && (is_framed || pitch < ROOMY && (lone.is_empty() || is_section)) {
            return Some(true);
        }
        (!is_framed && self.is_closed(last, lone.first().unwrap_or(next))).then_some(false)
    }

    /// Whether the header of a table with more columns starts at this line.
    fn starts_header(&self, first: usize) -> bool {
        let lines = &self.lines[first..self.lines.len().min(first + HEADER_ROWS)];
        let block = lines.chunk_by(|above, below| above.pitch(below) < NEAR).next().unwrap_or(&[]);
        let mut header = block.iter().take_while(|line| !has_numbers(line));
        header.any(|line| line.phrases.len() > self.fullest.phrases.len() && self.has_body(line))
    }

    /// What the places of the cells say. The further the next row is, the better it must fit.
    fn by_cells(&self, &Step { last, lone, next, pitch }: &Step) -> bool {
        let cells = next.phrases.len();
        let aligned = next.phrases.iter().filter(|cell| self.is_aligned(cell)).count();
        let is_sure = has_numbers(next)
            && aligned >= 3
            && aligned * 3 >= cells * 2
            && fit(self.fullest, next);
        let is_total =
            next.phrases.last().is_some_and(|cell| cell.is_number() && self.is_aligned(cell));
        let is_note = |line: &&Line| {
            let spans = |row: &Line| row.between(line.left(), line.right()).len() > 1;
            self.has_stub(line) && (spans(self.fullest) || spans(next))
        };
        let notes = lone.iter().filter(is_note).count();
        if notes > 0 {
            let has_caption = lone.iter().any(|line| line.phrases[0].is_caption());
            return !has_caption && notes <= MAX_NOTES && (is_sure || self.is_header_of(next));
        }
        if pitch > FAR {
            return is_sure || self.is_header_of(next) || is_total && pitch * CLEARLY < self.pitch;
        }
        let (was_ruled, is_ruled) = (!last.dividers.is_empty(), !next.dividers.is_empty());
        if pitch < NEAR
            && lone.is_empty()
            && (was_ruled || !is_ruled)
            && !self.is_closed(last, next)
        {
            return was_ruled || self.known().any(|row| share_gutter(row, next));
        }
        if self.has_body(next) && !has_numbers(next) && aligned * 2 < cells {
            return false;
        }
        let is_tier =
            self.rows.len() <= HEADER_ROWS && last.left() > next.phrases[0].right && pitch < ROOMY;
        is_tier || is_total || self.known().any(|row| fit(row, next)) || self.is_header_of(next)
    }

    fn recent(&self) -> impl Iterator<Item = &Line<'a>> {
        self.rows.iter().rev().take(RECENT).map(|&row| &self.lines[row])
    }

    /// The rows that a new one is compared with.
    fn known(&self) -> impl Iterator<Item = &Line<'a>> {
        self.recent().chain([self.fullest])
    }

    fn is_aligned(&self, cell: &Phrase) -> bool {
        let mut above = self.known().flat_map(|row| row.between(cell.left, cell.right));
        above.any(|other| cell.is_aligned_with(other))
    }

    /// Whether a line starts in the first column.
    fn has_stub(&self, line: &Line) -> bool {
        line.left() < self.fullest.phrases[0].right
    }

    /// Whether the table so far is more than the upper lines of a header that goes on in `next`.
    fn has_body(&self, next: &Line) -> bool {
        let has_stub = |row: &&Line| self.has_stub(row) && row.left() < next.phrases[0].right;
        let stubs = self.recent().filter(has_stub).count();
        let fields = self.recent().filter(|row| row.is_field()).count();
        fields >= FIELDS || stubs >= 3 || stubs == 2 && self.recent().any(has_numbers)
    }

    /// Whether the table so far is only a header, and this line may be its first item.
    fn is_header_of(&self, line: &Line) -> bool {
        let cells = line.phrases.len();
        if self.rows.len() > HEADER_ROWS
            || cells < 3
            || !has_numbers(line)
            || self.recent().any(has_numbers)
        {
            return false;
        }
        // Amounts on the right need not meet their headers on the left.
        let has_same_edge = |row: &Line| {
            (line.left() - row.left()).abs().min((line.right() - row.right()).abs())
                < FAR * line.size
        };
        let headers: usize = self.recent().map(|row| row.phrases.len()).sum();
        let is_as_full = headers * 3 >= cells * 2 && self.fullest.phrases.len() * 2 <= cells * 3;
        is_as_full && self.recent().any(|row| !row.dividers.is_empty() || has_same_edge(row))
            || self.recent().any(|row| fit(row, line))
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
            && (line.size / fullest.size - 1.0).abs() < OTHER_SIZE
    };
    let Range { mut start, mut end } = rows;
    while start > taken
        && is_lone(&lines[start - 1])
        && is_attached(&lines[start - 1], &lines[start])
    {
        let line = &lines[start - 1];
        let is_half_line = line.pitch(&lines[start]) < HALF_LINE;
        if line.left() < fullest.phrases[0].right && !is_half_line || line.phrases[0].is_caption() {
            break;
        }
        start -= 1;
    }
    while end < lines.len() && is_lone(&lines[end]) && is_attached(&lines[end - 1], &lines[end]) {
        let cell = &lines[end].phrases[0];
        let is_half_line = lines[end - 1].pitch(&lines[end]) < HALF_LINE;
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
