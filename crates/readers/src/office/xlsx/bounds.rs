//! Rectangles on a sheet, in points from its top left corner.

use std::ops::Range;

/// In points, how much of an edge a cover may leave free. Text keeps as far from its box.
const MARGIN: f64 = 1.5;

#[derive(Clone)]
pub(super) struct Bounds {
    pub(super) across: Range<f64>,
    pub(super) down: Range<f64>,
}

impl Bounds {
    pub(super) fn is_empty(&self) -> bool {
        self.across.is_empty() || self.down.is_empty()
    }

    /// Whether this covers all of the other but its margins.
    pub(super) fn contains(&self, other: &Self) -> bool {
        let spans = |outer: &Range<f64>, inner: &Range<f64>| {
            outer.start <= inner.start + MARGIN && inner.end - MARGIN <= outer.end
        };
        spans(&self.across, &other.across) && spans(&self.down, &other.down)
    }

    /// The size of what the two have in common, in square points.
    pub(super) fn shared(&self, other: &Self) -> f64 {
        overlap(&self.across, &other.across) * overlap(&self.down, &other.down)
    }
}

pub(super) fn length(stretch: &Range<f64>) -> f64 {
    stretch.end - stretch.start
}

/// How much two stretches have in common.
pub(super) fn overlap(one: &Range<f64>, other: &Range<f64>) -> f64 {
    (one.end.min(other.end) - one.start.max(other.start)).max(0.0)
}
