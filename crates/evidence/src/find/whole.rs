//! Whether some bytes of a text are a whole value, and no piece of a longer word, number or code.

use std::ops::Range;

use super::letters::{CELL_BREAK, is_digit, is_minus, joins};
use crate::lines::{front, tail};

/// In characters: no neighbour further away matters.
const REACH: usize = 24;
/// They tie digits to digits in an amount, a date or a time.
const BETWEEN_DIGITS: [char; 6] = ['.', ',', '\'', '’', ':', '\u{202f}'];
/// They tie the parts of a code, such as `INV-2026-0042`.
const IN_CODES: [char; 3] = ['-', '/', '_'];
const IN_ADDRESSES: [char; 5] = ['.', '-', '_', '+', '/'];
/// An IBAN or a card's number comes in groups of so many characters.
pub(super) const GROUP: usize = 4;

pub(crate) fn is_whole(text: &str, range: &Range<usize>) -> bool {
    let (before, own, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let goes_on = |outside: &mut dyn Iterator<Item = char>| {
        outside.next().is_some_and(|sign| IN_ADDRESSES.contains(&sign))
            && outside.next().is_some_and(joins)
    };
    if is_address(own) && (goes_on(&mut before.chars().rev()) || goes_on(&mut after.chars())) {
        return false;
    } else if !own.contains(is_digit) {
        let edges = [
            (own.chars().next(), before.chars().next_back()),
            (own.chars().next_back(), after.chars().next()),
        ];
        return !edges
            .iter()
            .any(|(inner, outer)| inner.is_some_and(joins) && outer.is_some_and(joins));
    }
    let start = Edge { inside: forwards(own), outside: backwards(before) };
    let end = Edge { inside: backwards(own), outside: forwards(after) };
    let cuts_thousands = start.cuts_thousands(Side::Start) || end.cuts_thousands(Side::End);
    let cuts = |edge: &Edge| edge.cuts_word() || edge.cuts_groups();
    !(cuts(&start) || cuts(&end) || cuts_thousands || start.drops_minus())
}

/// Whether it is one for mail or the web, in which every sign counts.
pub(super) fn is_address(value: &str) -> bool {
    !value.contains(' ') && (value.contains('@') || value.contains(':') && value.contains("//"))
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

/// One end of the bytes, with the characters on each side in the order of their distance from it.
struct Edge {
    inside: Vec<char>,
    outside: Vec<char>,
}

fn forwards(text: &str) -> Vec<char> {
    with_plain_spaces(front(text, REACH)).chars().collect()
}

fn backwards(text: &str) -> Vec<char> {
    with_plain_spaces(tail(text, REACH)).chars().rev().collect()
}

fn with_plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', '\u{2007}', '\u{2009}'], " ").replace(CELL_BREAK, " ")
}

fn run(letters: &[char], belongs: impl Fn(char) -> bool) -> usize {
    letters.iter().take_while(|&&letter| belongs(letter)).count()
}

fn has_digit(letters: &[char]) -> bool {
    letters.iter().copied().any(is_digit)
}

/// `INV`, `0042` and `NWBK` can be pieces of a code, but `Invoice` cannot.
fn is_code(word: &[char]) -> bool {
    has_digit(word) || !word.is_empty() && word.iter().all(char::is_ascii_uppercase)
}

impl Edge {
    /// Whether a comma between digits parts the cells of a line of CSV, as in `A4,2` and `Bolt 8,2,1.50`.
    fn ends_cell(&self) -> bool {
        let [',', beyond @ ..] = &self.outside[..] else { return false };
        let has_letter = |letters: &[char]| letters.iter().any(|letter| letter.is_alphabetic());
        let word =
            &self.inside[..run(&self.inside, |letter| joins(letter) || IN_CODES.contains(&letter))];
        let (digits, rest) = beyond.split_at(run(beyond, is_digit));
        let goes_on = matches!(rest, [',' | '.' | '-' | '/', next, ..] if joins(*next));
        has_letter(word) || has_letter(&self.inside) && digits.len() != 3 && goes_on
    }

    fn cuts_word(&self) -> bool {
        let word = &self.inside[..run(&self.inside, joins)];
        match (word, &self.outside[..]) {
            ([], _) => false,
            // `RM9.00` and `9.00EUR` have a whole amount.
            ([own, ..], [next, ..]) if joins(*next) => {
                let is_mark = |sign: &char| matches!(sign, '.' | ',');
                let is_amount = self.inside.iter().any(is_mark)
                    && !self.inside.iter().any(|sign| sign.is_alphabetic());
                !is_digit(*own) || is_digit(*next) || !is_amount
            }
            ([own, ..], [sign, next, ..]) if BETWEEN_DIGITS.contains(sign) => {
                is_digit(*own) && is_digit(*next) && !self.ends_cell()
            }
            (_, [sign, beyond @ ..]) if IN_CODES.contains(sign) => {
                has_digit(word) && is_code(&beyond[..run(beyond, joins)])
            }
            _ => false,
        }
    }

    /// Whether two groups of four end here, and another group follows.
    fn cuts_groups(&self) -> bool {
        let is_group = |letters: &[char]| {
            letters.len() == GROUP && is_code(letters) && letters.iter().copied().all(joins)
        };
        let groups = self.inside.split(|&letter| letter == ' ');
        let [' ', beyond @ ..] = &self.outside[..] else { return false };
        let (next, rest) = beyond.split_at(run(beyond, joins));
        let is_amount =
            matches!(rest, [sign, digit, ..] if !sign.is_whitespace() && is_digit(*digit));
        groups.take(2).filter(|group| is_group(group)).count() == 2
            && next.len() <= GROUP
            && has_digit(next)
            && !is_amount
    }

    /// Whether an amount such as `1 234,50` is cut at its space.
    fn cuts_thousands(&self, side: Side) -> bool {
        let [' ', beyond @ ..] = &self.outside[..] else { return false };
        let (leading, trailing) = match side {
            Side::Start => (beyond, &self.inside[..]),
            Side::End => (&self.inside[..], beyond),
        };
        let (digits, rest) = leading.split_at(run(leading, is_digit));
        (1..=3).contains(&digits.len())
            && !rest.first().is_some_and(|&sign| {
                joins(sign) || BETWEEN_DIGITS.contains(&sign) || IN_CODES.contains(&sign)
            })
            && run(trailing, is_digit) == 3
            && matches!(trailing[3..], ['.' | ',', digit, ..] if is_digit(digit))
    }

    /// At the start: whether a negative number would lose its sign.
    fn drops_minus(&self) -> bool {
        let [sign, further @ ..] = &self.outside[..] else { return false };
        is_minus(*sign)
            && run(&self.inside, is_digit) > 0
            && !self.inside.iter().any(|letter| letter.is_alphabetic())
            && !further.first().is_some_and(|&other| other.is_alphanumeric() || is_minus(other))
    }
}
