//! How a run is formatted, and what its text then shows as.

use document::Baseline;

use super::properties;
use crate::colour::Colour;
use crate::office::flow::{Look, Run};
use crate::office::theme::Fill;
use crate::symbols;

properties! {
    /// The properties of a run, as a style or a direct format states them.
    RunFormat {
        vanishes: bool,
        is_struck: bool,
        is_struck_twice: bool,
        has_capitals: bool,
        is_outlined: bool,
        has_shadow: bool,
        is_embossed: bool,
        is_engraved: bool,
        /// An outline, a glow or a shadow of Word 2010.
        has_effect: bool,
        /// Whether the font and the size for complex scripts count.
        is_complex: bool,
        baseline: Baseline,
        size: f32,
        complex_size: f32,
        scale: f32,
        spacing: f32,
        rise: f32,
        /// Nothing for the automatic colour.
        ink: Option<Fill>,
        shading: Fill,
        highlight: Option<Colour>,
        ascii_font: &'a str,
        other_font: &'a str,
        complex_font: &'a str,
    }
}

impl RunFormat<'_> {
    /// A character style on top of a paragraph's. A toggle that both turn on is off.
    pub(in crate::office) fn toggling(self, paragraph: Self) -> Self {
        let toggle = |one: Option<bool>, other: Option<bool>| match (one, other) {
            (Some(one), Some(other)) => Some(one != other),
            _ => one.or(other),
        };
        Self {
            vanishes: toggle(self.vanishes, paragraph.vanishes),
            is_struck: toggle(self.is_struck, paragraph.is_struck),
            has_capitals: toggle(self.has_capitals, paragraph.has_capitals),
            ..self.or(paragraph)
        }
    }

    pub(in crate::office) fn look(&self) -> Look {
        let plain = Look::default();
        let size =
            if self.is_complex == Some(true) { self.complex_size.or(self.size) } else { self.size };
        let reliefs = [self.has_shadow, self.is_embossed, self.is_engraved];
        Look {
            style: document::Style {
                is_struck: [self.is_struck, self.is_struck_twice].contains(&Some(true)),
                baseline: self.baseline.unwrap_or_default(),
            },
            size: size.unwrap_or(plain.size),
            scale: self.scale.unwrap_or(plain.scale),
            spacing: self.spacing.unwrap_or(plain.spacing),
            rise: self.rise.unwrap_or(plain.rise),
            ink: self.ink.flatten(),
            shading: self.shading.unwrap_or(Fill::None),
            highlight: self.highlight.flatten(),
            is_outlined: self.is_outlined == Some(true),
            has_relief: reliefs.contains(&Some(true)),
            has_edges: self.has_effect == Some(true),
        }
    }

    /// The text as its fonts and its capitals show it.
    pub(in crate::office) fn shown(&self, text: &str) -> String {
        let font_of = |letter: char| match letter {
            _ if self.is_complex == Some(true) => self.complex_font,
            '\0'..='\x7f' => self.ascii_font,
            // The codes of symbol fonts, which any of a run's fonts may be.
            '\u{f020}'..='\u{f0ff}' => [self.other_font, self.ascii_font, self.complex_font]
                .into_iter()
                .flatten()
                .find(|font| symbols::has_signs(font)),
            _ => self.other_font,
        };
        let fonts = [self.ascii_font, self.other_font, self.complex_font];
        let has_capitals = self.has_capitals == Some(true);
        // A line break in the markup is none on the page.
        let text = text.replace(['\n', '\r'], " ");
        if !fonts.into_iter().flatten().any(symbols::has_signs) {
            return if has_capitals { Look::capitals(&text) } else { text };
        }
        let sign = |letter: char| {
            symbols::unicode(font_of(letter).unwrap_or_default(), letter.encode_utf8(&mut [0; 4]))
                .into_owned()
        };
        text.chars().map(sign).collect()
    }

    /// A list's label in this format. Nothing for a plain bullet.
    pub(in crate::office) fn label(&self, text: &str, is_bullet: bool) -> Option<Run> {
        let text = self.shown(text);
        let is_tick_box = text.chars().any(|sign| symbols::tick_box(sign).is_some());
        let is_shown = self.vanishes != Some(true) && (!is_bullet || is_tick_box);
        is_shown.then(|| Run::words(text, self.look()))
    }
}

/// A shading whose pattern covers this share of its ground, or stripes of both if there is no share.
pub(in crate::office) fn patterned(
    pattern: Option<Colour>,
    ground: Option<Colour>,
    share: Option<f32>,
) -> Fill {
    let Colour([red, green, blue, _]) = pattern.unwrap_or(Colour::BLACK);
    let mixed = |share| Colour([red, green, blue, share]).over(ground.unwrap_or(Colour::WHITE));
    share
        .map_or_else(|| Fill::spanning([mixed(0.0), mixed(1.0)]), |share| Fill::Solid(mixed(share)))
}
