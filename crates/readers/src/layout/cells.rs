//! Where one cell of a line ends and the next starts, as far as the line itself shows.

use super::lines::{GAP, Line, Phrase, gap};
use super::rules::{Rule, Rules};
use super::{SPACE, Word};

/// In font sizes: a gap that prose seldom has.
const WIDE_GAP: f64 = 1.0;
/// In font sizes: a gap that is wider than a plain space.
pub(super) const NARROW_GAP: f64 = 0.45;
/// In font sizes: a gap that even justified prose does not have.
const MAX_STRETCH: f64 = 2.5;
/// In usual spaces of its line: the widest space of justified prose.
const STRETCH: f64 = 1.5;
/// In usual spaces of its line: the same after a comma or a full stop.
const STOP_STRETCH: f64 = 3.2;
/// In font sizes: how far an item of a list starts after its marker at most.
const MAX_INDENT: f64 = 4.0;
/// So many dots in a row lead the eye from a label to its value, and say nothing.
const LEADER: usize = 6;
/// In points: how far words may reach over the rule of their cell.
const OVERRUN: f64 = 0.5;
/// An upright rule divides a table if it has text on both sides in one of so many lines.
const DIVIDED_LINES: usize = 6;
/// It also does if so many level rules cross it.
const CROSSINGS: usize = 3;

/// Makes each phrase of the lines a cell, and finds their dividers.
pub(super) fn split<'a>(mut lines: Vec<Line<'a>>, rules: &Rules) -> Vec<Line<'a>> {
    for rule in rules.upright() {
        add_divider(rule, &mut lines, rules);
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

fn add_divider(rule: &Rule, lines: &mut [Line], rules: &Rules) {
    let first = lines.partition_point(|line| line.middle() <= rule.from);
    let count = lines[first..].partition_point(|line| line.middle() < rule.to);
    let passed = &mut lines[first..first + count];
    let has_both_sides = passed.iter().any(|line| line.left() < rule.at)
        && passed.iter().any(|line| line.right() > rule.at);
    let divided = passed.iter().filter(|line| line.left() < rule.at && rule.at < line.right());
    let mut crossings = rules
        .level_between(rule.from - OVERRUN, rule.to + OVERRUN)
        .iter()
        .filter(|level| level.passes(rule.at));
    if has_both_sides
        && (divided.count() >= count / DIVIDED_LINES || crossings.nth(CROSSINGS - 1).is_some())
    {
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
        let mut spaces: Vec<f64> = room.windows(2).map(|pair| gap(pair[0], pair[1])).collect();
        spaces.retain(|&space| space > SPACE);
        spaces.sort_unstable_by(f64::total_cmp);
        let usual = spaces.get(spaces.len() / 3).copied().unwrap_or(0.0);
        let widest = spaces.last().copied().unwrap_or(0.0);
        if widest < MAX_STRETCH && is_justified(&whole, usual)
            || widest < MAX_INDENT && dividers.is_empty() && whole.is_caption()
        {
            cells.push(whole);
            continue;
        }
        // A line that has one clear gap is likely to have narrower ones as well.
        let is_row = widest > MAX_STRETCH || widest > WIDE_GAP.max(usual * STOP_STRETCH);
        let least = if is_row { NARROW_GAP } else { (2.0 * usual).clamp(NARROW_GAP, WIDE_GAP) };
        cells.extend(room.chunk_by(|one, next| !are_apart(one, next, least)).map(Phrase::new));
    }
    cells.into_iter().flat_map(split_at_leader).collect()
}

/// Whether it is prose whose spaces are all about as wide as the usual one.
fn is_justified(phrase: &Phrase, usual: f64) -> bool {
    let is_even = |pair: &[&Word]| {
        gap(pair[0], pair[1]) < usual * if ends_clause(pair[0]) { STOP_STRETCH } else { STRETCH }
    };
    phrase.words.windows(2).all(is_even) && phrase.is_prose()
}

fn ends_clause(word: &Word) -> bool {
    word.text.ends_with(['.', ',', ':', ';', '?', '!'])
}

/// Whether two words are of two cells, in a line where a gap of `least` parts any plain words.
fn are_apart(one: &Word, next: &Word, least: f64) -> bool {
    let gap = gap(one, next);
    let is_drawn_apart = !next.follows(one);
    if gap <= SPACE {
        gap < -WIDE_GAP && is_drawn_apart
    } else if gap >= WIDE_GAP || is_amount(one) && is_amount(next) {
        true
    } else if gap < NARROW_GAP {
        false
    } else if is_typed_space(one, next) {
        next.tag != one.tag
    } else {
        is_drawn_apart
            || is_figure(one) && is_figure(next)
            || gap >= least && (gap >= GAP || !ends_clause(one))
    }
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

/// Whether the second word may be the next three digits of the first: `41` `567,09`.
pub(super) fn are_one_number(one: &Word, next: &Word) -> bool {
    let whole = one.text.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    (1..=3).contains(&whole.len())
        && whole.bytes().all(|byte| byte.is_ascii_digit())
        && next.text.bytes().take_while(u8::is_ascii_digit).count() == 3
        && (gap(one, next) < NARROW_GAP || is_typed_space(one, next))
}

/// Whether the gap is one space of a font whose letters are all equally wide.
pub(super) fn is_typed_space(one: &Word, next: &Word) -> bool {
    let step =
        |word: &Word| (word.right - word.left) / word.size / word.text.chars().count() as f64;
    (step(one) - step(next)).abs() < 0.01 && (step(one) - gap(one, next)).abs() < 0.03
}

/// A bullet, the number of a heading or a dollar sign belongs to what follows it, and a colon
/// or an equals sign to its label.
fn join_markers(line: &mut Line) {
    let is_pair = line.phrases.len() == 2 && line.dividers.is_empty();
    let dividers = &line.dividers;
    line.phrases.dedup_by(|next, cell| {
        let is_near = next.left - cell.right < MAX_INDENT * next.size;
        let is_marker = cell.is_bullet() || is_pair && cell.is_marker();
        let is_sign = matches!(cell.words[..], [word] if word.text == "$" || word.text == "£");
        let side = |place: f64| dividers.partition_point(|&x| x < place);
        let belongs = (matches!(&*next.words[0].text, ":" | "=")
            || is_sign && next.is_value()
            || is_near && is_marker && !next.is_value())
            && side(cell.centre()) == side(next.centre());
        if belongs {
            cell.extend(&next.words);
        }
        belongs
    });
}
