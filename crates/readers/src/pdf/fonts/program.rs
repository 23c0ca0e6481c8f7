//! What a font program itself says that its glyphs are, in its character map and its glyph names.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::Hash;

use hayro::hayro_interpret::font::FontData;
use siphasher::sip128::{Hasher128, SipHasher13};
use skrifa::raw::TableProvider;
use skrifa::raw::ps::agl;
use skrifa::{Font, GlyphId};

use super::likeness::{self, ALIKE, Contour, Models};
use crate::pdf::claims;

/// Of a character map. No font has as many.
const MAX_LETTERS: usize = 200_000;
/// So many letters are looked at to learn whether a font names them truly.
const SAMPLE: usize = 12;

/// The distance up to which an outline is plainly a digit.
const PLAINLY: f64 = 0.06;

/// The `font_key` that the interpreter gives the glyphs of this program. To ask the interpreter
/// would have it parse the program, which takes far longer.
pub(super) fn key(data: &FontData) -> u128 {
    let (mut hasher, index_in_file) = (SipHasher13::new(), 0_u32);
    ((**data).as_ref(), index_in_file).hash(&mut hasher);
    hasher.finish128().as_u128()
}

pub(super) struct Program {
    font: Font,
    /// By glyph.
    letters: OnceCell<BTreeMap<u32, char>>,
    is_truthful: OnceCell<bool>,
}

impl Program {
    pub(super) fn new(data: FontData) -> Option<Self> {
        let font = Font::new(data, 0)?;
        Some(Self { font, letters: OnceCell::new(), is_truthful: OnceCell::new() })
    }

    /// Whether its character map leads from `claim` to the glyph.
    pub(super) fn confirms(&self, glyph: u32, claim: &str) -> bool {
        let mapped = |letter: char| self.font.charmap().map_unicode(letter);
        let letter = claim.parse().ok().filter(|&letter| !claims::is_meaningless(letter));
        letter.and_then(mapped) == Some(GlyphId::new(glyph))
    }

    /// Whether a glyph that has come out empty is meant to be. It may be damaged in a way that
    /// viewers mend, or be drawn from pictures or layers, as emoji are.
    pub(super) fn leaves_blank(&self, glyph: u32) -> bool {
        let tables = self.font.tables();
        let has_colours = tables.colr().is_ok()
            || tables.cbdt().is_ok()
            || tables.sbix().is_ok()
            || tables.svg().is_ok();
        !has_colours && likeness::outline(&self.font, GlyphId::new(glyph)).is_some()
    }

    /// What it calls the glyph.
    pub(super) fn word(&self, glyph: u32) -> Option<String> {
        let name = self.font.glyph_name(GlyphId::new(glyph)).filter(|name| !name.is_synthesized());
        let named = name.map(|name| agl::name_to_chars(name.as_str()).collect::<String>());
        named
            .filter(|word| !word.is_empty() && !word.contains(claims::is_meaningless))
            .or_else(|| self.letters().get(&glyph).map(char::to_string))
    }

    /// Whether the glyph is `word` and not `claim`. Subsets have arbitrary names and maps, and old
    /// fonts keep other scripts under Latin names, so the outline has to bear the word out.
    pub(super) fn draws(&self, glyph: u32, word: &str, claim: &str, models: &mut Models) -> bool {
        let is_ideograph = word.starts_with(|letter| ('\u{4e00}'..='\u{9fff}').contains(&letter));
        if is_ideograph {
            // No subset counts its arbitrary codes up to there, unless they are its glyphs' numbers.
            return !word.chars().map(u32::from).eq([glyph]);
        } else if !*self.is_truthful.get_or_init(|| self.names_truly(models)) {
            return false;
        }
        let Some(contour) = Contour::of(&self.font, GlyphId::new(glyph)) else { return false };
        match (models.distance(&contour, word), models.distance(&contour, claim)) {
            (Some(to_word), Some(to_claim)) => {
                // Fonts that name most letters truly do not swap the names of plain ones.
                let lead = if word.is_ascii() && claim.is_ascii() { 0.6 } else { 1.1 };
                to_word < 2.0 * ALIKE && to_claim > to_word * lead
            }
            (Some(to_word), None) => to_word < ALIKE || claim.chars().all(claims::is_meaningless),
            (None, to_claim) => {
                claim.chars().all(claims::is_meaningless)
                    || word.starts_with(char::is_alphabetic)
                        && to_claim.is_some_and(|far| far > 2.0 * ALIKE)
            }
        }
    }

    /// The digit that the glyph plainly is, if it is claimed to be another. Many subsets say nothing
    /// of their glyphs, and a changed digit does the most harm.
    pub(super) fn other_digit(
        &self,
        glyph: u32,
        claim: &str,
        models: &mut Models,
    ) -> Option<String> {
        if !matches!(claim.as_bytes(), [b'0'..=b'9']) {
            return None;
        }
        let contour = Contour::of(&self.font, GlyphId::new(glyph))?;
        let to_claim = models.distance(&contour, claim).filter(|&distance| distance > PLAINLY)?;
        let digits = ('0'..='9')
            .map(String::from)
            .filter_map(|digit| Some((models.distance(&contour, &digit)?, digit)));
        let (nearest, digit) = digits.min_by(|one, other| one.0.total_cmp(&other.0))?;

        (nearest < PLAINLY && to_claim > nearest * 1.5).then_some(digit)
    }

    fn letters(&self) -> &BTreeMap<u32, char> {
        self.letters.get_or_init(|| {
            let mut letters = BTreeMap::new();
            for (code, glyph) in self.font.charmap().unicodes().take(MAX_LETTERS) {
                if let Some(letter) =
                    char::from_u32(code).filter(|&letter| !claims::is_meaningless(letter))
                {
                    letters.entry(glyph.to_u32()).or_insert(letter);
                }
            }
            letters
        })
    }

    /// Whether most of what it calls Latin letters and digits look like those.
    fn names_truly(&self, models: &mut Models) -> bool {
        let distance = |glyph: u32| {
            let is_plain = |word: &String| word.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let word = self.word(glyph).filter(is_plain)?;
            models.distance(&Contour::of(&self.font, GlyphId::new(glyph))?, &word)
        };
        let distances: Vec<f64> =
            (1..self.font.num_glyphs()).filter_map(distance).take(SAMPLE).collect();
        let alike = distances.iter().filter(|&&distance| distance < ALIKE).count();
        alike >= 2 && alike * 3 >= distances.len() * 2
    }
}

#[cfg(test)]
mod tests {
    use hayro::hayro_interpret::InterpreterSettings;
    use hayro_font::{CharCode, FontCache, FontGlyph, GlyphId};

    /// The interpreter does not promise how it makes its keys.
    #[test]
    fn a_programs_key_is_the_interpreters() {
        let resolver = InterpreterSettings::default().font_resolver;
        for standard in super::super::STANDARD {
            let font = FontCache::new().standard_font(standard, &resolver).unwrap();
            let FontGlyph::Outline(glyph) = font.glyph(GlyphId::NOTDEF, CharCode::default()) else {
                panic!("a standard font has outlines");
            };
            assert_eq!(super::key(&standard.get_font_data().0), glyph.identifier().font_key());
        }
    }
}
