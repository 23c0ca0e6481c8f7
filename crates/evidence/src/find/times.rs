//! The times of day in a text.

use jiff::civil::Time;

use super::tokens::Token;
use super::{Certainty, Readings};
use crate::lines::front;

/// Between the hour and the minute.
const MARKS: &[&str] = &[":", "：", "h", "u", "時", "时", "点", "시"];
/// After a time on a clock of 24 hours.
const CLOCK_WORDS: &[&str] = &["uhr", "h", "hrs", "uur", "時", "时", "点", "시"];

pub(super) fn to_the_second(time: Time) -> Time {
    Time::constant(time.hour(), time.minute(), time.second(), 0)
}

pub(super) fn is_clock_word_next(text: &str) -> bool {
    let next = front(text, 6).trim_start().split(|letter: char| !letter.is_alphabetic()).next();
    CLOCK_WORDS
        .iter()
        .chain(&["am", "pm"])
        .any(|word| next.is_some_and(|next| word.eq_ignore_ascii_case(next)))
}

pub(super) fn read(tokens: &[Token]) -> Readings<Time> {
    let (mut readings, mut index) = (Readings::new(), 0);
    while index < tokens.len() {
        let Some((time, length, certainty)) = time_at_start(&tokens[index..]) else {
            index += 1;
            continue;
        };
        let range = tokens[index].through(&tokens[index + length - 1]);
        readings.add(time, &range, certainty);
        // A field of hours and minutes leaves the seconds out.
        readings.add(Time::constant(time.hour(), time.minute(), 0, 0), &range, certainty);
        index += length;
    }
    readings
}

/// With the number of its tokens.
fn time_at_start(tokens: &[Token]) -> Option<(Time, usize, Certainty)> {
    let (hour, _) = tokens[0].number().filter(|(_, digits)| *digits <= 2)?;
    let sixtieths = |at: usize, marks: &[&str]| {
        let (number, digits) = tokens.get(at + 1)?.number()?;
        (digits == 2 && tokens[at].is_any(marks)).then_some(number as i8)
    };
    let marked = sixtieths(1, MARKS);
    let minute = marked.or(sixtieths(1, &["."]));
    let second = marked.and(sixtieths(3, &[":", "：", "分"]));
    let mut length = 1 + 2 * minute.iter().chain(&second).count();
    let half = half_of_day(&tokens[length..]).filter(|_| (1..=12).contains(&hour));
    let has_word = tokens.get(length).is_some_and(|next| next.is_any(CLOCK_WORDS));
    let is_sure = marked.is_some() || half.is_some() || has_word;
    let mut hour = hour as i8;
    if let Some((first_hour, more)) = half {
        (hour, length) = (first_hour + hour % 12, length + more);
    }
    let time = Time::new(hour, minute.unwrap_or(0), second.unwrap_or(0), 0).ok()?;
    (is_sure || minute.is_some()).then_some((time, length, Certainty::sure_if(is_sure)))
}

/// For `am` or `p.m`: the first hour of that half, and the number of its tokens.
fn half_of_day(tokens: &[Token]) -> Option<(i8, usize)> {
    let (letter, length) = match tokens {
        [word, ..] if word.is_any(&["am", "pm"]) => (word, 1),
        [letter, point, m, ..]
            if letter.is_any(&["a", "p"]) && letter.touches(point) && m.is_any(&["m"]) =>
        {
            (letter, 3)
        }
        _ => return None,
    };
    Some((if letter.text.starts_with(['a', 'A']) { 0 } else { 12 }, length))
}
