//! Bold type and shadows are often the same text, drawn again a little aside.

use std::ops::Range;

use crate::layout::Letter;

/// In font sizes: the furthest that a letter's second print lies from its first.
const MAX_OFFSET: f64 = 0.15;
/// The same in widths of the letter, since narrow ones stand closer than that, as in "ll".
const MAX_SHARE: f64 = 0.4;
/// How many letters to its right a letter is compared with.
const MAX_COMPARED: usize = 200;

/// Keeps only the first print of each letter.
pub(super) fn remove(letters: &mut Vec<Letter>) {
    let mut suspects = overprinted(letters);
    if suspects.is_empty() {
        return;
    }
    suspects.sort_unstable_by(|&a, &b| {
        let (a, b) = (&letters[a], &letters[b]);
        a.text.cmp(b.text).then(a.left.total_cmp(&b.left))
    });
    let mut is_shadow = vec![false; letters.len()];
    for (position, &index) in suspects.iter().enumerate() {
        let one = &letters[index];
        let is_near =
            |&&other: &&usize| letters[other].text == one.text && letters[other].left <= reach(one);
        for &other in suspects[position + 1..].iter().take(MAX_COMPARED).take_while(is_near) {
            is_shadow[index.max(other)] |= are_level(one, &letters[other]);
        }
    }
    let mut is_shadow = is_shadow.into_iter();
    letters.retain(|_| is_shadow.next() == Some(false));
}

/// How far to the right a second print starts at most.
fn reach(letter: &Letter) -> f64 {
    letter.left + ((letter.right - letter.left) * MAX_SHARE).min(letter.size * MAX_OFFSET)
}

fn are_level(one: &Letter, other: &Letter) -> bool {
    one.angle == other.angle && (one.baseline - other.baseline).abs() < one.size * MAX_OFFSET
}

/// The letters of the lines in which anything is printed over something else. Most pages have none.
fn overprinted(letters: &[Letter]) -> Vec<usize> {
    let advances = |one: &Letter, next: &Letter| next.left > reach(one) && are_level(one, next);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for run in letters.chunk_by(advances) {
        let start = runs.last().map_or(0, |last| last.end);
        runs.push(start..start + run.len());
    }
    let first = |run: &Range<usize>| &letters[run.start];
    runs.sort_by(|a, b| {
        first(a).angle.cmp(&first(b).angle).then(first(a).baseline.total_cmp(&first(b).baseline))
    });
    let mut suspects = Vec::new();
    for line in runs.chunk_by_mut(|one, next| are_level(first(one), first(next))) {
        line.sort_by(|a, b| first(a).left.total_cmp(&first(b).left));
        if line.windows(2).any(|pair| first(&pair[1]).left <= reach(&letters[pair[0].end - 1])) {
            suspects.extend(line.iter().cloned().flatten());
        }
    }
    suspects
}
