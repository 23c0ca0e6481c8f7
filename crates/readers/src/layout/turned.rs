//! Words that stand on end in a ruled table, as the headers of narrow columns do.

use kurbo::Rect;

use super::lines::{self, Line, Phrase};
use super::rules::{Rule, Rules};
use super::{Word, turn};

/// In font sizes: how far a cell's upright rules lie from its turned words at most.
const MAX_MARGIN: f64 = 8.0;
/// In font sizes: how far above its cell's lower rule a word is laid.
const LIFT: f64 = 0.4;
/// More words than this at a right angle are a text of their own.
const MAX_WORDS: usize = 1000;

/// Takes the words that stand in cells, and gives them as if they ran at the table's `angle`.
pub(super) fn take(words: &mut Vec<&Word>, angle: i32, lines: &[Line], rules: &Rules) -> Vec<Word> {
    let quarter = words.first().map_or(0, |word| (word.angle - angle).rem_euclid(360));
    if quarter % 180 != 90 || words.len() > MAX_WORDS {
        return Vec::new();
    }
    let phrases = lines::phrases(words);
    let mut laid = Vec::new();
    words.clear();
    for phrase in phrases {
        let places = phrase.words.iter().map(|word| turn(angle).transform_rect_bbox(word.place));
        let place = places.reduce(|all, next| all.union(next)).unwrap_or_default();
        let Some(cell) = cell_around(place, &phrase, lines, rules) else {
            words.extend(phrase.words);
            continue;
        };
        // Of words that run downwards, the line on the right comes first.
        let left = if quarter == 90 { cell.x0 + cell.x1 - place.x1 } else { place.x0 };
        let step = place.width() / phrase.words.len() as f64;
        for (index, &word) in phrase.words.iter().enumerate() {
            let left = left + step * index as f64;
            let baseline = cell.y1 - LIFT * phrase.size;
            let is_spaced = word.is_spaced || index == 0;
            laid.push(Word {
                angle,
                left,
                right: left + step,
                baseline,
                is_spaced,
                ..word.clone()
            });
        }
    }
    laid
}

/// The ruled cell around a place, if the table goes on below it.
fn cell_around(place: Rect, phrase: &Phrase, lines: &[Line], rules: &Rules) -> Option<Rect> {
    let (centre, margin) = (place.center(), MAX_MARGIN * phrase.size);
    let is_beside = |rule: &&Rule| rule.passes(centre.y);
    let is_across = |rule: &&Rule| rule.passes(centre.x);
    let left = rules.upright_between(centre.x - margin, centre.x).iter().rfind(is_beside)?;
    let right = rules.upright_between(centre.x, centre.x + margin).iter().find(is_beside)?;
    let top = rules.level_between(f64::NEG_INFINITY, centre.y).iter().rfind(is_across)?;
    let bottom = rules.level_between(centre.y, f64::INFINITY).iter().find(is_across)?;
    let below = &lines[lines.partition_point(|line| line.middle() < bottom.at)..];
    let is_under = |line: &Line| right.passes(line.middle()) && left.passes(line.middle());
    let cell = Rect::new(left.at, top.at, right.at, bottom.at);
    let is_inside = cell.inflate(phrase.size, phrase.size).contains_rect(place);
    (is_inside && below.first().is_some_and(is_under)).then_some(cell)
}
