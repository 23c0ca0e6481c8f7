//! A number as a spreadsheet shows it under a format code, such as `#,##0.00;(#,##0.00)`.
//!
//! Two things differ from the screen. Dates and times are in ISO 8601, since `01/02/26` means
//! different days to different readers. And a sign that only a colour shows is spelt as a minus.

mod digits;
mod section;
#[cfg(test)]
mod tests;
mod time;
mod token;

use ssfmt::DateSystem;
use ssfmt::ast::Condition;

pub(crate) use self::digits::decimal;
use self::digits::general;
use self::section::{Body, Section};
pub(crate) use self::time::{DAYS_FROM_1900_TO_1904, DAYS_TO_10000};

/// In characters, Excel's own limit.
pub(crate) const MAX_CODE: usize = 255;
/// The formats before it are built in.
const FIRST_OWN_ID: u32 = 164;

/// A parsed format code. The default is `General`, which also stands in for what is not understood.
#[derive(Default)]
pub(crate) struct NumberFormat {
    /// At most three.
    of_numbers: Vec<Section>,
    of_text: Option<Section>,
    /// What it was made from: a code, or else the number of a built-in format.
    code: String,
    id: u32,
}

/// What a format makes of a number.
pub(crate) struct Shown {
    pub(crate) text: String,
    /// The colour that the format gives it, as an index into the workbook's palette.
    pub(crate) colour: Option<usize>,
    /// False if the format shows nothing, or only words of its own.
    pub(crate) has_value: bool,
}

/// What a format makes of a text.
pub(crate) struct Frame<'a> {
    pub(crate) before: &'a str,
    pub(crate) after: &'a str,
    pub(crate) colour: Option<usize>,
    pub(crate) has_value: bool,
}

impl NumberFormat {
    pub(crate) fn new(code: &str) -> Self {
        if code.trim().is_empty() || code.chars().count() > MAX_CODE {
            return Self::default();
        }
        let Some(tokens) = token::split(code) else { return Self::default() };
        let sections = tokens.split(|token| *token == token::Token::NextSection).take(4);
        let mut of_numbers: Vec<Section> = sections.map(Section::new).collect();
        let has_four = of_numbers.len() == 4;
        let of_text = of_numbers.pop_if(|last| has_four || matches!(last.body, Body::Text));
        Self { of_numbers, of_text, code: code.into(), id: FIRST_OWN_ID }
    }

    /// A format that a workbook names by its number alone.
    pub(crate) fn built_in(id: u32) -> Self {
        let format = Self::new(match id {
            // The reader's country gives these their currency sign, so the file names none.
            5 | 6 | 41 | 42 => "#,##0;(#,##0)",
            7 | 8 | 43 | 44 => "#,##0.00;(#,##0.00)",
            // East Asian and Thai.
            27..=31 | 36 | 50..=58 | 71..=74 | 77 | 81 => "yyyy-mm-dd hh:mm",
            32..=35 | 75 | 76 | 78 | 80 => "hh:mm:ss",
            79 => "[h]:mm:ss",
            59..=62 | 67 | 68 => return Self::built_in(id - 58),
            69 | 70 => return Self::built_in(id - 57),
            _ => ssfmt::format_code_from_id(id).unwrap_or_default(),
        });
        Self { code: ssfmt::format_code_from_id(id).unwrap_or_default().into(), id, ..format }
    }

    /// Its id and its code, as an xlsx would state them.
    pub(crate) fn source(&self) -> (u32, &str) {
        (self.id, if self.code.is_empty() { "General" } else { &self.code })
    }

    /// Whether its hours go on past 24. `None` if it is for neither dates nor times.
    pub(crate) fn is_duration(&self) -> Option<bool> {
        match &self.of_numbers.first()?.body {
            Body::Time(time) => Some(time.is_duration),
            _ => None,
        }
    }

    pub(crate) fn number(&self, number: f64, dates: DateSystem) -> Shown {
        let plain = || Shown { text: general(number), colour: None, has_value: true };
        let Some((section, is_for_negatives)) = self.section(number) else { return plain() };
        let Some(body) = section.body.show(number, dates) else {
            return Shown { colour: section.colour, ..plain() };
        };
        let is_sign_shown = is_for_negatives && !self.loses_sign(section);
        let is_zero = !body.contains(|digit| matches!(digit, '1'..='9'));
        let sign = if number < 0.0 && !is_sign_shown && !is_zero { "-" } else { "" };
        let text = format!("{sign}{}{body}{}", section.before.trim_start(), section.after);
        Shown {
            text: Vec::from_iter(text.split_whitespace()).join(" "),
            colour: section.colour,
            has_value: body.contains(|digit: char| digit.is_ascii_digit()),
        }
    }

    pub(crate) fn text(&self) -> Frame<'_> {
        match &self.of_text {
            Some(section) => Frame {
                before: &section.before,
                after: &section.after,
                colour: section.colour,
                has_value: matches!(section.body, Body::Text | Body::General),
            },
            None => Frame { before: "", after: "", colour: None, has_value: true },
        }
    }

    pub(crate) fn has_section_for_zero(&self) -> bool {
        self.of_numbers.len() == 3
    }

    /// The section for a number, and whether only negative numbers get there. Such a section spells
    /// the sign in its own way.
    fn section(&self, number: f64) -> Option<(&Section, bool)> {
        let count = self.of_numbers.len();
        let condition = |index: usize| {
            self.of_numbers[index].condition.or(match (index, count) {
                (0, 2) => Some(Condition::GreaterOrEqual(0.0)),
                (0, 3) => Some(Condition::GreaterThan(0.0)),
                (1, 3) => Some(Condition::LessThan(0.0)),
                _ => None,
            })
        };
        let index = (0..count)
            .find(|&index| condition(index).is_none_or(|condition| condition.evaluate(number)))?;
        let is_for_negatives = match condition(index) {
            Some(Condition::LessThan(limit)) => limit <= 0.0,
            Some(Condition::LessOrEqual(limit) | Condition::Equal(limit)) => limit < 0.0,
            Some(_) => false,
            None => (0..index).any(|earlier| {
                matches!(
                    condition(earlier),
                    Some(Condition::GreaterThan(limit) | Condition::GreaterOrEqual(limit))
                        if limit <= 0.0
                )
            }),
        };
        number.is_finite().then_some((&self.of_numbers[index], is_for_negatives))
    }

    /// Whether the text of a section for negative numbers would pass for a positive one.
    fn loses_sign(&self, section: &Section) -> bool {
        let differs_only_in_colour = |first: &Section| {
            first.colour != section.colour
                && first.before.contains(section.before.trim())
                && first.after.contains(section.after.trim())
        };
        matches!(section.body, Body::Time(_))
            || self.of_numbers.first().is_some_and(differs_only_in_colour)
    }
}
