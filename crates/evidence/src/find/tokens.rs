//! The stretches of a text that have digits, as runs of digits, runs of letters and single signs.

use std::ops::Range;

use super::letters::{CELL_BREAK, digit, is_digit};

/// In bytes: no word of a date or a time is further from its nearest digit.
const REACH: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Digits,
    Letters,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub(super) kind: Kind,
    pub(super) text: &'t str,
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn through(&self, last: &Self) -> Range<usize> {
        self.start..last.end()
    }

    /// Whether the next token follows with no space between.
    pub(super) fn touches(&self, next: &Self) -> bool {
        self.end() == next.start
    }

    /// Its value and the number of its digits, if it has at most eight.
    pub(super) fn number(&self) -> Option<(u32, usize)> {
        let mut digits = self.text.chars().map(|letter| digit(letter)?.to_digit(10));
        digits.try_fold((0, 0), |(value, count), digit| {
            (count < 8).then_some((value * 10 + digit?, count + 1))
        })
    }

    pub(super) fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| word.eq_ignore_ascii_case(self.text))
    }
}

fn kind(letter: char) -> Option<Kind> {
    match letter {
        _ if is_digit(letter) => Some(Kind::Digits),
        _ if letter.is_alphabetic() || matches!(letter, '\u{300}'..='\u{36f}') => {
            Some(Kind::Letters)
        }
        _ => (!letter.is_whitespace()).then_some(Kind::Sign),
    }
}

/// An empty sign stands for each stretch that is left out.
pub(super) fn split(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut done) = (Vec::new(), 0);
    while let Some(digit) = first_digit(&text[done..]).map(|at| done + at) {
        let before = &text[done..text.floor_char_boundary(digit.saturating_sub(REACH)).max(done)];
        let start = done + before.trim_end_matches(|letter: char| !letter.is_whitespace()).len();
        if start > done {
            tokens.push(Token { kind: Kind::Sign, text: "", start });
        }
        done = end_of_stretch(text, digit);
        add(&text[..done], start, &mut tokens);
    }
    tokens
}

/// At the first white space that is out of reach of every digit from this one on.
fn end_of_stretch(text: &str, digit: usize) -> usize {
    let mut last_digit = digit;
    for (at, letter) in text[digit..].char_indices() {
        if is_digit(letter) {
            last_digit = digit + at;
        } else if digit + at > last_digit + REACH && letter.is_whitespace() {
            return digit + at;
        }
    }
    text.len()
}

fn first_digit(text: &str) -> Option<usize> {
    let plain = text.bytes().position(|byte| byte.is_ascii_digit() || !byte.is_ascii())?;
    text[plain..].find(is_digit).map(|at| plain + at)
}

fn add<'t>(text: &'t str, mut start: usize, tokens: &mut Vec<Token<'t>>) {
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match kind(first) {
            Some(Kind::Sign) if rest.starts_with(CELL_BREAK) => (None, CELL_BREAK.len()),
            single @ (None | Some(Kind::Sign)) => (single, first.len_utf8()),
            run => (run, rest.find(|letter| kind(letter) != run).unwrap_or(rest.len())),
        };
        tokens.extend(kind.map(|kind| Token { kind, text: &rest[..length], start }));
        start += length;
    }
}
