//! Whether an element's text can be seen.

use super::css::{self, Sheet};
use super::tree::Node;

type Color = [u8; 3];

/// In pixels. Smaller letters are dots.
const LEGIBLE: f32 = 3.0;
const OFF_SCREEN: f32 = -900.0;

#[derive(Clone, Copy)]
pub(super) struct Look {
    /// Nothing inside can undo this.
    pub(super) is_gone: bool,
    pub(super) keeps_spaces: bool,
    /// `None` leaves it to the element's name.
    pub(super) is_block: Option<bool>,
    is_invisible: bool,
    is_transparent: bool,
    font_size: f32,
    /// `None` where it is not known.
    color: Option<Color>,
    background: Option<Color>,
}

pub(super) fn is_relevant(property: &str) -> bool {
    matches!(
        property,
        "display"
            | "visibility"
            | "content-visibility"
            | "opacity"
            | "animation"
            | "animation-name"
    ) || matches!(property, "font" | "font-size" | "color" | "white-space" | "text-indent")
        || matches!(property, "background" | "background-color" | "background-image")
        || matches!(property, "height" | "max-height" | "width" | "max-width" | "overflow")
        || matches!(property, "position" | "left" | "top" | "right" | "margin-left" | "margin-top")
        || matches!(property, "clip" | "clip-path" | "transform")
}

impl Look {
    pub(super) const PAGE: Self = Self {
        is_gone: false,
        keeps_spaces: false,
        is_block: None,
        is_invisible: false,
        is_transparent: false,
        font_size: 16.0,
        color: Some([0; 3]),
        background: Some([255; 3]),
    };

    pub(super) fn shows_text(&self) -> bool {
        let is_alike = |(a, b): (Color, Color)| (0..3).all(|it| a[it].abs_diff(b[it]) < 8);
        let blends_in = self.color.zip(self.background).is_some_and(is_alike);
        !(self.is_gone || self.is_invisible || self.is_transparent || blends_in)
            && self.font_size >= LEGIBLE
    }

    /// The look of an element whose parent has this one.
    pub(super) fn of(mut self, nodes: &[Node], id: usize, sheet: &Sheet) -> Self {
        let node = &nodes[id];
        let inline = node.get("style").map(css::inline).unwrap_or_default();
        let all = sheet.cascade(nodes, id, &inline);
        let any_of = |names: &[&str]| {
            all.iter().rev().find(|it| names.contains(&&*it.name)).map(|it| &*it.value)
        };
        let get = |name| any_of(&[name]);
        let is_below = |names: &[&str], limit| {
            names.iter().any(|&it| {
                any_of(&[it]).and_then(|it| pixels(it, 16.0)).is_some_and(|it| it < limit)
            })
        };

        let display = get("display").or(node.get("display"));
        let is_placed = matches!(get("position"), Some("absolute" | "fixed" | "relative"));
        let is_lifted = matches!(get("position"), Some("absolute" | "fixed"));
        let is_clipped = matches!(get("overflow"), Some("hidden" | "clip"));
        let is_nothing = |shape: &str, limit| numbers(shape).all(|it| it <= limit);
        self.is_gone |= display.map_or(node.get("hidden").is_some(), |it| it == "none")
            || get("content-visibility") == Some("hidden")
            || is_below(&["opacity"], 0.05) && any_of(&["animation", "animation-name"]).is_none()
            || is_clipped && is_below(&["height", "max-height", "width", "max-width"], 1.5)
            || is_placed && is_below(&["left", "top", "right"], OFF_SCREEN)
            || is_below(&["text-indent", "margin-left", "margin-top"], OFF_SCREEN)
            || is_lifted
                && get("clip").is_some_and(|it| it.starts_with("rect") && is_nothing(it, 1.0))
            || matches!(get("clip-path"), Some("inset(50%)" | "inset(100%)" | "circle(0)"))
            || get("transform").is_some_and(|it| it.starts_with("scale") && is_nothing(it, 0.0));
        self.is_block = display.map(|it| !it.starts_with("inline") && it != "contents");
        match get("visibility") {
            Some("hidden" | "collapse") => self.is_invisible = true,
            Some("visible") => self.is_invisible = false,
            _ => {}
        }
        self.keeps_spaces = get("white-space")
            .map_or(self.keeps_spaces || matches!(node.name(), "pre" | "textarea"), |it| {
                it.starts_with("pre")
            });
        if let Some(font) = any_of(&["font-size", "font"]).filter(|&it| it != "inherit") {
            // In `font`, a bare number is a weight.
            let words =
                font.split([' ', '/']).filter(|it| !it.parse::<u32>().is_ok_and(|it| it >= 100));
            self.font_size = { words }.find_map(|it| pixels(it, self.font_size)).unwrap_or(16.0);
        } else if node.name() == "font" && node.get("size").is_some() {
            self.font_size = 16.0;
        }

        let is_unsure =
            sheet.is_partial && (node.get("class").is_some() || node.get("id").is_some());
        if is_unsure || is_lifted || matches!(node.name(), "button" | "mark" | "svg") {
            (self.color, self.background) = (None, None);
        }
        if is_unsure && get("font-size").is_none() {
            self.font_size = self.font_size.max(LEGIBLE);
        }
        let old = node.get("color").filter(|_| node.name() == "font").or(node.get("text"));
        match get("color").or(old) {
            Some("inherit" | "currentcolor") => {}
            Some(value) => (self.color, self.is_transparent) = (color(value), is_clear(value)),
            None if node.name() == "a" => self.color = None,
            None => {}
        }
        let paint = any_of(&["background", "background-color"]).or(node.get("bgcolor"));
        if let Some(value) = paint.filter(|&it| !is_clear(it) && it != "none" && it != "inherit") {
            self.background = color(value);
        }
        let images = [get("background-image"), get("background"), node.get("background")];
        if images[2].is_some()
            || images.iter().flatten().any(|it| it.contains("url(") || it.contains("gradient("))
        {
            // Letters may be cut out of a gradient.
            (self.background, self.is_transparent) = (None, false);
        }
        self
    }
}

/// `em` is what a relative length refers to.
pub(super) fn pixels(length: &str, em: f32) -> Option<f32> {
    let number = length.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let unit = match &length[number.len()..] {
        "" | "px" => 1.0,
        "pt" => 4.0 / 3.0,
        "em" => em,
        "%" => em / 100.0,
        "mm" => 3.8,
        "cm" => 38.0,
        "in" => 96.0,
        _ => 16.0,
    };
    Some(number.parse::<f32>().ok()? * unit)
}

fn numbers(function: &str) -> impl Iterator<Item = f32> {
    let words = function.split(['(', ')', ',', ' ', '/']).skip(1).filter(|it| !it.is_empty());
    words.map(|it| pixels(it, 1.0).unwrap_or(f32::MAX))
}

fn is_clear(color: &str) -> bool {
    let has_alpha = color.starts_with("rgb") || color.starts_with("hsl");
    color == "transparent"
        || has_alpha && numbers(color).nth(3).is_some_and(|it| it < 0.05)
        || color.starts_with('#')
            && matches!(color.len(), 5 | 9)
            && color.ends_with(&"00"[..color.len() / 4])
}

fn color(value: &str) -> Option<Color> {
    let value = value.trim().to_ascii_lowercase();
    if value.starts_with("rgb") && !value.contains('%') {
        let parts = Vec::from_iter(numbers(&value).map(|it| it as u8));
        return parts.first_chunk().copied().filter(|_| parts.get(3).is_none_or(|&it| it == 1));
    }
    let digits = match &*value {
        "white" => "fff",
        "black" => "000",
        other => other.trim_start_matches('#'),
    };
    let number = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        3 => Some([8, 4, 0].map(|shift| (number >> shift & 15) as u8 * 17)),
        6 => Some([16, 8, 0].map(|shift| (number >> shift) as u8)),
        _ => None,
    }
}
