//! Boxes that lie behind text, or over it, and are not its ancestors.

use std::iter;

use super::css::{Occasion, Part, Property, Value, number};
use super::look::{Display, Ground, Look, Position};
use super::styler::Styler;
use super::tree::NodeRef;

/// How far the search goes: ancestors, their siblings on each side, and the nodes in each of those.
const MAX_LEVELS: usize = 10;
const MAX_SIBLINGS: usize = 4;
const MAX_INSIDE: usize = 12;
/// In pixels. A box that is moved by less still stands on its parent.
const MIN_DISPLACEMENT: f32 = 10.0;

/// What else the text of an element may stand on, such as the picture under a caption.
pub(super) fn backdrop<'a>(styler: &mut Styler<'a>, element: NodeRef<'a>) -> Ground {
    let mut ground = Ground::none();
    for child in element.children().filter(|child| child.is_element()).take(MAX_SIBLINGS) {
        let child = styler.look_up(child);
        let is_behind =
            child.declared.get(Property::ZIndex).and_then(number).is_some_and(|z| z < 0.0);
        if is_behind && child.layout.is_lifted() && paints(&child) {
            ground = ground.or(&child.ink.ground);
        }
    }
    let mut is_adrift = false;
    let mut takes_no_room = false;
    for node in element.lineage().take_while(|node| node.is_element()).take(MAX_LEVELS) {
        let look = styler.look_up(node);
        takes_no_room &= is_hollow(node, &look);
        if is_adrift && !takes_no_room && (!look.layout.is_lifted() || look.ink.has_background) {
            ground = ground.or(&look.ink.ground);
        }
        takes_no_room |= look.layout.is_lifted();
        for &part in &look.declared.parts {
            let part = styler.look(node, Some(part), &look, Occasion::OutOfTurn);
            if part.layout.is_lifted() && paints(&part) {
                ground = ground.or(&part.ink.ground);
            }
        }
        let is_anchor = look.layout.position != Position::Static;
        // The background of the body is that of the whole page.
        if node.name() == "body" && look.ink.has_background
            || !is_adrift && look.ink.is_opaque
            || is_adrift && is_anchor && (look.ink.is_opaque || !is_displaced(&look))
        {
            break;
        }
        is_adrift |= is_displaced(&look)
            || look.spills && node.parent().is_some_and(NodeRef::holds_one_thing);
        let is_in_drawing = node.is_svg() && node.name() != "svg";
        for sibling in neighbours(node) {
            let beside = styler.look_up(sibling);
            let is_floating_free = is_displaced(&beside)
                || beside.declared.get(Property::MaxHeight).and_then(number) == Some(0.0);
            // A box that floats with words of its own is a badge or a bar, which lies over the text.
            let is_badge = sibling.node().letters > 0
                && (beside.layout.position == Position::Fixed
                    || !is_adrift && beside.layout.is_lifted());
            if !beside.is_gone && !is_badge && (is_adrift || is_in_drawing || is_floating_free) {
                let inside =
                    sibling.descendants().take(MAX_INSIDE).filter(|inner| inner.is_element());
                for inner in iter::once(sibling).chain(inside) {
                    let inner = styler.look_up(inner);
                    if paints(&inner) {
                        ground = ground.or(&inner.ink.ground);
                    }
                }
            }
        }
    }
    ground
}

/// Whether an element has no height, given that a child of it takes no room.
pub(super) fn is_hollow(node: NodeRef, look: &Look) -> bool {
    use Property::{AspectRatio, Height, MinHeight, PaddingBottom, PaddingTop};

    let sizes = [Height, MinHeight, PaddingTop, PaddingBottom, AspectRatio];
    !matches!(node.name(), "body" | "html" | "")
        && node.holds_one_thing()
        && !look.layout.is_item
        && look.layout.position == Position::Static
        && look.declared.parts.is_empty()
        && sizes.into_iter().all(|size| look.declared.get(size).is_none())
        && (look.layout.display != Display::Cell
            || node.parent().is_some_and(|row| row.node().letters == node.node().letters))
        && !node.has("cellpadding")
}

/// Whether an opaque child, or a part, fills a positioned element.
pub(super) fn is_covered<'a>(styler: &mut Styler<'a>, node: NodeRef<'a>, look: &Look) -> bool {
    if look.layout.position == Position::Static || look.spills || node.node().letters == 0 {
        return false;
    }
    let is_lid = |part| {
        look.declared.parts.contains(&part) && {
            let lid = styler.look(node, Some(part), look, Occasion::OutOfTurn);
            lid.declared.get(Property::Content).is_some_and(|content| content.word().is_none())
                && is_lid(&lid)
        }
    };
    [Part::Before, Part::After].into_iter().any(is_lid) || {
        let mut empty =
            node.children().filter(|child| child.is_element() && child.first_child().is_none());
        empty.any(|child| self::is_lid(&styler.look(child, None, look, Occasion::OutOfTurn)))
    }
}

fn is_lid(look: &Look) -> bool {
    let declared = &look.declared;
    let is_zero = |side| declared.get(side).and_then(number) == Some(0.0);
    let is_full = |size| declared.get(size) == Some(&Value::Measure(100.0, "%".into()));
    let spans = |start, end, size| {
        is_zero(start) && (is_full(size) || is_zero(end) && declared.get(size).is_none())
    };
    let is_plain = [Property::Transform, Property::Blend, Property::ClipPath, Property::Mask]
        .iter()
        .all(|&effect| declared.get(effect).is_none());
    look.layout.position == Position::Absolute
        && look.is_in_sight()
        && look.ink.is_opaque
        && is_plain
        && spans(Property::Left, Property::Right, Property::Width)
        && spans(Property::Top, Property::Bottom, Property::Height)
        && declared.get(Property::ZIndex).and_then(number).is_none_or(|level| level >= 0.0)
}

/// Whether an element is an opaque rectangle as large as the drawing that it is in.
pub(super) fn fills_drawing(node: NodeRef, look: &Look) -> bool {
    let Some(drawing) = node.parent().filter(|parent| parent.name() == "svg") else { return false };
    let spans = |side| {
        let is_same = node.has(side) && node.get(side) == drawing.get(side);
        node.says(side, "100%") || is_same && !drawing.has("viewBox")
    };
    let is_plain = ["x", "y", "transform", "clip-path", "mask", "fill-opacity", "style"]
        .into_iter()
        .all(|name| !node.has(name));
    node.name() == "rect" && is_plain && look.ink.is_opaque && spans("width") && spans("height")
}

fn paints(look: &Look) -> bool {
    look.ink.has_background && look.is_in_sight()
}

/// Whether a box may lie over others.
fn is_displaced(look: &Look) -> bool {
    let length = |property| look.font.units.resolve(look.declared.get(property)?, Some(100.0));
    let is_far = |side| length(side).is_some_and(|offset| offset.abs() >= MIN_DISPLACEMENT);
    let is_pulled = |side| length(side).is_some_and(|margin| margin <= -MIN_DISPLACEMENT);
    let mut transforms = look
        .declared
        .all(Property::Transform)
        .unwrap_or_default()
        .iter()
        .filter_map(Value::function);
    look.layout.is_lifted()
        || look.layout.position == Position::Relative
            && [Property::Top, Property::Bottom, Property::Left, Property::Right]
                .into_iter()
                .any(is_far)
        || [Property::MarginTop, Property::MarginBottom, Property::MarginLeft]
            .into_iter()
            .any(is_pulled)
        || look.layout.is_item && look.declared.get(Property::GridRow).is_some()
        || look.layout.is_box() && transforms.any(|(name, _)| name.starts_with("translate"))
}

/// The nearest elements on both sides.
fn neighbours(node: NodeRef) -> impl Iterator<Item = NodeRef> {
    let before = iter::successors(node.previous(), |sibling| sibling.previous());
    let after = iter::successors(node.next(), |sibling| sibling.next());
    // White space stands between most of them.
    let near = before.take(MAX_SIBLINGS * 2).chain(after.take(MAX_SIBLINGS * 2));
    near.filter(|sibling| sibling.is_element())
}
