//! From a record that draws a string to the places of its glyphs. Widths are in font sizes.

use std::ops::Range;

use document::Fault;
use kurbo::{Point, Rect, Vec2};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::char::is_combining_mark;

use super::device::{Brush, Device};
use crate::code_page::CodePage;
use crate::colour::Colour;
use crate::{layout, symbols};

/// The options of a record.
pub(super) const OPAQUE: u32 = 0x2;
pub(super) const CLIPPED: u32 = 0x4;
const GLYPH_INDICES: u32 = 0x10;
const RIGHT_TO_LEFT: u32 = 0x80;
const IN_SHOWN_ORDER: u32 = 0x1000;
pub(super) const STEPS_IN_PAIRS: u32 = 0x2000;

/// The alignment, which says what part of the string lies at its point.
const AT_POSITION: u32 = 0x1;
const RIGHT: u32 = 0x2;
const CENTRE: u32 = 0x6;
const BOTTOM: u32 = 0x8;
const BASELINE: u32 = 0x18;

const ASCENT: f64 = 0.92;
const DESCENT: f64 = 0.22;
/// In the device's units: the size of a font that states none.
const DEFAULT_SIZE: f64 = 14.0;
/// A step that is longer than a letter's usual width by more than this holds a gap.
const MAX_SLACK: f64 = 0.4;

#[derive(Default)]
pub(super) struct Font {
    /// That of the letters if it is negative, and else that of a line.
    pub(super) height: f64,
    /// In tenths of a degree, against the clock.
    pub(super) escapement: f64,
    pub(super) is_struck: bool,
    pub(super) code_page: CodePage,
    pub(super) name: String,
}

pub(super) enum Codes<'a> {
    /// In the font's code page.
    Bytes(&'a [u8]),
    Utf16(Vec<u16>),
}

pub(super) struct Text<'a> {
    pub(super) codes: Codes<'a>,
    pub(super) point: Point,
    /// From each code to the next, if the record says.
    pub(super) steps: Vec<f64>,
    pub(super) options: u32,
    pub(super) rectangle: Option<Rect>,
}

pub(super) struct Glyph {
    pub(super) text: Range<usize>,
    /// Where it starts, on the baseline.
    pub(super) origin: Point,
    /// Of writing, with length 1.
    pub(super) direction: Vec2,
    pub(super) width: f64,
    pub(super) size: f64,
    pub(super) is_struck: bool,
    pub(super) follows_space: bool,
}

impl Glyph {
    /// About where a small letter has its ink.
    pub(super) fn body(&self) -> Rect {
        let up = Vec2::new(self.direction.y, -self.direction.x) * self.size * 0.6;
        let end = self.origin + self.direction * self.width;
        Rect::from_points(self.origin, end + up).union(Rect::from_points(self.origin + up, end))
    }
}

/// The glyphs of one record.
pub(super) struct Run {
    pub(super) glyphs: Vec<Glyph>,
    pub(super) bounds: Rect,
    pub(super) clip: Rect,
    pub(super) ink: Option<Colour>,
    /// What it paints behind its letters.
    pub(super) background: Brush,
    /// How many shapes were drawn before it.
    pub(super) depth: usize,
}

impl Device<'_> {
    pub(super) fn text(&mut self, text: &Text) {
        let background = self.state.background.map_or(Brush::Mixed, Brush::Plain);
        let mut clip = self.clip().bounds;
        if let Some(place) = text.rectangle.map(|rectangle| self.place(rectangle)) {
            if text.options & OPAQUE != 0 {
                self.paint(place, background);
            }
            if text.options & CLIPPED != 0 {
                clip = clip.intersect(place.bounds);
            }
        }
        let count = match &text.codes {
            Codes::Bytes(bytes) => bytes.len(),
            Codes::Utf16(units) => units.len(),
        };
        if count == 0 || !self.has_room(count) {
            return;
        } else if text.options & GLYPH_INDICES != 0 {
            return self.miss(Fault::Unsupported);
        }
        let glyphs = self.glyphs(text);
        let Some(bounds) = glyphs.iter().map(Glyph::body).reduce(|all, next| all.union(next))
        else {
            return;
        };
        self.marks.runs.push(Run {
            glyphs,
            bounds,
            clip,
            ink: self.state.ink.filter(|_| !self.is_in_path),
            background: if self.state.is_opaque { background } else { Brush::Hollow },
            depth: self.marks.shapes.len(),
        });
    }

    fn glyphs(&mut self, text: &Text) -> Vec<Glyph> {
        let (state, letters) = (&mut self.state, &mut self.marks.letters);
        let (font, linear) = (&state.font, state.mapping.for_text());
        let turned = Vec2::from_angle(-(font.escapement / 10.0).to_radians());
        let along = (linear * turned.to_point()).to_vec2();
        let (direction, upwards) = (along.normalize(), linear.determinant() / along.length());
        let em = match font.height {
            0.0 => DEFAULT_SIZE / upwards,
            ..0.0 => -font.height,
            line => line / (ASCENT + DESCENT),
        };
        let size = em * upwards;

        let signs = signs(text, font, em);
        let length: f64 = signs.iter().map(|(_, step)| step).sum();
        let (back, onwards) = match state.alignment & CENTRE {
            CENTRE => (length / 2.0, 0.0),
            RIGHT => (length, -length),
            _ => (0.0, length),
        };
        let drop = match state.alignment & BASELINE {
            BASELINE => 0.0,
            BOTTOM => -DESCENT,
            _ => ASCENT,
        };
        let mut point = text.point;
        if state.alignment & AT_POSITION != 0 {
            point = state.position;
            state.position += turned * onwards;
        }
        let down = Vec2::new(-direction.y, direction.x) * size * drop;
        let mut origin = state.mapping.transform() * point - along * back + down;

        let (mut glyphs, mut follows_space) = (Vec::new(), false);
        for (sign, step) in signs {
            let usual = usual_width(sign) * em;
            let width = if (0.0..usual + MAX_SLACK * em).contains(&step) { step } else { usual };
            if sign.is_whitespace() {
                follows_space = true;
            } else if has_ink(sign) && origin.is_finite() && size.is_normal() {
                let start = letters.len();
                letters.push(if sign == '\u{ad}' { '-' } else { sign });
                glyphs.push(Glyph {
                    text: start..letters.len(),
                    origin,
                    direction,
                    width: width * along.length(),
                    size,
                    is_struck: font.is_struck,
                    follows_space,
                });
                follows_space = false;
            }
            origin += along * step;
        }
        glyphs
    }
}

/// The characters from left to right, each with the step to the next in the units of the records.
fn signs(text: &Text, font: &Font, em: f64) -> Vec<(char, f64)> {
    let (decoded, counts): (String, Vec<usize>) = match &text.codes {
        Codes::Bytes(bytes) => decode(bytes, font.code_page).into_iter().unzip(),
        Codes::Utf16(units) => char::decode_utf16(units.iter().copied())
            .map(|sign| sign.unwrap_or(char::REPLACEMENT_CHARACTER))
            .map(|sign| (sign, sign.len_utf16()))
            .unzip(),
    };
    let shown = symbols::unicode(&font.name, &decoded);
    // Some programs leave the last step at zero, and others all of them.
    let stated = text.steps.iter().rposition(|step| *step != 0.0).map_or(0, |last| last + 1);
    let mut steps = text.steps[..stated].iter();
    let with_step = |(sign, count)| {
        let own = steps.by_ref().take(count).copied().reduce(|sum, step| sum + step);
        (sign, own.unwrap_or(usual_width(sign) * em))
    };
    let signs = Vec::from_iter(shown.chars().zip(counts).map(with_step));
    if text.options & IN_SHOWN_ORDER != 0 || !shown.contains(layout::is_right_to_left) {
        return signs;
    }
    let level = if text.options & RIGHT_TO_LEFT != 0 { Level::rtl() } else { Level::ltr() };
    let levels =
        ParagraphBidiInfo::new(&shown, Some(level)).reordered_levels_per_char(0..shown.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    order.into_iter().filter_map(|index| signs.get(index).copied()).collect()
}

/// Each character, with how many bytes it takes.
fn decode(mut bytes: &[u8], code_page: CodePage) -> Vec<(char, usize)> {
    let first = |bytes: &[u8]| {
        code_page.decode(bytes).chars().next().unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    let mut signs = Vec::new();
    while let Some(lead) = bytes.get(..1) {
        let is_pair = code_page.is_wide() && first(lead) == char::REPLACEMENT_CHARACTER;
        let (own, rest) = bytes.split_at(bytes.len().min(1 + usize::from(is_pair)));
        signs.push((first(own), own.len()));
        bytes = rest;
    }
    signs
}

fn has_ink(sign: char) -> bool {
    !sign.is_control()
        && !matches!(sign, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// A metafile names its fonts and does not hold them.
fn usual_width(sign: char) -> f64 {
    match sign {
        _ if is_combining_mark(sign) || !has_ink(sign) => 0.0,
        ' ' | '.' | ',' | ':' | ';' | '!' | '\'' | '|' | '/' | 'i' | 'j' | 'l' | 'I' => 0.27,
        'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' => 0.33,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.83,
        '—' | '…' | '\u{2e80}'..='\u{d7ff}' | '\u{ff00}'..='\u{ff60}' => 1.0,
        _ if sign.is_uppercase() => 0.67,
        _ => 0.53,
    }
}
