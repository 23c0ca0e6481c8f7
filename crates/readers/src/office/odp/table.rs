//! A table on a slide.

use document::Fault;

use super::figure::{GRAPHIC, anchor, is_vertical, property};
use super::shapes::Painter;
use super::text::Setting;
use crate::office::drawing::{Body, Cell, Paint, Shades, Table, Text, charge};
use crate::office::odt::styles::{Style, length};
use crate::office::xml::Node;

impl<'a> Painter<'_, 'a, '_> {
    pub(super) fn table(&mut self, table: &'a Node<'a>) -> Result<Table<'a>, Fault> {
        let mut widths = Vec::new();
        for column in members(table, "table-column") {
            let width = self.styles.of(column, "table-column").length("column-width");
            let copies = self.copies(column, "number-columns-repeated")?;
            widths.extend(std::iter::repeat_n(width.unwrap_or(0.0), copies));
        }
        let has_template = table.get("template-name").is_some();
        let mut rows = Vec::new();
        for row in members(table, "table-row") {
            let style = self.styles.of(row, "table-row");
            let height = style.length("row-height").or(style.length("min-row-height"));
            for _ in 0..self.copies(row, "number-rows-repeated")? {
                rows.push((height.unwrap_or(0.0), self.row(row, has_template)?));
            }
        }
        Ok(Table::new(&widths, rows))
    }

    /// A template may give a cell any fill, and its text any colour.
    fn row(&mut self, row: &'a Node<'a>, has_template: bool) -> Result<Vec<Cell<'a>>, Fault> {
        let (mut cells, mut column) = (Vec::new(), 0);
        for node in row.elements().filter(|node| node.name.ends_with("table-cell")) {
            let first = column;
            column += self.copies(node, "number-columns-repeated")?;
            if node.name != "table-cell" {
                self.reading.out.hide(&node.text());
                continue;
            }
            let name = node.get("style-name").or(row.get("default-cell-style-name"));
            let style = self.styles.named(name, "table-cell");
            let fill = match self.slide.deck.paint(&style, GRAPHIC) {
                Some(Paint::Shades(shades)) => shades,
                None if !has_template => Shades::CLEAR,
                _ => Shades::UNKNOWN,
            };
            let (body, setting) = (body(&style, has_template), Setting::of_cell(style));
            let spans =
                ["number-columns-spanned", "number-rows-spanned"].map(|name| times(node, name));
            for column in first..column {
                let mut text = self.text(node, &setting)?;
                text.backing.push(fill);
                cells.push(Cell::new(column, spans, text, body));
            }
        }
        Ok(cells)
    }

    /// How often an element is repeated. The copies count as unpacked.
    fn copies(&mut self, node: &Node, name: &str) -> Result<usize, Fault> {
        let times = times(node, name);
        if times > 1 {
            let size: usize = node.below().map(|part| Text::COST_OF_RUN + part.raw.len()).sum();
            charge(size.saturating_mul(times), self.reading)?;
        }
        Ok(times)
    }
}

fn body(style: &Style, has_template: bool) -> Body {
    let get = |name| style.get(name).or(property(style, GRAPHIC, name));
    let sides = ["padding-left", "padding-top", "padding-right", "padding-bottom"];
    let insets = sides.map(|side| get(side).or(get("padding")).and_then(length).unwrap_or(0.0));
    let down = get("textarea-vertical-align").or(get("vertical-align"));
    let is_turned = is_vertical(style) || get("rotation-angle").is_some_and(|angle| angle != "0");
    // A template may align the text of a cell that does not say.
    let may_be_anywhere = is_turned || down.is_none() && has_template;
    Body { insets, anchor: anchor(down), may_be_anywhere, ..Body::USUAL }
}

/// The rows or the columns of a table, which may stand in groups.
pub(super) fn members<'a>(
    table: &'a Node<'a>,
    name: &'a str,
) -> impl Iterator<Item = &'a Node<'a>> {
    let mut waiting = vec![table];
    std::iter::from_fn(move || {
        loop {
            let node = waiting.pop()?;
            if node.name == name {
                return Some(node);
            } else if node.name != "table-row" {
                waiting.extend(node.children.iter().rev());
            }
        }
    })
}

fn times(node: &Node, name: &str) -> usize {
    node.number(name).unwrap_or(1).max(1) as usize
}
