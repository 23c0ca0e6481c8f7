//! A sheet's rows or its columns: how large each is, and whether it is hidden or collapsed.

use std::ops::{Range, RangeInclusive};

use crate::office::xml::{Node, is_true};

/// In points, the width of a digit in Excel's default font. Columns are measured in these.
const DIGIT_WIDTH: f64 = 5.25;
/// In digits, what a column has beside the digits that it is meant to hold.
const COLUMN_PADDING: f64 = 0.71;
const DEFAULT_DIGITS: f64 = 8.43;
/// In points.
const DEFAULT_HEIGHT: f64 = 15.0;
/// Of groups in groups.
const MAX_LEVEL: u8 = 7;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// In a closed group, which a click opens.
    Collapsed,
    Hidden,
}

/// Rows or columns that were defined together.
pub(super) struct Band {
    /// Counted from 0.
    lines: Range<u32>,
    /// Of each line when it is open, in points.
    size: f64,
    /// Where it starts on the sheet, in points.
    start: f64,
    state: State,
    level: u8,
    /// Of the cells that are not listed.
    style: Option<u32>,
}

impl Band {
    /// `defaults` is the sheet's `sheetFormatPr`.
    pub(super) fn row(row: &Node, index: u32, defaults: &Node) -> Self {
        let style = is_true(row.get("customFormat")).then(|| row.number("s")).flatten();
        Self::new(row, index..index + 1, length(row, "ht"), default_height(defaults), style)
    }

    fn column(column: &Node, default: f64) -> Option<Self> {
        let index = |name| u32::try_from(column.number(name)?).ok();
        let first = index("min")?;
        let lines = first.saturating_sub(1)..index("max").unwrap_or(first);
        let width = length(column, "width").map(|digits| digits * DIGIT_WIDTH);
        Some(Self::new(column, lines, width, default, column.number("style")))
    }

    fn new(
        node: &Node,
        lines: Range<u32>,
        size: Option<f64>,
        default: f64,
        style: Option<i64>,
    ) -> Self {
        let is_hidden = is_true(node.get("hidden"));
        Self {
            lines,
            // Excel stores a size of nothing for some hidden lines, and opens them to the default.
            size: size.filter(|&size| size > 0.0 || !is_hidden).unwrap_or(default),
            start: 0.0,
            state: if is_hidden { State::Hidden } else { State::Open },
            level: node.number("outlineLevel").unwrap_or(0).clamp(0, MAX_LEVEL.into()) as u8,
            style: style.and_then(|style| style.try_into().ok()),
        }
    }

    /// Where one of its lines starts. Collapsed lines count as open.
    fn position(&self, line: u32) -> f64 {
        let size = if self.state == State::Hidden { 0.0 } else { self.size };
        self.start + size * f64::from(line - self.lines.start)
    }
}

/// What keeps hidden lines of a group from being one click away.
pub(super) struct Outline {
    pub(super) has_buttons: bool,
    /// The rows that a filter decides on.
    pub(super) filtered: Vec<RangeInclusive<u32>>,
}

pub(super) struct Axis {
    /// In order, and none overlaps another.
    bands: Vec<Band>,
    /// Of the lines in no band.
    default_size: f64,
}

impl Axis {
    pub(super) fn rows(bands: Vec<Band>, defaults: &Node, outline: &Outline) -> Self {
        let are_hidden = is_true(defaults.get("zeroHeight"));
        Self::new(bands, if are_hidden { 0.0 } else { default_height(defaults) }, outline)
    }

    pub(super) fn columns(sheet: &Node, defaults: &Node, has_buttons: bool) -> Self {
        let base = length(defaults, "baseColWidth").unwrap_or(DEFAULT_DIGITS) + COLUMN_PADDING;
        let default = length(defaults, "defaultColWidth").unwrap_or(base) * DIGIT_WIDTH;
        let columns = sheet.all("cols").flat_map(|list| list.all("col"));
        let bands = columns.filter_map(|column| Band::column(column, default)).collect();
        Self::new(bands, default, &Outline { has_buttons, filtered: Vec::new() })
    }

    fn new(mut bands: Vec<Band>, default_size: f64, outline: &Outline) -> Self {
        bands.sort_by_key(|band| band.lines.start);
        let mut end = 0;
        bands.retain_mut(|band| {
            band.lines.start = band.lines.start.max(end);
            end = end.max(band.lines.end);
            !band.lines.is_empty()
        });
        if outline.has_buttons {
            find_collapsed(&mut bands, &outline.filtered);
        }
        let (mut line, mut position) = (0, 0.0);
        for band in &mut bands {
            band.start = position + default_size * f64::from(band.lines.start - line);
            (line, position) = (band.lines.end, band.position(band.lines.end));
        }
        Self { bands, default_size }
    }

    /// Where a line starts, in points.
    pub(super) fn position(&self, line: u32) -> f64 {
        let Some(band) = self.band_up_to(line) else { return self.default_size * f64::from(line) };
        let inside = line.min(band.lines.end);
        band.position(inside) + self.default_size * f64::from(line - inside)
    }

    /// Where these lines start and end, in points.
    pub(super) fn stretch(&self, first: u32, last: u32) -> Range<f64> {
        self.position(first)..self.position(last.saturating_add(1))
    }

    /// The line at a position, among the first `count`.
    pub(super) fn line_at(&self, position: f64, count: u32) -> u32 {
        let (mut low, mut high) = (0, count);
        while high - low > 1 {
            let middle = low.midpoint(high);
            if self.position(middle) <= position {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    pub(super) fn is_collapsed(&self, line: u32) -> bool {
        self.band(line).is_some_and(|band| band.state == State::Collapsed)
    }

    pub(super) fn style(&self, line: u32) -> Option<u32> {
        self.band(line)?.style
    }

    pub(super) fn styles(&self) -> impl Iterator<Item = u32> {
        self.bands.iter().filter_map(|band| band.style)
    }

    fn band(&self, line: u32) -> Option<&Band> {
        self.band_up_to(line).filter(|band| band.lines.contains(&line))
    }

    fn band_up_to(&self, line: u32) -> Option<&Band> {
        self.bands[..self.bands.partition_point(|band| band.lines.start <= line)].last()
    }
}

/// A group is closed if all of its lines are hidden. One hidden line in an open group stays hidden.
fn find_collapsed(bands: &mut [Band], filtered: &[RangeInclusive<u32>]) {
    for level in 1..=MAX_LEVEL {
        let are_grouped = |one: &Band, next: &Band| {
            one.level.min(next.level) >= level && one.lines.end == next.lines.start
        };
        for group in bands.chunk_by_mut(are_grouped) {
            if group[0].level < level || group.iter().any(|band| band.state == State::Open) {
                continue;
            }
            for band in group.iter_mut().filter(|band| band.level == level) {
                if !filtered.iter().any(|rows| rows.contains(&band.lines.start)) {
                    band.state = State::Collapsed;
                }
            }
        }
    }
}

/// Unless the author fixed it, a row grows to the height of its text.
fn default_height(defaults: &Node) -> f64 {
    let height = length(defaults, "defaultRowHeight").unwrap_or(DEFAULT_HEIGHT);
    if is_true(defaults.get("customHeight")) { height } else { height.max(DEFAULT_HEIGHT) }
}

fn length(node: &Node, name: &str) -> Option<f64> {
    let length: f32 = node.get(name)?.trim().parse().ok()?;
    (length.is_finite() && length >= 0.0).then_some(length.into())
}
