//! The header of a table, whose cells wrap and span columns more than any others.

use std::ops::Range;

use super::columns::Columns;
use super::table::{Cell, Row, Strip};

/// How many lines a header has at most.
const MAX_LINES: usize = 12;
/// In font sizes, between baselines: lines further apart are not of one cell, unless rules say so.
const MAX_PITCH: f64 = 1.7;
/// In font sizes: how far a cell lies from the centre of the columns that it spans at most.
const CENTRED: f64 = 1.5;

/// How many of the lines are the header's.
pub(super) fn length(strips: &[Strip], columns: &Columns) -> usize {
    let count = columns.all.len();
    let is_under_rule = |strip: &Strip| {
        let ruled = (0..count).filter(|&column| strip.is_ruled_off(column, columns)).count();
        ruled == count || strip.is_ruled_off(0, columns) && ruled * 4 >= count * 3
    };
    let is_record = |strip: &Strip| strip.has_stub() && strip.has_values();
    let near = &strips[..strips.len().min(MAX_LINES + 1)];
    let stubs = |lines: &[Strip]| {
        let starts = |strip: &&Strip| strip.has_stub() && !strip.cells[0].first().starts_midway();
        lines.iter().filter(starts).count()
    };
    if let Some(end) = near.iter().position(is_under_rule) {
        let head = &strips[..end];
        let is_list = head.iter().filter(|strip| is_record(strip)).count() > 1
            || head.iter().filter(|strip| strip.cells[0].first().is_label()).count() > 1
            || stubs(head) > 1
                && head[0].line.dividers.is_empty()
                && (count == 2 || stubs(head) > 3);
        if !is_list && !has_stacked_numbers(head) {
            return end;
        }
    }
    let Some(mut end) = near.iter().position(is_record) else { return 0 };
    while end > 0 && strips[end - 1].has_stub() && strips[end - 1].cells.len() == 1 {
        end -= 1;
    }
    if stubs(&strips[..end]) > 1 || has_stacked_numbers(&strips[..end]) { 0 } else { end }
}

/// Whether plain numbers stand under each other with no rule between, as in no header.
fn has_stacked_numbers(strips: &[Strip]) -> bool {
    let is_plain = |cell: &&Cell| {
        let mut letters = cell.first().letters();
        cell.first().is_number()
            && letters.all(|letter| letter.is_numeric() || ".,".contains(letter))
    };
    strips.windows(2).filter(|pair| pair[1].rules.is_empty()).any(|pair| {
        let mut above = pair[0].cells.iter().filter(is_plain).peekable();
        pair[1].cells.iter().filter(is_plain).any(|cell| {
            while above.next_if(|other| other.columns.start < cell.columns.start).is_some() {}
            above.peek().is_some_and(|other| other.columns == cell.columns)
        })
    })
}

/// Joins the lines of each cell. A cell stands in the row above those that it spans.
pub(super) fn rows<'a>(
    strips: &[Strip<'a, '_>],
    below: Option<&Strip<'a, '_>>,
    columns: &Columns,
) -> Vec<Row<'a>> {
    let count = columns.all.len();
    let mut cells: Vec<Cell> = Vec::new();
    // For each column, the cell that a further line would go on with.
    let mut open: Vec<Option<usize>> = vec![None; count];
    for (index, strip) in strips.iter().enumerate() {
        for (column, cell) in open.iter_mut().enumerate() {
            cell.take_if(|_| strip.is_ruled_off(column, columns));
        }
        for (position, cell) in strip.cells.iter().enumerate() {
            let span = span(strip, position, strips.get(index + 1).or(below), columns);
            let above = open[span.start].map(|above| &mut cells[above]).filter(|above| {
                let pitch = (cell.first().baseline - above.last().baseline) / cell.first().size;
                above.columns == span && (pitch < MAX_PITCH || !strip.line.dividers.is_empty())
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
fn span(strip: &Strip, position: usize, next: Option<&Strip>, columns: &Columns) -> Range<usize> {
    let cell = &strip.cells[position];
    let (own, centre) = (cell.columns.clone(), cell.first().centre());
    let before = position.checked_sub(1).map(|before| strip.cells[before].columns.end);
    let after = strip.cells.get(position + 1).map(|after| after.columns.start);
    let free = before.unwrap_or(0)..after.unwrap_or(columns.all.len());
    let is_free = |span: &Range<usize>| {
        free.start <= span.start
            && span.end <= free.end
            && span.start < own.end
            && own.start < span.end
    };
    let dividers = &strip.line.dividers;
    if !dividers.is_empty() {
        let (left, right) = dividers.split_at(dividers.partition_point(|&x| x < centre));
        let left = left.last().copied().unwrap_or(f64::NEG_INFINITY);
        let room = columns.within(left, right.first().copied().unwrap_or(f64::INFINITY));
        if is_free(&room)
            && (room.start == own.start || room.start > 0 || is_centred(cell, &room, columns))
        {
            return room;
        }
    }
    let underline = next.and_then(|next| next.rules.iter().find(|rule| rule.passes(centre)));
    let Some(underline) = underline else { return own };
    let under = columns.within(underline.from, underline.to);
    if under.start == 0 {
        return own;
    } else if is_free(&under) {
        return under;
    }
    // One rule underlines several cells. Each spans as much as it is the centre of.
    let starts = under.start.max(free.start)..=own.start;
    let mut spans = starts.filter_map(|start| {
        let mirrored = 2.0 * centre - columns.all[start].left;
        let end = columns.within(f64::NEG_INFINITY, mirrored).end;
        let is_centred = (own.end..=under.end.min(free.end)).contains(&end)
            && is_centred(cell, &(start..end), columns);
        let is_own_half = |other: &Cell| {
            let border = other.first().centre().midpoint(centre);
            !(columns.all[start].centre()..columns.all[end - 1].centre()).contains(&border)
        };
        let neighbours =
            &strip.cells[position.saturating_sub(1)..strip.cells.len().min(position + 2)];
        let mut rivals =
            neighbours.iter().filter(|other| other.meets(&under) && other.columns != own);
        (is_centred && rivals.all(is_own_half)).then_some(start..end)
    });
    spans.next().unwrap_or(own)
}
