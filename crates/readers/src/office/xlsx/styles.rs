//! The styles of cells and of conditional formats, from a `styleSheet`.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Baseline, Style};

use super::colours::Colours;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;
use crate::office::workbook::alignment::{Alignment, INDENT_STEP, Overflow, Side};
use crate::office::workbook::styles::{CellStyle, Font, MAX_STYLES, Overlay, Styles};
use crate::office::xml::{Node, is_true};

pub(super) fn read(root: &Node, colours: &Colours) -> Styles {
    let fonts: Vec<Font> = list(root, "fonts").map(|node| font(node, colours)).collect();
    // Excel takes the first for no fill, whatever it says.
    let fills = list(root, "fills").skip(1).map(|fill| colours.fill(fill));
    let fills: Vec<Fill> = std::iter::once(Fill::None).chain(fills).collect();
    let format = |format: &Node| {
        let code = format.label("formatCode");
        Some((format.number("numFmtId")?, Rc::new(NumberFormat::new(&code))))
    };
    let mut formats: HashMap<_, _> = list(root, "numFmts").filter_map(format).collect();
    let style = |xf: &Node| {
        let index = |name| usize::try_from(xf.number(name).unwrap_or(0)).unwrap_or(0);
        let id = xf.number("numFmtId").unwrap_or(0);
        let built_in = || Rc::new(NumberFormat::built_in(id.try_into().unwrap_or(0)));
        CellStyle {
            font: fonts.get(index("fontId")).cloned().unwrap_or_default(),
            fill: fills.get(index("fillId")).copied().unwrap_or(Fill::None),
            format: formats.entry(id).or_insert_with(built_in).clone(),
            alignment: xf.child("alignment").map(alignment).unwrap_or_default(),
            // The only control that a style can refer to is the tick box.
            is_tick_box: xf.find("xfComplement").is_some(),
        }
    };
    Styles::new(colours.palette.clone(), list(root, "cellXfs").map(style).collect())
}

pub(super) fn overlays(root: &Node, colours: &Colours) -> Vec<Rc<Overlay>> {
    list(root, "dxfs").map(|dxf| Rc::new(overlay(dxf, colours))).collect()
}

pub(super) fn overlay(dxf: &Node, colours: &Colours) -> Overlay {
    Overlay {
        ink: dxf.at(&["font", "color"]).map(|colour| colours.colour(colour)),
        fill: dxf.child("fill").and_then(|fill| colours.conditional_fill(fill)),
        format: dxf.child("numFmt").map(|format| NumberFormat::new(&format.label("formatCode"))),
        is_struck: dxf.child("font").and_then(is_struck),
        size: None,
    }
}

/// From a style's `font` or a run's `rPr`.
pub(super) fn font(node: &Node, colours: &Colours) -> Font {
    let baseline = match node.value("vertAlign") {
        Some("superscript") => Baseline::Raised,
        Some("subscript") => Baseline::Lowered,
        _ => Baseline::Level,
    };
    let colour = node.child("color").and_then(|colour| colours.colour(colour));
    Font {
        colour,
        style: Style { is_struck: is_struck(node).unwrap_or(false), baseline },
        ..Font::default()
    }
    .named(node.value("name").or(node.value("rFont")).unwrap_or_default())
    .sized(node.value("sz").and_then(|size| size.parse().ok()))
}

fn alignment(alignment: &Node) -> Alignment {
    let horizontal = alignment.get("horizontal").unwrap_or_default();
    let overflow = match horizontal {
        "fill" => Overflow::Repeats,
        "justify" | "distributed" => Overflow::Wraps,
        _ if is_true(alignment.get("wrapText")) => Overflow::Wraps,
        _ if is_true(alignment.get("shrinkToFit")) => Overflow::Shrinks,
        _ => Overflow::Spills,
    };
    let steps = alignment.number("indent").filter(|_| matches!(horizontal, "left" | "right"));
    Alignment {
        across: match horizontal {
            "left" | "justify" | "fill" => Some(Side::Start),
            "center" | "centerContinuous" | "distributed" => Some(Side::Middle),
            "right" => Some(Side::End),
            _ => None,
        },
        down: match alignment.get("vertical") {
            Some("top" | "justify") => Side::Start,
            Some("center" | "distributed") => Side::Middle,
            _ => Side::End,
        },
        indent: steps.unwrap_or(0).max(0) as f64 * INDENT_STEP,
        overflow,
        is_turned: alignment.number("textRotation").is_some_and(|degrees| degrees != 0),
    }
}

/// The entries of a list. One that is offered in two forms is read in the common one.
fn list<'a>(root: &'a Node, name: &str) -> impl Iterator<Item = &'a Node<'a>> + use<'a> {
    let entries = root.child(name).into_iter().flat_map(Node::elements).take(MAX_STYLES);
    entries.map(|entry| {
        entry.child("Fallback").and_then(|form| form.elements().next()).unwrap_or(entry)
    })
}

fn is_struck(font: &Node) -> Option<bool> {
    Some(is_true(font.child("strike")?.get("val").or(Some("1"))))
}
