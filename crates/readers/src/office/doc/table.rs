//! Tables, which the text holds as paragraphs that say how deep they are and what they end.

use std::mem;

use document::{Builder, Fault};

use super::points;
use super::row::Row;
use crate::office::flow::{self, Block, Cell, Group};
use crate::office::theme::Fill;
use crate::office::word::{Story, table_indent};

/// Of tables in tables.
const MAX_DEPTH: usize = 32;
/// In twips. Cells whose left edges are as close are in one column.
const SAME_EDGE: i32 = 100;
/// In twips, for a cell that its row does not describe.
const USUAL_WIDTH: i32 = 1440;

/// Blocks while they are gathered, with the tables that are open among them.
#[derive(Default)]
pub(super) struct Nest {
    story: Story,
    /// From the outermost.
    tables: Vec<Table>,
}

#[derive(Default)]
struct Table {
    /// Each cell with its left edge.
    rows: Vec<Vec<(i32, Cell)>>,
    /// Of the row at hand.
    cells: Vec<Vec<Block>>,
    /// Of the cell at hand.
    story: Story,
    indent: Option<f32>,
    is_moved: bool,
    /// Whether a cell of the last row may reach into the next.
    is_merged_down: bool,
}

impl Nest {
    /// Opens or closes tables up to this depth, and gives where the next block belongs.
    pub(super) fn enter(&mut self, depth: usize, out: &mut Builder) -> Result<&mut Story, Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::TooLarge);
        }
        while self.tables.len() > depth
            && let Some(table) = self.tables.pop()
        {
            self.innermost().push(table.finish(out));
        }
        self.tables.resize_with(depth, Table::default);
        Ok(self.innermost())
    }

    pub(super) fn end_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.cells.push(table.story.take());
        }
    }

    pub(super) fn end_row(&mut self, row: &Row, out: &mut Builder) {
        if let Some(table) = self.tables.last_mut() {
            table.end_row(row, out);
        }
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<Vec<Block>, Fault> {
        Ok(self.enter(0, out)?.take())
    }

    fn innermost(&mut self) -> &mut Story {
        self.tables.last_mut().map_or(&mut self.story, |table| &mut table.story)
    }
}

impl Table {
    fn end_row(&mut self, row: &Row, out: &mut Builder) {
        self.cells.extend(Some(self.story.take()).filter(|rest| !rest.is_empty()));
        let (mut cells, mut left) = (Vec::<(i32, Cell)>::new(), row.left);
        for (index, blocks) in mem::take(&mut self.cells).into_iter().enumerate() {
            let described = row.cells.get(index);
            let format = described.copied().unwrap_or_default();
            let before = index.checked_sub(1).and_then(|before| row.cells.get(before));
            if before.is_some_and(|before| format.joins(before)) {
                flow::hide(&blocks, out);
                if let Some((_, Cell { width: Some(width), .. })) = cells.last_mut() {
                    *width += points(format.width);
                }
            } else if format.joins_above() && self.is_merged_down {
                flow::hide(&blocks, out);
            } else {
                let content = Group {
                    fill: format.fill.or(row.fill).unwrap_or(Fill::None),
                    height: row.height.filter(|_| !format.is_merged_down() && !format.is_turned()),
                    ..Group::plain(blocks)
                };
                let width = (format.width > 0).then(|| points(format.width));
                cells.push((left, Cell { column: 0, width, padding: row.padding, content }));
            }
            left = left.saturating_add(described.map_or(USUAL_WIDTH, |cell| cell.width.max(0)));
        }
        if !cells.is_empty() {
            self.rows.push(cells);
            self.indent =
                table_indent(self.indent, if row.is_aligned { 0.0 } else { points(row.left) });
        }
        self.is_moved |= row.is_moved;
        self.is_merged_down = row.cells.iter().any(|cell| cell.is_merged_down());
    }

    /// Each row has edges of its own, from which the columns follow.
    fn finish(mut self, out: &mut Builder) -> Block {
        self.end_row(&Row::default(), out);
        let mut edges = Vec::from_iter(self.rows.iter().flatten().map(|(left, _)| *left));
        edges.sort_unstable();
        edges.dedup_by(|edge, kept| edge.saturating_sub(*kept) <= SAME_EDGE);
        let placed = |row: Vec<(i32, Cell)>| {
            let mut free = 0;
            Vec::from_iter(row.into_iter().map(|(left, cell)| {
                let column =
                    edges.partition_point(|edge| *edge <= left).saturating_sub(1).max(free);
                free = column + 1;
                Cell { column, ..cell }
            }))
        };
        let table = Block::Table(self.rows.into_iter().map(placed).collect());
        let indent = self.indent.filter(|_| !self.is_moved).unwrap_or(0.0);
        Block::Group(Group { indent, is_adrift: self.is_moved, ..Group::plain(vec![table]) })
    }
}
