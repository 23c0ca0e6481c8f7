//! A number's one spelling, and how many numbers a schema admits.

use std::ops::RangeInclusive;

use serde_json::{Number, Value};

use crate::bounds::split;

/// Where all prose is hidden, a number has at most this many digits, and its point lies no further
/// from the first. More digits could spell a text.
pub const SHORT: usize = 20;
/// A number that starts further from its point gets an exponent.
const PLACES: RangeInclusive<i64> = -20..=100;

pub fn canonical(number: &Number) -> Number {
    let Some((sign @ (1 | -1), (place, digits))) = split(number) else { return 0.into() };
    let (length, zeros) = (digits.len() as i64, |count: i64| "0".repeat(count as usize));
    let size = match place {
        _ if !PLACES.contains(&place) && !(0..=length).contains(&place) => {
            let point = if length > 1 { "." } else { "" };
            format!("{}{point}{}e{:+}", &digits[..1], &digits[1..], place - 1)
        }
        ..=0 => format!("0.{}{digits}", zeros(-place)),
        _ if place >= length => digits + &zeros(place - length),
        _ => format!("{}.{}", &digits[..place as usize], &digits[place as usize..]),
    };
    format!("{}{size}", if sign < 0 { "-" } else { "" }).parse().expect("this is a number")
}

pub fn is_short(number: &Number) -> bool {
    split(number).is_some_and(|(_, (place, digits))| {
        digits.len().max(place.unsigned_abs() as usize) <= SHORT
    })
}

/// Of the numbers that are short.
pub fn short_bits(is_whole: bool) -> f64 {
    let places = if is_whole { 1 } else { 2 * SHORT + 1 };
    (2.0 * 10_f64.powi(SHORT as i32) * places as f64).log2()
}

/// The numbers from `first` to `last` times `step`, in units of ten to the minus `decimals`.
pub struct Grid {
    first: i128,
    last: i128,
    step: i128,
    decimals: i64,
}

impl Grid {
    pub fn of(schemas: &[&Value], is_whole: bool) -> Option<Self> {
        let all = |word| schemas.iter().filter_map(move |it| Some((it[word].as_number()?, *it)));
        let own =
            |it: &Number| split(it).map_or(0, |(_, (place, digits))| digits.len() as i64 - place);
        let words = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];
        let decimals = words.into_iter().flat_map(all).map(|(it, _)| own(it)).fold(0, i64::max);
        let scaled = |number: &Number| {
            let (sign, (place, digits)) = split(number)?;
            let shift = u32::try_from(place + decimals - digits.len() as i64).ok()?;
            let digits = format!("0{digits}").parse::<i128>().ok()?;
            digits.checked_mul(10_i128.checked_pow(shift)? * i128::from(sign))
        };
        let steps = all("multipleOf").map(|(it, _)| it.clone()).chain(is_whole.then(|| 1.into()));
        let step = steps.filter_map(|it| scaled(&it)).max().filter(|&step| step > 0)?;
        // Each limit as an upper one, in steps. In draft 4 the exclusive form is a flag.
        let tightest = |plain, exclusive, side: i128| {
            let plain = all(plain).map(|(limit, schema)| (limit, schema[exclusive] == true));
            let limits = plain.chain(all(exclusive).map(|(limit, _)| (limit, true)));
            let in_steps = |(limit, is_exclusive)| {
                Some((scaled(limit)? * side - i128::from(is_exclusive)).div_euclid(step))
            };
            limits.filter_map(in_steps).min()
        };
        let first = -tightest("minimum", "exclusiveMinimum", -1)?;
        Some(Self { first, last: tightest("maximum", "exclusiveMaximum", 1)?, step, decimals })
    }

    pub fn count(&self) -> f64 {
        self.last.checked_sub(self.first).map_or(f64::MAX, |span| (span as f64 + 1.0).max(0.0))
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let number = |at| format!("{}e-{}", at * self.step, self.decimals).parse().ok();
        (self.first..=self.last).filter_map(number).map(|it| canonical(&it).into())
    }
}
