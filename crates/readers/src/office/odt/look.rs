//! What nested styles make of a stretch of text.

use document::Baseline;

use super::styles::{Rank, Style, Styles, length, share};
use crate::colour::Colour;
use crate::office::flow::{Look, Run};
use crate::office::theme::Fill;
use crate::office::xml::{Node, is_true};
use crate::symbols;

/// The size of raised and lowered text, where the style gives none.
const SCRIPT_SCALE: f32 = 0.58;
/// Shifted text that keeps this share of its size may be a whole line that was moved.
const FULL_SIZE: f32 = 0.9;
/// In points.
const DEFAULT_SIZE: f32 = 12.0;
const SIZE_ON_SLIDE: f32 = 18.0;

#[derive(Clone, Copy)]
pub(in crate::office) struct Appearance<'a> {
    pub(super) vanishes: bool,
    /// But for its position.
    look: Look,
    /// As shares of the size.
    rise: f32,
    script_scale: f32,
    has_shadow: bool,
    has_relief: bool,
    pub(in crate::office) is_bold: bool,
    is_on_slide: bool,
    font: Option<&'a str>,
    transform: Option<&'a str>,
    /// Whether it is that of its paragraph's whole text.
    pub(super) fills_paragraph: bool,
    unspanned: Option<Unspanned>,
}

/// What text was like before a span gave it direct formatting.
#[derive(Clone, Copy)]
struct Unspanned {
    vanishes: bool,
    look: Look,
    script_scale: f32,
    has_shadow: bool,
    has_relief: bool,
}

impl Default for Appearance<'_> {
    fn default() -> Self {
        Self {
            vanishes: false,
            look: Look { size: DEFAULT_SIZE, ..Look::default() },
            rise: 0.0,
            script_scale: 1.0,
            has_shadow: false,
            has_relief: false,
            is_bold: false,
            is_on_slide: false,
            font: None,
            transform: None,
            fills_paragraph: true,
            unspanned: None,
        }
    }
}

impl<'a> Appearance<'a> {
    /// Inside a paragraph, whose named styles shrink no text that they do not also raise or lower.
    pub(super) fn in_paragraph(mut self, style: &Style<'a>) -> Self {
        for (rank, properties) in style.levels("text-properties").rev() {
            self.apply(properties, rank);
            if rank != Rank::Automatic && self.rise == 0.0 {
                self.script_scale = 1.0;
            }
        }
        self
    }

    /// Inside a span. If that holds its paragraph's whole text, LibreOffice lets its direct
    /// formatting replace that of the spans around it.
    pub(super) fn in_span(mut self, style: &Style<'a>) -> Self {
        let is_direct = |(rank, properties): (Rank, &Node)| {
            rank == Rank::Automatic && properties.attributes().next().is_some()
        };
        if self.fills_paragraph && style.levels("text-properties").any(is_direct) {
            let Self { vanishes, look, script_scale, has_shadow, has_relief, .. } = self;
            let now = Unspanned { vanishes, look, script_scale, has_shadow, has_relief };
            let before = *self.unspanned.get_or_insert(now);
            self.vanishes = before.vanishes;
            self.look = Look { style: look.style, ..before.look };
            self.script_scale = before.script_scale;
            (self.has_shadow, self.has_relief) = (before.has_shadow, before.has_relief);
        }
        self.under(style)
    }

    /// The text of a drawn shape takes no notice of named styles.
    pub(in crate::office) fn under_direct(mut self, style: &Style<'a>) -> Self {
        for (rank, properties) in style.levels("text-properties") {
            if rank == Rank::Automatic {
                self.apply(properties, rank);
            }
        }
        self
    }

    /// What the text of a slide starts from.
    pub(in crate::office) fn on_slide() -> Self {
        Self {
            look: Look { size: SIZE_ON_SLIDE, ..Look::default() },
            is_on_slide: true,
            ..Self::default()
        }
    }

    /// On a slide, where the colour stays automatic until a style states one.
    pub(in crate::office) fn in_shape(mut self, style: &Style<'a>) -> Self {
        for (rank, properties) in style.levels("text-properties").rev() {
            self.apply(properties, if rank == Rank::Default { Rank::Named } else { rank });
        }
        self
    }

    pub(super) fn under(mut self, style: &Style<'a>) -> Self {
        for (rank, properties) in style.levels("text-properties").rev() {
            self.apply(properties, rank);
        }
        self
    }

    fn apply(&mut self, properties: &'a Node<'a>, rank: Rank) {
        self.paint(properties, rank);
        let mut is_unstruck = false;
        for (name, value) in properties.attributes() {
            match name {
                "display" => self.vanishes = value == "none",
                "background-color" => {
                    self.look.shading = Colour::from_hex(value).map_or(Fill::None, Fill::Solid)
                }
                // LibreOffice takes no notice of a percentage in an automatic style.
                "font-size" if rank == Rank::Automatic && value.ends_with('%') => {}
                "font-size" => self.resize(value),
                "text-scale" => {
                    self.look.scale = share(value).filter(|scale| *scale > 0.0).unwrap_or(1.0)
                }
                "letter-spacing" => self.look.spacing = length(value).unwrap_or(0.0),
                "text-position" => self.shift(value),
                "text-line-through-style" | "text-line-through-type" => {
                    is_unstruck |= value == "none";
                    self.look.style.is_struck = !is_unstruck;
                }
                "text-outline" => self.look.is_outlined = is_true(Some(value)),
                "text-shadow" => self.has_shadow = value != "none",
                "font-weight" => {
                    self.is_bold = !matches!(value, "normal" | "100" | "200" | "300" | "400")
                }
                "font-relief" => self.has_relief = value != "none",
                "text-transform" => self.transform = Some(value),
                "font-name" | "font-family" => self.font = Some(value),
                _ => {}
            }
        }
    }

    /// The colour, the switch that overrules it and the opacity are one property together.
    fn paint(&mut self, properties: &Node, rank: Rank) {
        let (colour, switch) = (properties.get("color"), properties.get("use-window-font-color"));
        let stated = properties.get("opacity").and_then(share);
        // LibreOffice writes 0% for the automatic colour, and draws any colour but white in
        // full, except on a slide.
        let opacity = stated.filter(|opacity| *opacity > 0.0);
        let faded = |Colour([red, green, blue, _])| {
            Some(Fill::Solid(Colour([red, green, blue, opacity.unwrap_or(1.0).min(1.0)])))
        };
        let is_faded = opacity.is_some_and(|opacity| opacity < 1.0);
        self.look.ink = match colour.and_then(Colour::from_hex).filter(|_| !is_true(switch)) {
            Some(Colour::WHITE) | None if stated != opacity => None,
            Some(Colour([red, green, blue, _])) if self.is_on_slide && stated == Some(0.0) => {
                Some(Fill::Solid(Colour([red, green, blue, 0.0])))
            }
            Some(colour) => faded(colour),
            None if is_faded => faded(Colour::BLACK),
            None if is_true(switch) => None,
            None if rank == Rank::Default => faded(Colour::BLACK),
            None => self.look.ink,
        };
    }

    fn resize(&mut self, value: &str) {
        let size = share(value).map(|share| share * self.look.size).or(length(value));
        self.look.size =
            size.filter(|size| size.is_finite() && *size > 0.0).unwrap_or(self.look.size);
    }

    fn shift(&mut self, position: &str) {
        let mut words = position.split_whitespace();
        self.rise = match words.next().unwrap_or_default() {
            "super" => 1.0 - SCRIPT_SCALE,
            "sub" => SCRIPT_SCALE - 1.0,
            percentage => share(percentage).unwrap_or(0.0),
        };
        let usual = if self.rise == 0.0 { 1.0 } else { SCRIPT_SCALE };
        self.script_scale =
            words.next().and_then(share).filter(|scale| *scale > 0.0).unwrap_or(usual);
    }

    pub(in crate::office) fn look(&self) -> Look {
        let mut look = self.look;
        look.has_relief = self.has_shadow || self.has_relief;
        look.size *= self.script_scale;
        if self.script_scale >= FULL_SIZE {
            look.rise = self.rise * self.look.size;
        } else if self.rise != 0.0 {
            look.style.baseline =
                if self.rise > 0.0 { Baseline::Raised } else { Baseline::Lowered };
        }
        look
    }

    pub(in crate::office) fn font<'n>(&self, styles: &'n Styles) -> &'n str
    where
        'a: 'n,
    {
        styles.font_family(self.font.unwrap_or_default())
    }

    /// The text as its font and its case show it.
    pub(in crate::office) fn run(&self, text: &str, styles: &Styles) -> Run {
        let font = self.font(styles);
        let shown = match self.transform {
            _ if symbols::has_signs(font) => symbols::unicode(font, text).into_owned(),
            Some("uppercase") => Look::capitals(text),
            Some("lowercase") => text.to_lowercase(),
            _ => text.into(),
        };
        Run::words(shown, self.look())
    }
}
