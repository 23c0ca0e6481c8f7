//! A sheet's tables and pivot tables, whose styles paint cells that have no fill of their own.
//!
//! The built-in styles are not in the file. So only where a style paints is known, not in which
//! colour, and a white header stays.

use std::ops::RangeInclusive;

use document::{Cell, Fault};

use super::Source;
use super::sheet::filtered_rows;
use crate::office::workbook::area::Area;
use crate::office::workbook::cells::Cells;
use crate::office::xml::{self, Node, is_true};

#[derive(Default)]
pub(super) struct Tables {
    /// Whether any of them has a style.
    pub(super) has_style: bool,
    /// For each cell, whether a style paints it.
    pub(super) painted: Vec<bool>,
    /// The rows that the tables' filters decide on.
    pub(super) filtered: Vec<RangeInclusive<u32>>,
}

pub(super) fn read(cells: &Cells, source: &mut Source) -> Result<Tables, Fault> {
    let mut tables = Tables { painted: vec![false; cells.all.len()], ..Tables::default() };
    for part in source.links.all_of_type("table").chain(source.links.all_of_type("pivotTable")) {
        let part = source.package.optional(Some(part), source.reading)?;
        let Ok(table) = xml::parse(&part) else { continue };
        tables.filtered.extend(filtered_rows(&table));
        let Some(paint) = Paint::new(&table) else { continue };
        tables.has_style = true;
        for index in cells.within(paint.area, source.steps).ok_or(Fault::TooLarge)? {
            tables.painted[index] |= paint.covers(cells.all[index].place);
        }
    }
    Ok(tables)
}

/// Where a table's style paints.
struct Paint {
    area: Area,
    /// Whether the body has no fill but that of its stripes.
    has_bare_body: bool,
    has_header: bool,
    has_totals: bool,
    has_row_stripes: bool,
}

impl Paint {
    /// `None` for a table without a style.
    fn new(table: &Node) -> Option<Self> {
        let style = table.child("tableStyleInfo").or(table.child("pivotTableStyleInfo"))?;
        let name = style.get("name").filter(|name| !name.is_empty())?;
        let medium = name.strip_prefix("TableStyleMedium").and_then(|number| number.parse().ok());
        let paints_columns = ["showFirstColumn", "showLastColumn", "showColumnStripes"]
            .iter()
            .any(|option| is_true(style.get(option)));
        let is_light =
            name.starts_with("TableStyleLight") || matches!(medium, Some(1..=7 | 15..=21));
        Some(Self {
            area: Area::parse(table.child("location").unwrap_or(table).get("ref")?)?,
            has_bare_body: is_light && !paints_columns,
            has_header: table.number("headerRowCount") != Some(0),
            has_totals: table.number("totalsRowCount").is_some_and(|count| count > 0),
            has_row_stripes: is_true(style.get("showRowStripes")),
        })
    }

    /// For a cell of the table. Stripes count as painting every row, since a filter shifts them.
    fn covers(&self, cell: Cell) -> bool {
        !self.has_bare_body
            || self.has_row_stripes
            || self.has_header && cell.row == self.area.first.row
            || self.has_totals && cell.row == self.area.last.row
    }
}
