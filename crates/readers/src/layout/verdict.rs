//! Whether lines that stand in columns are a table, or are better read as they stand.

use super::lines::Phrase;
use super::table::{Cell, TableLine};

/// So many values that fall in even steps are the scale of a chart.
const SCALE_VALUES: usize = 5;
/// A table's first item is among so many of its rows.
const FIRST_ROWS: usize = 4;

pub(super) fn is_table(lines: &[TableLine], columns: usize) -> bool {
    if columns < 2 || is_chart(lines, columns) {
        return false;
    }
    let rows: Vec<&TableLine> = lines.iter().filter(|line| line.cells.len() > 1).collect();
    let is_ruled = lines.iter().filter(|line| line.is_divided()).count() * 2 > lines.len();
    match rows[..] {
        [] => is_ruled && lines.iter().all(|line| line.rules.is_empty()),
        // A lone value still needs its header.
        [_] => is_ruled || lines[1..].iter().any(|line| line.cells.len() == 1 && line.has_values()),
        _ => {
            is_ruled || has_header(&rows) || !is_form(&rows, columns) && is_aligned(&rows, columns)
        }
    }
}

/// Whether a row starts with a label and its value.
fn is_field(row: &TableLine) -> bool {
    row.cells[0].first().is_label() && !row.cells[1].first().is_label()
}

/// Whether words in three columns or more stand over numbers.
fn has_header(rows: &[&TableLine]) -> bool {
    let is_wide = |row: &TableLine| row.cells.len() >= 3;
    let has_numbers = |row: &TableLine| row.cells.iter().any(|cell| cell.first().is_number());
    is_wide(rows[0])
        && !has_numbers(rows[0])
        && !is_field(rows[0])
        && rows.iter().take(FIRST_ROWS).any(|row| is_wide(row) && has_numbers(row))
}

/// A form's labels read as well in lines, and their values seldom share columns.
fn is_form(rows: &[&TableLine], columns: usize) -> bool {
    let cells: usize = rows.iter().map(|row| row.cells.len()).sum();
    let is_sparse = cells * 3 < rows.len() * columns * 2;
    let fields = rows.iter().filter(|row| is_field(row)).count();
    (columns == 2 || is_sparse) && fields * 2 > rows.len()
        || rows.iter().all(|row| row.cells[0].first().is_choice())
}

/// Whether a third of the cells line up with the one above, as the gaps in prose do not.
fn is_aligned(rows: &[&TableLine], columns: usize) -> bool {
    // Too few rows to tell, since a header is often set otherwise than its values.
    if rows.len() < FIRST_ROWS && columns >= 3 && rows.iter().all(|row| row.cells.len() == columns)
    {
        return true;
    }
    let mut above: Vec<Option<&Phrase>> = vec![None; columns];
    let (mut compared, mut aligned) = (0, 0);
    for cell in rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.columns.start > 0) {
        if let Some(other) = above[cell.columns.start].replace(cell.first()) {
            compared += 1;
            aligned += usize::from(cell.first().is_aligned_with(other));
        }
    }
    aligned > 0 && aligned * 3 >= compared
}

/// Whether the lines are the labels of a chart: a few, strewn beside a scale or over bars.
fn is_chart(lines: &[TableLine], columns: usize) -> bool {
    let cells = || lines.iter().flat_map(|line| &line.cells);
    let [has_left, has_right] = [0, columns - 1]
        .map(|column| is_scale(cells().filter(|cell| cell.columns.start == column)));
    let inner = usize::from(has_left)..columns - usize::from(has_right);
    let filled = cells().filter(|cell| inner.contains(&cell.columns.start)).count();
    let is_number = |cell: &Cell| cell.first().is_number();
    let is_over_bars = || {
        let unnamed =
            lines.iter().filter(|line| !line.has_stub() && line.cells.iter().all(is_number));
        unnamed.count() * 2 > lines.len()
            && lines.iter().all(|line| line.cells.len() == 1 || is_number(&line.cells[0]))
    };
    filled * 2 <= lines.len() * inner.len() && (has_left || is_over_bars())
}

/// Whether most of a column's numbers fall in even steps.
fn is_scale<'a>(cells: impl Iterator<Item = &'a Cell<'a>>) -> bool {
    let value = |cell: &Cell| {
        let digits = cell.first().letters().filter(|letter| !",%$".contains(*letter));
        digits.collect::<String>().parse::<f64>().ok()
    };
    let values: Vec<f64> = cells.filter_map(value).collect();
    let steps: Vec<f64> = values.windows(2).map(|pair| pair[0] - pair[1]).collect();
    let is_even = |pair: &&[f64]| pair[0] > 0.0 && (pair[0] / pair[1] - 1.0).abs() < 1e-6;
    let even = steps.windows(2).filter(is_even).count();
    even + 2 >= SCALE_VALUES && even * 3 >= (steps.len() - 1) * 2
}
