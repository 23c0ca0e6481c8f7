//! Colours, as style sheets and old attributes spell them.

use color::{AlphaColor, Srgb};

use super::length::number;
use super::value::{Value, arguments};
use crate::colour::Colour;

pub(in crate::html) const BLACK: Colour = Colour([0.0, 0.0, 0.0, 1.0]);
pub(in crate::html) const CLEAR: Colour = Colour([0.0; 4]);

/// The colour that a value names, if it can be worked out. `current` is that of the text.
pub(in crate::html) fn colour(value: &Value, current: Option<Colour>) -> Option<Colour> {
    match value {
        Value::Word(word) if &**word == "currentcolor" => current,
        Value::Word(word) => parse(system_colour(word).unwrap_or(word)),
        Value::Hash(digits) => parse(&format!("#{digits}")),
        Value::Function(name, inside) => match &**name {
            "light-dark" => colour(inside.first()?, current),
            "color-mix" => mix(inside, current),
            _ => {
                let parts: Vec<String> = inside.iter().map(spell).collect::<Option<_>>()?;
                parse(&format!("{name}({})", parts.join(" ").replace(" ,", ",")))
            }
        },
        _ => None,
    }
}

/// Whether a browser takes this for a colour, though [`colour`] may not know which.
pub(in crate::html) fn is_colour(value: &Value) -> bool {
    let is_derived = |(name, inside): (&str, &[Value])| {
        matches!(name, "color-mix" | "contrast-color")
            || inside.first().is_some_and(|first| first.is("from")) && !name.ends_with("gradient")
    };
    value.function().is_some_and(is_derived) || colour(value, Some(BLACK)).is_some()
}

fn parse(text: &str) -> Option<Colour> {
    let parsed: AlphaColor<Srgb> = color::parse_color(text).ok()?.to_alpha_color();
    Some(Colour(
        parsed.components.map(|part| if part.is_nan() { 0.0 } else { part.clamp(0.0, 1.0) }),
    ))
}

fn spell(value: &Value) -> Option<String> {
    Some(match value {
        Value::Word(word) => word.to_string(),
        Value::Measure(amount, unit) => format!("{amount}{unit}"),
        Value::Sign(sign) => sign.to_string(),
        _ if value.any(&|part| matches!(part, Value::Measure(_, unit) if &**unit == "%")) => {
            format!("{}%", number(value)? * 100.0)
        }
        _ => number(value)?.to_string(),
    })
}

/// Mixes in sRGB, whichever space is named: the others give nearly the same contrast.
fn mix(inside: &[Value], current: Option<Colour>) -> Option<Colour> {
    let mut parts = arguments(inside).rev();
    let (second, first) = (parts.next()?, parts.next()?);
    let share = |part: &[Value]| part.iter().find_map(number);
    let first_share = share(first).or(share(second).map(|other| 1.0 - other)).unwrap_or(0.5);
    let second_share = share(second).unwrap_or(1.0 - first_share);
    let Colour(first) = first.iter().find_map(|value| colour(value, current))?;
    let Colour(second) = second.iter().find_map(|value| colour(value, current))?;
    let weights = [first_share * first[3], second_share * second[3]];
    let weight = weights[0] + weights[1];
    if weight <= 0.0 {
        return Some(CLEAR);
    }
    let channel = |at: usize| (first[at] * weights[0] + second[at] * weights[1]) / weight;
    let opacity = weight / (first_share + second_share).max(1.0);
    Some(Colour([channel(0), channel(1), channel(2), opacity]))
}

/// The colours of a light desktop.
fn system_colour(name: &str) -> Option<&'static str> {
    Some(match name {
        "canvas" | "field" | "window" | "background" | "menu" | "scrollbar" | "appworkspace"
        | "infobackground" | "activecaption" | "inactivecaption" | "highlighttext"
        | "selecteditemtext" | "accentcolortext" => "white",
        "canvastext" | "fieldtext" | "windowtext" | "buttontext" | "menutext" | "infotext"
        | "captiontext" | "marktext" | "buttonborder" | "windowframe" => "black",
        "buttonface" | "buttonhighlight" | "buttonshadow" | "threedface" => "#efefef",
        "linktext" | "visitedtext" | "activetext" | "-webkit-link" => "#00e",
        "highlight" | "selecteditem" | "accentcolor" => "#1967d2",
        "graytext" | "inactivecaptiontext" => "gray",
        "mark" => "yellow",
        _ => return None,
    })
}

/// The colour of an attribute such as `bgcolor`, of which browsers make one whatever it says.
pub(super) fn legacy_colour(text: &str) -> Option<Value> {
    let text = text.trim().to_ascii_lowercase();
    if text.is_empty() || text == "transparent" {
        return None;
    } else if text.bytes().all(|byte| byte.is_ascii_alphabetic()) && parse(&text).is_some() {
        return Some(Value::Word(text.into()));
    }
    let rest = text.strip_prefix('#').unwrap_or(&text);
    if text.len() == 4 && rest.len() == 3 && parse(&text).is_some() {
        return Some(Value::Hash(rest.into()));
    }
    // The steps of "parsing a legacy colour value" in the HTML standard.
    let digit = |c: char| if c.is_ascii_hexdigit() { c } else { '0' };
    let digits: String = rest.chars().take(128).map(digit).collect();
    let width = digits.len().div_ceil(3).max(1);
    let digits = format!("{digits:0<length$}", length = width * 3);
    let mut parts = [1, 2, 3].map(|part| &digits[part * width - width.min(8)..part * width]);
    while parts.iter().all(|part| part.len() > 2 && part.starts_with('0')) {
        parts = parts.map(|part| &part[1..]);
    }
    Some(Value::Hash(parts.map(|part| format!("{part:0>2.2}")).concat().into()))
}
