//! From glyphs to phrases: runs of words with no wide gap. Gaps are measured in font sizes.

use hayro::kurbo::{Affine, Rect};

use super::scene::{Glyph, Scene};
use super::script;

/// More than this parts two words.
pub(super) const SPACE: f64 = 0.12;
/// More than this may part two cells or columns. A typewriter's space is 0.6.
pub(super) const GAP: f64 = 0.65;

/// It is turned so that its text runs to the right.
pub(super) struct Phrase {
    /// From left to right, in any script.
    pub(super) text: String,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
    pub(super) spaces: Vec<Space>,
}

/// Between two words.
#[derive(Clone, Copy)]
pub(super) struct Space {
    /// Its byte in the text.
    pub(super) at: usize,
    pub(super) left: f64,
    pub(super) right: f64,
    /// Wider than its font would make it.
    pub(super) is_wide: bool,
}

/// The lines of tables, turned as the phrases are.
pub(super) struct Rules {
    /// From left to right.
    upright: Vec<Rect>,
    pub(super) level: Vec<Rect>,
}

impl Rules {
    pub(super) fn new(scene: &Scene, turn: Affine) -> Self {
        let all = scene.rules.iter().map(|it| turn.transform_rect_bbox(*it));
        let (mut upright, level): (Vec<_>, _) = all.partition(|it| it.height() > it.width());
        upright.sort_by(|a, b| a.center().x.total_cmp(&b.center().x));
        Self { upright, level }
    }

    /// Whether one stands between the phrase and what starts at `next`.
    pub(super) fn part(&self, phrase: &Phrase, next: f64) -> bool {
        let middle = phrase.baseline - phrase.size * 0.3;
        let first = self.upright.partition_point(|it| it.center().x < phrase.right - 0.3);
        let mut between = self.upright[first..].iter().take_while(|it| it.center().x < next + 0.3);
        between.any(|it| it.y0 < middle && middle < it.y1)
    }
}

struct Letter<'a> {
    text: &'a str,
    left: f64,
    right: f64,
    baseline: f64,
    size: f64,
}

pub(super) fn phrases(
    scene: &Scene,
    glyphs: &[&Glyph],
    turn: Affine,
    rules: &Rules,
) -> Vec<Phrase> {
    let letter = |glyph: &&Glyph| {
        let (left, baseline) = (turn * glyph.origin).into();
        Letter {
            text: scene.text(glyph),
            left,
            right: left + glyph.advance,
            baseline,
            size: glyph.size,
        }
    };
    let letters = without_doubles(glyphs.iter().map(letter).collect());
    let (mut phrases, mut rest) = (Vec::new(), &letters[..]);
    while let Some(start) = rest.iter().position(|it| it.text != " ") {
        let (phrase, length) = first_phrase(&rest[start..], rules);
        phrases.extend(Some(phrase).filter(|it| !it.text.trim().is_empty()));
        rest = &rest[start + length..];
    }
    phrases
}

/// Bold type and shadows are often the same text, drawn again a little aside.
fn without_doubles(letters: Vec<Letter>) -> Vec<Letter> {
    let key = |text: &str| text.chars().next();
    let mut order =
        Vec::from_iter(letters.iter().enumerate().map(|(at, it)| (key(it.text), it.left, at)));
    order.retain(|it| it.0.is_some_and(|it| it != ' '));
    order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut is_double = vec![false; letters.len()];
    for (position, &(first, left, at)) in order.iter().enumerate() {
        let one = &letters[at];
        let reach = left + ((one.right - left) * 0.4).min(one.size * 0.15);
        let near = order[position + 1..].iter().take(200);
        for &(.., other_at) in near.take_while(|it| it.0 == first && it.1 <= reach) {
            let other = &letters[other_at];
            let is_level = (one.baseline - other.baseline).abs() < one.size * 0.15;
            is_double[at.max(other_at)] |= is_level && one.text == other.text;
        }
    }
    letters
        .into_iter()
        .zip(is_double)
        .filter_map(|(it, is_double)| (!is_double).then_some(it))
        .collect()
}

/// With how many letters it took.
fn first_phrase(letters: &[Letter], rules: &Rules) -> (Phrase, usize) {
    let Letter { left, right, baseline, size, .. } = letters[0];
    let mut phrase =
        Phrase { text: String::new(), left, right, baseline, size, spaces: Vec::new() };
    // Each with the gap before it.
    let mut taken = vec![(&letters[0], 0.0_f64)];
    let (mut last, mut length, mut is_spaced) = (&letters[0], 1, false);
    for (at, letter) in letters.iter().enumerate().skip(1) {
        let size = letter.size.max(last.size);
        if letter.text == " " {
            // Some writers draw a space and then step back over it.
            is_spaced = true;
            continue;
        }
        let gap = (letter.left - phrase.right) / size;
        let is_mark = letter.right - letter.left < size * 0.05;
        let goes_on = letter.right > last.left + if is_mark { -size } else { size * 0.05 };
        let is_level = (letter.baseline - last.baseline).abs() < size * 0.5;
        // Spaced-out type has its extra gap on both sides of a space.
        let extra = taken.last().map(|it| it.1).filter(|it| is_spaced && (0.0..0.4).contains(it));
        let widest = GAP + 2.0 * extra.unwrap_or(0.0);
        let is_parted = gap > widest || gap > SPACE && rules.part(&phrase, letter.left);
        if !goes_on || !is_level || is_parted || gap < -1.5 {
            break;
        }
        taken.push((letter, if is_spaced && gap > 0.03 { f64::INFINITY } else { gap }));
        phrase.right = phrase.right.max(letter.right);
        if letter.size > phrase.size {
            (phrase.size, phrase.baseline) = (letter.size, letter.baseline);
        }
        (last, length, is_spaced) = (letter, at + 1, false);
    }
    (phrase.text, phrase.spaces) = words(&taken);
    (phrase, length)
}

fn words(letters: &[(&Letter, f64)]) -> (String, Vec<Space>) {
    let space = SPACE + tracking(letters);
    let (mut text, mut spaces, mut rest) = (String::new(), Vec::new(), letters);
    while let [(letter, gap), after @ ..] = rest {
        if *gap > space {
            let before = letters[letters.len() - rest.len() - 1].0;
            let (left, right) = (before.right, letter.left);
            let width = |it: &Letter| (it.right - it.left) / it.size;
            let is_typed = (width(before) - width(letter)).abs() < 0.01
                && (width(letter) - (right - left) / letter.size).abs() < 0.03;
            let is_wide = right - left > letter.size * (0.3 + space) && !is_typed;
            spaces.push(Space { at: text.len(), left, right, is_wide });
            text.push(' ');
        }
        rest = after;
        let over = after.first().filter(|next| next.1 < -0.15).map(|next| next.0.text);
        let accented =
            |it| script::accented(it, letter.text).or_else(|| script::accented(letter.text, it));
        if let Some(accented) = over.and_then(accented) {
            text += &accented;
            rest = &after[1..];
        } else if letter.text.trim_start().starts_with(script::is_right_to_left) {
            // A ligature's letters are in the order of reading already.
            text.extend(letter.text.chars().rev());
        } else {
            text += letter.text;
        }
    }
    (text, spaces)
}

/// The gap that a spaced-out heading has between all of its letters.
fn tracking(letters: &[(&Letter, f64)]) -> f64 {
    let is_alphabetic = |it: &(&Letter, f64)| it.0.text.starts_with(char::is_alphabetic);
    let inner = letters.windows(2).filter(|it| it[1].1.is_finite() && it.iter().all(is_alphabetic));
    let mut gaps = Vec::from_iter(inner.map(|it| it[1].1));
    if gaps.len() < 3 {
        return 0.0;
    }
    let low = gaps.len() / 3;
    gaps.select_nth_unstable_by(low, f64::total_cmp).1.clamp(0.0, 0.4)
}
