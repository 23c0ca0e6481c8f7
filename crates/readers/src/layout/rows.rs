//! Which lines of a table's body make one row. Two values in a column never do.

use super::columns::Columns;
use super::lines::{ALIGNED, BLANK_LINE, CLEARLY, HALF_LINE, Phrase};
use super::table::{Cell, Row, TableLine};

/// In font sizes, between baselines: the lines of a cell lie no further apart.
const MAX_LEADING: f64 = 1.75;
/// In font sizes, between baselines: lines that lie closer have no room for a cell's padding.
const TIGHT_LEADING: f64 = 1.25;
/// More lines between two level rules, with no upright ones, are several rows.
const MAX_ROW_LINES: usize = 8;

pub(super) fn of<'a>(lines: &[TableLine<'a, '_>], columns: &Columns) -> Vec<Row<'a>> {
    let row_pitch = row_pitch(lines);
    let mut rows: Vec<Row> = Vec::new();
    // The first line of each row.
    let mut tops: Vec<&TableLine> = Vec::new();
    for band in lines.chunk_by(|_, next| next.rules.is_empty()) {
        let records = band.iter().filter(|line| line.has_stub() && line.has_values()).count();
        let is_short = band.len() < lines.len() && band.len() <= MAX_ROW_LINES;
        let is_ruled = records < 2 && (is_short || band[0].is_divided());
        let has_ties = band.iter().any(|line| line.is_tied);
        for (index, line) in band.iter().enumerate() {
            let goes_on = |row: &Row| {
                let joint = Joint::new(row, &band[index - 1..], columns);
                !joint.repeats()
                    && if is_ruled {
                        joint.holds_between_rules()
                    } else {
                        joint.holds(row_pitch, has_ties)
                    }
            };
            match rows.last_mut() {
                Some(row) if index > 0 && (line.is_tied || goes_on(row)) => add(row, line),
                _ => {
                    rows.push(line.cells.clone());
                    tops.push(line);
                }
            }
        }
    }
    for column in 0..columns.all.len() {
        join_spanned_rows(&mut rows, &tops, column, columns);
    }
    rows
}

/// In font sizes: how far a row with values usually lies below the line above.
fn row_pitch(lines: &[TableLine]) -> f64 {
    let is_start = |pair: &&[TableLine]| pair[1].has_stub() && pair[1].cells.len() > 1;
    let pitch = |pair: &[TableLine]| pair[0].line.pitch(pair[1].line);
    super::median(lines.windows(2).filter(is_start).map(pitch)).unwrap_or(0.0)
}

fn at<'r, 'a>(row: &'r Row<'a>, column: usize) -> Option<&'r Cell<'a>> {
    row.binary_search_by_key(&column, |cell| cell.columns.start).ok().map(|index| &row[index])
}

fn add<'a>(row: &mut Row<'a>, line: &TableLine<'a, '_>) {
    for cell in &line.cells {
        match row.binary_search_by_key(&cell.columns.start, |cell| cell.columns.start) {
            Ok(index) => row[index].lines.push(cell.first().clone()),
            Err(index) => row.insert(index, cell.clone()),
        }
    }
}

/// A cell of a row, and the phrase below it in the next line.
struct Stack<'a> {
    above: &'a Cell<'a>,
    below: &'a Phrase<'a>,
    /// Whether the phrase's first word had no room at the end of the cell.
    is_full: bool,
}

impl Stack<'_> {
    /// Whether the wording shows that the phrase goes on with the cell.
    fn reads_on(&self) -> bool {
        let is_sentence = !self.above.first().starts_midway() || self.above.last().words.len() > 2;
        self.below.starts_midway() && is_sentence || self.above.last().ends_midway()
    }

    /// In font sizes, between baselines.
    fn leading(&self) -> f64 {
        (self.below.baseline - self.above.last().baseline) / self.below.size
    }

    /// In font sizes: how much further to the right the phrase starts.
    fn indent(&self) -> f64 {
        (self.below.left - self.above.first().left) / self.below.size
    }
}

/// Where a row meets the line below it.
struct Joint<'a> {
    row: &'a Row<'a>,
    line: &'a TableLine<'a, 'a>,
    /// The line after that, unless a rule lies between.
    next: Option<&'a TableLine<'a, 'a>>,
    /// In font sizes: how far the line lies below the one before it.
    pitch: f64,
    stacks: Vec<Stack<'a>>,
}

impl<'a> Joint<'a> {
    /// The lines start with the row's last, and there are at least two.
    fn new(row: &'a Row<'a>, lines: &'a [TableLine<'a, 'a>], columns: &Columns) -> Self {
        let line = &lines[1];
        let stack = |cell: &'a Cell<'a>| {
            let (above, below) = (at(row, cell.columns.start)?, cell.first());
            Some(Stack {
                above,
                below,
                is_full: columns.is_full(&above.columns, above.last(), below),
            })
        };
        let stacks = line.cells.iter().filter_map(stack).collect();
        Self { row, line, next: lines.get(2), pitch: lines[0].line.pitch(line.line), stacks }
    }

    fn next_pitch(&self) -> f64 {
        self.next.map_or(f64::INFINITY, |next| self.line.line.pitch(next.line))
    }

    /// The stack in the first column.
    fn stub(&self) -> Option<&Stack<'a>> {
        self.stacks.first().filter(|stack| stack.above.columns.start == 0)
    }

    fn reads_on(&self) -> bool {
        self.stacks.iter().any(Stack::reads_on)
    }

    fn is_full(&self) -> bool {
        self.stacks.iter().all(|stack| stack.is_full)
    }

    /// Whether the line would give a cell a second value or label. A remark in brackets is none.
    fn repeats(&self) -> bool {
        self.stacks.iter().any(|&Stack { above, below, .. }| {
            let is_remark =
                below.starts_midway() && !above.first().starts_midway() && !self.line.has_stub();
            below.is_value() && above.first().is_value() && !is_remark
                || below.is_label() && (above.last().is_label() || above.last().is_number())
        })
    }

    /// Where rules part the rows, a line needs a reason to start another.
    fn holds_between_rules(&self) -> bool {
        let is_grid = self.line.is_divided();
        let is_record = self.stub().is_some() && self.line.cells.len() > 1
            || !is_grid && self.stacks.len() > 1 && self.pitch >= HALF_LINE;
        let is_begun = matches!(&self.row[..], [cell] if !cell.last().is_label());
        let is_wrapped = is_begun || self.reads_on() || is_grid && self.is_full();
        let is_after_gap =
            self.pitch > BLANK_LINE && self.pitch * CLEARLY > self.next_pitch().min(BLANK_LINE);
        !is_record || is_wrapped && !is_after_gap
    }

    /// Without rules, a line needs a reason to go on with the row.
    fn holds(&self, row_pitch: f64, has_ties: bool) -> bool {
        let Self { row, line, pitch, .. } = *self;
        if pitch < HALF_LINE {
            return self.stacks.len() < 2 || self.reads_on();
        }
        // Where cells are drawn whole, the line would be tied if it went on with an earlier cell.
        let is_untied = has_ties
            && row.len() > 1
            && line.cells[0].columns.start < row[row.len() - 1].columns.start;
        let leads_next = self.next_pitch() < pitch * CLEARLY
            && self.next.is_some_and(|next| next.cells.len() > line.cells.len())
            && !line.has_values();
        if is_untied || leads_next || pitch > MAX_LEADING {
            return false;
        }
        let is_tight =
            self.stacks.iter().map(Stack::leading).fold(pitch, f64::max) < row_pitch * CLEARLY;
        let has_values = row.iter().any(Cell::is_inner_value);
        let adds_values = has_values && line.has_values();
        if let Some(stub) = self.stub() {
            let is_lone = line.cells.len() == 1 || row.len() == 1;
            let is_wrapped = stub.reads_on()
                || is_tight && stub.indent() > -ALIGNED && (is_lone || self.is_full())
                || is_lone && has_values && stub.is_full && stub.indent() > ALIGNED;
            return is_wrapped && !adds_values;
        }
        if adds_values && self.stacks.len() < line.cells.len() {
            return false;
        } else if self.stacks.is_empty() {
            return is_tight || row.len() == 1 && line.has_values() && at(row, 0).is_none();
        }
        let is_under_number =
            |stack: &Stack| stack.above.last().is_number() && !stack.below.starts_midway();
        let is_wrapped = is_tight
            || self.reads_on()
            || has_values && !adds_values
            || line.cells.len() == 1 && self.is_full();
        is_wrapped && !line.has_stub() && !self.stacks.iter().any(is_under_number)
    }
}

/// Where the rules of a grid leave a column out, its cell spans rows. Its text goes in the first.
fn join_spanned_rows(rows: &mut [Row], tops: &[&TableLine], column: usize, columns: &Columns) {
    let is_open = |top: &TableLine| {
        !top.rules.is_empty() && top.is_divided() && !top.is_ruled_off(column, columns)
    };
    let mut start = 0;
    for tops in tops.chunk_by(|_, next| is_open(next)) {
        let spanned = &mut rows[start..start + tops.len()];
        start += tops.len();
        let cells: Vec<&Cell> = spanned.iter().filter_map(|row| at(row, column)).collect();
        let ([first, ..], [_, _, ..]) = (&cells[..], tops) else { continue };
        let is_one = cells.windows(2).all(|pair| {
            let pitch = (pair[1].first().baseline - pair[0].last().baseline) / pair[1].first().size;
            !pair[1].first().is_value()
                && (pair[1].first().starts_midway()
                    || pair[0].last().ends_midway()
                    || pitch < TIGHT_LEADING)
        });
        let last_top = tops[tops.len() - 1].line;
        let is_at_foot = first.first().baseline > last_top.middle();
        if !is_one || is_at_foot {
            continue;
        }
        let mut joined = Cell { columns: first.columns.clone(), lines: Vec::new() };
        for row in spanned.iter_mut() {
            if let Ok(index) = row.binary_search_by_key(&column, |cell| cell.columns.start) {
                joined.lines.extend(row.remove(index).lines);
            }
        }
        let place = spanned[0].partition_point(|cell| cell.columns.start < column);
        spanned[0].insert(place, joined);
    }
}
