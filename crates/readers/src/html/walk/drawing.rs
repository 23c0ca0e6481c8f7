//! Follows the text of an SVG drawing, whose attributes move spans and single letters.

use document::Baseline;

use super::{Open, Walk};
use crate::html::css::{Property, Units, parse_text};
use crate::html::pen::Gap;
use crate::html::steps::{Step, Steps};
use crate::html::tree::NodeRef;

/// In ems. Less only lines text up with its neighbours.
const MIN_RISE: f32 = 0.15;
/// In ems. A span that moves down by this much starts a line.
const MIN_LINE_STEP: f32 = 0.9;
/// In ems. Less before a letter is kerning.
const MIN_SPACE: f32 = 0.2;
/// In ems. No letter is wider.
const MAX_LETTER_WIDTH: f32 = 1.1;

impl Walk<'_> {
    /// Raises, lowers or parts a span as its attributes say.
    pub(super) fn move_span(&mut self, open: &mut Open) {
        let Open { node, look, gaps, .. } = open;
        if !node.is_svg() || node.name() != "tspan" {
            self.rise = 0.0;
            return;
        }
        let units = look.font.units;
        let first = |name| lengths(*node, name, units).first().copied().unwrap_or(0.0);
        if first("dx").abs() >= units.em * MIN_SPACE {
            gaps.before = Gap::Space;
        }
        // A move holds for the spans that follow, so the next one may only undo it.
        self.rise -= first("dy");
        if -self.rise >= self.inner.look.font.units.em.max(units.em) * MIN_LINE_STEP {
            gaps.before = Gap::Line;
        }
        if gaps.before == Gap::Line || node.has("x") || node.has("y") {
            self.rise = 0.0;
        }
        let shift =
            look.declared.get(Property::BaselineShift).and_then(|shift| match shift.word() {
                Some("super") => Some(units.em),
                Some("sub") => Some(-units.em),
                _ => units.resolve(shift, Some(units.em)),
            });
        let rise = shift.unwrap_or(0.0) + if node.has("dy") { self.rise } else { 0.0 };
        if rise.abs() > units.em * MIN_RISE {
            look.font.style.baseline =
                if rise > 0.0 { Baseline::Raised } else { Baseline::Lowered };
        }
    }
}

/// Parts an element's first text where its lists of positions leave room between two letters.
pub(super) fn space_letters<'a>(node: NodeRef<'a>, units: Units, inside: Steps<'a>) -> Steps<'a> {
    let is_text = node.is_svg() && matches!(node.name(), "text" | "tspan");
    let Some(first) = node.first_child().filter(|_| is_text) else { return inside };
    let Some(text) = first.text() else { return inside };
    let places = lengths(node, "x", units);
    let moves = lengths(node, "dx", units);
    let is_apart = |index: usize| {
        let step = places.get(index).map(|place| place - places[index - 1]);
        step.is_some_and(|step| step.abs() > units.em * MAX_LETTER_WIDTH)
            || moves.get(index).is_some_and(|&step| step >= units.em * MIN_SPACE)
    };
    let indent = text.len() - text.trim_start().len();
    let mut pieces = Vec::new();
    let mut start = 0;
    for (index, (at, _)) in text[indent..].char_indices().enumerate().skip(1) {
        if is_apart(index) {
            pieces.extend([Step::Text(&text[start..indent + at]), Step::Text(" ")]);
            start = indent + at;
        }
    }
    pieces.push(Step::Text(&text[start..]));
    Box::new(inside.flat_map(move |step| match step {
        Step::Node(child) if child.id == first.id => std::mem::take(&mut pieces),
        other => vec![other],
    }))
}

/// The list in an attribute, in pixels.
fn lengths(node: NodeRef, name: &str, units: Units) -> Vec<f32> {
    let values = parse_text(node.get(name).unwrap_or_default());
    values.iter().filter_map(|value| units.resolve(value, None)).collect()
}
