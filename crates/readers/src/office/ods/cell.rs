//! The cells of a row. Those that are empty cost nothing, however often they are repeated.

use std::mem;
use std::ops::Range;

use document::{Cell, Fault};

use super::styles::Looks;
use super::table::{Table, count};
use super::value::Content;
use super::{shapes, text, value};
use crate::office::theme::Fill;
use crate::office::workbook::area::{Area, COLUMNS, ROWS};
use crate::office::workbook::cells::{Stored, Value};
use crate::office::workbook::comments::Comment;
use crate::office::workbook::pay;
use crate::office::xml::Node;

/// More empty cells in a fill of their own are not kept one by one: their row takes their style.
const MAX_BLANKS: usize = 16;

/// Gives the style of the row's cells that are not stored. `room` pays for each that is.
pub(super) fn add_row<'a>(
    row: &mut Node<'a>,
    lines: Range<u32>,
    table: &mut Table<'a>,
    looks: &mut Looks,
    room: &mut u64,
) -> Result<Option<u32>, Fault> {
    let mut nodes = mem::take(&mut row.children);
    nodes.retain(|node| matches!(node.name, "table-cell" | "covered-table-cell"));
    let style_name = row.get("default-cell-style-name");
    let mut own =
        Row { table, looks, style_name, lines, cells: Vec::new(), merges: Vec::new(), fill: None };
    let mut first = 0_u32;
    for node in nodes {
        let end = first.saturating_add(count(&node, "number-columns-repeated"));
        own.add(node, mem::replace(&mut first, end)..end)?;
    }
    own.store(room)
}

struct Row<'r, 'a, 's> {
    table: &'r mut Table<'a>,
    looks: &'r mut Looks<'s>,
    style_name: Option<&'r str>,
    lines: Range<u32>,
    /// Each with its column and its style.
    cells: Vec<(u16, u32, Value)>,
    /// The first column of each, and how many columns and rows it spans.
    merges: Vec<(u16, u32, u32)>,
    fill: Option<u32>,
}

impl<'a> Row<'_, 'a, '_> {
    fn add(&mut self, node: Node<'a>, columns: Range<u32>) -> Result<(), Fault> {
        let content = Content::new(&node);
        let is_off_sheet = columns.end > COLUMNS.into() || self.lines.is_empty();
        if is_off_sheet && !content.is_empty() {
            return Err(Fault::TooLarge);
        }
        let columns =
            columns.start.min(COLUMNS.into()) as u16..columns.end.min(COLUMNS.into()) as u16;
        if columns.is_empty() || self.lines.is_empty() {
            return Ok(());
        }
        let name = node.get("style-name").or(self.style_name);
        if !content.is_empty() {
            self.add_values(&content, name, columns.clone())?;
        } else if name.is_some() {
            self.add_blanks(name, columns.clone())?;
        }
        let spans =
            ["number-columns-spanned", "number-rows-spanned"].map(|name| count(&node, name));
        if spans != [1, 1] {
            let repeats = if content.is_empty() { MAX_BLANKS } else { columns.len() };
            self.merges
                .extend(columns.clone().take(repeats).map(|column| (column, spans[0], spans[1])));
        }
        let place = Cell { row: self.lines.start, column: columns.start };
        let draft = &mut self.table.tab.draft;
        draft.cells.link_targets.extend(value::link_target(&node).map(|target| (place, target)));
        for child in node.children {
            if child.name == "annotation" {
                let by = child.child("creator").map(|own| own.text().into()).unwrap_or_default();
                let text = text::of_shape(&child, self.looks);
                self.table.tab.comments.push(Comment { on: place, by, text });
            } else if shapes::is_shape(&child) {
                self.table.drawings.push((Some(place), child));
            }
        }
        Ok(())
    }

    /// Cells that name no style have that of each of their columns.
    fn add_values(
        &mut self,
        content: &Content,
        name: Option<&str>,
        columns: Range<u16>,
    ) -> Result<(), Fault> {
        let (mut first, mut value) = (columns.start, None);
        while first < columns.end {
            let (end, of_column) = self.table.column_style(first.into());
            let style =
                self.looks.of_cell(name.or(of_column), content.kind(), self.table.is_protected)?;
            let value = value.get_or_insert_with(|| content.value(style, self.looks));
            let end = end.min(columns.end.into()) as u16;
            self.cells.extend((first..end).map(|column| (column, style, value.clone())));
            first = end;
        }
        Ok(())
    }

    fn add_blanks(&mut self, name: Option<&str>, columns: Range<u16>) -> Result<(), Fault> {
        let style = self.looks.of_blank(name)?;
        if self.looks.book.styles.of_cell(style).fill != Fill::None {
            self.table.tab.draft.has_other_fills = true;
            if columns.len() > MAX_BLANKS {
                self.fill = Some(style);
            } else {
                self.cells.extend(columns.map(|column| (column, style, Value::Empty)));
            }
        }
        Ok(())
    }

    /// Of rows without a value, only the last can matter: its merges may reach down over others.
    fn store(mut self, room: &mut u64) -> Result<Option<u32>, Fault> {
        if self.cells.iter().all(|(.., value)| matches!(value, Value::Empty)) {
            self.cells.clear();
            self.lines.start = self.lines.start.max(self.lines.end.saturating_sub(1));
        }
        let words = |value: &Value| match value {
            Value::Text(text) | Value::Error(text) | Value::Formula(text) => text.size(),
            _ => 0,
        };
        let cells: usize =
            self.cells.iter().map(|(.., value)| size_of::<Stored>() + words(value)).sum();
        let size = cells + self.merges.len() * size_of::<Stored>();
        pay(room, size.saturating_mul(self.lines.len()))?;
        let draft = &mut self.table.tab.draft;
        for row in self.lines {
            for (column, style, value) in self.cells.iter().cloned() {
                draft.cells.push(
                    Stored { place: Cell { row, column }, style, value },
                    &self.looks.book.styles,
                )?;
            }
            draft.merges.extend(self.merges.iter().map(|&(column, across, down)| {
                let end = u32::from(column).saturating_add(across).min(COLUMNS.into()) as u16;
                let last = Cell { row: row.saturating_add(down).min(ROWS) - 1, column: end - 1 };
                Area { first: Cell { row, column }, last }
            }));
        }
        Ok(self.fill)
    }
}
