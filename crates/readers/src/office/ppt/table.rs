//! A table, which is a group with a shape for each cell and for each rule.

use document::Fault;

use super::shapes::{Painter, frame};
use super::{figure, strikes};
use crate::office::art::Shape;
use crate::office::drawing::{Cell, Mapping, Paint, Presence, Rect, Shades, Table, Text};

/// In points. Edges that are closer are the same.
const SLACK: f32 = 0.5;
const LINE: u16 = 20;

impl<'a> Painter<'_, 'a, '_> {
    /// The table and its rectangle. Nothing if its cells make no grid, or if it holds anything else.
    pub(super) fn table(
        &mut self,
        group: &Shape<'a>,
        mapping: Option<Mapping>,
    ) -> Result<Option<(Table<'a>, Rect)>, Fault> {
        let Some(Grid { columns, rows, cells }) = Grid::new(group, mapping) else {
            return Ok(None);
        };
        let mut table: Vec<(f32, Vec<Cell>)> =
            rows.windows(2).map(|pair| (pair[1] - pair[0], Vec::new())).collect();
        let mut strikes = strikes::read(group, self.reading)?.into_iter();
        for ([row, column, end_row, end_column], shape) in cells {
            let properties = &self.properties(shape);
            let figure =
                self.slide.figure(shape.form, properties, None, Presence::default(), self.scene);
            let mut text = self
                .text(shape, strikes.next().unwrap_or_default())?
                .unwrap_or_else(|| Text::new([]));
            text.backing.extend(figure.fill.map(|fill| match fill {
                Paint::Shades(shades) => shades,
                Paint::Picture(_) => Shades::UNKNOWN,
            }));
            let spans = [end_column - column, end_row - row];
            table[row].1.push(Cell::new(column, spans, text, figure::body(properties, &figure)));
        }
        let widths = Vec::from_iter(columns.windows(2).map(|pair| pair[1] - pair[0]));
        let area =
            Rect::around([[columns[0], rows[0]], [columns[widths.len()], rows[table.len()]]]);
        Ok(Some((Table::new(&widths, table), area)))
    }
}

struct Grid<'s, 'a> {
    /// Their edges.
    columns: Vec<f32>,
    rows: Vec<f32>,
    /// In the order of reading, each after the indexes of its top, left, bottom and right edge.
    cells: Vec<([usize; 4], &'s Shape<'a>)>,
}

impl<'s, 'a> Grid<'s, 'a> {
    fn new(group: &'s Shape<'a>, mapping: Option<Mapping>) -> Option<Self> {
        let is_rule = |shape: &&Shape| shape.form == LINE && shape.client_text().is_none();
        let placed = |shape: &'s Shape<'a>| {
            let is_plain = shape.members.is_empty() && !shape.is_hidden();
            let frame = frame(shape, mapping).filter(|frame| is_plain && frame.turn == 0.0)?;
            Some((frame.bounds(), shape))
        };
        let shapes = group.members.iter().filter(|shape| !is_rule(shape));
        let boxes: Vec<(Rect, &Shape)> = shapes.map(placed).collect::<Option<_>>()?;
        let columns = edges(boxes.iter().flat_map(|(area, _)| [area.left, area.right]));
        let rows = edges(boxes.iter().flat_map(|(area, _)| [area.top, area.bottom]));
        let mut cells = Vec::from_iter(boxes.iter().map(|(area, shape)| {
            let [top, bottom] = [area.top, area.bottom].map(|edge| index(&rows, edge));
            let [left, right] = [area.left, area.right].map(|edge| index(&columns, edge));
            ([top, left, bottom, right], *shape)
        }));
        cells.sort_by_key(|(sides, _)| *sides);
        (!cells.is_empty() && are_apart(&cells, columns.len())).then_some(Self {
            columns,
            rows,
            cells,
        })
    }
}

/// Whether each cell has an area of its own, so that none covers another.
fn are_apart(cells: &[([usize; 4], &Shape)], edges: usize) -> bool {
    /// PowerPoint allows 75 columns.
    const MAX_EDGES: usize = 256;
    // For each column, the first row that no cell reaches into.
    let mut free_from = [0; MAX_EDGES];
    edges <= MAX_EDGES
        && cells.iter().all(|&([top, left, bottom, right], _)| {
            let has_area = top < bottom && left < right;
            let is_free = has_area && free_from[left..right].iter().all(|row| *row <= top);
            if is_free {
                free_from[left..right].fill(bottom);
            }
            is_free
        })
}

fn edges(all: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut edges = Vec::from_iter(all);
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|edge, before| *edge - *before < SLACK);
    edges
}

/// Of the last edge that is not past a place.
fn index(edges: &[f32], place: f32) -> usize {
    edges.partition_point(|edge| *edge <= place).saturating_sub(1)
}
