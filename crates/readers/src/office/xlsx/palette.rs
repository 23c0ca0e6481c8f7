//! A workbook's colours, and the fills that are made of them.

use crate::colour::Colour;
use crate::office::theme::{Fill, Theme, tinted};
use crate::office::xml::{Node, is_true};

/// The colours of ECMA-376, 18.8.27, for a workbook that lists none of its own.
const INDEXED: &str = "\
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF \
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF \
    800000 008000 000080 808000 800080 008080 C0C0C0 808080 \
    9999FF 993366 FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF \
    000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF \
    00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99 \
    3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696 \
    003366 339966 003300 333300 993300 993366 333399 333333";
/// The indexes that stand for the window's text and its background.
const WINDOW_TEXT: i64 = 64;
const WINDOW: usize = 65;
const BLACK: Colour = Colour([0.0, 0.0, 0.0, 1.0]);

pub(super) struct Palette {
    theme: Theme,
    indexed: Vec<Option<Colour>>,
}

impl Palette {
    pub(super) fn new(styles: &Node, theme: Theme) -> Self {
        let mut indexed: Vec<_> = INDEXED.split(' ').map(Colour::from_hex).collect();
        let own = styles.at(&["colors", "indexedColors"]).into_iter().flat_map(Node::elements);
        for (slot, colour) in indexed.iter_mut().zip(own) {
            *slot = colour.get("rgb").and_then(opaque);
        }
        Self { theme, indexed }
    }

    pub(super) fn by_index(&self, index: usize) -> Option<Colour> {
        if index == WINDOW { Some(Colour::WHITE) } else { *self.indexed.get(index)? }
    }

    /// `None` if it is automatic, or not understood.
    pub(super) fn colour(&self, colour: &Node) -> Option<Colour> {
        let index = |name| usize::try_from(colour.number(name)?).ok();
        let base = match (index("theme"), colour.get("rgb")) {
            (Some(slot), _) => self.theme.by_index(slot),
            (None, Some(digits)) => opaque(digits),
            (None, None) => self.by_index(index("indexed")?),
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
                Fill::Solid(BLACK)
            }
            Some("solid") => colour("fgColor").map_or(Fill::Unknown, Fill::Solid),
            Some(_) => Fill::spanning([
                colour("fgColor").unwrap_or(BLACK),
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
    is_true(colour.get("auto")) || colour.number("indexed") == Some(WINDOW_TEXT)
}

/// Spreadsheets ignore the two digits of opacity, which libraries often leave at `00`.
fn opaque(digits: &str) -> Option<Colour> {
    Colour::from_hex(if digits.len() == 8 { digits.get(2..)? } else { digits })
}
