//! What a short text means as a whole, such as a result's value or a person's label.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{Index, LONGEST_FIGURE, Match, letters, locales};
use crate::decimal;

impl Index<'_> {
    /// If the text is a number and no more than its currency's sign. One with spaces may be a telephone's.
    pub(super) fn as_number(&self) -> Option<Decimal> {
        let is_all = |place: &Match| {
            let is_beside = |sign: char| sign == ' ' || letters::is_currency(sign);
            self.text_around(place).chars().all(is_beside)
        };
        let is_amount = |number: &Decimal| {
            number.scale() > 0
                || !self.text.contains([' ', '('])
                || self.text.contains(letters::is_currency)
        };
        self.numbers().find_sure(|number, place| is_all(place) && is_amount(number)).copied()
    }

    /// If the text is a number and its currency's name, as `EUR -42.00` is.
    pub(super) fn as_named_amount(&self) -> Option<Decimal> {
        let is_all = |number: &Decimal, place: &Match| {
            let around = self.text_around(place);
            let name = around.trim().trim_end_matches('.');
            name.contains(char::is_alphabetic)
                && (locales::is_known_currency(name)
                    || number.scale() > 0 && locales::is_currency_word(name))
        };
        self.numbers().find_sure(is_all).copied()
    }

    pub(super) fn as_date(&self) -> Option<Date> {
        self.dates().readings.find_sure(|_, place| place.range == (0..self.text.len())).copied()
    }

    fn text_around(&self, place: &Match) -> String {
        [&self.text[..place.range.start], &self.text[place.range.end..]].concat()
    }
}

/// Whether it is a number, or a text that spells one.
pub(crate) fn is_amount(value: &Value) -> bool {
    let Value::String(text) = value else { return value.is_number() };
    let own = Index::new(text.trim());
    decimal(text).is_some()
        || text.len() <= LONGEST_FIGURE
            && own.as_number().or_else(|| own.as_named_amount()).is_some()
}

/// Whether a person's `label` can mean this value: the same number or date and no other digit, or the
/// same text but for case and white space.
pub fn is_same(value: &Value, label: &str) -> bool {
    let index = Index::new(label);
    let bare = |text: &str| {
        String::from_iter(text.nfc().filter(|letter| !letter.is_whitespace())).to_lowercase()
    };
    let places = match value {
        Value::Number(number) => index.places_of_number(&number.to_string()),
        Value::String(text) if bare(text) == bare(label) => return true,
        Value::String(text) => index.places_of_moment(text).unwrap_or_default(),
        _ => Vec::new(),
    };
    places.iter().any(|place| !index.text_around(place).contains(char::is_numeric))
}
