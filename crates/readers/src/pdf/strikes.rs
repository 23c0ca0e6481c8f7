//! Letters that a drawn rule strikes out. A PDF has no style for that.

use std::ops::Range;

use hayro::kurbo::Rect;

use crate::layout::{self, Letter};

/// In font sizes above the baseline. Below is an underline, and above is a table's rule.
const HEIGHT: Range<f64> = 0.15..0.5;
/// In font sizes: a thicker bar is a highlight.
const MAX_THICKNESS: f64 = 0.2;
/// In font sizes: a rule that reaches further beyond the letters only happens to cross them.
const MAX_OVERHANG: f64 = 1.5;
/// How many rules at its height a letter is compared with.
const MAX_RULES: usize = 64;

pub(super) fn mark(letters: &mut [Letter], rules: &[Rect]) {
    for angle in [0, 90, 180, 270] {
        if !rules.is_empty() && letters.iter().any(|letter| letter.angle == angle) {
            let turn = layout::turn(angle);
            let turned = rules.iter().map(|rule| turn.transform_rect_bbox(*rule));
            let mut level: Vec<Rect> = turned.filter(|rule| rule.width() > rule.height()).collect();
            level.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
            mark_level(letters, angle, &level);
        }
    }
}

/// The rules are sorted from the top down.
fn mark_level(letters: &mut [Letter], angle: i32, rules: &[Rect]) {
    let mut crossings = Vec::new();
    for (index, letter) in letters.iter().enumerate().filter(|(_, letter)| letter.angle == angle) {
        let top = letter.baseline - HEIGHT.end * letter.size;
        let bottom = letter.baseline - HEIGHT.start * letter.size;
        let first = rules.partition_point(|rule| rule.center().y < top);
        let near = (first..rules.len()).take(MAX_RULES);
        let crossing = near.take_while(|&rule| rules[rule].center().y < bottom).find(|&rule| {
            (rules[rule].x0..rules[rule].x1).contains(&letter.left.midpoint(letter.right))
                && rules[rule].height() < MAX_THICKNESS * letter.size
        });
        crossings.extend(crossing.map(|rule| (rule, index)));
    }
    crossings.sort_unstable();
    for crossed in crossings.chunk_by(|a, b| a.0 == b.0) {
        let rule = rules[crossed[0].0];
        let all = || crossed.iter().map(|&(_, index)| &letters[index]);
        let starts = all().any(|letter| letter.left - rule.x0 < MAX_OVERHANG * letter.size);
        let ends = all().any(|letter| rule.x1 - letter.right < MAX_OVERHANG * letter.size);
        for &(_, index) in crossed {
            letters[index].is_struck |= starts && ends;
        }
    }
}
