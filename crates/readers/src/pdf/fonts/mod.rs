//! What each glyph of a document says. Where the file's claim and the drawing differ, the drawing wins.

mod declared;
mod likeness;
mod program;
mod type3;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use hayro::hayro_interpret::CacheKey;
use hayro::hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph, StandardFont};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_syntax::page::Resources;
use hayro_font::GlyphId;
use rustc_hash::FxHashMap;

use self::declared::{Declarations, Declared};
use self::likeness::Models;
use self::program::Program;
use super::claims;
use super::script::UNKNOWN;
use crate::symbols;

/// In thousandths of the font's size. An outline that is smaller is no letter, nor a full stop.
const SPECK: f64 = 10.0;
const STANDARD: [StandardFont; 14] = [
    StandardFont::Helvetica,
    StandardFont::HelveticaBold,
    StandardFont::HelveticaOblique,
    StandardFont::HelveticaBoldOblique,
    StandardFont::Courier,
    StandardFont::CourierBold,
    StandardFont::CourierOblique,
    StandardFont::CourierBoldOblique,
    StandardFont::TimesRoman,
    StandardFont::TimesBold,
    StandardFont::TimesItalic,
    StandardFont::TimesBoldItalic,
    StandardFont::ZapfDingBats,
    StandardFont::Symbol,
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// It takes the paint of the text.
    Painted,
    /// It brings its own colours.
    Coloured,
    /// It draws nothing, though it claims to be a letter.
    Empty,
}

pub(super) struct Meaning {
    pub(super) text: String,
    /// What the file says in place of the text, if that is untrue.
    pub(super) false_claim: String,
    pub(super) look: Look,
}

/// All that tells one glyph from another.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    font: u32,
    code: u32,
    id: u32,
    width: u64,
    claim: Claim,
}

#[derive(PartialEq, Eq, Hash)]
enum Claim {
    None,
    Letter(char),
    Text(String),
}

pub(super) struct Fonts<'a> {
    declarations: Declarations<'a>,
    /// The programs that are drawn in place of fonts which are not embedded.
    stand_ins: HashMap<u128, StandardFont>,
    numbers: FxHashMap<u128, u32>,
    programs: HashMap<u32, Program>,
    models: Models,
    meanings: FxHashMap<Key, Meaning>,
}

impl<'a> Fonts<'a> {
    pub(super) fn new() -> Self {
        let keyed = |standard: StandardFont| (program::key(&standard.get_font_data().0), standard);
        Self {
            declarations: Declarations::default(),
            stand_ins: STANDARD.into_iter().map(keyed).collect(),
            numbers: FxHashMap::default(),
            programs: HashMap::new(),
            models: Models::default(),
            meanings: FxHashMap::default(),
        }
    }

    /// To be called before anything is drawn with these resources.
    pub(super) fn declare(&mut self, resources: &Resources<'a>) {
        self.declarations.add(resources);
    }

    /// A number for the run's font. All Type 3 fonts share one.
    pub(super) fn number(&mut self, run: &GlyphRun) -> u32 {
        let key = match run.glyphs().first().map(|first| &**first) {
            Some(Glyph::Outline(glyph)) => glyph.identifier().font_key(),
            _ => 0,
        };
        let next = self.numbers.len() as u32;
        *self.numbers.entry(key).or_insert(next)
    }

    /// Telling Type 3 fonts apart is slow, so it is done only for a glyph that `starts_word`.
    pub(super) fn meaning(
        &mut self,
        font: u32,
        drawn: &Glyph,
        width: f64,
        starts_word: bool,
    ) -> &Meaning {
        let claim = match drawn.as_unicode() {
            Some(BfString::Char(letter)) => Claim::Letter(letter),
            Some(BfString::String(text)) => Claim::Text(text),
            None => Claim::None,
        };
        let id = match drawn {
            Glyph::Outline(glyph) => glyph.glyph_id().to_u32(),
            Glyph::Type3(glyph) if starts_word => glyph.cache_key() as u32,
            Glyph::Type3(_) => 0,
        };
        let key = Key { font, code: drawn.char_code(), id, width: width.to_bits(), claim };
        let unknown = match self.meanings.entry(key) {
            Entry::Occupied(known) => return known.into_mut(),
            Entry::Vacant(unknown) => unknown,
        };
        let claim = drawn.as_unicode().map_or(UNKNOWN.into(), string);
        unknown.insert(match drawn {
            Glyph::Type3(glyph) => settle(claim, None, type3::look(glyph), width),
            Glyph::Outline(glyph) => {
                let stand_in = self.stand_ins.get(&glyph.identifier().font_key());
                let declared = self.declarations.find(glyph);
                if let Entry::Vacant(place) = self.programs.entry(font) {
                    let standard = stand_in.map(|standard| standard.get_font_data().0);
                    let data = standard.or_else(|| Some(glyph.font_data()?.data));
                    if let Some(program) =
                        data.or_else(|| declared?.program.clone()).and_then(Program::new)
                    {
                        place.insert(program);
                    }
                }
                let program = self.programs.get(&font);
                let witness = Witness { glyph, declared, program, is_stand_in: stand_in.is_some() };
                witness.meaning(claim, width, &mut self.models)
            }
        })
    }
}

pub(super) fn string(text: BfString) -> String {
    match text {
        BfString::Char(letter) => letter.into(),
        BfString::String(text) => text,
    }
}

/// What is known of a glyph, apart from the file's claim.
struct Witness<'w, 'a> {
    glyph: &'w OutlineGlyph,
    declared: Option<&'w Declared<'a>>,
    program: Option<&'w Program>,
    is_stand_in: bool,
}

impl Witness<'_, '_> {
    fn meaning(&self, claim: String, width: f64, models: &mut Models) -> Meaning {
        // A stand-in lacks letters that a viewer's fonts have, and so may a font's glyph 0.
        let is_own =
            self.glyph.glyph_id() != GlyphId::NOTDEF && (!self.is_stand_in || claim == UNKNOWN);
        let is_empty = is_own
            && self.glyph.outline().control_box().size().max_side() < SPECK
            && self
                .program
                .is_none_or(|program| program.leaves_blank(self.glyph.glyph_id().to_u32()));
        if is_empty {
            return settle(claim, None, Look::Empty, width);
        } else if let Some(text) = self.sign(&claim) {
            return Meaning { text, false_claim: String::new(), look: Look::Painted };
        }
        let word = self.contradiction(&claim, models).or_else(|| {
            let (program, id) =
                (self.program.filter(|_| !self.is_stand_in)?, self.glyph.glyph_id().to_u32());
            (!program.confirms(id, &claim)).then(|| program.other_digit(id, &claim, models))?
        });
        settle(claim, word, Look::Painted, width)
    }

    /// What a font of symbols shows, where the file names only the key that types it.
    fn sign(&self, claim: &str) -> Option<String> {
        let name = self.declared.map(|font| font.name.clone());
        let name = name.or_else(|| self.glyph.font_data()?.postscript_name)?;
        let is_key = match claim.parse().ok()? {
            '\u{f020}'..='\u{f0ff}' | 'A'..='Z' | 'a'..='z' => true,
            // Symbol has most of these signs itself, some under other keys.
            '!'..='\u{ff}' => !name.contains("Symbol"),
            _ => false,
        };
        Some(symbols::unicode(&name, claim).into_owned()).filter(|sign| is_key && sign != claim)
    }

    /// The font's own word for the glyph, if it is to be believed against the claim.
    fn contradiction(&self, claim: &str, models: &mut Models) -> Option<String> {
        let differs =
            |word: &String| !claims::agree(word, claim) && !word.contains(claims::is_meaningless);
        if let Some(word) = self.declared.and_then(|font| font.word(self.glyph.char_code())) {
            return Some(word).filter(differs);
        }
        let (program, id) = (self.program?, self.glyph.glyph_id().to_u32());
        // The stand-in for a composite font is itself chosen by the claim.
        let is_guess = self.is_stand_in && self.glyph.font_data().is_some();
        if id == 0 || is_guess || program.confirms(id, claim) {
            return None;
        }
        let word = program.word(id).filter(differs)?;
        // Fonts of other scripts and of symbols have long borrowed the codes of Latin letters.
        let is_foreign = !claim.is_ascii() && !claim.contains(claims::is_meaningless);
        let is_amount =
            word.starts_with(|sign: char| sign.is_ascii_digit() || "$£¥€".contains(sign));
        let is_credible = if self.is_stand_in {
            !is_foreign || is_amount || word.is_ascii() && claim.contains(char::is_alphanumeric)
        } else {
            let is_borrowed =
                is_foreign && !is_amount && word.starts_with(|letter| letter < '\u{250}');
            !is_borrowed && program.draws(id, &word, claim, models)
        };
        is_credible.then_some(word)
    }
}

/// `word` is what the font says against the claim.
fn settle(claim: String, word: Option<String>, look: Look, width: f64) -> Meaning {
    let is_shapeless = |letter: char| letter.is_whitespace() || claims::is_formatting(letter);
    let is_meaningless = claim.chars().all(claims::is_meaningless);
    // A logo's glyph may hold a word, if it is as wide as one.
    let fits = (claim.chars().count() as f64) < (width / 300.0).min(20.0);
    let plain =
        |text: &str| Meaning { text: text.into(), false_claim: String::new(), look: Look::Painted };
    match word {
        _ if look == Look::Empty && is_meaningless => plain(" "),
        _ if look == Look::Empty && claim == "\u{ad}" => plain(""),
        _ if look == Look::Empty && claim.chars().all(is_shapeless) => plain(&claim),
        Some(word) if is_meaningless || word.contains(claim.trim()) => plain(&word),
        Some(text) => Meaning { text, false_claim: claim, look },
        None if claims::is_too_long(&claim) && !fits && look != Look::Empty => {
            Meaning { text: UNKNOWN.into(), false_claim: claim, look }
        }
        // Spaces are where the page leaves room, and not where a glyph claims them.
        None if !claim.trim().is_empty() => {
            Meaning { text: claim.trim().into(), false_claim: String::new(), look }
        }
        None => Meaning { text: claim, false_claim: String::new(), look },
    }
}
