//! A workbook's styles, as far as they change what a cell says or whether it is seen.

use std::rc::Rc;

use document::Style;

use super::alignment::Alignment;
use super::palette::Palette;
use crate::colour::Colour;
use crate::number_format::NumberFormat;
use crate::office::theme::Fill;

/// In points.
const DEFAULT_SIZE: f64 = 11.0;
/// In bytes. A longer name is no font's, and would be compared for every cell.
const MAX_FONT_NAME: usize = 128;
/// Excel's limit on the styles of cells. It has far fewer number formats.
pub(in crate::office) const MAX_STYLES: usize = 65_536;

#[derive(Clone)]
pub(in crate::office) struct Font {
    pub(in crate::office) name: Rc<str>,
    /// In points.
    pub(in crate::office) size: f64,
    /// `None` if it is automatic, or not understood.
    pub(in crate::office) colour: Option<Colour>,
    pub(in crate::office) style: Style,
}

impl Default for Font {
    fn default() -> Self {
        Self { name: "".into(), size: DEFAULT_SIZE, colour: None, style: Style::PLAIN }
    }
}

impl Font {
    pub(in crate::office) fn named(self, name: &str) -> Self {
        Self { name: if name.len() <= MAX_FONT_NAME { name } else { "" }.into(), ..self }
    }

    /// A size that no font can have leaves it as it is.
    pub(in crate::office) fn sized(self, size: Option<f64>) -> Self {
        Self {
            size: size.filter(|size| size.is_finite() && *size > 0.0).unwrap_or(self.size),
            ..self
        }
    }
}

pub(in crate::office) struct CellStyle {
    pub(in crate::office) font: Font,
    pub(in crate::office) fill: Fill,
    pub(in crate::office) format: Rc<NumberFormat>,
    pub(in crate::office) alignment: Alignment,
    /// Whether a truth value shows as a tick box.
    pub(in crate::office) is_tick_box: bool,
}

impl Default for CellStyle {
    fn default() -> Self {
        let (font, format, alignment) = Default::default();
        Self { font, fill: Fill::None, format, alignment, is_tick_box: false }
    }
}

/// What a conditional format lays over a cell's style.
#[derive(Default)]
pub(in crate::office) struct Overlay {
    /// The inner `None` is a colour that is automatic, or not understood.
    pub(in crate::office) ink: Option<Option<Colour>>,
    pub(in crate::office) fill: Option<Fill>,
    pub(in crate::office) format: Option<NumberFormat>,
    pub(in crate::office) is_struck: Option<bool>,
    /// In points, of the font. Excel's rules cannot change it.
    pub(in crate::office) size: Option<f64>,
}

impl Overlay {
    /// One that paints the cell in colours that are not known.
    pub(in crate::office) fn unknown() -> Self {
        Self { fill: Some(Fill::Unknown), ..Self::default() }
    }
}

#[derive(Default)]
pub(in crate::office) struct Styles {
    pub(in crate::office) palette: Palette,
    pub(in crate::office) of_cells: Vec<CellStyle>,
    /// For a workbook that lists none.
    bare: CellStyle,
}

impl Styles {
    pub(in crate::office) fn new(palette: Palette, of_cells: Vec<CellStyle>) -> Self {
        Self { palette, of_cells, bare: CellStyle::default() }
    }

    pub(in crate::office) fn of_cell(&self, index: u32) -> &CellStyle {
        self.of_cells.get(index as usize).or(self.of_cells.first()).unwrap_or(&self.bare)
    }
}
