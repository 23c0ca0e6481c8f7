//! A table: its lines laid on its columns, and whether they deserve the name.

use std::ops::Range;

use super::columns::Columns;
use super::lines::{Line, Phrase};
use super::rules::{Rule, Rules};
use super::{header, rows};

/// In font sizes: how far the edges or the centres of two cells of a column differ at most.
const ALIGNED: f64 = 0.3;

pub(super) struct Table<'a> {
    pub(super) rows: Vec<Row<'a>>,
    pub(super) columns: Columns,
}

/// From left to right.
pub(super) type Row<'a> = Vec<Cell<'a>>;

#[derive(Clone)]
pub(super) struct Cell<'a> {
    pub(super) columns: Range<usize>,
    /// From the top down. There is at least one.
    pub(super) lines: Vec<Phrase<'a>>,
}

impl<'a> Cell<'a> {
    pub(super) fn first(&self) -> &Phrase<'a> {
        &self.lines[0]
    }

    pub(super) fn last(&self) -> &Phrase<'a> {
        &self.lines[self.lines.len() - 1]
    }

    pub(super) fn meets(&self, columns: &Range<usize>) -> bool {
        self.columns.start < columns.end && columns.start < self.columns.end
    }
}

/// A line of a table, whose cells have their columns.
pub(super) struct Strip<'a, 'b> {
    pub(super) line: &'b Line<'a>,
    pub(super) cells: Row<'a>,
    /// The level rules between it and the line above.
    pub(super) rules: Vec<Rule>,
}

impl Strip<'_, '_> {
    /// Whether a rule above it passes over this column.
    pub(super) fn is_ruled_off(&self, column: usize, columns: &Columns) -> bool {
        self.rules.iter().any(|rule| rule.passes(columns.all[column].centre()))
    }

    pub(super) fn has_stub(&self) -> bool {
        self.cells[0].columns.start == 0
    }

    /// Whether it has a value beyond the first column.
    pub(super) fn has_values(&self) -> bool {
        self.cells.iter().any(|cell| cell.columns.start > 0 && cell.first().is_value())
    }
}

impl<'a> Table<'a> {
    /// There is none if the lines are better read as they stand.
    pub(super) fn new(lines: &[Line<'a>], rules: &Rules) -> Option<Self> {
        if lines.len() < 2 {
            return None;
        }
        let mut lines = lines.to_vec();
        let columns = Columns::new(&mut lines);
        let mut strips: Vec<Strip> = Vec::with_capacity(lines.len());
        for line in &lines {
            let parting = strips.last().map_or(&[][..], |above| rules.parting(above.line, line));
            let is_over_column = |rule: &&Rule| !columns.within(rule.from, rule.to).is_empty();
            let rules = parting.iter().filter(is_over_column).copied().collect();
            strips.push(Strip { line, cells: lay(line, &columns), rules });
        }
        if !is_table(&strips, &columns) {
            return None;
        }
        let (head, body) = strips.split_at(header::length(&strips, &columns));
        let mut rows = header::rows(head, body.first(), &columns);
        rows.extend(rows::of(body, &columns));
        Some(Self { rows, columns })
    }
}

/// Gives each phrase its columns. Those that start in the same column are one cell.
fn lay<'a>(line: &Line<'a>, columns: &Columns) -> Row<'a> {
    let mut cells: Row = Vec::with_capacity(line.phrases.len());
    for phrase in &line.phrases {
        let span = columns.of(phrase);
        match cells.last_mut() {
            Some(cell) if span.start <= cell.columns.start => {
                cell.lines[0].extend(&phrase.words);
                cell.columns.end = cell.columns.end.max(span.end);
            }
            last => {
                if let Some(cell) = last {
                    cell.columns.end = cell.columns.end.min(span.start);
                }
                cells.push(Cell { columns: span, lines: vec![phrase.clone()] });
            }
        }
    }
    cells
}

/// Whether the lines are the labels of a chart: a few, strewn beside a scale or over bars.
fn is_chart(strips: &[Strip], count: usize) -> bool {
    let is_scale = |column: usize| {
        let cells = strips
            .iter()
            .flat_map(|strip| &strip.cells)
            .filter(|cell| cell.columns.start == column);
        let value = |cell: &Cell| {
            let digits = cell.first().letters().filter(|letter| !",%$".contains(*letter));
            digits.collect::<String>().parse::<f64>().ok()
        };
        let values: Vec<f64> = cells.filter_map(value).collect();
        let is_even = |three: &&[f64]| {
            three[0] > three[1] && (three[0] + three[2] - 2.0 * three[1]).abs() < 1e-6
        };
        let even = values.windows(3).filter(is_even).count();
        even >= 3 && even * 3 >= values.len() * 2 - 4
    };
    let (has_left, has_right) = (is_scale(0), is_scale(count - 1));
    let inner = usize::from(has_left)..count - usize::from(has_right);
    let cells = strips
        .iter()
        .flat_map(|strip| &strip.cells)
        .filter(|cell| inner.contains(&cell.columns.start));
    let is_strewn = cells.count() * 2 <= strips.len() * inner.len();
    let lone_numbers = strips.iter().filter(|strip| {
        !strip.has_stub() && strip.cells.iter().all(|cell| cell.first().is_number())
    });
    let has_words =
        strips.iter().any(|strip| strip.cells.len() > 1 && !strip.cells[0].first().is_number());
    is_strewn && (has_left || !has_words && lone_numbers.count() * 2 > strips.len())
}

fn is_table(strips: &[Strip], columns: &Columns) -> bool {
    let count = columns.all.len();
    let rows: Vec<&Strip> = strips.iter().filter(|strip| strip.cells.len() > 1).collect();
    let ruled = strips.iter().filter(|strip| !strip.line.dividers.is_empty()).count();
    let is_ruled = ruled * 2 > strips.len();
    let is_one_row = is_ruled && strips.iter().all(|strip| strip.rules.is_empty());
    if count < 2 || rows.len() < 2 - usize::from(is_ruled) && !is_one_row || is_chart(strips, count)
    {
        return false;
    }
    // A form's labels read as well in lines, and their values seldom share columns.
    let is_field =
        |strip: &&&Strip| strip.cells[0].first().is_label() && !strip.cells[1].first().is_label();
    let is_sparse =
        rows.iter().map(|strip| strip.cells.len()).sum::<usize>() * 3 < rows.len() * count * 2;
    if !is_ruled
        && (count == 2 || is_sparse)
        && rows.iter().filter(is_field).count() * 2 > rows.len()
    {
        return false;
    }
    let mut above: Vec<Option<&Phrase>> = vec![None; count];
    let (mut compared, mut aligned) = (0, 0);
    for cell in rows.iter().flat_map(|strip| &strip.cells).filter(|cell| cell.columns.start > 0) {
        if let Some(other) = above[cell.columns.start].replace(cell.first()) {
            compared += 1;
            aligned += usize::from(cell.first().is_aligned_with(other, ALIGNED));
        }
    }
    let is_headed =
        rows.len() <= 3 && count >= 3 && rows.iter().all(|strip| strip.cells.len() == count);
    is_ruled || is_headed || aligned > 0 && aligned * 3 >= compared
}
