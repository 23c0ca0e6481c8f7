//! Whether a number is meant as positive or as negative.

use std::ops::Range;

use super::Certainty::{self, Open, Sure};
use super::letters::{is_currency, is_digit, is_minus, joins};
use super::locales::is_known_currency;
use super::surroundings::{SPACES, Surroundings, without_first_currency, without_last_currency};

/// Japanese accounts write them for a minus.
const TRIANGLES: [char; 2] = ['▲', '△'];

/// How sure it is that the number is meant as positive, and as negative.
type Senses = [Option<Certainty>; 2];

impl Surroundings<'_> {
    /// Also beyond a minus or a bracket, as in `JPY-5000` and `$(250)`.
    pub(super) fn has_known_currency(&self) -> bool {
        let is_name = |sign: char| sign.is_alphabetic() || is_currency(sign);
        let before =
            self.before.trim_end_matches(|sign| matches!(sign, ' ' | '(') || is_minus(sign));
        let words = [
            before.rsplit(|sign| !is_name(sign)).next(),
            self.after.trim_start_matches(SPACES).split(|sign| !is_name(sign)).next(),
        ];
        words
            .into_iter()
            .flatten()
            .any(|word| word.contains(is_currency) || word.len() == 3 && is_known_currency(word))
    }

    /// With the bytes of the negative number. Only an `is_amount` is negative in brackets.
    pub(super) fn senses(&self, is_amount: bool) -> (Senses, Range<usize>) {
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
        let goes_on = |rest: &str| {
            rest.starts_with(|next| joins(next) || is_minus(next) || is_currency(next))
        };
        let is_last = |rest: &str| is_cell_end(without_first_currency(rest));
        let is_dash = |sign: char| is_minus(sign) || sign == '—';
        // A table may give the closing bracket a column of its own.
        let closed = trail.trim_start_matches(['|', ' ']).strip_prefix(')');
        if let (Some(opened), Some(closed)) = (lead.strip_suffix('('), closed) {
            let is_money = is_amount || self.has_currency() || is_cell_start(opened);
            ([Some(Certainty::sure_if(!is_money)), Some(Sure)], from(opened)..to(closed))
        } else if let Some(rest) =
            self.after.strip_prefix(is_minus).filter(|rest| is_amount && !goes_on(rest))
        {
            ([None, Some(Sure)], start..to(rest))
        } else if let Some(rest) =
            trail.strip_prefix(is_minus).filter(|rest| is_amount && is_last(rest))
        {
            ([Some(Open), Some(Sure)], start..to(rest))
        } else if let Some(rest) = lead
            .strip_suffix(is_dash)
            .filter(|rest| is_amount || is_cell_start(rest) && is_cell_end(trail))
        {
            // A dash with a space after it may be a minus, a bullet or a pause.
            let ahead = without_last_currency(rest);
            let is_alone = (ahead.is_empty() || ahead.ends_with('\n')) && is_cell_end(trail);
            let is_minus = lead.ends_with('−') || is_cell_start(ahead) || is_alone;
            (
                [!is_minus, is_minus].map(|is_sure| Some(Certainty::sure_if(is_sure))),
                from(rest)..end,
            )
        } else if let Some(rest) = self.after.strip_prefix(is_minus).filter(|rest| is_last(rest)) {
            ([Some(Open); 2], start..to(rest))
        } else if let Some(rest) = lead.strip_suffix(TRIANGLES) {
            ([Some(Open), Some(Sure)], from(rest)..end)
        } else if let Some(rest) =
            trail.strip_prefix("CR").or(trail.strip_prefix("Cr")).filter(|rest| !goes_on(rest))
        {
            ([Some(Open), Some(Sure)], start..to(rest))
        } else {
            ([Some(Sure), None], start..end)
        }
    }
}

fn is_cell_start(before: &str) -> bool {
    let rest = before.trim_end_matches(SPACES);
    let is_after_gap = before.ends_with("  ") && !rest.ends_with('\n');
    is_after_gap || rest.ends_with(['|', ':', '\t'])
}

fn is_cell_end(after: &str) -> bool {
    after.trim_start_matches(SPACES).chars().next().is_none_or(|next| matches!(next, '|' | '\n'))
}
