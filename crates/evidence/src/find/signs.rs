//! What the signs and letters around a number's digits make of it.

use std::ops::Range;

use rust_decimal::Decimal;

use super::Certainty::{self, Open, Sure};
use super::letters::{is_currency, is_digit, is_minus, joins};
use super::locales::is_currency_word;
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
const SCALES: [&str; 9] = ["k", "K", "bn", "thousand", "million", "billion", "Mio", "Mrd", "万"];
const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];

pub(super) struct Surroundings<'t> {
    range: Range<usize>,
    before: &'t str,
    digits: &'t str,
    after: &'t str,
}

/// How sure it is that the number is meant as positive, and as negative.
type Senses = [Option<Certainty>; 2];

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
        has_cents
            || is_cents
            || word.is_some_and(|word| SCALES.contains(&word) || word == "m" && self.has_currency())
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
        let ([positive, negative], with_sign) = self.senses(size.scale() > 0 && !is_share);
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

    /// With the bytes of the negative number. Only an `is_amount` is negative in brackets.
    fn senses(&self, is_amount: bool) -> (Senses, Range<usize>) {
        let (lead, trail) =
            (without_last_currency(self.before), without_first_currency(self.after));
        let from = |rest: &str| self.range.start - (self.before.len() - rest.len());
        let to = |rest: &str| self.range.end + (self.after.len() - rest.len());
        let Range { start, end } = self.range;
        if let Some(rest) = self.before.strip_suffix(is_minus).or(lead.strip_suffix(is_minus)) {
            let senses = match rest.chars().next_back() {
                Some(last) if is_digit(last) || is_minus(last) => [Some(Sure), None],
                // `INV-42` is a name, but `EUR-42.00` may be a credit.
                Some(last) if last.is_alphabetic() && is_amount => [Some(Open), Some(Sure)],
                Some(last) if last.is_alphabetic() => [Some(Sure), None],
                _ => [None, Some(Sure)],
            };
            return (senses, from(rest)..end);
        }
        let (lead, trail) = (lead.trim_end_matches(SPACES), trail.trim_start_matches(SPACES));
        let goes_on = |rest: &str| rest.starts_with(|next| joins(next) || is_minus(next));
        if let (Some(opened), Some(closed)) = (lead.strip_suffix('('), trail.strip_prefix(')')) {
            let is_money = is_amount || self.has_currency() || is_cell_start(opened);
            ([Some(Certainty::sure_if(!is_money)), Some(Sure)], from(opened)..to(closed))
        } else if let Some(rest) =
            self.after.strip_prefix(is_minus).filter(|rest| is_amount && !goes_on(rest))
        {
            ([None, Some(Sure)], start..to(rest))
        } else if let Some(rest) =
            trail.strip_prefix(is_minus).filter(|rest| is_amount && is_cell_end(rest))
        {
            ([Some(Open), Some(Sure)], start..to(rest))
        } else if let Some(rest) = lead.strip_suffix(is_minus).filter(|_| is_amount) {
            // A dash with a space after it may be a minus, a bullet or a pause.
            let is_minus = is_cell_start(without_last_currency(rest));
            (
                [!is_minus, is_minus].map(|is_sure| Some(Certainty::sure_if(is_sure))),
                from(rest)..end,
            )
        } else if let Some(rest) =
            self.after.trim_start_matches(SPACES).strip_prefix("CR").filter(|rest| !goes_on(rest))
        {
            ([Some(Open), Some(Sure)], start..to(rest))
        } else {
            ([Some(Sure), None], start..end)
        }
    }
}

/// Whether a point after this text starts a number such as `.50`, and ends no word or row of dots.
fn can_lead_fraction(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '.' | ')'))
}

fn is_cell_start(before: &str) -> bool {
    before.trim_end_matches(SPACES).ends_with(['|', ':'])
}

fn is_cell_end(after: &str) -> bool {
    after.trim_start_matches(SPACES).chars().next().is_none_or(|next| matches!(next, '|' | '\n'))
}

fn without_last_currency(before: &str) -> &str {
    let spaced = before.trim_end_matches(SPACES);
    let rest = spaced.trim_end_matches(|sign: char| sign.is_alphabetic() || is_currency(sign));
    if names_currency(&spaced[rest.len()..]) { rest } else { before }
}

fn without_first_currency(after: &str) -> &str {
    let spaced = after.trim_start_matches(SPACES);
    let rest = spaced.trim_start_matches(|sign: char| sign.is_alphabetic() || is_currency(sign));
    if names_currency(&spaced[..spaced.len() - rest.len()]) { rest } else { after }
}

fn names_currency(word: &str) -> bool {
    !word.is_empty() && (word.contains(is_currency) || is_currency_word(word))
}
