//! What the dictionaries of a document's fonts say beyond what a drawn glyph gives away.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_interpret::font::{FontData, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::{CMap, CMapName, CidFamily, load_embedded};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, ObjectIdentifier, Stream};
use hayro::hayro_syntax::page::Resources;
use hayro_font::{CharCode, Font, FontCache, FontGlyph};

use super::program;
use crate::pdf::file;
use crate::symbols;

/// Of one page. Each new glyph is compared with them all.
const MAX_FONTS: usize = 500;

/// A font whose claims can be checked only with its dictionary.
pub(super) struct Declared<'a> {
    mark: Mark<'a>,
    pub(super) name: String,
    /// Type 1 or CFF.
    pub(super) program: Option<FontData>,
    collection: Option<Collection>,
}

/// How a font's glyphs are known when they are drawn.
enum Mark<'a> {
    /// By the key of its program, where the program is all that the dictionary adds.
    Program(u128),
    /// By drawing the same with it.
    Font(Font<'a>),
}

/// The way from a code to a character, in one of Adobe's collections for East Asian scripts.
struct Collection {
    encoding: Rc<CMap>,
    letters: Rc<CMap>,
}

impl Declared<'_> {
    /// The character that its collection has for the code.
    pub(super) fn word(&self, code: u32) -> Option<String> {
        let Collection { encoding, letters } = self.collection.as_ref()?;
        let number = (1..=4).find_map(|length| encoding.lookup_cid_code(code, length))?;
        letters.lookup_bf_string(number).map(super::string)
    }

    fn has_drawn(&self, drawn: &OutlineGlyph) -> bool {
        let font = match &self.mark {
            Mark::Program(key) => return *key == drawn.identifier().font_key(),
            Mark::Font(font) => font,
        };
        let value = drawn.char_code();
        let lengths = if self.collection.is_some() { 1..=4 } else { 1..=u8::from(value <= 0xff) };
        lengths.map(|len| CharCode { value, len }).any(|code| {
            let FontGlyph::Outline(own) = font.glyph(font.map_code(code), code) else {
                return false;
            };
            own.identifier() == drawn.identifier()
                && own.advance_width() == drawn.advance_width()
                && own.as_unicode() == drawn.as_unicode()
        })
    }
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    cache: FontCache<'a>,
    fonts: Vec<Declared<'a>>,
    /// The dictionaries that were looked at, by the address of their bytes.
    visited: HashSet<*const u8>,
    followed: HashSet<ObjectIdentifier>,
    maps: HashMap<Vec<u8>, Option<Rc<CMap>>>,
    /// Each with its key, by its stream. Many dictionaries may share one.
    programs: HashMap<ObjectIdentifier, Option<(FontData, u128)>>,
}

impl<'a> Declarations<'a> {
    /// Adds the fonts of these resources, and those of the forms in them.
    pub(super) fn add(&mut self, resources: &Resources<'a>) {
        let mut open = vec![resources.clone()];
        while let Some(resources) = open.pop() {
            for font in self.unvisited(&resources.fonts) {
                let declared = self.declared(&font);
                self.fonts.extend(declared);
            }
            let forms = self.unvisited(&resources.x_objects);
            open.extend(forms.iter().filter_map(|form| form.get("Resources")).map(Resources::new));
        }
    }

    /// The interpreter does not say which dictionary a glyph comes from. It is one that draws the same.
    pub(super) fn find(&self, drawn: &OutlineGlyph) -> Option<&Declared<'a>> {
        self.fonts.iter().rev().take(MAX_FONTS).find(|font| font.has_drawn(drawn))
    }

    fn unvisited(&mut self, named: &Dict<'a>) -> Vec<Dict<'a>> {
        if !self.visited.insert(named.data().as_ptr()) {
            return Vec::new();
        }
        let entry = |name: Name| {
            named.get::<Dict>(&name).or_else(|| Some(named.get::<Stream>(&name)?.dict().clone()))
        };
        named
            .keys()
            .filter(|name| named.get_ref(name).is_none_or(|id| self.followed.insert(id.into())))
            .filter_map(entry)
            .filter(|entry| self.visited.insert(entry.data().as_ptr()))
            .collect()
    }

    fn declared(&mut self, font: &Dict<'a>) -> Option<Declared<'a>> {
        let (name, has_claims) = (file::name(font, "BaseFont"), font.contains_key("ToUnicode"));
        let descriptor = font.get::<Dict>("FontDescriptor").unwrap_or_default();
        let file = descriptor.get::<Stream>("FontFile3").or_else(|| descriptor.get("FontFile"));
        let is_composite = file::name(font, "Subtype") == "Type0";
        let collection = (is_composite && has_claims).then(|| self.collection(font)).flatten();
        let has_signs = !is_composite && symbols::unicode(&name, "a") != "a";
        if !(has_signs || collection.is_some() || has_claims && file.is_some() && !is_composite) {
            return None;
        }
        let (program, key) = file.and_then(|file| self.program(&file)).unzip();
        let mark = match key {
            Some(key) if !has_signs && !is_composite => Mark::Program(key),
            _ => {
                let InterpreterSettings { font_resolver, cmap_resolver, .. } = Default::default();
                Mark::Font(self.cache.font(font, &font_resolver, &cmap_resolver)?)
            }
        };
        Some(Declared { mark, name, program, collection })
    }

    fn program(&mut self, file: &Stream) -> Option<(FontData, u128)> {
        let decode = || {
            let data: FontData = Arc::new(file.decoded_data().ok()?.into_owned());
            let key = program::key(&data);
            Some((data, key))
        };
        self.programs.entry(file.obj_id()).or_insert_with(decode).clone()
    }

    /// Of a font that is not embedded. A subset may have numbered its glyphs anew.
    fn collection(&mut self, font: &Dict) -> Option<Collection> {
        let descendant = font.get::<Array>("DescendantFonts")?.iter::<Dict>().next()?;
        let descriptor = descendant.get::<Dict>("FontDescriptor").unwrap_or_default();
        if ["FontFile", "FontFile2", "FontFile3"].iter().any(|key| descriptor.contains_key(key)) {
            return None;
        }
        let ordering: object::String = descendant.get::<Dict>("CIDSystemInfo")?.get("Ordering")?;
        let family = CidFamily::from_registry_ordering(b"Adobe", ordering.as_bytes());
        let letters = self.map(family.ucs2_cmap()?)?;
        let encoding = self.map(CMapName::from_bytes(&font.get::<Name>("Encoding")?))?;
        Some(Collection { encoding, letters })
    }

    fn map(&mut self, name: CMapName) -> Option<Rc<CMap>> {
        let parse = || CMap::parse(load_embedded(name)?, load_embedded).map(Rc::new);
        self.maps.entry(name.to_bytes().into()).or_insert_with(parse).clone()
    }
}
