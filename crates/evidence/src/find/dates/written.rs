//! One date as it is written, with all that it can mean.

use std::ops::Range;

use jiff::civil::Date;

use crate::find::locales;
use crate::find::tokens::{Kind, Token};

/// What stands between a day, a month and a year, beside white space.
const SIGNS: &[&str] = &[".", "/", "-", "–", "‑", ",", "'", "’", "^", "°"];
const WORDS: &[&str] =
    &["st", "nd", "rd", "th", "er", "e", "º", "day", "of", "de", "del", "d", "m", "gada"];
/// They follow the year and the month in Chinese, Japanese and Korean.
const UNITS: [[&str; 2]; 2] = [["年", "月"], ["년", "월"]];
const LONGEST_JOINT: usize = 3;
/// As in POSIX, a year of two digits below this is in the 2000s.
const PIVOT: u32 = 69;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
    /// The writing leaves no choice.
    Stated,
    /// Possible but rare, so it casts no doubt on the others.
    Unusual,
}

/// A day, a month or a year.
pub(super) struct Part<'a, 't> {
    token: &'a Token<'t>,
    /// What stands between it and the part before.
    joint: &'a [Token<'t>],
}

pub(super) struct Written {
    pub(super) range: Range<usize>,
    pub(super) meanings: Vec<(Date, Order)>,
    /// What stands between its numbers.
    pub(super) sign: Option<char>,
    /// 0 for eight digits in a row, which may as well be a number.
    pub(super) year_digits: usize,
    /// Whether its last number is a year of four digits, which then starts no other date.
    pub(super) ends_in_year: bool,
}

/// A quick test that most words and amounts fail.
pub(super) fn can_start(tokens: &[Token]) -> bool {
    let is_day =
        |token: &Token| token.number().is_some_and(|(day, digits)| digits <= 2 && day <= 31);
    match tokens {
        [first, ..] if first.kind == Kind::Digits => {
            first.number().is_some_and(|(_, digits)| digits != 3)
        }
        [month, next, rest @ ..] if month.kind == Kind::Letters => {
            is_day(next) || next.is_any(SIGNS) && rest.first().is_some_and(is_day)
        }
        _ => false,
    }
}

/// Up to three, from the first token on.
pub(super) fn parts<'a, 't>(mut tokens: &'a [Token<'t>]) -> Vec<Part<'a, 't>> {
    let is_joint = |token: &&Token| match token.kind {
        Kind::Digits => false,
        Kind::Sign => token.is_any(SIGNS),
        Kind::Letters => token.is_any(WORDS) || token.is_any(UNITS.as_flattened()),
    };
    let mut parts = Vec::new();
    while parts.len() < 3 {
        let most = if parts.is_empty() { 0 } else { LONGEST_JOINT };
        let (joint, rest) = tokens.split_at(tokens.iter().take(most).take_while(is_joint).count());
        let Some((token, rest)) = rest.split_first().filter(|(token, _)| token.kind != Kind::Sign)
        else {
            break;
        };
        parts.push(Part { token, joint });
        tokens = rest;
    }
    parts
}

impl Part<'_, '_> {
    fn digits(&self) -> usize {
        self.token.number().map_or(0, |(_, digits)| digits)
    }

    /// As a day or a month.
    fn small(&self) -> Option<i8> {
        self.token.number().filter(|(_, digits)| *digits <= 2).map(|(number, _)| number as i8)
    }

    /// The likelier first.
    fn years(&self) -> Vec<i16> {
        match self.token.number() {
            Some((year @ 1600..2200, 4)) => vec![year as i16],
            Some((year, 2)) if year < PIVOT => vec![2000 + year as i16, 1900 + year as i16],
            Some((year, 2)) => vec![1900 + year as i16, 2000 + year as i16],
            _ => Vec::new(),
        }
    }

    fn named_months(&self) -> Vec<i8> {
        if self.token.kind == Kind::Letters { locales::months(self.token.text) } else { Vec::new() }
    }

    fn joint_sign(&self) -> Option<&str> {
        if let [only] = self.joint { Some(only.text) } else { None }
    }
}

pub(super) fn full_date(text: &str, parts: &[Part]) -> Option<Written> {
    let [first, second, third] = parts else { return None };
    let mut meanings = Vec::new();
    let mut mean = |year: &Part, months: &[i8], day: &Part, order| {
        for (&year, order) in year.years().iter().zip([order, Order::Unusual]) {
            let dates =
                months.iter().filter_map(|&month| Date::new(year, month, day.small()?).ok());
            meanings.extend(dates.map(|date| (date, order)));
        }
    };
    let mut range = first.token.through(third.token);
    let joints = second.joint_sign().zip(third.joint_sign());
    let (first_number, second_number) = (first.small(), second.small());
    // `15 Apr - 20` is a range, and a number on the next line is no year.
    let is_short_year = || {
        let is_alike = third.joint_sign() == second.joint_sign();
        !text[first.token.through(third.token)].contains('\n')
            && (is_alike || matches!(third.joint_sign(), None | Some("." | "," | "'" | "’")))
    };
    let year_first = if first.digits() == 4 { Order::Stated } else { Order::Unusual };
    match ([first, second, third].map(|part| part.digits() > 0), joints) {
        ([true, true, true], Some((one, other))) if UNITS.contains(&[one, other]) => {
            mean(first, second_number.as_slice(), third, Order::Stated);
            let unit = text[range.end..].chars().next().filter(|unit| "日일号".contains(*unit));
            range.end += unit.map_or(0, char::len_utf8);
        }
        ([true, true, true], Some((sign @ ("." | "/" | "-" | "–" | "‑"), other)))
            if sign == other =>
        {
            if goes_on(text, &range, sign) || text[range.clone()].contains('\n') {
                return None;
            }
            // No country writes the month first with points.
            let [day_first, month_first] = match sign {
                "." => [Order::Stated, Order::Unusual],
                _ => [Order::DayFirst, Order::MonthFirst],
            };
            mean(third, second_number.as_slice(), first, day_first);
            mean(third, first_number.as_slice(), second, month_first);
            mean(first, second_number.as_slice(), third, year_first);
        }
        _ if has_decimals(text, &range) || third.digits() != 4 && !is_short_year() => {}
        ([true, false, true], _) => {
            let months = second.named_months();
            mean(third, &months, first, Order::Stated);
            mean(first, &months, third, year_first);
        }
        ([false, true, true], _) => mean(third, &first.named_months(), second, Order::Stated),
        _ => {}
    }
    let sign = third.joint_sign().and_then(|sign| sign.chars().next());
    let year_digits = first.digits().max(third.digits());
    (!meanings.is_empty()).then_some(Written {
        range,
        meanings,
        sign,
        year_digits,
        ends_in_year: third.digits() == 4,
    })
}

/// `20260430`, or more rarely `30042026`.
pub(super) fn compact_date(token: &Token) -> Option<Written> {
    let (number, _) = token.number().filter(|(_, digits)| *digits == 8)?;
    let date = |year: u32, month: u32, day: u32| {
        let date = Date::new(year as i16, (month % 100) as i8, (day % 100) as i8).ok();
        date.filter(|_| (1900..2200).contains(&year))
    };
    let meanings = [
        date(number / 10_000, number / 100, number).zip(Some(Order::Stated)),
        date(number % 10_000, number / 10_000, number / 1_000_000).zip(Some(Order::Unusual)),
    ];
    let meanings = Vec::from_iter(meanings.into_iter().flatten());
    (!meanings.is_empty()).then(|| Written {
        range: token.through(token),
        meanings,
        sign: None,
        year_digits: 0,
        ends_in_year: false,
    })
}

/// `30 April` or `April 30`.
pub(super) fn day_and_month(text: &str, parts: &[Part]) -> Option<(Range<usize>, i8, i8)> {
    let [first, second, ..] = parts else { return None };
    let (day, month) = first.small().zip(Some(second)).or(second.small().zip(Some(first)))?;
    let range = first.token.through(second.token);
    if has_decimals(text, &range) || text[range.clone()].contains('\n') {
        return None;
    }
    let [month] = month.named_months()[..] else { return None };
    Some((range, month, day))
}

/// Whether more digits are tied to either end by this sign, as in a version or a network's address.
fn goes_on(text: &str, range: &Range<usize>, sign: &str) -> bool {
    text[..range.start].strip_suffix(sign).is_some_and(|rest| rest.ends_with(char::is_numeric))
        || text[range.end..]
            .strip_prefix(sign)
            .is_some_and(|rest| rest.starts_with(char::is_numeric))
}

/// Whether its first or last digits belong to an amount or a time.
fn has_decimals(text: &str, range: &Range<usize>) -> bool {
    [".", ",", ":"].iter().any(|sign| goes_on(text, range, sign))
}
