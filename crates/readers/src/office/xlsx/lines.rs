//! The sizes, styles and groups of a sheet's rows and columns. `defaults` is its `sheetFormatPr`.

use std::ops::Range;

use crate::office::workbook::axis::{
    Axis, Band, COLUMN_PADDING, DEFAULT_DIGITS, DIGIT_WIDTH, Outline, row_height,
};
use crate::office::xml::{Node, is_true};

pub(super) fn row(row: &Node, index: u32, defaults: &Node) -> Band {
    let style = is_true(row.get("customFormat")).then(|| row.number("s")).flatten();
    band(row, index..index + 1, length(row, "ht"), default_height(defaults), style)
}

pub(super) fn rows(bands: Vec<Band>, defaults: &Node, outline: &Outline) -> Axis {
    let are_hidden = is_true(defaults.get("zeroHeight"));
    Axis::new(bands, if are_hidden { 0.0 } else { default_height(defaults) }, outline)
}

pub(super) fn columns(sheet: &Node, defaults: &Node, has_buttons: bool) -> Axis {
    let base = length(defaults, "baseColWidth").unwrap_or(DEFAULT_DIGITS) + COLUMN_PADDING;
    let default = length(defaults, "defaultColWidth").unwrap_or(base) * DIGIT_WIDTH;
    let columns = sheet.all("cols").flat_map(|list| list.all("col"));
    let bands = columns.filter_map(|node| column(node, default)).collect();
    Axis::new(bands, default, &Outline { has_buttons, filtered: Vec::new() })
}

fn column(column: &Node, default: f64) -> Option<Band> {
    let index = |name| u32::try_from(column.number(name)?).ok();
    let first = index("min")?;
    let lines = first.saturating_sub(1)..index("max").unwrap_or(first);
    let width = length(column, "width").map(|digits| digits * DIGIT_WIDTH);
    Some(band(column, lines, width, default, column.number("style")))
}

fn band(
    node: &Node,
    lines: Range<u32>,
    size: Option<f64>,
    default: f64,
    style: Option<i64>,
) -> Band {
    Band::new(lines, size.unwrap_or(default), style.and_then(|style| style.try_into().ok()))
        .hidden_if(is_true(node.get("hidden")), default)
        .at_level(node.number("outlineLevel").unwrap_or(0))
}

fn default_height(defaults: &Node) -> f64 {
    row_height(length(defaults, "defaultRowHeight"), is_true(defaults.get("customHeight")))
}

fn length(node: &Node, name: &str) -> Option<f64> {
    let length: f32 = node.get(name)?.trim().parse().ok()?;
    (length.is_finite() && length >= 0.0).then_some(length.into())
}
