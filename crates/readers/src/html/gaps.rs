//! How far a box stands from its neighbours.

use super::css::{Property, SCREEN_WIDTH, Value};
use super::look::{Arrangement, Display, Look};
use super::pen::Gap;
use super::tree::NodeRef;

/// A box with more text is a column of the page, and no part of a line.
const MAX_LETTERS_BESIDE: u32 = 120;
/// In ems. Less between two boxes only spaces their letters.
const MIN_SPACE: f32 = 0.12;

#[derive(Clone, Copy)]
pub(super) struct Gaps {
    pub(super) before: Gap,
    pub(super) after: Gap,
}

impl Gaps {
    pub(super) const NONE: Self = Self::both(Gap::None);

    pub(super) const fn both(gap: Gap) -> Self {
        Self { before: gap, after: gap }
    }

    /// `earlier_items` are the flex or grid items before it.
    pub(super) fn around(node: NodeRef, look: &Look, parent: &Look, earlier_items: usize) -> Self {
        let layout = look.layout;
        let is_full = matches!(look.declared.get(Property::Width), Some(Value::Measure(100.0, unit)) if &**unit == "%");
        let may_share_line =
            node.node().letters <= MAX_LETTERS_BESIDE && heading_level(node).is_none();
        match (layout.display, parent.layout.arrangement) {
            (Display::Contents, _) => Self::NONE,
            (_, Arrangement::Items { columns }) if layout.is_item && may_share_line => {
                let before =
                    if earlier_items.is_multiple_of(columns) { Gap::Line } else { Gap::Column };
                let is_first_in_line = earlier_items == 0 && columns > 1;
                Self {
                    before: if is_first_in_line { Gap::Space } else { before },
                    after: Gap::Column,
                }
            }
            _ if layout.is_floating && may_share_line && !is_full => {
                let clears = look.declared.word(Property::Clear).is_some_and(|side| side != "none");
                Self { before: if clears { Gap::Line } else { Gap::Column }, after: Gap::Column }
            }
            (Display::InlineBox, _)
                if is_full && node.name() != "input"
                    || !may_share_line && layout.is_box() && layout.is_inline() =>
            {
                Self::both(Gap::Line)
            }
            (Display::Inline | Display::InlineBox, _) => Self::in_line(node, look),
            _ if heading_level(node).is_some() => Self::both(Gap::Paragraph),
            _ => match node.name() {
                "p" | "ul" | "ol" | "dl" | "pre" | "hr" | "blockquote" | "figure" => {
                    Self::both(Gap::Paragraph)
                }
                _ => Self::both(Gap::Line),
            },
        }
    }

    fn in_line(node: NodeRef, look: &Look) -> Self {
        let units = look.font.units;
        let length = |property| {
            let value = look.declared.get(property);
            value.and_then(|value| units.resolve(value, Some(SCREEN_WIDTH))).unwrap_or(0.0)
        };
        let is_box = look.layout.is_box();
        if is_box && length(Property::Width).max(length(Property::MinWidth)) > units.em * 2.0 {
            return Self::both(Gap::Column);
        }
        // A box around each letter is how words are animated.
        let is_apart = is_box && node.node().letters != 1
            || !look.declared.is_part
                && matches!(node.name(), "label" | "img" | "div" | "li" | "td" | "th")
            || node.name() == "del" && !look.font.style.is_struck
            || node.is_svg() && (node.has("x") || node.has("y"));
        let side = |margin, padding| {
            let is_spaced = length(margin) + length(padding) > units.em * MIN_SPACE;
            if is_apart || is_spaced { Gap::Space } else { Gap::None }
        };
        Self {
            before: side(Property::MarginLeft, Property::PaddingLeft),
            after: side(Property::MarginRight, Property::PaddingRight),
        }
    }
}

pub(super) fn heading_level(node: NodeRef) -> Option<usize> {
    node.name().strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}
