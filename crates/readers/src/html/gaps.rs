//! How far a box stands from its neighbours.

use super::css::{Property, SCREEN_WIDTH, Value, number};
use super::look::{Arrangement, Display, Look, Position};
use super::pen::Gap;
use super::tree::NodeRef;

/// A box with more text is a column of the page, and no part of a line.
const MAX_LETTERS_BESIDE: u32 = 120;
/// In ems. Less between two boxes only spaces their letters.
const MIN_SPACE: f32 = 0.12;
/// In ems. Less only nudges a box, or widens a word.
const MIN_DISTANCE: f32 = 0.4;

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
        let is_wide = length(Property::Width).max(length(Property::MinWidth)) > units.em * 2.0;
        if is_box && is_wide || node.name() == "mtd" {
            return Self::both(Gap::Column);
        }
        // A box around each letter is how words are animated.
        let is_apart = is_box && node.node().letters != 1
            || !look.declared.is_part
                && matches!(node.name(), "label" | "img" | "div" | "li" | "td" | "th")
            || matches!(node.name(), "mfrac" | "mroot" | "mspace")
            || node.name() == "del" && !look.font.style.is_struck
            || node.is_svg() && (node.has("x") || node.has("y"));
        let is_far = |distance: f32| distance > units.em * MIN_DISTANCE;
        let is_moved = look.layout.position == Position::Relative
            && (is_far(length(Property::Left).abs()) || is_far(length(Property::Right).abs()));
        let side = |margin, padding, border| {
            let is_spaced = length(margin) + length(padding) > units.em * MIN_SPACE;
            let is_parted = is_apart || is_moved || is_spaced || has_border(look, border);
            if is_parted { Gap::Space } else { Gap::None }
        };
        let before = side(Property::MarginLeft, Property::PaddingLeft, Property::BorderLeft);
        if is_far(length(Property::LetterSpacing)) || node.name() == "msqrt" {
            return Self { before, after: Gap::Space };
        }
        Self {
            before,
            after: side(Property::MarginRight, Property::PaddingRight, Property::BorderRight),
        }
    }
}

fn has_border(look: &Look, side: Property) -> bool {
    let is_nothing = |value: &Value| {
        matches!(value.word(), Some("none" | "hidden")) || number(value) == Some(0.0)
    };
    look.declared.all(side).is_some_and(|values| !values.iter().any(is_nothing))
}

pub(super) fn heading_level(node: NodeRef) -> Option<usize> {
    node.name().strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}
