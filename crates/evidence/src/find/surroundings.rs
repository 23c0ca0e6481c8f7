//! What the signs and letters around a number's digits make of it.

use std::ops::Range;

use rust_decimal::Decimal;

use super::Certainty::{self, Sure};
use super::letters::{is_currency, is_digit, is_minus, joins};
use super::locales::{is_currency_word, is_known_currency};
use super::whole::GROUP;
use crate::lines::{front, tail};

/// In characters: no sign further away matters.
const REACH: usize = 12;
/// In letters: the longest unit that touches its number, as in `5kg`.
const LONGEST_UNIT: usize = 5;
/// They tie digits into a code, a time, a fraction or a range.
const TIES: [char; 5] = ['-', '/', ':', '^', '_'];
/// As in `1.250,-` and `1,500/-`.
const NO_CENTS: [char; 4] = [',', '.', '/', '-'];
/// In any case. The second kind are units too, and count only beside a currency.
const SCALES: &[&str] = &[
    "k",
    "bn",
    "mn",
    "thousand",
    "million",
    "millions",
    "millionen",
    "billion",
    "tsd",
    "mio",
    "mrd",
    "lakh",
    "lakhs",
    "crore",
    "万",
    "億",
];
const SCALES_OF_MONEY: &[&str] = &["m", "mm", "b"];
pub(super) const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];

pub(super) struct Surroundings<'t> {
    pub(super) range: Range<usize>,
    pub(super) before: &'t str,
    digits: &'t str,
    pub(super) after: &'t str,
}

impl<'t> Surroundings<'t> {
    pub(super) fn of(text: &'t str, range: &Range<usize>) -> Self {
        let (before, after) = (tail(&text[..range.start], REACH), front(&text[range.end..], REACH));
        Self { range: range.clone(), before, digits: &text[range.clone()], after }
    }

    pub(super) fn has_currency(&self) -> bool {
        let before = self.before.trim_end_matches(SPACES).trim_end_matches('.');
        let after = self.after.trim_start_matches(NO_CENTS);
        without_last_currency(before) != before || without_first_currency(after) != after
    }

    /// Whether a comma ties it to a word, as between the cells of a CSV file.
    pub(super) fn is_among_commas(&self) -> bool {
        self.before.ends_with(',')
            || self
                .after
                .strip_prefix(',')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    }

    /// Whether it is only a piece of its amount, as in `25k`, `1.5 million` and `12€50`.
    fn is_scaled(&self) -> bool {
        let word = self
            .after
            .trim_start_matches(SPACES)
            .split(|letter: char| !letter.is_alphabetic())
            .next();
        let has_cents =
            self.after.strip_prefix(is_currency).is_some_and(|rest| rest.starts_with(is_digit));
        let is_cents =
            self.before.strip_suffix(is_currency).is_some_and(|rest| rest.ends_with(is_digit));
        let is_among = |scales: &[&str]| {
            word.is_some_and(|word| scales.iter().any(|scale| scale.eq_ignore_ascii_case(word)))
        };
        // A receipt has its tax class after an amount, as in `€1,99 B`.
        let touches = !self.after.starts_with(SPACES);
        has_cents
            || is_cents
            || is_among(SCALES)
            || is_among(SCALES_OF_MONEY) && self.has_currency() && (touches || word != Some("B"))
    }

    /// Whether its first digit starts a number, and does not go on with a code such as `A4`.
    pub(super) fn starts_free(&self) -> bool {
        !self.follows_letters() && !self.is_tied_before()
    }

    fn follows_letters(&self) -> bool {
        let rest = self.before.trim_end_matches(|letter| joins(letter) && !is_digit(letter));
        let word = &self.before[rest.len()..];
        !word.is_empty() && !word.eq_ignore_ascii_case("x") && !is_currency_word(word)
    }

    fn precedes_letters(&self) -> bool {
        let rest = self.after.trim_start_matches(|letter| joins(letter) && !is_digit(letter));
        let word = &self.after[..self.after.len() - rest.len()];
        word.chars().count() > LONGEST_UNIT || rest.starts_with(is_digit) && word != "x"
    }

    fn is_tied_before(&self) -> bool {
        self.before.strip_suffix(TIES).is_some_and(|rest| rest.ends_with(is_digit))
    }

    fn is_tied_after(&self) -> bool {
        self.after.strip_prefix(TIES).is_some_and(|rest| rest.starts_with(is_digit))
    }

    /// `0042` and a telephone's `-0` are rather codes than amounts.
    fn is_padded(&self) -> bool {
        self.digits.starts_with('0') && (self.digits.len() > 1 || self.before.ends_with(is_minus))
    }

    /// Whether it is one of three groups of four in a row, as in an IBAN.
    fn is_a_group(&self) -> bool {
        let is_group = |word: &&str| {
            word.len() == GROUP && word.ends_with(is_digit) && word.chars().all(joins)
        };
        let before =
            || self.before.strip_suffix(' ').unwrap_or_default().rsplit(' ').take_while(is_group);
        let after =
            || self.after.strip_prefix(' ').unwrap_or_default().split(' ').take_while(is_group);
        self.digits.len() <= GROUP && before().count() + after().count() >= 2
    }

    /// Gives `add` each value that digits of this size can mean here, with its bytes.
    pub(super) fn readings(
        &self,
        size: Decimal,
        mut add: impl FnMut(Decimal, Range<usize>, Certainty),
    ) {
        let is_whole = size.scale() == 0;
        if let Some((number, range)) = self.with_exponent(size) {
            return add(number, range, Sure);
        } else if is_whole && (self.follows_letters() || self.precedes_letters()) {
            return;
        } else if let Some(before) =
            self.before.strip_suffix('.').filter(|rest| is_whole && can_lead_fraction(rest))
        {
            let fraction =
                Decimal::try_from_i128_with_scale(size.mantissa(), self.range.len() as u32);
            let longer = Self { range: self.range.start - 1..self.range.end, before, ..*self };
            return fraction
                .into_iter()
                .for_each(|fraction| longer.signed(fraction, Sure, &mut add));
        }
        let is_time = self.after.trim_start_matches(SPACES).starts_with("Uhr");
        let is_code = is_whole
            && (self.is_tied_before()
                || self.is_tied_after()
                || self.is_padded()
                || self.is_a_group());
        self.signed(size, Certainty::sure_if(!is_code && !is_time && !self.is_scaled()), &mut add);
    }

    fn signed(
        &self,
        size: Decimal,
        certainty: Certainty,
        add: &mut impl FnMut(Decimal, Range<usize>, Certainty),
    ) {
        let is_share = self.after.trim_start_matches(SPACES).starts_with(['%', '％']);
        let ([positive, negative], with_sign) =
            self.senses(!is_share && (size.scale() > 0 || self.has_known_currency()));
        let senses = [(positive, size, self.range.clone()), (negative, -size, with_sign)];
        for (sense, number, range) in senses {
            let Some(sense) = sense else { continue };
            if is_share {
                add(number / Decimal::ONE_HUNDRED, range.clone(), certainty.max(sense));
            }
            add(number, range, certainty.max(sense));
        }
    }

    /// A spreadsheet's `1.5E+06`.
    fn with_exponent(&self, size: Decimal) -> Option<(Decimal, Range<usize>)> {
        let digits = self.after.strip_prefix(['e', 'E'])?.strip_prefix(['+', '-'])?;
        let length = 2 + digits.bytes().take_while(u8::is_ascii_digit).count();
        let minus = if self.before.ends_with('-') { "-" } else { "" };
        let number = crate::decimal(&format!("{minus}{size}{}", &self.after[..length]))?;
        Some((number, self.range.start - minus.len()..self.range.end + length))
    }
}

/// Whether a number with spaces follows a word so closely that it may be a count and a price, as in
/// `Bolt 1 250.00`.
pub(crate) fn may_start_with_count(text: &str, range: &Range<usize>) -> bool {
    let Surroundings { before, digits, .. } = Surroundings::of(text, range);
    digits.starts_with(is_digit)
        && digits.split(' ').nth(1).is_some_and(|next| next.starts_with(is_digit))
        && before.strip_suffix(' ').is_some_and(|rest| rest.ends_with(char::is_alphabetic))
        && !before.split_whitespace().next_back().is_some_and(is_known_currency)
}

/// Whether a point after this text starts a number such as `.50`, and ends no word or row of dots.
fn can_lead_fraction(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '.' | ')'))
}

pub(super) fn without_last_currency(before: &str) -> &str {
    let spaced = before.trim_end_matches(SPACES);
    let rest = spaced.trim_end_matches(|sign: char| sign.is_alphabetic() || is_currency(sign));
    if names_currency(&spaced[rest.len()..]) { rest } else { before }
}

pub(super) fn without_first_currency(after: &str) -> &str {
    let spaced = after.trim_start_matches(SPACES);
    let rest = spaced.trim_start_matches(|sign: char| sign.is_alphabetic() || is_currency(sign));
    if names_currency(&spaced[..spaced.len() - rest.len()]) { rest } else { after }
}

fn names_currency(word: &str) -> bool {
    !word.is_empty() && (word.contains(is_currency) || is_currency_word(word))
}
