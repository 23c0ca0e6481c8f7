//! A table's columns and rows, which may stand in groups, and may each be repeated.

use std::ops::Range;

use document::{Cell, Fault};

use super::styles::Looks;
use super::{View, cell, conditions};
use crate::office::workbook::Tab;
use crate::office::workbook::area::{COLUMNS, ROWS};
use crate::office::workbook::axis::{Axis, Band, DEFAULT_HEIGHT, Outline, row_height};
use crate::office::workbook::sheet::Draft;
use crate::office::workbook::stream::{Cut, Step};
use crate::office::xml::{Node, is_true};

const CONTAINERS: [&str; 6] = [
    "table-column-group",
    "table-columns",
    "table-header-columns",
    "table-row-group",
    "table-rows",
    "table-header-rows",
];
/// In points.
const DEFAULT_WIDTH: f64 = 64.0;

pub(super) struct Table<'a> {
    /// Without its shapes and controls.
    pub(super) tab: Tab<String>,
    /// Each with the cell that it is anchored to.
    pub(super) drawings: Vec<(Option<Cell>, Node<'a>)>,
    /// Its children are the `forms`.
    pub(super) forms: Node<'a>,
    pub(super) is_protected: bool,
    /// The style of the cells that name none, by the column before which it ends.
    column_styles: Vec<(u32, Option<String>)>,
}

/// The rows or the columns so far.
#[derive(Default)]
struct Lines {
    bands: Vec<Band>,
    count: u32,
    /// How many groups are open.
    level: i64,
}

impl Lines {
    /// The lines that an element stands for. None lies past the `limit`.
    fn next(&mut self, node: &Node, repeats: &str, limit: u32) -> Range<u32> {
        let first = self.count;
        self.count = first.saturating_add(count(node, repeats)).min(limit);
        first..self.count
    }

    fn push(&mut self, node: &Node, band: Band, default_size: f64) {
        let visibility = node.get("visibility");
        // What a filter hides does not come back with its group.
        let level = if visibility == Some("filter") { 0 } else { self.level };
        let is_hidden = matches!(visibility, Some("collapse" | "filter"));
        self.bands.push(band.hidden_if(is_hidden, default_size).at_level(level));
    }
}

impl<'a> Table<'a> {
    /// Takes all up to the end of the table that has this `start`.
    pub(super) fn read(
        start: &Node,
        body: &mut Cut<'a>,
        view: View,
        looks: &mut Looks,
        room: &mut u64,
    ) -> Result<Self, Fault> {
        let draft = Draft {
            name: start.label("name"),
            is_shown: looks.styles.of(start, "table").get("display") != Some("false"),
            hides_zeros: !view.shows_zeros,
            ..Draft::default()
        };
        let mut table = Self {
            tab: Tab::new(draft),
            drawings: Vec::new(),
            forms: Node::default(),
            is_protected: is_true(start.get("protected")),
            column_styles: Vec::new(),
        };
        let (mut rows, mut columns) = (Lines::default(), Lines::default());
        loop {
            match body.step(&CONTAINERS)?.ok_or(Fault::Damaged)? {
                Step::Open(Node { name: "table-row-group", .. }) => rows.level += 1,
                Step::Open(Node { name: "table-column-group", .. }) => columns.level += 1,
                Step::Close("table-row-group") => rows.level -= 1,
                Step::Close("table-column-group") => columns.level -= 1,
                Step::Close("table") => break,
                Step::Open(_) | Step::Close(_) => {}
                Step::Whole(node) => match node.name {
                    "table-row" => table.add_row(node, &mut rows, looks, room)?,
                    "table-column" => table.add_column(&node, &mut columns, looks)?,
                    _ => table.add_other(node, looks),
                },
            }
        }
        let outline = Outline { has_buttons: view.has_buttons, filtered: Vec::new() };
        let draft = &mut table.tab.draft;
        draft.rows = Axis::new(rows.bands, DEFAULT_HEIGHT, &outline);
        draft.columns = Axis::new(columns.bands, DEFAULT_WIDTH, &outline);
        draft.cells.sort();
        if draft.rules.is_empty() {
            draft.rules = conditions::of_styles(&draft.cells, looks);
        }
        Ok(table)
    }

    /// The style that a column gives its cells, and the column before which that ends.
    pub(super) fn column_style(&self, column: u32) -> (u32, Option<&str>) {
        let index = self.column_styles.partition_point(|(end, _)| *end <= column);
        self.column_styles
            .get(index)
            .map_or((u32::MAX, None), |(end, name)| (*end, name.as_deref()))
    }

    fn add_column(
        &mut self,
        node: &Node,
        columns: &mut Lines,
        looks: &mut Looks,
    ) -> Result<(), Fault> {
        let lines = columns.next(node, "number-columns-repeated", COLUMNS.into());
        if !lines.is_empty() {
            let name = node.get("default-cell-style-name");
            self.column_styles.push((lines.end, name.map(Into::into)));
            let width = looks.styles.of(node, "table-column").length("column-width");
            let width = width.map_or(DEFAULT_WIDTH, |width| width.max(0.0).into());
            columns.push(node, Band::new(lines, width, Some(looks.of_blank(name)?)), DEFAULT_WIDTH);
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        mut node: Node<'a>,
        rows: &mut Lines,
        looks: &mut Looks,
        room: &mut u64,
    ) -> Result<(), Fault> {
        let lines = rows.next(&node, "number-rows-repeated", ROWS);
        let fill = cell::add_row(&mut node, lines.clone(), self, looks, room)?;
        if !lines.is_empty() {
            let style = looks.styles.of(&node, "table-row");
            let height = style.length("row-height").map(|height| height.max(0.0).into());
            let height = row_height(height, !is_true(style.get("use-optimal-row-height")));
            rows.push(&node, Band::new(lines, height, fill), DEFAULT_HEIGHT);
        }
        Ok(())
    }

    fn add_other(&mut self, node: Node<'a>, looks: &Looks) {
        let draft = &mut self.tab.draft;
        match node.name {
            "shapes" => self.drawings.extend(node.children.into_iter().map(|shape| (None, shape))),
            "forms" => self.forms.children.push(node),
            "conditional-formats" => draft.rules.extend(conditions::of_table(&node, looks)),
            // The copy of another file's sheet that formulas refer to has no tab.
            "table-source" if draft.name.starts_with('\'') && draft.name.contains("'#") => {
                draft.is_shown = false
            }
            _ => {}
        }
    }
}

/// How often something is repeated, or how far it spans.
pub(super) fn count(node: &Node, name: &str) -> u32 {
    node.get(name).and_then(|count| count.parse().ok()).unwrap_or(1).max(1)
}
