//! Finding a text by its letters and digits. Case, accents, punctuation and line breaks may differ.

use std::ops::Range;

use super::budget::Budget;
use super::letters::{CELL_BREAK, fold, folded, is_digit, is_minus};
use super::whole::{is_address, is_whole};
use super::{Certainty, Haystack, Match};

/// In bytes: how far after one line of a value its next line may start.
const REACH: usize = 400;

pub(super) struct Words<'t> {
    text: &'t str,
    /// The text's letters and digits.
    folded: Haystack<String>,
    /// For each of their bytes, where its character starts in the text.
    origins: Vec<u32>,
    budget: Budget,
}

impl<'t> Words<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        let (mut folded, mut origins) =
            (String::with_capacity(text.len()), Vec::with_capacity(text.len()));
        let mut start = 0;
        for piece in text.split(CELL_BREAK) {
            for (at, letter) in piece.char_indices() {
                fold(letter, &mut folded);
                while origins.len() < folded.len() {
                    origins.push((start + at) as u32);
                }
            }
            start += piece.len() + CELL_BREAK.len();
        }
        Self { text, folded: Haystack::new(folded), origins, budget: Budget::new() }
    }

    pub(super) fn find(&self, value: &str) -> Vec<Match> {
        let key = folded(&value.replace(CELL_BREAK, " "));
        if key.is_empty() {
            return Vec::new();
        }
        let whole = self
            .folded
            .occurrences(&key, value, &self.budget)
            .filter(|found| !self.parts_letters(found.start) && !self.parts_letters(found.end))
            .filter_map(|found| self.judge(value, &[found]));
        let places = Vec::from_iter(whole);
        if places.is_empty() { self.find_in_a_column(value, &key) } else { places }
    }

    /// A quick test that most occurrences of a short word meet: whether this folded byte is an ASCII letter
    /// that follows another.
    fn parts_letters(&self, at: usize) -> bool {
        let at = self.origin(at);
        let pair = self.text.as_bytes().get(at.saturating_sub(1)..at + 1);
        matches!(pair, Some([last, next]) if last.is_ascii_alphabetic() && next.is_ascii_alphabetic())
    }

    /// An address beside another column has that column's cells between its lines.
    fn find_in_a_column(&self, value: &str, key: &str) -> Vec<Match> {
        let Some(first_word) = value.split_whitespace().map(folded).find(|word| !word.is_empty())
        else {
            return Vec::new();
        };
        let lines_from = |start: usize| {
            let mut lines = vec![self.line_at(start, key)?];
            let mut rest = &key[lines[0].len()..];
            while !rest.is_empty() {
                let next = self.next_line(lines[lines.len() - 1].end, rest)?;
                rest = &rest[next.len()..];
                lines.push(next);
            }
            self.judge(value, &lines)
        };
        self.folded
            .occurrences(&first_word, value, &self.budget)
            .filter_map(|found| lines_from(found.start))
            .collect()
    }

    /// The start of `key`, if it stands here and goes on to its own end or to that of a cell.
    fn line_at(&self, start: usize, key: &str) -> Option<Range<usize>> {
        let pairs = self.folded.text.as_bytes()[start..].iter().zip(key.as_bytes());
        let shared = pairs.take_while(|(own, wanted)| own == wanted).count();
        let is_end = |&end: &usize| end - start == key.len() || self.starts_cell(end);
        let end = (start + 1..=start + shared).rev().find(is_end);
        end.filter(|_| self.budget.spend(shared)).map(|end| start..end)
    }

    /// In a cell of one of the next two lines.
    fn next_line(&self, from: usize, key: &str) -> Option<Range<usize>> {
        let (mut breaks, reach) = (0, from..self.folded.text.len().min(from + REACH));
        for start in reach.filter(|_| self.budget.spend(1)) {
            let gap = self.gap_before(start);
            breaks += usize::from(gap.contains('\n'));
            if breaks > 2 {
                break;
            } else if breaks > 0
                && self.starts_cell(start)
                && let Some(line) = self.line_at(start, key)
            {
                return Some(line);
            }
        }
        None
    }

    /// The text from the letter before this folded byte up to it.
    fn gap_before(&self, at: usize) -> &str {
        &self.text[at.checked_sub(1).map_or(0, |before| self.origin(before))..self.origin(at)]
    }

    fn origin(&self, at: usize) -> usize {
        self.origins.get(at).map_or(self.text.len(), |&origin| origin as usize)
    }

    fn starts_cell(&self, at: usize) -> bool {
        let gap = self.gap_before(at);
        gap.contains(['\n', '|', '\t']) || gap.contains("  ")
    }

    fn in_text(&self, found: &Range<usize>) -> Range<usize> {
        let last = self.origin(found.end - 1);
        let length = self.text[last..].chars().next().map_or(0, char::len_utf8);
        self.origin(found.start)..last + length
    }

    /// `lines` are the folded bytes of each of its lines, or of all of it.
    fn judge(&self, value: &str, lines: &[Range<usize>]) -> Option<Match> {
        let letters = self.in_text(&(lines.first()?.start..lines.last()?.end));
        let range = self.with_outer_signs(value, letters);
        if !is_whole(self.text, &range) {
            return None;
        }
        let written =
            || Vec::from_iter(lines.iter().map(|line| &self.text[self.in_text(line)])).join("\n");
        let is_same = starts_with_minus(value) == starts_with_minus(&self.text[range.clone()])
            && (!value.contains(is_digit) || digits_agree(value, &written()))
            && (!is_address(value) || inner_signs(value) == inner_signs(&written()));
        let skipped =
            lines.windows(2).map(|pair| self.in_text(&pair[0]).end..self.origin(pair[1].start));
        is_same.then(|| Match { range, skipped: skipped.collect(), certainty: Certainty::Sure })
    }

    /// Takes in the signs that the value starts and ends with, where the text has them too.
    fn with_outer_signs(&self, value: &str, range: Range<usize>) -> Range<usize> {
        let is_sign = |sign: char| !sign.is_alphanumeric();
        let leading = &value[..value.len() - value.trim_start_matches(is_sign).len()];
        let trailing = &value[value.trim_end_matches(is_sign).len()..];
        let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            let same = pairs
                .take_while(|&(own, wanted)| own == wanted || is_minus(own) && is_minus(wanted));
            same.map(|(own, _)| own.len_utf8()).sum()
        };
        let before = shared(&mut self.text[..range.start].chars().rev().zip(leading.chars().rev()));
        let after = shared(&mut self.text[range.end..].chars().zip(trailing.chars()));
        range.start - before..range.end + after
    }
}

fn starts_with_minus(text: &str) -> bool {
    text.strip_prefix(is_minus).is_some_and(|rest| rest.starts_with(is_digit))
}

fn inner_signs(text: &str) -> String {
    let text = text.trim_matches(|sign: char| !sign.is_alphanumeric()).replace(CELL_BREAK, "");
    text.replace(|sign: char| !sign.is_ascii_punctuation(), "")
}

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    None,
    /// A point or a comma alone.
    Decimal,
    /// The edge of a table's cell.
    Cell,
    Other,
}

/// What stands between each two digits that have no letter between them.
fn gaps(text: &str) -> Vec<Gap> {
    let (mut gaps, mut last_end) = (Vec::new(), None);
    let text = text.replace(CELL_BREAK, " ");
    for (at, letter) in text.char_indices().filter(|(_, letter)| letter.is_alphanumeric()) {
        let between = last_end.filter(|_| is_digit(letter)).map(|end| &text[end..at]);
        gaps.extend(between.map(|between| match between {
            "" => Gap::None,
            "." | "," => Gap::Decimal,
            _ if between.contains('|') => Gap::Cell,
            _ => Gap::Other,
        }));
        last_end = is_digit(letter).then_some(at + letter.len_utf8());
    }
    gaps
}

/// Digits may be grouped or not, but `4.00` is not `400`, and `1/12` is not `11/2`.
fn digits_agree(value: &str, written: &str) -> bool {
    let pairs = Vec::from_iter(gaps(value).into_iter().zip(gaps(written)));
    let has = |pair| pairs.contains(&pair);
    !(has((Gap::None, Gap::Decimal))
        || has((Gap::Decimal, Gap::None))
        || has((Gap::None, Gap::Cell))
        || has((Gap::None, Gap::Other)) && has((Gap::Other, Gap::None)))
}
