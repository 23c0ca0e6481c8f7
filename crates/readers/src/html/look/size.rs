//! The size of a box, as far as its styles tell.

use super::Styles;
use super::font::MIN_RELATIVE_SIZE;
use super::layout::{Display, Position};
use crate::html::css::Property::{self, *};

/// In ems, and on the generous side.
pub(super) const LETTER_WIDTH: f32 = 0.8;
pub(super) const LINE_HEIGHT: f32 = 1.5;

/// What percentages refer to, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// An upper bound.
    pub(super) width: f32,
    pub(super) height: Option<f32>,
}

/// A box with its padding, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// An upper bound.
    pub(super) width: f32,
    /// An upper bound, if the styles give one.
    pub(super) height: Option<f32>,
    /// The height for want of a better: that of the text, were it all in this font.
    pub(super) likely_height: f32,

    /// The padding at the left and at the top.
    pub(super) indent: f32,
    pub(super) drop: f32,
    /// Whether it has no area, so that what is in it stands on what is behind it.
    pub(super) is_flat: bool,
}

impl Size {
    pub(super) fn of(own: &Styles, room: Room) -> Self {
        let across = |property| own.length(property, Some(room.width)).unwrap_or(0.0);
        let [left, right, top, bottom] = [PaddingLeft, PaddingRight, PaddingTop, PaddingBottom]
            .map(|side| across(side).max(0.0));
        let own_width = extent(own, [Width, MinWidth, MaxWidth], Some(room.width), left + right);
        // A list of choices shows nothing in its padding.
        let padding = if own.node.name() == "select" { top } else { top + bottom };
        let height = extent(own, [Height, MinHeight, MaxHeight], room.height, padding);
        let letter_size = own.units.em.max(MIN_RELATIVE_SIZE);
        let text_width = own.node.node().letters as f32 * letter_size * LETTER_WIDTH;
        let mut free = (room.width - across(MarginLeft) - across(MarginRight)).max(0.0);
        let is_stretched = own.layout.is_lifted() && own.uses(Left) && own.uses(Right);
        let shrinks = own.layout.is_inline() || own.layout.is_lifted() && !is_stretched;
        // A browser lets a word stick out of such a box, and the box grow around it.
        if shrinks || own.layout.is_of_table() || own.layout.is_floating {
            let is_only_text = own.node.children().all(|child| !child.is_element());
            free = if shrinks
                && is_only_text
                && text_width > 0.0
                && own.layout.position != Position::Relative
            {
                text_width + left + right
            } else {
                free.max(text_width.min(room.width)).max(own.units.em)
            };
        }
        let is_capped_only = !own.uses(Width);
        let width =
            own_width.map_or(free, |width| if is_capped_only { width.min(free) } else { width });
        let lines = (text_width / width.max(own.units.em).max(1.0)).ceil().max(1.0);
        let natural_height = lines * letter_size * LINE_HEIGHT + top + bottom;
        let likely_height = match height {
            Some(height) if own.uses(Height) => height,
            _ => natural_height.min(height.unwrap_or(f32::MAX)),
        };
        let is_page = matches!(own.node.name(), "html" | "body");
        Self {
            width,
            height,
            likely_height,

            indent: left,
            // A field centres its line, wherever the padding is.
            drop: if own.node.name() == "input" { 0.0 } else { top },
            is_flat: !is_page
                && (own_width.is_some_and(|width| width < 1.0)
                    || height.is_some_and(|height| height < 1.0)),
        }
    }
}

/// The most that a picture measures each way, where its styles say.
pub(super) fn of_picture(own: &Styles, room: Room) -> [Option<f32>; 2] {
    [
        extent(own, [Width, MinWidth, MaxWidth], Some(room.width), 0.0),
        extent(own, [Height, MinHeight, MaxHeight], room.height, 0.0),
    ]
}

/// The most that a box measures in one direction, from its size, its least and its greatest.
fn extent(
    own: &Styles,
    [size, least, most]: [Property; 3],
    whole: Option<f32>,
    padding: f32,
) -> Option<f32> {
    // A table grows around what it holds, and an inline element has no size.
    if !matches!(own.layout.display, Display::Block | Display::InlineBox | Display::ListItem) {
        return None;
    }
    let grows = own.layout.is_item && own.uses(FlexGrow) || own.declared.get(AspectRatio).is_some();
    let is_contained = size == Height
        && !matches!(own.node.name(), "input" | "textarea")
        && ["size", "strict"].iter().any(|kind| own.declared.has(Contain, kind));
    let wanted = own.length(size, whole).or(is_contained.then_some(0.0)).filter(|_| !grows);
    let extent = wanted.into_iter().chain(own.length(most, whole)).reduce(f32::min)?;
    let extent = if own.uses(least) { extent.max(own.length(least, whole)?) } else { extent };
    let includes_padding = own.declared.has(BoxSizing, "border-box");
    Some(if includes_padding { extent.max(padding) } else { extent.max(0.0) + padding })
}
