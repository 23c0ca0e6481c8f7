//! Finds the row and the column of each item of a grid. Lines and areas with names are not followed.

use std::collections::HashSet;

use crate::html::css::{Declared, Effort, Property, Value};
use crate::html::steps::Slot;

/// The most columns that are kept in line, and the most tracks that an item spans.
pub(super) const MAX_TRACKS: usize = 64;
/// As in browsers.
const MAX_LINE: f32 = 10_000.0;
/// The steps that looking at one slot counts for.
const SLOT_COST: usize = 50;

/// The tracks that an item asks for in one direction.
#[derive(Clone, Copy)]
struct Extent {
    start: Option<usize>,
    span: usize,
}

impl Default for Extent {
    fn default() -> Self {
        Self { start: None, span: 1 }
    }
}

impl Extent {
    /// `tracks` is their number, if it is known. Negative lines count from there.
    fn of(declared: &Declared, sides: [Property; 2], tracks: Option<usize>) -> Self {
        let sides = sides.map(|side| {
            let values = declared.all(side).unwrap_or_default();
            values.split(|value| *value == Value::Sign('/')).next().unwrap_or_default()
        });
        let lines = sides.map(|side| match *side {
            [Value::Number(line)] if line >= 1.0 => Some(line.min(MAX_LINE) as usize - 1),
            [Value::Number(line)] if line <= -1.0 => {
                tracks?.checked_sub(-line.max(-MAX_LINE) as usize - 1)
            }
            _ => None,
        });
        let span = sides.iter().find_map(|side| match side {
            [word, Value::Number(span)] if word.is("span") => Some(*span as usize),
            _ => None,
        });
        let span = match lines {
            [Some(start), Some(end)] => start.abs_diff(end),
            _ => span.unwrap_or(1),
        };
        let span = span.clamp(1, MAX_TRACKS);
        let start = match lines {
            [Some(start), end] => Some(start.min(end.unwrap_or(start))),
            [None, end] => end.map(|end| end.saturating_sub(span)),
        };
        Self { start, span }
    }
}

/// Where an item's styles want it.
#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    rows: Extent,
    columns: Extent,
}

impl Request {
    pub(super) fn of(declared: &Declared, columns: usize) -> Self {
        use Property::{GridColumnEnd, GridColumnStart, GridRow, GridRowEnd};

        let mut columns = Extent::of(declared, [GridColumnStart, GridColumnEnd], Some(columns));
        columns.start = columns.start.map(|start| start.min(MAX_TRACKS));
        Self { rows: Extent::of(declared, [GridRow, GridRowEnd], None), columns }
    }

    pub(super) fn whole_row(columns: usize) -> Self {
        let columns = Extent { start: Some(0), span: columns.min(MAX_TRACKS) };
        Self { rows: Extent::default(), columns }
    }

    /// The slots that the item takes if it starts at `corner`.
    fn area(self, corner: Slot) -> impl Iterator<Item = Slot> {
        (corner.row..corner.row + self.rows.span).flat_map(move |row| {
            (corner.column..corner.column + self.columns.span)
                .map(move |column| Slot { row, column })
        })
    }
}

/// The first slot of each item. As in a browser, those that name their row choose first.
pub(super) fn place(requests: &[Request], columns: usize, effort: &Effort) -> Vec<Slot> {
    let mut slots = vec![Slot::default(); requests.len()];
    let mut turns: Vec<_> = requests.iter().zip(&mut slots).collect();
    turns.sort_by_key(|(request, _)| match request.rows.start {
        Some(_) => usize::from(request.columns.start.is_none()),
        None => 2,
    });
    let mut taken = HashSet::new();
    let mut cursor = Slot::default();
    for (request, slot) in turns {
        let is_affordable = || effort.spend(request.rows.span * request.columns.span * SLOT_COST);
        let is_blocked =
            |corner| is_affordable() && request.area(corner).any(|own| taken.contains(&own));
        *slot = match (request.rows.start, request.columns.start) {
            (Some(row), Some(column)) => Slot { row, column },
            (Some(row), None) => {
                let free = (0..MAX_TRACKS).find(|&column| !is_blocked(Slot { row, column }));
                Slot { row, column: free.unwrap_or(MAX_TRACKS) }
            }
            (None, Some(column)) => {
                cursor = Slot { row: cursor.row + usize::from(column < cursor.column), column };
                while is_blocked(cursor) {
                    cursor.row += 1;
                }
                cursor
            }
            (None, None) => loop {
                if cursor.column > 0 && cursor.column + request.columns.span > columns {
                    cursor = Slot { row: cursor.row + 1, column: 0 };
                } else if is_blocked(cursor) {
                    cursor.column += 1;
                } else {
                    break cursor;
                }
            },
        };
        if is_affordable() {
            taken.extend(request.area(*slot));
        }
    }
    slots
}
