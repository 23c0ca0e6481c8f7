//! Spells formulas in one line, with the signs and brackets that their layout stands for.

use std::iter;

use crate::html::steps::{Step, Steps};
use crate::html::tree::NodeRef;

/// A lone number or name, or the base of a script, is found within so many nodes.
const MAX_NEAR: usize = 8;
/// So many levels are searched for a script around a script.
const MAX_LEVELS: usize = 16;

/// The steps of a part of a formula. Any other element keeps those that it has `inside`.
pub(super) fn spell<'a>(node: NodeRef<'a>, inside: Steps<'a>) -> Steps<'a> {
    if !node.name().starts_with('m') || node.node().letters == 0 {
        return inside;
    }
    let spelt = match node.name() {
        "mfrac" => joined(inside, "/"),
        "mroot" => between("root(", joined(inside, ", "), ")"),
        "msqrt" if is_compound(node) => between("√(", trimmed(inside), ")"),
        "msqrt" => between("√", trimmed(inside), ""),
        "mrow" | "mstyle" => trimmed(inside),
        _ if has_scripts(node) => joined(inside, ""),
        _ => inside,
    };
    let Some(parent) = node.parent() else { return spelt };
    let Some(sign) = script_sign(node) else {
        let is_operand = parent.name() == "mfrac" && !has_scripts(node) && node.name() != "msqrt"
            || has_scripts(parent) && node.name() == "mfrac";
        return if is_operand && is_compound(node) { between("(", spelt, ")") } else { spelt };
    };
    // Text is raised or lowered only once, and lowered text is marked only between digits.
    let is_nested = parent.lineage().take(MAX_LEVELS).any(|outer| script_sign(outer).is_some());
    let sign = if is_nested || sign == "_" && is_compound(node) { sign } else { "" };
    between(sign, if is_compound(node) { between("(", spelt, ")") } else { spelt }, "")
}

fn has_scripts(node: NodeRef) -> bool {
    matches!(node.name(), "msub" | "msup" | "msubsup" | "munder" | "mover" | "munderover")
}

/// The sign of an element that stands above or below a base.
fn script_sign(node: NodeRef) -> Option<&'static str> {
    let parent = node.parent().filter(|&parent| has_scripts(parent))?;
    let earlier = iter::successors(node.previous(), |sibling| sibling.previous()).take(MAX_NEAR);
    match (parent.name(), earlier.filter(|sibling| sibling.is_element()).take(2).count()) {
        (_, 0) => None,
        ("msup" | "mover", _) | (_, 2) => Some("^"),
        _ => Some("_"),
    }
}

/// Whether it holds more than one number, name or sign.
fn is_compound(node: NodeRef) -> bool {
    let mut near = node.descendants().take(MAX_NEAR);
    let first = near.find(|inner| inner.text().is_some() && inner.node().letters > 0);
    first.is_none_or(|text| text.node().letters < node.node().letters)
}

fn between<'a>(start: &'a str, inside: Steps<'a>, end: &'a str) -> Steps<'a> {
    let sign = |text: &'a str| (!text.is_empty()).then_some(Step::Text(text));
    Box::new(sign(start).into_iter().chain(inside).chain(sign(end)))
}

/// The operands with a sign after the first.
fn joined<'a>(inside: Steps<'a>, sign: &'a str) -> Steps<'a> {
    let mut is_first = true;
    Box::new(inside.filter(|step| !step.is_blank()).flat_map(move |step| {
        let is_operand = matches!(step, Step::Node(node) if node.is_element());
        let follows = is_operand && std::mem::take(&mut is_first) && !sign.is_empty();
        iter::once(step).chain(follows.then_some(Step::Text(sign)))
    }))
}

fn trimmed(inside: Steps) -> Steps {
    let mut steps: Vec<_> = inside.skip_while(Step::is_blank).collect();
    steps.pop_if(|step| step.is_blank());
    Box::new(steps.into_iter())
}
