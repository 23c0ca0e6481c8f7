//! What a run looks like, once all of its styles are applied.

use document::Style;

use crate::colour::Colour;
use crate::office::theme::Fill;
use crate::units::MIN_TEXT_SIZE;

/// A size times a horizontal scale. Narrower letters are a row of hairs.
const MIN_WIDTH: f32 = 1.0;
/// No length is taken to be longer, so that sums of lengths stay finite.
const MAX_LENGTH: f32 = 1e6;

#[derive(Clone, Copy)]
pub(in crate::office) struct Look {
    pub(in crate::office) style: Style,
    pub(in crate::office) size: f32,
    /// Of the letters' width. 1 is as they are designed.
    pub(in crate::office) scale: f32,
    /// What is added between two letters.
    pub(in crate::office) spacing: f32,
    /// How far it is moved up.
    pub(in crate::office) rise: f32,
    /// Nothing for the automatic colour, which is white on a dark ground and else black.
    pub(in crate::office) ink: Option<Fill>,
    pub(in crate::office) shading: Fill,
    /// It lies over the shading, and the automatic colour takes no notice of it.
    pub(in crate::office) highlight: Option<Colour>,
    /// Whether only the letters' contours have the ink, around a white inside.
    pub(in crate::office) is_outlined: bool,
    /// Whether a shadow or a relief shows the letters in any colour. It fades as their ink does.
    pub(in crate::office) has_relief: bool,
    /// Whether a line or a glow of its own shows the letters whatever their ink.
    pub(in crate::office) has_edges: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            style: Style::PLAIN,
            size: 11.0,
            scale: 1.0,
            spacing: 0.0,
            rise: 0.0,
            ink: None,
            shading: Fill::None,
            highlight: None,
            is_outlined: false,
            has_relief: false,
            has_edges: false,
        }
    }
}

impl Look {
    pub(super) fn is_too_small(&self) -> bool {
        self.size < MIN_TEXT_SIZE || self.size * self.scale < MIN_WIDTH
    }

    /// The text as capitals show it. `µ` and `ß` are drawn as they are.
    pub(in crate::office) fn capitals(text: &str) -> String {
        let mut capitals = String::with_capacity(text.len());
        for letter in text.chars() {
            match letter {
                'µ' | 'ß' => capitals.push(letter),
                _ => capitals.extend(letter.to_uppercase()),
            }
        }
        capitals
    }
}

/// A length such as `2.5cm` in points. `bare` is the points of a number without a unit.
pub(in crate::office) fn length(text: &str, bare: f32) -> Option<f32> {
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let unit = match text.trim().strip_prefix(number)? {
        "" => bare,
        "pt" => 1.0,
        "px" => 0.75,
        "pc" | "pi" => 12.0,
        "in" | "inch" => 72.0,
        "cm" => 72.0 / 2.54,
        "mm" => 7.2 / 2.54,
        _ => return None,
    };
    let points = number.parse::<f32>().ok()? * unit;
    points.is_finite().then(|| points.clamp(-MAX_LENGTH, MAX_LENGTH))
}
