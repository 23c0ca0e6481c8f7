//! Where one cell of a line ends and the next starts, as far as the line itself shows.

use super::lines::{GAP, Line, Phrase, gap};
use super::rules::{Rule, Rules};
use super::{SPACE, Word};

/// In font sizes: a gap that prose seldom has.
pub(super) const WIDE_GAP: f64 = 1.0;
/// In font sizes: a gap that is wider than the space within a number.
pub(super) const NUMBER_GAP: f64 = 0.45;
/// In font sizes: a gap that even justified prose does not have.
const MAX_STRETCH: f64 = 2.5;
/// In font sizes: how far an item of a list starts after its marker at most.
const MAX_INDENT: f64 = 4.0;
/// So many dots in a row lead the eye from a label to its value, and say nothing.
const LEADER: usize = 6;
/// In points: how far words may reach over the rule of their cell.
const OVERRUN: f64 = 0.5;
/// An upright rule divides a table if it has text on both sides in one of so many lines.
const DIVIDED_LINES: usize = 6;

/// Makes each phrase of the lines a cell, and finds their dividers.
pub(super) fn split<'a>(mut lines: Vec<Line<'a>>, rules: &Rules) -> Vec<Line<'a>> {
    for rule in rules.upright_between(f64::NEG_INFINITY, f64::INFINITY) {
        add_divider(rule, &mut lines);
    }
    for line in &mut lines {
        let mut words: Vec<&Word> = Vec::new();
        for phrase in &line.phrases {
            words.extend(&phrase.words);
        }
        line.phrases = cells(&words, &line.dividers);
        join_markers(line);
    }
    lines
}

fn add_divider(rule: &Rule, lines: &mut [Line]) {
    let first = lines.partition_point(|line| line.middle() <= rule.from);
    let count = lines[first..].partition_point(|line| line.middle() < rule.to);
    let passed = &mut lines[first..first + count];
    let has_both_sides = passed.iter().any(|line| line.left() < rule.at)
        && passed.iter().any(|line| line.right() > rule.at);
    let divided = passed.iter().filter(|line| line.left() < rule.at && rule.at < line.right());
    if has_both_sides && divided.count() >= count / DIVIDED_LINES {
        for line in passed {
            line.dividers.push(rule.at);
        }
    }
}

fn cells<'a>(words: &[&'a Word], dividers: &[f64]) -> Vec<Phrase<'a>> {
    let is_divided = |one: &Word, next: &Word| {
        let after = dividers.partition_point(|&x| x < one.right - OVERRUN);
        gap(one, next) > SPACE && dividers.get(after).is_some_and(|&x| x < next.left + OVERRUN)
    };
    let mut cells = Vec::new();
    for room in words.chunk_by(|one, next| !is_divided(one, next)) {
        let whole = Phrase::new(room);
        let spaces =
            || room.windows(2).map(|pair| gap(pair[0], pair[1])).filter(|&gap| gap > SPACE);
        let narrowest = spaces().fold(f64::INFINITY, f64::min);
        let widest = spaces().fold(0.0, f64::max);
        // Justified prose stretches all of its spaces, and those after a full stop the most.
        let is_stretched = widest < MAX_STRETCH.min(narrowest * 3.2) && whole.is_prose();
        if is_stretched || dividers.is_empty() && whole.is_caption() && widest < MAX_INDENT {
            cells.push(whole);
            continue;
        }
        let are_apart = |one: &Word, next: &Word| {
            let are_numbers = is_figure(one) && is_figure(next) && !is_typed_space(one, next);
            let least =
                if are_numbers { NUMBER_GAP } else { (narrowest * 2.5).max(GAP).min(WIDE_GAP) };
            let gap = gap(one, next);
            gap >= least
                || gap > SPACE && is_amount(one) && is_amount(next)
                || gap < -WIDE_GAP && next.order != one.order + 1
        };
        cells.extend(room.chunk_by(|one, next| !are_apart(one, next)).map(Phrase::new));
    }
    cells.into_iter().flat_map(split_at_leader).collect()
}

/// Ends a cell after dots that lead to a value.
fn split_at_leader(cell: Phrase) -> Vec<Phrase> {
    let dots = |word: &Word| word.text.bytes().rev().take_while(|&byte| byte == b'.').count();
    let ends_leader = |word: &&Word| dots(word) >= LEADER;
    if !cell.words.iter().any(ends_leader) {
        return vec![cell];
    }
    cell.words.split_inclusive(ends_leader).map(Phrase::new).collect()
}

/// Whether a word is a number, with its signs and brackets.
pub(super) fn is_figure(word: &Word) -> bool {
    word.text.contains(char::is_numeric) && !word.text.contains(char::is_alphabetic)
}

/// Whether a word is a whole number by itself, since it has a point or a comma between digits.
fn is_amount(word: &Word) -> bool {
    let is_inner_mark = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.' | b',', b'0'..=b'9']);
    word.text.ends_with(char::is_numeric)
        && word.text.as_bytes().windows(3).any(is_inner_mark)
        && is_figure(word)
}

/// Whether the gap is one space of a font whose letters are all equally wide.
pub(super) fn is_typed_space(one: &Word, next: &Word) -> bool {
    let step =
        |word: &Word| (word.right - word.left) / word.size / word.text.chars().count() as f64;
    (step(one) - step(next)).abs() < 0.01 && (step(one) - gap(one, next)).abs() < 0.03
}

/// A bullet, the number of a heading or a dollar sign belongs to what follows it, and a colon
/// to its label.
fn join_markers(line: &mut Line) {
    let is_pair = line.phrases.len() == 2 && line.dividers.is_empty();
    let dividers = &line.dividers;
    line.phrases.dedup_by(|next, cell| {
        let is_near = next.left - cell.right < MAX_INDENT * next.size;
        let is_marker = cell.is_bullet() || is_pair && cell.is_marker();
        let is_sign = matches!(cell.words[..], [word] if word.text == "$" || word.text == "£");
        let side = |place: f64| dividers.partition_point(|&x| x < place);
        let belongs = (next.words[0].text == ":"
            || is_sign && next.is_value()
            || is_near && is_marker && !next.is_value())
            && side(cell.centre()) == side(next.centre());
        if belongs {
            cell.extend(&next.words);
        }
        belongs
    });
}
