//! Word's colours and shadings.

use crate::colour::Colour;
use crate::office::theme::{Fill, Theme, tinted};
use crate::office::word::patterned;
use crate::office::xml::Node;

/// The attributes that state one colour.
struct Names {
    plain: &'static str,
    theme: &'static str,
    tint: &'static str,
    shade: &'static str,
}

const INK: Names =
    Names { plain: "val", theme: "themeColor", tint: "themeTint", shade: "themeShade" };
const PATTERN: Names = Names { plain: "color", ..INK };
const GROUND: Names =
    Names { plain: "fill", theme: "themeFill", tint: "themeFillTint", shade: "themeFillShade" };

/// Nothing for `auto`. The theme's colour comes before the plain one.
fn colour(node: &Node, names: &Names, theme: &Theme) -> Option<Colour> {
    let byte = |name| Some(f32::from(u8::from_str_radix(node.get(name)?, 16).ok()?) / 255.0);
    let tint =
        byte(names.tint).map(|tint| 1.0 - tint).or(byte(names.shade).map(|shade| shade - 1.0));
    let themed = node.get(names.theme).and_then(|name| theme.by_name(name));
    let themed = themed.map(|colour| tint.map_or(colour, |tint| tinted(colour, tint)));
    themed.or_else(|| named(node.get(names.plain)?))
}

/// A colour in hexadecimal digits, or by its name in CSS.
pub(super) fn named(text: &str) -> Option<Colour> {
    Colour::from_hex(text).or_else(|| {
        let (red, green, blue) = match text.strip_prefix('#') {
            Some(digits) => {
                let (red, green, blue, _) =
                    cssparser::color::parse_hash_color(digits.as_bytes()).ok()?;
                (red, green, blue)
            }
            None => cssparser::color::parse_named_color(text).ok()?,
        };
        Some(Colour([red, green, blue, u8::MAX].map(|channel| f32::from(channel) / 255.0)))
    })
}

/// From a run's `color`. Nothing for the automatic colour.
pub(super) fn ink(node: &Node, theme: &Theme) -> Option<Fill> {
    colour(node, &INK, theme).map(Fill::Solid)
}

/// From the document's `background`.
pub(super) fn paper(node: &Node, theme: &Theme) -> Fill {
    if node.find("fill").is_some() {
        return Fill::Unknown;
    }
    Fill::Solid(colour(node, &PATTERN, theme).unwrap_or(Colour::WHITE))
}

/// From a `shd`: a pattern in one colour on a ground of another.
pub(super) fn shading(node: &Node, theme: &Theme) -> Fill {
    let ground = colour(node, &GROUND, theme);
    let pattern = |share| patterned(colour(node, &PATTERN, theme), ground, share);
    match node.get("val").unwrap_or("clear") {
        "nil" => Fill::None,
        "clear" => ground.map_or(Fill::None, Fill::Solid),
        "solid" => pattern(Some(1.0)),
        name => {
            let percent = name.strip_prefix("pct").and_then(|percent| percent.parse::<u8>().ok());
            pattern(percent.map(|percent| f32::from(percent.min(100)) / 100.0))
        }
    }
}

/// From a `highlight`, whose names are not those of CSS.
pub(super) fn highlight(node: &Node) -> Option<Colour> {
    named(match node.get("val")? {
        "green" => "00FF00",
        "darkBlue" => "000080",
        "darkCyan" => "008080",
        "darkGreen" => "008000",
        "darkMagenta" => "800080",
        "darkRed" => "800000",
        "darkYellow" => "808000",
        "darkGray" => "808080",
        "lightGray" => "C0C0C0",
        name => name,
    })
}

/// From a `w14:textFill`. Unlike DrawingML's, its `alpha` is a transparency.
pub(super) fn text_fill(node: &Node, theme: &Theme) -> Option<Fill> {
    let transparency = node.find("alpha").and_then(|alpha| alpha.share("val"));
    Some(match theme.fill(node)? {
        Fill::Solid(Colour([red, green, blue, _])) => Fill::Solid(Colour([
            red,
            green,
            blue,
            1.0 - transparency.unwrap_or(0.0).clamp(0.0, 1.0),
        ])),
        Fill::Varied { .. } if transparency.is_some() => Fill::Unknown,
        fill => fill,
    })
}
