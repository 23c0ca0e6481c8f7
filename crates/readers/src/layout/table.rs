//! A table: its lines laid on its columns, and joined into rows.

use std::ops::Range;

use super::columns::{Columns, MAX_COLUMNS};
use super::lines::{Line, Phrase};
use super::rules::{Rule, Rules};
use super::{header, rows, ties, verdict};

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

    /// Whether it is a value beyond the first column.
    pub(super) fn is_inner_value(&self) -> bool {
        self.columns.start > 0 && self.first().is_value()
    }

    pub(super) fn meets(&self, columns: &Range<usize>) -> bool {
        self.columns.start < columns.end && columns.start < self.columns.end
    }
}

/// A line of a table, whose cells have their columns.
pub(super) struct TableLine<'a, 'b> {
    pub(super) line: &'b Line<'a>,
    pub(super) cells: Row<'a>,
    /// The level rules between it and the line above.
    pub(super) rules: Vec<Rule>,
    /// Whether the order of drawing shows it to be of one row with the line above.
    pub(super) is_tied: bool,
}

impl TableLine<'_, '_> {
    /// Whether a rule above it passes over this column.
    pub(super) fn is_ruled_off(&self, column: usize, columns: &Columns) -> bool {
        self.rules.iter().any(|rule| rule.passes(columns.all[column].centre()))
    }

    pub(super) fn is_divided(&self) -> bool {
        !self.line.dividers.is_empty()
    }

    /// Whether it has a cell in the first column.
    pub(super) fn has_stub(&self) -> bool {
        self.cells[0].columns.start == 0
    }

    pub(super) fn has_values(&self) -> bool {
        self.cells.iter().any(Cell::is_inner_value)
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
        if columns.all.len() >= MAX_COLUMNS {
            return None;
        }
        let mut laid: Vec<TableLine> = Vec::with_capacity(lines.len());
        for line in &lines {
            let parting = laid.last().map_or(&[][..], |above| rules.parting(above.line, line));
            let is_over_column = |rule: &&Rule| !columns.within(rule.from, rule.to).is_empty();
            let rules = parting.iter().filter(is_over_column).copied().collect();
            laid.push(TableLine { line, cells: lay(line, &columns), rules, is_tied: false });
        }
        if !verdict::is_table(&laid, columns.all.len()) {
            return None;
        }
        ties::mark(&mut laid);
        let (head, body) = laid.split_at(header::length(&laid, &columns));
        let mut rows = header::rows(head, &columns);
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
