//! A workbook's colours, and the fills that are made of them.

use crate::colour::Colour;
use crate::office::theme::{Fill, Theme, tinted};
use crate::office::workbook::palette::{Palette, WINDOW_TEXT};
use crate::office::xml::{Node, is_true};

pub(super) struct Colours {
    theme: Theme,
    pub(super) palette: Palette,
}

impl Colours {
    pub(super) fn new(styles: &Node, theme: Theme) -> Self {
        let own = styles.at(&["colors", "indexedColors"]).into_iter().flat_map(Node::elements);
        Self {
            theme,
            palette: Palette::new(0, own.map(|colour| colour.get("rgb").and_then(opaque))),
        }
    }

    /// `None` if it is automatic, or not understood.
    pub(super) fn colour(&self, colour: &Node) -> Option<Colour> {
        let index = |name| usize::try_from(colour.number(name)?).ok();
        let base = match (index("theme"), colour.get("rgb")) {
            (Some(slot), _) => self.theme.by_index(slot),
            (None, Some(digits)) => opaque(digits),
            (None, None) => self.palette.by_index(index("indexed")?),
        }?;
        let tint = colour.get("tint").and_then(|tint| tint.parse::<f32>().ok());
        Some(tint.filter(|tint| tint.abs() <= 1.0).map_or(base, |tint| tinted(base, tint)))
    }

    /// The fill of a cell's style.
    pub(super) fn fill(&self, fill: &Node) -> Fill {
        if let Some(gradient) = fill.child("gradientFill") {
            let stops = gradient.all("stop").map(|stop| self.colour(stop.child("color")?));
            return stops.collect::<Option<Vec<_>>>().map_or(Fill::Unknown, Fill::spanning);
        }
        let Some(pattern) = fill.child("patternFill") else { return Fill::None };
        let colour = |name| self.colour(pattern.child(name)?);
        match pattern.get("patternType") {
            None | Some("none") => Fill::None,
            Some("solid") if pattern.child("fgColor").is_some_and(is_automatic) => {
                Fill::Solid(Colour::BLACK)
            }
            Some("solid") => colour("fgColor").map_or(Fill::Unknown, Fill::Solid),
            Some(_) => Fill::spanning([
                colour("fgColor").unwrap_or(Colour::BLACK),
                colour("bgColor").unwrap_or(Colour::WHITE),
            ]),
        }
    }

    /// The fill of a conditional format. It is solid by default, and then has the other colour.
    pub(super) fn conditional_fill(&self, fill: &Node) -> Option<Fill> {
        let is_solid =
            |pattern: &&Node| pattern.get("patternType").is_none_or(|kind| kind == "solid");
        let Some(pattern) = fill.child("patternFill").filter(is_solid) else {
            return Some(self.fill(fill));
        };
        pattern.elements().next()?;
        let colour = pattern.child("bgColor").and_then(|colour| self.colour(colour));
        Some(colour.map_or(Fill::Unknown, Fill::Solid))
    }
}

fn is_automatic(colour: &Node) -> bool {
    is_true(colour.get("auto")) || colour.number("indexed") == Some(WINDOW_TEXT as i64)
}

/// Spreadsheets ignore the two digits of opacity, which libraries often leave at `00`.
fn opaque(digits: &str) -> Option<Colour> {
    Colour::from_hex(if digits.len() == 8 { digits.get(2..)? } else { digits })
}
