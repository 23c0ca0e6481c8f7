//! The form of a shape, from its element, its preset or its path.

use crate::office::drawing::{Outline, Rect};
use crate::office::odt::styles::length;
use crate::office::xml::Node;

/// The presets that came from DrawingML are adjusted in these parts of a side, and the others in those.
const WHOLE_IN_DRAWINGML: f32 = 100_000.0;
const WHOLE: f32 = 21_600.0;
/// A path that goes round a box has fewer words.
const MAX_WORDS: usize = 32;

pub(super) fn of(shape: &Node) -> Outline {
    let is_round = shape.get("corner-radius").and_then(length).is_some_and(|radius| radius > 0.0);
    match shape.name {
        "frame" | "rect" if is_round => Outline::Rounded(0.5),
        "frame" | "rect" => Outline::Rectangle,
        "ellipse" | "circle" if shape.get("kind").is_none_or(|kind| kind == "full") => {
            Outline::Ellipse
        }
        "polygon" => {
            shape.get("points").and_then(|points| polygon(points, shape)).unwrap_or(Outline::Open)
        }
        _ => shape.child("enhanced-geometry").map_or(Outline::Open, custom),
    }
}

/// Whether its text stands where [`Outline`] expects it.
pub(super) fn places_text(shape: &Node, outline: Outline) -> bool {
    let Some(geometry) = shape.child("enhanced-geometry") else {
        return matches!(shape.name, "frame" | "rect");
    };
    // A path that names no area for its text has it in the whole box.
    let takes_box = geometry.get("enhanced-path").is_some() && geometry.get("text-areas").is_none();
    takes_box
        || !matches!(preset(geometry), Outline::Open | Outline::Solid) && outline != Outline::Open
}

fn custom(geometry: &Node) -> Outline {
    match preset(geometry) {
        Outline::Open => path(geometry).unwrap_or(Outline::Open),
        known => known,
    }
}

fn preset(geometry: &Node) -> Outline {
    let form = geometry.get("type").unwrap_or_default();
    let adjustment = numbers(geometry.get("modifiers").unwrap_or_default()).reduce(f32::max);
    if let Some(name) = form.strip_prefix("ooxml-") {
        return Outline::preset(name, adjustment.map(|parts| parts / WHOLE_IN_DRAWINGML));
    }
    let name = match form {
        "rectangle" | "mso-spt202" | "flowchart-process" => "rect",
        "round-rectangle" => "roundRect",
        "isosceles-triangle" => "triangle",
        "ellipse" | "diamond" => form,
        _ => "",
    };
    Outline::preset(name, adjustment.map(|parts| parts / WHOLE))
}

/// Nothing unless it is one closed figure of straight lines, which is filled.
fn path(geometry: &Node) -> Option<Outline> {
    let steps = geometry.get("enhanced-path")?.trim().strip_prefix('M')?;
    let steps = steps.trim_end_matches(['Z', 'N', ' ']);
    let is_plain =
        steps.chars().all(|sign| matches!(sign, '0'..='9' | 'L' | ' ' | ',' | '.' | '-'));
    polygon(steps, geometry).filter(|_| is_plain)
}

/// From the coordinates of its corners, and the element that states their space.
fn polygon(points: &str, holder: &Node) -> Option<Outline> {
    let stated = |name| holder.get(name).map(|text| Vec::from_iter(numbers(text)));
    let space = match stated("sub-view-size").or_else(|| stated("viewBox"))?[..] {
        [width, height] => Rect::sized(width, height),
        [left, top, width, height] => Rect::around([[left, top], [left + width, top + height]]),
        _ => return None,
    };
    Some(Outline::through(Vec::from_iter(numbers(points)).as_chunks().0, space))
}

fn numbers(text: &str) -> impl Iterator<Item = f32> {
    let words = text.split([' ', ',', 'L']).filter(|word| !word.is_empty());
    words.take(MAX_WORDS).filter_map(|word| word.parse().ok())
}
