//! The header of a table, whose cells wrap and span columns more than any others.

use std::ops::Range;

use super::columns::Columns;
use super::table::{Cell, Row, TableLine};

/// How many lines a header has at most.
const MAX_LINES: usize = 12;
/// How many lines the header of the first column has at most, where no grid shows it.
const MAX_STUB_LINES: usize = 3;
/// In font sizes, between baselines: lines further apart are not of one cell, unless rules say so.
const MAX_PITCH: f64 = 1.7;
/// In font sizes: how far a cell lies from the centre of the columns that it spans at most.
const CENTRED: f64 = 1.5;

/// How many of the lines are the header's.
pub(super) fn length(lines: &[TableLine], columns: &Columns) -> usize {
    let near = &lines[..lines.len().min(MAX_LINES + 1)];
    let ruled = ruled_length(near, columns).filter(|&end| !is_list(&near[..end], columns));
    ruled.unwrap_or_else(|| unruled_length(near))
}

/// The lines above the first rule that runs across the table.
fn ruled_length(lines: &[TableLine], columns: &Columns) -> Option<usize> {
    let count = columns.all.len();
    let is_under_rule = |&index: &usize| {
        let ruled = (0..count).filter(|&column| lines[index].is_ruled_off(column, columns)).count();
        lines[index].is_ruled_off(0, columns) && ruled * 4 >= count * 3
    };
    let fullest = |lines: &[TableLine]| lines.iter().map(|line| line.cells.len()).max();
    let mut ends = (1..lines.len()).filter(is_under_rule);
    let mut end = ends.next()?;
    // Such a rule may also part the cells that span columns from those below them.
    for next in ends.filter(|_| !lines[0].has_stub()) {
        let has_amounts = lines[..next].iter().flat_map(|line| &line.cells).any(is_amount);
        if has_amounts || fullest(&lines[end..next]) <= fullest(&lines[..end]) {
            break;
        }
        end = next;
    }
    Some(end)
}

/// The lines above the first record and its title.
fn unruled_length(lines: &[TableLine]) -> usize {
    let mut end = lines.iter().position(is_record).unwrap_or(0);
    while end > 0 && lines[end].is_tied {
        end -= 1;
    }
    while end > 0 && lines[end - 1].has_stub() && lines[end - 1].cells.len() == 1 {
        end -= 1;
    }
    if stubs(&lines[..end]) > 1 || has_stacked_numbers(&lines[..end]) { 0 } else { end }
}

/// Whether the lines above a rule are rows themselves, as items above their total are.
fn is_list(lines: &[TableLine], columns: &Columns) -> bool {
    let is_priced =
        |line: &TableLine| line.has_stub() && line.cells.iter().any(|cell| cell.first().is_price());
    let most_stubs = if columns.all.len() == 2 { 1 } else { MAX_STUB_LINES };
    lines[1..].iter().any(is_priced)
        || lines.iter().filter(|line| is_record(line)).count() > 1
        || lines.iter().filter(|line| line.cells[0].first().is_label()).count() > 1
        || !lines[0].is_divided() && stubs(lines) > most_stubs
        || has_stacked_numbers(lines)
}

fn is_amount(cell: &Cell) -> bool {
    cell.first().is_number() && !cell.first().starts_midway()
}

fn is_record(line: &TableLine) -> bool {
    line.has_stub() && line.cells[1..].iter().any(is_amount)
}

/// How many of the lines may start a cell in the first column.
fn stubs(lines: &[TableLine]) -> usize {
    lines.iter().filter(|line| line.has_stub() && !line.cells[0].first().starts_midway()).count()
}

/// Whether plain numbers stand under each other with no rule between, as in no header.
fn has_stacked_numbers(lines: &[TableLine]) -> bool {
    let is_plain = |cell: &&Cell| {
        let mut letters = cell.first().letters();
        cell.first().is_number()
            && letters.all(|letter| letter.is_numeric() || ".,".contains(letter))
    };
    lines.windows(2).filter(|pair| pair[1].rules.is_empty()).any(|pair| {
        let mut above = pair[0].cells.iter().filter(is_plain).peekable();
        pair[1].cells.iter().filter(is_plain).any(|cell| {
            while above.next_if(|other| other.columns.start < cell.columns.start).is_some() {}
            above.peek().is_some_and(|other| other.columns == cell.columns)
        })
    })
}

/// Joins the lines of each cell. A cell stands in the row above those that it spans.
pub(super) fn rows<'a>(lines: &[TableLine<'a, '_>], columns: &Columns) -> Vec<Row<'a>> {
    let count = columns.all.len();
    let mut cells: Vec<Cell> = Vec::new();
    // For each column, the cell that a further line would go on with.
    let mut open: Vec<Option<usize>> = vec![None; count];
    for (index, line) in lines.iter().enumerate() {
        for (column, cell) in open.iter_mut().enumerate() {
            cell.take_if(|_| line.is_ruled_off(column, columns));
        }
        for (position, cell) in line.cells.iter().enumerate() {
            let span = span(line, position, lines.get(index + 1), columns);
            let above = open[span.start].map(|above| &mut cells[above]).filter(|above| {
                let pitch = (cell.first().baseline - above.last().baseline) / cell.first().size;
                above.columns == span && (pitch < MAX_PITCH || line.is_divided())
            });
            if let Some(above) = above {
                above.lines.push(cell.first().clone());
            } else {
                open[span.clone()].fill(Some(cells.len()));
                cells.push(Cell { columns: span, lines: cell.lines.clone() });
            }
        }
    }
    let mut rows: Vec<Row> = Vec::new();
    let mut heights = vec![0; count];
    for cell in cells.into_iter().rev() {
        let height = heights[cell.columns.clone()].iter().copied().max().unwrap_or(0);
        heights[cell.columns.clone()].fill(height + 1);
        rows.resize(rows.len().max(height + 1), Row::new());
        rows[height].push(cell);
    }
    rows.reverse();
    for row in &mut rows {
        row.sort_by_key(|cell| cell.columns.start);
    }
    rows
}

fn is_centred(cell: &Cell, span: &Range<usize>, columns: &Columns) -> bool {
    let centre = columns.all[span.start].left.midpoint(columns.all[span.end - 1].right);
    (cell.first().centre() - centre).abs() < CENTRED * cell.first().size
}

/// The columns that a cell is the header of: those between its dividers, or over its underline.
fn span(
    line: &TableLine,
    position: usize,
    next: Option<&TableLine>,
    columns: &Columns,
) -> Range<usize> {
    let cell = &line.cells[position];
    let (own, centre) = (cell.columns.clone(), cell.first().centre());
    let (before, after) = (line.cells[..position].last(), line.cells.get(position + 1));
    let free = before.map_or(0, |cell| cell.columns.end)
        ..after.map_or(columns.all.len(), |cell| cell.columns.start);
    let is_free = |span: &Range<usize>| {
        !span.is_empty() && free.start <= span.start && span.end <= free.end && cell.meets(span)
    };
    if line.is_divided() {
        let dividers = &line.line.dividers;
        let (left, right) = dividers.split_at(dividers.partition_point(|&x| x < centre));
        let left = left.last().copied().unwrap_or(f64::NEG_INFINITY);
        let room = columns.within(left, right.first().copied().unwrap_or(f64::INFINITY));
        if is_free(&room) && (room.start > 0 || own.start == 0 || is_centred(cell, &room, columns))
        {
            return room;
        }
    }
    let underline = next.and_then(|next| next.rules.iter().find(|rule| rule.passes(centre)));
    if own.start == 0 || own.len() == 1 && underline.is_none() {
        return own;
    }
    let under = underline.map_or(0..columns.all.len(), |rule| columns.within(rule.from, rule.to));
    if under.start > 0 && is_free(&under) {
        return under;
    }
    // Without a rule of its own, a cell spans as much as it is the centre of.
    let mirrored = |start: usize| {
        start..columns.within(f64::NEG_INFINITY, 2.0 * centre - columns.all[start].left).end
    };
    let rivals = [before, after]
        .into_iter()
        .flatten()
        .filter(|rival| rival.meets(&under) && rival.columns.start > 0);
    let fits = |span: &Range<usize>| {
        (own.end..=under.end.min(free.end)).contains(&span.end)
            && is_centred(cell, span, columns)
            && {
                let reach = columns.all[span.start].centre()..columns.all[span.end - 1].centre();
                rivals
                    .clone()
                    .all(|rival| !reach.contains(&rival.first().centre().midpoint(centre)))
            }
    };
    (under.start.max(free.start).max(1)..=own.start).map(mirrored).find(fits).unwrap_or(own.clone())
}
