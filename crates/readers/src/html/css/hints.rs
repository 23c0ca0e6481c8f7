//! Attributes that stand for styles: those of old HTML, and those of SVG.

use super::paint::legacy_colour;
use super::rules::Block;
use super::value::{self, Value};
use crate::html::tree::NodeRef;

/// What an element's attributes declare. Any rule of the page outranks them.
pub(super) fn hints(node: NodeRef) -> Block {
    let mut block = Block::default();
    for attribute in node.attributes() {
        let translate = if node.is_svg() { svg_hint } else { html_hint };
        if let Some((property, values)) = translate(node, &attribute.name, &attribute.value) {
            // Attributes need no units, as in a page with quirks.
            block.declare(property, &values, true);
        }
    }
    block
}

type Hint<'a> = Option<(&'a str, Vec<Value>)>;

fn html_hint<'a>(node: NodeRef, attribute: &'a str, text: &str) -> Hint<'a> {
    let word = |word: &str| vec![Value::Word(word.into())];
    let has_ground = || {
        let names = ["body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee"];
        names.contains(&node.name())
    };
    Some(match (node.name(), attribute) {
        (_, "bgcolor") if has_ground() => ("background-color", vec![legacy_colour(text)?]),
        (_, "background") if has_ground() && !text.trim().is_empty() => {
            let picture = Value::Function("url".into(), [Value::Text(text.into())].into());
            ("background-image", vec![picture])
        }
        ("font", "color") | ("body", "text") => ("color", vec![legacy_colour(text)?]),
        ("a", "href") => {
            let body = node.lineage().find(|outer| outer.name() == "body")?;
            ("color", vec![legacy_colour(body.get("link")?)?])
        }
        ("font", "face") => ("font-family", value::parse_text(text)),
        ("font", "size") => {
            let base = if text.trim().starts_with(['+', '-']) { 3 } else { 0 };
            let size = node.integer("size")?.saturating_add(base).clamp(1, 7);
            let sizes = ["x-small", "small", "medium", "large", "x-large", "xx-large", "xxx-large"];
            ("font-size", word(sizes[size as usize - 1]))
        }
        ("ol" | "li", "type") => {
            let style = match text {
                "1" => "decimal",
                "a" => "lower-alpha",
                "A" => "upper-alpha",
                "i" => "lower-roman",
                "I" => "upper-roman",
                _ => return None,
            };
            ("list-style-type", word(style))
        }
        ("img" | "iframe" | "video" | "table" | "td" | "th" | "marquee", "width" | "height") => {
            (attribute, value::parse_text(text))
        }
        (_, "align") => ("text-align", value::parse_text(text)),
        _ => return None,
    })
}

fn svg_hint<'a>(node: NodeRef, attribute: &'a str, text: &str) -> Hint<'a> {
    let property = match attribute {
        "color" | "display" | "fill" | "fill-opacity" | "font-family" | "font-size" | "opacity"
        | "overflow" | "stroke" | "text-decoration" | "transform" | "visibility" => attribute,
        "width" | "height" if node.name() == "svg" => attribute,
        "baseline-shift" => attribute,
        _ => return None,
    };
    Some((property, value::parse_text(text)))
}
