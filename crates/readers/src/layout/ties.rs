//! The lines of a table that the order of drawing shows to be one row.
//!
//! Most programs draw a table cell by cell. Then a line that was begun before the one above it was
//! finished is of the same row, wherever the cells are aligned.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lines::{BLANK_LINE, Line, Phrase};
use super::table::TableLine;

/// For each line, whether it or a later one was begun before those above it were finished.
pub(super) fn of<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> Vec<bool> {
    let drawn: Vec<Range<usize>> = lines.map(Line::drawn).collect();
    let mut earliest = vec![usize::MAX; drawn.len() + 1];
    for (index, line) in drawn.iter().enumerate().rev() {
        earliest[index] = line.start.min(earliest[index + 1]);
    }
    let mut latest = 0;
    let is_tied = |(line, earliest): (&Range<usize>, usize)| {
        let is_tied = earliest < latest;
        latest = latest.max(line.end);
        is_tied
    };
    drawn.iter().zip(earliest).map(is_tied).collect()
}

pub(super) fn mark(lines: &mut [TableLine]) {
    for band in lines.chunk_by_mut(|_, next| next.rules.is_empty()) {
        let ties = of(band.iter().map(|line| line.line));
        for (line, is_tied) in band.iter_mut().zip(ties) {
            line.is_tied = is_tied;
        }
        for row in band.chunk_by_mut(|_, next| next.is_tied) {
            if row.len() > 1 && !is_one_row(row) {
                for line in row {
                    line.is_tied = false;
                }
            }
        }
    }
}

/// Whether lines that were drawn in one go can be a row. A table may be drawn column by column.
fn is_one_row(lines: &[TableLine]) -> bool {
    let mut columns = BTreeMap::<usize, Vec<&Phrase>>::new();
    for cell in lines.iter().flat_map(|line| &line.cells) {
        columns.entry(cell.columns.start).or_default().push(cell.first());
    }
    let is_list = |lines: &Vec<&Phrase>| {
        lines.iter().filter(|line| line.is_value() && !line.starts_midway()).count() > 1
            || lines.iter().filter(|line| line.is_label()).count() > 1
    };
    let is_wrapped = |lines: &&Vec<&Phrase>| lines[1..].iter().any(|line| line.starts_midway());
    let unexplained =
        columns.values().filter(|lines| lines.len() > 1 && !is_wrapped(lines)).count();
    let is_lone_number = |lines: &Vec<&Phrase>| matches!(lines[..], [line] if line.is_number());
    let lone_numbers = columns.values().filter(|lines| is_lone_number(lines)).count();
    let has_one_liner = columns.values().any(|lines| lines.len() == 1);
    let has_gap = lines.windows(2).any(|pair| pair[0].line.pitch(pair[1].line) > BLANK_LINE);
    !has_gap
        && !columns.values().any(is_list)
        && (unexplained <= usize::from(has_one_liner) || lone_numbers >= 2)
}
