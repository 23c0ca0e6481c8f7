//! Dates, times of day and durations in ISO 8601. A format only says which of them a number is.

use std::ops::Range;

use ssfmt::DateSystem;
use ssfmt::date_serial::serial_to_date;

use super::section::literal;
use super::token::Token;

/// The days between the two starts from which a workbook may count its dates.
pub(crate) const DAYS_FROM_1900_TO_1904: f64 = 1462.0;
/// No date lies so far from the start.
pub(crate) const DAYS_TO_10000: f64 = 2_958_466.0;
const SECONDS_IN_DAY: u64 = 86_400;
/// Of a second. Excel shows no more.
const MAX_DECIMALS: usize = 3;

pub(super) struct Time {
    has_date: bool,
    has_clock: bool,
    /// Whether the hours go on past 24.
    pub(super) is_duration: bool,
    /// Of the seconds.
    decimals: usize,
    /// Whether its parts are followed by their units, as in `yyyy"年"m"月"`.
    has_units: bool,
}

impl Time {
    /// The date or time of a section, and which of its tokens that is.
    pub(super) fn find(tokens: &[Token]) -> Option<(Self, Range<usize>)> {
        let letters: String = tokens.iter().map(letter).collect();
        let (whole, decimals) = match letters.split_once(".0") {
            Some((whole, rest)) if whole.ends_with(['s', '[']) && !rest.contains(['.', ',']) => {
                (whole, 1 + rest.bytes().take_while(|&byte| byte == b'0').count())
            }
            _ => (&*letters, 0),
        };
        // Beside places for digits, letters are a unit: `0.00 USD`, `0 days`.
        if whole.contains('0') && !whole.contains("yy") && !whole.contains("h:") {
            return None;
        }
        let is_part = |letter: char| "ymdhsegab[0".contains(letter);
        if !whole.contains(['y', 'm', 'd', 'h', 's', '[']) && !whole.contains("aaa") {
            return None;
        }
        let range = letters.find(is_part)?..letters.rfind(is_part)? + 1;
        let has_clock = whole.contains(['h', 's', '[']);
        let is_word = |token: &&Token| !matches!(token, Token::Bare(sign) if sign.is_ascii());
        let words: Vec<Token> = tokens[range.clone()].iter().filter(is_word).cloned().collect();
        let time = Self {
            has_date: !has_clock || whole.contains(['y', 'd']) || whole.contains("mmm"),
            has_clock,
            is_duration: whole.contains('['),
            decimals: decimals.min(MAX_DECIMALS),
            has_units: literal(&words).contains(char::is_alphabetic),
        };
        Some((time, range))
    }

    /// Keeps the words around it, as in `"Due "d/m/yy`, and drops what belongs to its spelling.
    pub(super) fn keep_labels(&self, before: &mut String, after: &mut String) {
        if before.contains(char::is_alphanumeric) {
            before.push(' ');
        } else {
            before.clear();
        }
        let is_label = after.starts_with(' ') && after.contains(char::is_alphanumeric);
        if !is_label || self.has_units || self.is_duration {
            after.clear();
        }
    }

    /// Without its sign. `None` if the calendar has no such day.
    pub(super) fn show(&self, days: f64, dates: DateSystem) -> Option<String> {
        if days.abs() >= DAYS_TO_10000 {
            return None;
        }
        let ticks_in_second = 10u64.pow(self.decimals as u32);
        let ticks_in_day = SECONDS_IN_DAY * ticks_in_second;
        let ticks = (days.abs() * ticks_in_day as f64).round() as u64;
        let clock = |ticks: u64| {
            let seconds = ticks / ticks_in_second;
            let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
            let mut text = format!("{hours:02}:{minutes:02}:{:02}", seconds % 60);
            if self.decimals > 0 {
                text += &format!(".{:01$}", ticks % ticks_in_second, self.decimals);
            }
            text
        };
        let (day, time_of_day) = (ticks / ticks_in_day, ticks % ticks_in_day);
        if self.is_duration {
            return Some(clock(ticks));
        } else if !self.has_date || self.has_clock && day == 0 {
            return Some(clock(time_of_day));
        } else if days < 0.0 {
            return None;
        }
        let start = if dates == DateSystem::Date1904 { DAYS_FROM_1900_TO_1904 } else { 0.0 };
        let (year, month, day) = serial_to_date(start + day as f64, DateSystem::Date1900)?;
        let date = format!("{year:04}-{month:02}-{day:02}");
        let shows_clock = self.has_clock && time_of_day > 0;
        Some(if shows_clock { format!("{date} {}", clock(time_of_day)) } else { date })
    }
}

/// One byte for each token: a bare letter in lower case, `0` for a place and `[` for elapsed time.
fn letter(token: &Token) -> char {
    let is_elapsed = |tag: &str| {
        ["h", "m", "s"].iter().any(|unit| {
            !tag.is_empty() && tag.to_ascii_lowercase().trim_start_matches(unit).is_empty()
        })
    };
    match token {
        Token::Bare(sign) if sign.is_ascii() => sign.to_ascii_lowercase(),
        Token::Place(_) => '0',
        Token::Tag(tag) if is_elapsed(tag) => '[',
        Token::Literal(text) if text == "." => '.',
        _ => ' ',
    }
}
