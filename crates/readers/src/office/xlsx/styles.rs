//! A workbook's styles, as far as they change what a cell says or whether it is seen.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Baseline, Style};

use super::alignment::Alignment;
use super::palette::Palette;
use crate::colour::Colour;
use crate::number_format::NumberFormat;
use crate::office::theme::{Fill, Theme};
use crate::office::xml::{Node, is_true};

/// In points.
const DEFAULT_SIZE: f64 = 11.0;
/// In bytes. A longer name is no font's, and would be compared for every cell.
const MAX_FONT_NAME: usize = 128;
/// Excel's limit on the styles of cells. It has far fewer number formats.
const MAX_STYLES: usize = 65_536;

#[derive(Clone)]
pub(super) struct Font {
    pub(super) name: String,
    /// In points.
    pub(super) size: f64,
    /// `None` if it is automatic, or not understood.
    pub(super) colour: Option<Colour>,
    pub(super) style: Style,
}

impl Font {
    /// From a style's `font` or a run's `rPr`.
    pub(super) fn new(font: &Node, palette: &Palette) -> Self {
        let name = font.value("name").or(font.value("rFont"));
        let size = font.value("sz").and_then(|size| size.parse::<f64>().ok());
        let baseline = match font.value("vertAlign") {
            Some("superscript") => Baseline::Raised,
            Some("subscript") => Baseline::Lowered,
            _ => Baseline::Level,
        };
        Self {
            name: name.filter(|name| name.len() <= MAX_FONT_NAME).unwrap_or_default().into(),
            size: size.filter(|size| size.is_finite() && *size > 0.0).unwrap_or(DEFAULT_SIZE),
            colour: font.child("color").and_then(|colour| palette.colour(colour)),
            style: Style { is_struck: is_struck(font).unwrap_or(false), baseline },
        }
    }
}

pub(super) struct CellStyle {
    pub(super) font: Font,
    pub(super) fill: Fill,
    pub(super) format: Rc<NumberFormat>,
    pub(super) alignment: Alignment,
    /// Whether a truth value shows as a tick box.
    pub(super) is_tick_box: bool,
}

/// What a conditional format lays over a cell's style.
#[derive(Default)]
pub(super) struct Overlay {
    /// The inner `None` is a colour that is automatic, or not understood.
    pub(super) ink: Option<Option<Colour>>,
    pub(super) fill: Option<Fill>,
    pub(super) format: Option<NumberFormat>,
    pub(super) is_struck: Option<bool>,
}

impl Overlay {
    pub(super) fn new(dxf: &Node, palette: &Palette) -> Self {
        Self {
            ink: dxf.at(&["font", "color"]).map(|colour| palette.colour(colour)),
            fill: dxf.child("fill").and_then(|fill| palette.conditional_fill(fill)),
            format: dxf
                .child("numFmt")
                .map(|format| NumberFormat::new(&format.label("formatCode"))),
            is_struck: dxf.child("font").and_then(is_struck),
        }
    }
}

pub(super) struct Styles {
    pub(super) palette: Palette,
    pub(super) overlays: Vec<Rc<Overlay>>,
    /// There is at least one.
    of_cells: Vec<CellStyle>,
}

impl Styles {
    pub(super) fn new(root: &Node, theme: Theme) -> Self {
        let palette = Palette::new(root, theme);
        let fonts: Vec<Font> = list(root, "fonts").map(|font| Font::new(font, &palette)).collect();
        // Excel takes the first for no fill, whatever it says.
        let fills = list(root, "fills").skip(1).map(|fill| palette.fill(fill));
        let fills: Vec<Fill> = std::iter::once(Fill::None).chain(fills).collect();
        let format = |format: &Node| {
            let code = format.label("formatCode");
            Some((format.number("numFmtId")?, Rc::new(NumberFormat::new(&code))))
        };
        let mut formats: HashMap<_, _> = list(root, "numFmts").filter_map(format).collect();
        let mut style = |xf: &Node| {
            let index = |name| usize::try_from(xf.number(name).unwrap_or(0)).unwrap_or(0);
            let id = xf.number("numFmtId").unwrap_or(0);
            let built_in = || Rc::new(NumberFormat::built_in(id.try_into().unwrap_or(0)));
            let bare = Node::default();
            let font = fonts.get(index("fontId")).cloned();
            CellStyle {
                font: font.unwrap_or_else(|| Font::new(&bare, &palette)),
                fill: fills.get(index("fillId")).copied().unwrap_or(Fill::None),
                format: formats.entry(id).or_insert_with(built_in).clone(),
                alignment: Alignment::new(xf.child("alignment").unwrap_or(&bare)),
                // The only control that a style can refer to is the tick box.
                is_tick_box: xf.find("xfComplement").is_some(),
            }
        };
        let mut of_cells: Vec<CellStyle> = list(root, "cellXfs").map(&mut style).collect();
        if of_cells.is_empty() {
            of_cells.push(style(&Node::default()));
        }
        let overlays = list(root, "dxfs").map(|dxf| Rc::new(Overlay::new(dxf, &palette))).collect();
        Self { palette, overlays, of_cells }
    }

    pub(super) fn of_cell(&self, index: u32) -> &CellStyle {
        self.of_cells.get(index as usize).unwrap_or(&self.of_cells[0])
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
