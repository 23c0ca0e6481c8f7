//! From the glyphs that a page shows to the words that [`crate::layout`] arranges.
//!
//! Gaps are measured in font sizes.

use document::{Builder, Fault, Origin};
use hayro::kurbo::Rect;

use super::scene::{Glyph, Scene, Shape};
use super::{script, shadows, strikes};
use crate::colour::Colour;
use crate::layout::{self, Area, Letter, SPACE, Word};

/// In font sizes: letters further apart are not of one run, even in spaced-out type.
const MAX_GAP: f64 = 0.65;
/// In font sizes: the most that spaced-out type adds between its letters.
const MAX_TRACKING: f64 = 0.4;
/// In font sizes: a drawn space that leaves no more room than this was stepped back over.
const MIN_SPACE: f64 = 0.03;
/// In font sizes: a glyph that is narrower takes no room of its own.
const MIN_WIDTH: f64 = 0.05;
/// In font sizes: how far a letter may step back and still go on with its run.
const MAX_STEP_BACK: f64 = 1.5;
/// In font sizes: how far an accent and its letter overlap at least.
const ACCENT_OVERLAP: f64 = 0.15;
/// In font sizes: a letter that is shifted or resized by more starts a new piece of its word.
const SHIFT: f64 = 0.1;

/// In font sizes: how far a word's box reaches above its baseline. The rest lies below.
const ASCENT: f64 = 0.8;
/// In points: a narrower shape that is no plain rectangle is a sign, and no cell's shading.
const MIN_SHADING: f64 = 24.0;

/// The words that these glyphs of the scene make.
pub(super) fn of(scene: &Scene, glyphs: &[&Glyph]) -> Vec<Word> {
    Letter::into_words(letters(scene, glyphs), &scene.rules)
}

impl Letter<'_> {
    /// Joins letters that are in the order of drawing. The rules may strike some out.
    pub(crate) fn into_words(mut letters: Vec<Self>, rules: &[Rect]) -> Vec<Word> {
        shadows::remove(&mut letters);
        strikes::mark(&mut letters, rules);
        let mut words = Vec::new();
        for run in letters.chunk_by(are_of_one_run) {
            add_words(run, &mut words);
        }
        for word in &mut words {
            let place = body(word.left, word.right, word.baseline, word.size);
            word.place = layout::turn(-word.angle).transform_rect_bbox(place);
        }
        words
    }

    /// Its share of its word's box, before that is turned back.
    pub(crate) fn body(&self) -> Rect {
        body(self.left, self.right, self.baseline, self.size)
    }
}

fn body(left: f64, right: f64, baseline: f64, size: f64) -> Rect {
    let top = baseline - ASCENT * size;
    Rect::new(left, top, right, top + size)
}

/// Writes the words as paragraphs and tables, among the scene's rules and shading.
pub(super) fn write(
    scene: &Scene,
    words: Vec<Word>,
    origin: Origin,
    out: &mut Builder,
) -> Result<(), Fault> {
    // Shading may have round corners, or be drawn as a path or through a clip.
    let is_shading = |shape: &&Shape| shape.is_rectangle || shape.bounds.width() > MIN_SHADING;
    let areas = scene.shapes.iter().filter(is_shading).filter_map(|shape| {
        let Colour([red, green, blue, _]) = shape.ink.colour()?.over(Colour::WHITE);
        let colour = [red, green, blue].map(|part| (part * 255.0).round() as u8);
        Some(Area { bounds: shape.bounds, colour })
    });
    let page = layout::Page {
        size: Some(scene.page.size()),
        words,
        rules: &scene.rules,
        areas: areas.collect(),
        links: &scene.links,
        origin,
    };
    layout::write(&page, out)
}

/// The glyphs that have ink, in the order of drawing.
pub(super) fn letters<'a>(scene: &'a Scene, glyphs: &[&Glyph]) -> Vec<Letter<'a>> {
    let mut letters: Vec<Letter> = Vec::with_capacity(glyphs.len());
    let mut follows_space = false;
    for run in glyphs.chunk_by(|one, next| one.direction == next.direction) {
        let angle = Letter::angle_of(run[0].direction);
        let turn = layout::turn(angle);
        for glyph in run {
            let text = scene.text(glyph);
            let start = turn * glyph.origin;
            let right = start.x + glyph.advance;
            follows_space |= text.starts_with(' ');
            if !text.trim_ascii().is_empty() {
                letters.push(Letter {
                    text: text.trim_ascii(),
                    angle,
                    left: start.x,
                    right,
                    baseline: start.y,
                    size: glyph.size,
                    is_struck: false,
                    follows_space,
                    link: glyph.link,
                    tag: glyph.mcid,
                });
                follows_space = text.ends_with(' ');
            } else if let Some(last) = letters.last_mut().filter(|_| text.is_empty()) {
                // The rest of a cluster, whose first glyph has all of its text.
                let is_level = (start.y - last.baseline).abs() < last.size / 2.0;
                if is_level && (last.left..last.right + MAX_GAP * last.size).contains(&start.x) {
                    last.right = last.right.max(right);
                }
            }
        }
    }
    letters
}

fn gap(one: &Letter, next: &Letter) -> f64 {
    (next.left - one.right) / one.size.max(next.size)
}

/// An accent or a vowel sign that takes no room of its own.
fn is_mark(letter: &Letter) -> bool {
    letter.right - letter.left < letter.size * MIN_WIDTH
}

fn are_of_one_run(one: &Letter, next: &Letter) -> bool {
    let size = one.size.max(next.size);
    let goes_on = next.right > one.left + if is_mark(next) { -size } else { size * MIN_WIDTH };
    let is_level = (next.baseline - one.baseline).abs() < size / 2.0;
    // Spaced-out type widens a space on both sides, and a mark steps back over its letter.
    let widest = if next.follows_space || is_mark(one) { 2.0 * MAX_GAP } else { MAX_GAP };
    one.angle == next.angle
        && goes_on
        && is_level
        && (-MAX_STEP_BACK..widest).contains(&gap(one, next))
}

fn add_words(run: &[Letter], words: &mut Vec<Word>) {
    let space = SPACE + tracking(run);
    let first = words.len();
    let mut rest = run;
    while let [letter, after @ ..] = rest {
        rest = after;
        let over = after.first().filter(|next| gap(letter, next) < -ACCENT_OVERLAP);
        let accented = over.and_then(|over| {
            let is_accent_first = script::accented(over.text, letter.text).map(|text| (text, over));
            is_accent_first.or_else(|| Some((script::accented(letter.text, over.text)?, letter)))
        });
        let (text, base) = match &accented {
            Some((text, base)) => {
                rest = &after[1..];
                (text.as_str(), *base)
            }
            None => (letter.text, letter),
        };
        let mut is_spaced = letter.follows_space;
        if let Some(word) = words[first..].last_mut() {
            let gap = (base.left - word.right) / word.size.max(base.size);
            is_spaced = gap > space || letter.follows_space && gap > MIN_SPACE;
            if !is_spaced && (is_mark(base) || looks_alike(word, base)) {
                push_shown(text, &mut word.text);
                word.right = word.right.max(base.right);
                continue;
            }
        }
        let Letter { angle, left, right, baseline, size, is_struck, link, tag, .. } = *base;
        let mut word = Word {
            text: String::new(),
            place: Rect::ZERO,
            angle,
            left,
            right,
            baseline,
            size,
            order: words.len(),
            tag,
            is_spaced: is_spaced && words.len() > first,
            is_struck,
            link,
            confidence: None,
        };
        push_shown(text, &mut word.text);
        words.push(word);
    }
}

fn looks_alike(word: &Word, letter: &Letter) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= word.size * SHIFT;
    is_near(word.baseline, letter.baseline)
        && is_near(word.size, letter.size)
        && word.is_struck == letter.is_struck
        && word.link == letter.link
}

/// A ligature's letters come in the order of reading, and a word's are from left to right.
fn push_shown(text: &str, word: &mut String) {
    if text.starts_with(layout::is_right_to_left) {
        word.extend(text.chars().rev());
    } else {
        *word += text;
    }
}

/// The gap that a spaced-out heading has between all of its letters.
fn tracking(run: &[Letter]) -> f64 {
    let is_alphabetic = |letter: &Letter| letter.text.starts_with(char::is_alphabetic);
    let is_inner = |pair: &&[Letter]| !pair[1].follows_space && pair.iter().all(is_alphabetic);
    let mut gaps: Vec<f64> =
        run.windows(2).filter(is_inner).map(|pair| gap(&pair[0], &pair[1])).collect();
    if gaps.len() < 3 {
        return 0.0;
    }
    let low = gaps.len() / 3;
    gaps.select_nth_unstable_by(low, f64::total_cmp).1.clamp(0.0, MAX_TRACKING)
}
