//! Rectangles on a sheet, in points from its top left corner.

use std::ops::Range;

use kurbo::Size;

/// In points, how much of an edge a cover may leave free. Text keeps as far from its box.
const MARGIN: f64 = 1.5;
/// The share of its size that a shape is trusted to cover when only that size is given. Rows and
/// columns are larger in some fonts and programs.
const TRUSTED_SHARE: f64 = 0.85;

#[derive(Clone)]
pub(in crate::office) struct Bounds {
    pub(in crate::office) across: Range<f64>,
    pub(in crate::office) down: Range<f64>,
}

impl Bounds {
    pub(in crate::office) fn is_empty(&self) -> bool {
        self.across.is_empty() || self.down.is_empty()
    }

    pub(in crate::office) fn size(&self) -> Size {
        Size::new(length(&self.across), length(&self.down))
    }

    /// What a shape lies over for certain, if it is placed by a corner and a size.
    pub(in crate::office) fn trusted(&self) -> Self {
        let part = |side: &Range<f64>| side.start..side.start + length(side) * TRUSTED_SHARE;
        Self { across: part(&self.across), down: part(&self.down) }
    }

    /// Whether this covers all of the other but its margins.
    pub(in crate::office) fn contains(&self, other: &Self) -> bool {
        let spans = |outer: &Range<f64>, inner: &Range<f64>| {
            outer.start <= inner.start + MARGIN && inner.end - MARGIN <= outer.end
        };
        spans(&self.across, &other.across) && spans(&self.down, &other.down)
    }

    /// The size of what the two have in common, in square points.
    pub(in crate::office) fn shared(&self, other: &Self) -> f64 {
        overlap(&self.across, &other.across) * overlap(&self.down, &other.down)
    }
}

pub(in crate::office) fn length(stretch: &Range<f64>) -> f64 {
    stretch.end - stretch.start
}

/// How much two stretches have in common.
pub(in crate::office) fn overlap(one: &Range<f64>, other: &Range<f64>) -> f64 {
    (one.end.min(other.end) - one.start.max(other.start)).max(0.0)
}
