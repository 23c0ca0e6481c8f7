//! Tables, which RTF has only as marks that end cells and rows.

use std::mem;

use super::formats::Shading;
use super::group::points;
use super::head::Head;
use super::tree::Word;
use crate::office::flow::{Block, Cell, Group, in_places};
use crate::office::theme::Fill;
use crate::office::word::{Story, table_indent};

/// In points. Edges that are closer are one.
const EDGE_TOLERANCE: f32 = 3.0;

/// What `\trowd` starts. It holds for the rows that end after it.
#[derive(Default)]
pub(super) struct RowFormat {
    left: f32,
    exact_height: Option<f32>,
    padding: f32,
    shading: Shading,
    is_moved: bool,
    /// Whether it is in the middle or at the right, wherever its left edge is said to be.
    is_aligned: bool,
    cells: Vec<CellFormat>,
    /// What is said of the cell whose edge is still to come.
    next: CellFormat,
}

#[derive(Clone, Copy, Default)]
struct CellFormat {
    right: Option<f32>,
    padding: f32,
    shading: Shading,
    goes_on_left: bool,
    goes_on_above: bool,
    /// Whether it reaches into further rows, or its text is turned.
    ignores_height: bool,
}

impl RowFormat {
    pub(super) fn set(&mut self, word: Word, head: &Head) {
        let length = points(word.number.unwrap_or(0));
        match word.name {
            "trowd" => *self = Self::default(),
            "trleft" => self.left = length,
            "trqc" | "trqr" => self.is_aligned = true,
            "trrh" => self.exact_height = (length < 0.0).then_some(-length),
            "trpaddt" | "trpaddb" | "trspdt" | "trspdb" => self.padding += length,
            "rtlrow" | "tphpg" | "tphmrg" | "tphcol" | "tpvpg" | "tpvmrg" | "tpvpara" | "tposx"
            | "tposy" => self.is_moved = true,
            "cellx" => {
                self.cells.push(CellFormat { right: Some(length), ..mem::take(&mut self.next) });
            }
            // Word swaps the names of the top and the left.
            "clpadl" | "clpadt" | "clpadb" => self.next.padding += length,
            "clmrg" => self.next.goes_on_left = true,
            "clvmrg" => self.next.goes_on_above = true,
            "clvmgf" | "cltxtbrl" | "cltxbtlr" | "cltxtbrlv" => self.next.ignores_height = true,
            name => match name.split_at_checked(2) {
                Some(("cl", name)) => self.next.shading.set(name, word.number, head),
                Some(("tr", name)) => self.shading.set(name, word.number, head),
                _ => {}
            },
        }
    }
}

/// The blocks of a body, a note or a text box, with the tables that are still open.
#[derive(Default)]
pub(super) struct Blocks {
    outer: Story,
    /// From the outermost.
    tables: Vec<Table>,
    pub(super) row: RowFormat,
}

#[derive(Default)]
struct Table {
    /// Each cell with its left edge.
    rows: Vec<Vec<(f32, Cell)>>,
    is_moved: bool,
    indent: Option<f32>,
    /// Those of the row at hand that have ended.
    cells: Vec<Vec<Block>>,
    cell: Story,
}

impl Blocks {
    /// Where a paragraph goes that says it is in so many tables. Deeper ones end there.
    pub(super) fn story(&mut self, depth: usize) -> &mut Story {
        // Some programs say so only of a row's first paragraph.
        let is_in_row = self.tables.first().is_some_and(|table| !table.cells.is_empty());
        self.go_to(depth.max(is_in_row.into()));
        self.innermost()
    }

    pub(super) fn end_cell(&mut self, depth: usize) {
        self.go_to(depth);
        if let Some(table) = self.tables.last_mut() {
            table.cells.push(table.cell.take());
        }
    }

    pub(super) fn end_row(&mut self, depth: usize) {
        self.go_to(depth);
        if let Some(table) = self.tables.last_mut() {
            table.end_row(&self.row);
        }
    }

    /// Takes the blocks so far.
    pub(super) fn take(&mut self) -> Vec<Block> {
        self.go_to(0);
        self.outer.take()
    }

    fn innermost(&mut self) -> &mut Story {
        self.tables.last_mut().map_or(&mut self.outer, |table| &mut table.cell)
    }

    fn go_to(&mut self, depth: usize) {
        while self.tables.len() > depth
            && let Some(mut table) = self.tables.pop()
        {
            // Paragraphs after the last row say that they are in a table, and are in no cell.
            let after = table.cell.take();
            table.end_row(&self.row);
            let story = self.innermost();
            if !table.rows.is_empty() {
                story.push(table.finish());
            }
            after.into_iter().for_each(|block| story.push(block));
        }
        self.tables.resize_with(depth, Table::default);
    }
}

impl Table {
    fn end_row(&mut self, row: &RowFormat) {
        self.cells.extend(Some(self.cell.take()).filter(|blocks| !blocks.is_empty()));
        self.is_moved |= row.is_moved;
        let (mut cells, mut left) = (Vec::new(), row.left);
        for (index, blocks) in mem::take(&mut self.cells).into_iter().enumerate() {
            let format = row.cells.get(index).copied().unwrap_or_default();
            let is_merged_away =
                format.goes_on_left && index > 0 || format.goes_on_above && !self.rows.is_empty();
            let exact_height = row.exact_height.filter(|_| !format.ignores_height);
            let fill = match format.shading.fill() {
                Fill::None => in_places(row.shading.fill()),
                own => own,
            };
            let height = if is_merged_away { Some(0.0) } else { exact_height };
            let cell = Cell {
                column: index,
                width: format.right.map(|right| right - left).filter(|width| *width > 0.0),
                padding: format.padding.max(row.padding),
                content: Group { fill, height, ..Group::plain(blocks) },
            };
            cells.push((left, cell));
            left = format.right.unwrap_or(left);
        }
        if !cells.is_empty() {
            self.indent = table_indent(self.indent, if row.is_aligned { 0.0 } else { row.left });
            self.rows.push(cells);
        }
    }

    /// Where rows differ in their number of cells, the edges tell which column a cell starts in.
    fn finish(mut self) -> Block {
        if self.rows.windows(2).any(|pair| pair[0].len() != pair[1].len()) {
            let mut edges = Vec::from_iter(self.rows.iter().flatten().map(|(left, _)| *left));
            edges.sort_by(f32::total_cmp);
            edges.dedup_by(|edge, before| *edge - *before < EDGE_TOLERANCE);
            for row in &mut self.rows {
                let mut next = 0;
                for (left, cell) in row {
                    let passed = edges.partition_point(|edge| edge <= left);
                    cell.column = passed.saturating_sub(1).max(next);
                    next = cell.column + 1;
                }
            }
        }
        let rows = self.rows.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell).collect());
        let table = Block::Table(rows.collect());
        let indent = self.indent.filter(|_| !self.is_moved).unwrap_or(0.0);
        Block::Group(Group { indent, is_adrift: self.is_moved, ..Group::plain(vec![table]) })
    }
}
