//! Boxes that are only as wide as the one thing in them, which no alignment can then move.

use super::Styles;
use super::layout::Display;
use crate::html::css::Property::{
    Left, MarginLeft, MinWidth, PaddingLeft, PaddingRight, Right, Width,
};

/// In pixels. Less room than this beside a word brings no word into sight.
const MAX_SPARE: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// There may be room beside what the box holds.
    Loose,
    Snug,
    /// Snug, and it ends at the right edge of the page or beyond.
    AtEdge,
}

impl Fit {
    /// The fit of a child's box. `is_on_page` says that no other box is its anchor.
    pub(super) fn child(self, own: &Styles, is_on_page: bool) -> Self {
        let is_wider = [Width, MinWidth, PaddingLeft, PaddingRight].into_iter().any(|property| {
            own.uses(property) && own.length(property, None).is_none_or(|room| room > MAX_SPARE)
        });
        let is_stretched = own.uses(Left) && own.uses(Right);
        if is_wider || !own.node.holds_one_thing() || !own.declared.parts.is_empty() {
            Self::Loose
        } else if !own.layout.is_lifted() {
            let is_moved = own.uses(MarginLeft) || own.layout.display == Display::Cell;
            if self == Self::AtEdge && is_moved { Self::Snug } else { self }
        } else if is_stretched {
            Self::Loose
        } else if is_on_page && own.length(Right, None).is_some_and(|right| right <= 0.0) {
            Self::AtEdge
        } else {
            Self::Snug
        }
    }
}
