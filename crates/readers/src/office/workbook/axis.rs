//! A sheet's rows or its columns: how large each is, and whether it is hidden or collapsed.

use std::ops::{Range, RangeInclusive};

/// In points, the width of a digit in Excel's default font. Columns are measured in these.
pub(in crate::office) const DIGIT_WIDTH: f64 = 5.25;
/// In digits, what a column has beside the digits that it is meant to hold.
pub(in crate::office) const COLUMN_PADDING: f64 = 0.71;
pub(in crate::office) const DEFAULT_DIGITS: f64 = 8.43;
/// In points.
pub(in crate::office) const DEFAULT_HEIGHT: f64 = 15.0;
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
pub(in crate::office) struct Band {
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
    /// Open lines in no group, each of this size in points.
    pub(in crate::office) fn new(lines: Range<u32>, size: f64, style: Option<u32>) -> Self {
        Self { lines, size, start: 0.0, state: State::Open, level: 0, style }
    }

    /// Excel stores a size of nothing for some hidden lines, and opens them to the default.
    pub(in crate::office) fn hidden_if(self, is_hidden: bool, default_size: f64) -> Self {
        if !is_hidden {
            return self;
        }
        let size = if self.size > 0.0 { self.size } else { default_size };
        Self { size, state: State::Hidden, ..self }
    }

    /// In so many groups.
    pub(in crate::office) fn at_level(self, level: i64) -> Self {
        Self { level: level.clamp(0, MAX_LEVEL.into()) as u8, ..self }
    }

    /// Where one of its lines starts. Collapsed lines count as open.
    fn position(&self, line: u32) -> f64 {
        let size = if self.state == State::Hidden { 0.0 } else { self.size };
        self.start + size * f64::from(line - self.lines.start)
    }
}

/// What keeps hidden lines of a group from being one click away.
#[derive(Default)]
pub(in crate::office) struct Outline {
    pub(in crate::office) has_buttons: bool,
    /// The rows that a filter decides on.
    pub(in crate::office) filtered: Vec<RangeInclusive<u32>>,
}

#[derive(Default)]
pub(in crate::office) struct Axis {
    /// In order, and none overlaps another.
    bands: Vec<Band>,
    /// Of the lines in no band.
    default_size: f64,
}

impl Axis {
    pub(in crate::office) fn new(
        mut bands: Vec<Band>,
        default_size: f64,
        outline: &Outline,
    ) -> Self {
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
    pub(in crate::office) fn position(&self, line: u32) -> f64 {
        let Some(band) = self.band_up_to(line) else { return self.default_size * f64::from(line) };
        let inside = line.min(band.lines.end);
        band.position(inside) + self.default_size * f64::from(line - inside)
    }

    /// Where these lines start and end, in points.
    pub(in crate::office) fn stretch(&self, first: u32, last: u32) -> Range<f64> {
        self.position(first)..self.position(last.saturating_add(1))
    }

    /// The line at a position, among the first `count`.
    pub(in crate::office) fn line_at(&self, position: f64, count: u32) -> u32 {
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

    pub(in crate::office) fn is_collapsed(&self, line: u32) -> bool {
        self.band(line).is_some_and(|band| band.state == State::Collapsed)
    }

    pub(in crate::office) fn style(&self, line: u32) -> Option<u32> {
        self.band(line)?.style
    }

    pub(in crate::office) fn styles(&self) -> impl Iterator<Item = u32> {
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
pub(in crate::office) fn row_height(stated: Option<f64>, is_fixed: bool) -> f64 {
    let height = stated.unwrap_or(DEFAULT_HEIGHT);
    if is_fixed { height } else { height.max(DEFAULT_HEIGHT) }
}
