//! Which lines of a table's body make one row. Two values in a column never do.

use super::columns::Columns;
use super::lines::Phrase;
use super::table::{Cell, Row, Strip};

/// In font sizes, between baselines: closer lines interlock, as a centred cell and its neighbours.
const INTERLOCKED: f64 = 0.85;
/// In font sizes, between baselines: the lines of a cell lie no further apart.
const MAX_LEADING: f64 = 1.75;
/// A pitch is clearly the smaller if it is under this share of the other.
const CLEARLY: f64 = 0.85;

pub(super) fn of<'a>(strips: &[Strip<'a, '_>], columns: &Columns) -> Vec<Row<'a>> {
    let bands: Vec<&[Strip]> = strips.chunk_by(|_, next| next.rules.is_empty()).collect();
    let row_pitch = row_pitch(strips);
    let mut rows: Vec<Row> = Vec::new();
    // The first line of each row.
    let mut tops: Vec<&Strip> = Vec::new();
    for &band in &bands {
        let records = band.iter().filter(|strip| strip.has_stub() && strip.has_values()).count();
        let is_grid = !band[0].line.dividers.is_empty();
        let is_ruled = records < 2 && (bands.len() > 1 || is_grid) && (is_grid || band.len() <= 8);
        let reading = Band { strips: band, columns, row_pitch, is_ruled };
        for (index, strip) in band.iter().enumerate() {
            match rows.last_mut() {
                Some(row) if index > 0 && reading.goes_on(row, index) => add(row, strip),
                _ => {
                    rows.push(strip.cells.clone());
                    tops.push(strip);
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
fn row_pitch(strips: &[Strip]) -> f64 {
    let is_start = |pair: &&[Strip]| pair[1].has_stub() && pair[1].cells.len() > 1;
    let pitch = |pair: &[Strip]| pair[0].line.pitch(pair[1].line);
    let mut pitches: Vec<f64> = strips.windows(2).filter(is_start).map(pitch).collect();
    pitches.sort_by(f64::total_cmp);
    pitches.get(pitches.len() / 2).copied().unwrap_or(0.0)
}

fn at<'r, 'a>(row: &'r Row<'a>, column: usize) -> Option<&'r Cell<'a>> {
    row.binary_search_by_key(&column, |cell| cell.columns.start).ok().map(|index| &row[index])
}

fn add<'a>(row: &mut Row<'a>, strip: &Strip<'a, '_>) {
    for cell in &strip.cells {
        match row.binary_search_by_key(&cell.columns.start, |cell| cell.columns.start) {
            Ok(index) => row[index].lines.push(cell.first().clone()),
            Err(index) => row.insert(index, cell.clone()),
        }
    }
}

/// The lines between two level rules.
struct Band<'a> {
    strips: &'a [Strip<'a, 'a>],
    columns: &'a Columns,
    row_pitch: f64,
    /// Whether the rules seem to part the rows, so that a line needs a reason to start another.
    is_ruled: bool,
}

impl Band<'_> {
    /// In font sizes: how far a line lies below the one before it.
    fn pitch(&self, index: usize) -> Option<f64> {
        Some(self.strips[index - 1].line.pitch(self.strips.get(index)?.line))
    }

    /// Whether a line goes on with the row that the lines before it made.
    fn goes_on(&self, row: &Row, index: usize) -> bool {
        let strip = &self.strips[index];
        let pitch = self.pitch(index).unwrap_or(0.0);
        let next_pitch = self.pitch(index + 1).unwrap_or(f64::INFINITY);
        // Each cell of the line that has one above it, with that one.
        let stacked: Vec<(&Cell, &Phrase)> = strip
            .cells
            .iter()
            .filter_map(|cell| Some((at(row, cell.columns.start)?, cell.first())))
            .collect();
        let is_second_value = |&(above, below): &(&Cell, &Phrase)| {
            let is_remark =
                below.starts_midway() && !above.first().starts_midway() && !strip.has_stub();
            below.is_value() && above.lines.len() == 1 && above.first().is_value() && !is_remark
        };
        let are_labels =
            |&(above, below): &(&Cell, &Phrase)| above.last().is_label() && below.is_label();
        if stacked.iter().any(is_second_value) || stacked.iter().any(are_labels) {
            return false;
        }
        let reads_on = |&(above, below): &(&Cell, &Phrase)| {
            below.starts_midway()
                && (!above.first().starts_midway() || above.last().words.len() > 2)
                || above.last().ends_midway()
        };
        let wraps = |&(above, below): &(&Cell, &Phrase)| is_full(above, below, self.columns);
        let is_new_stub = strip.has_stub() && at(row, 0).is_some();
        if self.is_ruled {
            let is_grid = !strip.line.dividers.is_empty();
            let is_new_record = is_new_stub && strip.cells.len() > 1;
            let is_wrapped = stacked.iter().any(reads_on) || is_grid && stacked.iter().all(wraps);
            let is_after_gap =
                pitch > MAX_LEADING * 1.2 && pitch * CLEARLY > next_pitch.min(MAX_LEADING * 1.2);
            return !is_new_record || is_wrapped && !is_after_gap;
        }
        if pitch < INTERLOCKED {
            return true;
        }
        let leads_next =
            next_pitch < pitch * CLEARLY && self.strips[index + 1].cells.len() > strip.cells.len();
        if pitch > MAX_LEADING || leads_next && !strip.has_values() {
            return false;
        }
        let is_tight = pitch < self.row_pitch * CLEARLY;
        let has_values = row.iter().any(|cell| cell.columns.start > 0 && cell.first().is_value());
        if is_new_stub {
            let stub = &stacked[0];
            let is_lone = strip.cells.len() == 1 || row.len() == 1;
            let is_hanging = stub.1.left > stub.0.first().left + 0.3 * stub.1.size;
            let is_outdented = stub.1.left < stub.0.first().left - 0.3 * stub.1.size;
            let is_wrapped = reads_on(stub)
                || is_tight && !is_outdented && (is_lone || stacked.iter().all(wraps))
                || is_lone && wraps(stub) && is_hanging && has_values;
            return is_wrapped && !(has_values && strip.has_values());
        }
        if strip.has_values() && has_values && stacked.len() < strip.cells.len() {
            return false;
        }
        let is_under_number =
            |&(above, below): &(&Cell, &Phrase)| above.last().is_number() && !below.starts_midway();
        if stacked.is_empty() {
            return is_tight || row.len() == 1 && strip.has_values() && at(row, 0).is_none();
        }
        !strip.has_stub()
            && !stacked.iter().all(is_under_number)
            && (is_tight
                || stacked.iter().any(reads_on)
                || has_values && !strip.has_values()
                || stacked.iter().all(wraps) && strip.cells.len() < row.len())
    }
}

/// Whether the first word of a line had no room at the end of the cell above.
pub(super) fn is_full(above: &Cell, below: &Phrase, columns: &Columns) -> bool {
    is_full_line(above.last(), below, above, columns)
}

pub(super) fn is_full_line(line: &Phrase, below: &Phrase, cell: &Cell, columns: &Columns) -> bool {
    let room = columns.all[cell.columns.end - 1].right - columns.all[cell.columns.start].left;
    let word = below.words[0];
    line.width() + word.right - word.left + 0.5 * word.size > room
}

/// Where the rules of a grid leave a column out, its cell spans rows. Its text goes in the first.
fn join_spanned_rows(rows: &mut [Row], tops: &[&Strip], column: usize, columns: &Columns) {
    let is_open = |top: &Strip| {
        !top.rules.is_empty() && !top.line.dividers.is_empty() && !top.is_ruled_off(column, columns)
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
                && (pair[1].first().starts_midway() || pair[0].last().ends_midway() || pitch < 1.25)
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
