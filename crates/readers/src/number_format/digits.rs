//! The digits of a number. ssfmt puts them into their places.
//!
//! Scaling and rounding are done here, since ssfmt cuts off scaled whole numbers and rounds in
//! binary. It gets no number that would overflow its integers.

use std::ops::Range;

use ssfmt::FormatOptions;
use ssfmt::ast::{FormatPart, FractionDenom};

use super::section::literal;
use super::token::Token;

/// ssfmt writes zeros after so many.
const MAX_DECIMALS: i32 = 10;
/// A spreadsheet keeps fifteen digits.
const MAX_EXACT: f64 = 1e15;
/// Up to this, a float holds every whole number.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;
/// Of a denominator, and of a number that is shown as an improper fraction.
const MAX_FRACTION_DIGITS: u8 = 4;
/// Outside this range, `General` uses an exponent.
const WITHOUT_EXPONENT: Range<f64> = 1e-9..1e21;

pub(super) struct Digits {
    places: Option<ssfmt::NumberFormat>,
    /// The power of ten by which percent signs and trailing commas scale the number.
    scale: i32,
    decimals: i32,
}

impl Digits {
    /// The places of a section, and which of its tokens they are.
    pub(super) fn find(tokens: &[Token]) -> Option<(Self, Range<usize>)> {
        let range = extent(tokens)?;
        let own = &tokens[range.clone()];
        let is_comma = |token: &&Token| **token == Token::Bare(',');
        let is_place = |token: &&Token| matches!(token, Token::Place(_));
        let point = own.iter().position(|token| *token == Token::Bare('.')).unwrap_or(own.len());
        let (whole, fraction) = own.split_at(point);
        let trailing_commas = |part: &[Token]| part.iter().rev().take_while(is_comma).count();
        let without_them = |part: &'_ [Token]| code(&part[..part.len() - trailing_commas(part)]);
        let thousands = trailing_commas(whole) + trailing_commas(fraction);
        let percents = tokens.iter().filter(|token| **token == Token::Bare('%')).count();
        let digits = Self {
            places: ssfmt::NumberFormat::parse(&(without_them(whole) + &without_them(fraction)))
                .ok(),
            scale: 2 * percents.min(1) as i32 - 3 * thousands as i32,
            decimals: fraction.iter().filter(is_place).count() as i32,
        };
        Some((digits, range))
    }

    /// Spells a number that is not negative. One that does not fit the places keeps all its digits.
    pub(super) fn show(&self, size: f64) -> String {
        let scaled = shift(size, self.scale);
        let section = self.places.as_ref().and_then(|places| places.sections().first());
        let parts = section.map_or(&[][..], |section| &section.parts);
        let special = parts.iter().find(|part| {
            matches!(part, FormatPart::Scientific { .. } | FormatPart::Fraction { .. })
        });
        let (number, fits) = match special {
            Some(FormatPart::Fraction {
                integer_digits, numerator_digits, denominator, ..
            }) => {
                let limit = 10u32.pow(MAX_FRACTION_DIGITS.into());
                let is_short = match denominator {
                    FractionDenom::UpToDigits(count) => *count <= MAX_FRACTION_DIGITS,
                    FractionDenom::Fixed(fixed) => (1..limit).contains(fixed),
                } && numerator_digits.len() <= MAX_FRACTION_DIGITS.into();
                let most = if integer_digits.is_empty() { limit.into() } else { MAX_EXACT };
                (scaled, is_short && scaled < most)
            }
            Some(_) => (scaled, scaled == 0.0 || scaled.is_normal()),
            None => self.round(scaled),
        };
        let places = self.places.as_ref().filter(|_| fits);
        let text =
            places.and_then(|places| places.try_format(number, &FormatOptions::default()).ok());
        text.unwrap_or_else(|| general(number))
    }

    /// A number with as many decimals as there are places, and whether ssfmt spells it exactly.
    fn round(&self, number: f64) -> (f64, bool) {
        let units = shift(number, self.decimals).round();
        if units < MAX_EXACT {
            (shift(units, -self.decimals), self.decimals <= MAX_DECIMALS)
        } else {
            (number, self.decimals == 0 && units < MAX_WHOLE)
        }
    }
}

/// From the first place to the last, with the point, commas and denominator that adjoin them.
fn extent(tokens: &[Token]) -> Option<Range<usize>> {
    let is_place = |token: &Token| matches!(token, Token::Place(_));
    let (first, last) = (tokens.iter().position(is_place)?, tokens.iter().rposition(is_place)?);
    // The point of `Rs.0.00` ends a word.
    let has_point = tokens[first..last].contains(&Token::Bare('.'));
    let start = first - usize::from(!has_point && tokens[..first].ends_with(&[Token::Bare('.')]));
    let rest = &tokens[last + 1..];
    let adjoining = if let [Token::Bare('/'), Token::Bare('1'..='9'), ..] = rest {
        1 + rest[1..].iter().take_while(|token| matches!(token, Token::Bare('1'..='9'))).count()
    } else {
        rest.iter().take_while(|token| matches!(token, Token::Bare(',' | '.'))).count()
    };
    Some(start..last + 1 + adjoining)
}

/// Tokens as a code in which ssfmt finds no date, no percent sign and no fraction but a real one.
fn code(tokens: &[Token]) -> String {
    let piece = |(at, token): (usize, &Token)| match token {
        // Only the first point is the decimal one, and the tokens are cut before it.
        Token::Bare('.') if at == 0 => ".".into(),
        Token::Place(sign) | Token::Bare(sign @ (',' | '/' | '1'..='9')) => sign.to_string(),
        Token::Exponent(exponent) => exponent.clone(),
        _ => match &*literal(std::slice::from_ref(token)) {
            // ssfmt takes even a quoted slash for a fraction's, but not a currency's sign.
            "/" => "[$/]".into(),
            "\"" => "\\\"".into(),
            text => format!("\"{}\"", text.replace('"', "")),
        },
    };
    tokens.iter().enumerate().map(piece).collect()
}

/// Moves the decimal point of a number's fifteen digits, so that 1.005 becomes 100.5 exactly.
fn shift(number: f64, places: i32) -> f64 {
    if places == 0 && number.fract() == 0.0 {
        return number;
    }
    let text = format!("{number:.14e}");
    let shifted = text.split_once('e').and_then(|(digits, exponent)| {
        format!("{digits}e{}", exponent.parse::<i32>().ok()? + places).parse().ok()
    });
    shifted.unwrap_or(number)
}

/// A spreadsheet shows fifteen digits, so 0.1 + 0.2 is 0.3.
pub(crate) fn decimal(number: f64) -> String {
    if number.fract() == 0.0 {
        return number.to_string();
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

/// A number with all of its digits, as in a column that is wide enough.
pub(super) fn general(number: f64) -> String {
    if number == 0.0 {
        "0".into()
    } else if WITHOUT_EXPONENT.contains(&number.abs()) {
        decimal(number)
    } else {
        format!("{:E}", format!("{number:.14e}").parse().unwrap_or(number))
    }
}
