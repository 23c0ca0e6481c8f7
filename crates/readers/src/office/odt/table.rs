//! A table, with its repeated and its merged cells.

use document::Fault;

use super::Text;
use crate::office::flow::{Block, Cell, Group, Inline, Paragraph, over};
use crate::office::theme::Fill;
use crate::office::xml::Node;

/// In bytes, what a repeated element counts as towards the limit on text, besides its own text.
const COST_OF_ELEMENT: usize = 32;

impl Text<'_, '_> {
    pub(super) fn table(&mut self, table: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        let style = self.styles.of(table, "table");
        self.start_page(&style);
        if style.get("break-before") == Some("page") {
            blocks.push(Block::Paragraph(Paragraph::of_no_height(vec![Inline::PageBreak])));
        }
        let mut rows = Vec::new();
        self.rows(table, style.fill().unwrap_or(Fill::None), &mut rows)?;
        // Only a table at the left starts at its margin.
        let width = style.length("width").filter(|width| {
            *width > 0.0 && style.get("align") == Some("left") && style.get("rel-width").is_none()
        });
        let indent = width.and(style.length("margin-left")).unwrap_or(0.0);
        blocks.push(Block::Group(Group {
            indent,
            width,
            ..Group::plain(vec![Block::Table(rows)])
        }));
        Ok(())
    }

    fn rows(&mut self, group: &Node, fill: Fill, rows: &mut Vec<Vec<Cell>>) -> Result<(), Fault> {
        for node in group.elements() {
            if node.name != "table-row" {
                self.rows(node, fill, rows)?;
                continue;
            }
            for _ in 0..self.copies(node, "number-rows-repeated")? {
                rows.push(self.row(node, fill)?);
            }
        }
        Ok(())
    }

    fn row(&mut self, row: &Node, table_fill: Fill) -> Result<Vec<Cell>, Fault> {
        let style = self.styles.of(row, "table-row");
        let row_fill = over(style.fill().unwrap_or(Fill::None), table_fill);
        let (mut cells, mut column) = (Vec::new(), 0_usize);
        for node in row.elements().filter(|node| node.name.ends_with("table-cell")) {
            let first = column;
            column += times(node, "number-columns-repeated");
            if node.name != "table-cell" {
                self.hide(node);
                continue;
            }
            let own = self.styles.of(node, "table-cell");
            let fill = over(own.fill().unwrap_or(Fill::None), row_fill);
            let is_turned =
                own.get("writing-mode").is_some_and(|mode| mode.starts_with(['t', 'b']));
            let is_plain = times(node, "number-rows-spanned") == 1 && !is_turned;
            let height = style.length("row-height").filter(|height| is_plain && *height > 0.0);
            let side = |name| own.length(name).or(own.length("padding")).unwrap_or(0.0);
            let padding = side("padding-top") + side("padding-bottom");
            for copy in 0..self.copies(node, "number-columns-repeated")? {
                let content = Group { fill, height, ..Group::plain(self.story(node)?) };
                cells.push(Cell { column: first + copy, width: None, padding, content });
            }
        }
        Ok(cells)
    }

    /// How often to read a row or a cell. An empty one is often repeated to the edge of a sheet.
    fn copies(&mut self, node: &Node, name: &str) -> Result<usize, Fault> {
        let times = times(node, name);
        if times == 1 || node.text().trim().is_empty() {
            return Ok(1);
        }
        let size: usize = node.below().map(|part| COST_OF_ELEMENT + part.raw.len()).sum();
        self.reading.out.spend(size.saturating_mul(times - 1))?;
        Ok(times)
    }
}

fn times(node: &Node, name: &str) -> usize {
    node.number(name).unwrap_or(1).max(1) as usize
}
