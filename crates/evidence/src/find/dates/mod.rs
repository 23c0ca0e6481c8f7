//! The dates of a text, each in the meanings that the others leave it.

mod written;

use std::collections::HashSet;
use std::ops::Range;

use jiff::civil::Date;

use self::written::{Order, Written, can_start, compact_date, day_and_month, full_date, parts};
use super::tokens::Token;
use super::{Certainty, Readings};

pub(super) struct Dates {
    pub(super) readings: Readings<Date>,
    /// The bytes of the dates whose year is written out, in order.
    pub(super) taken: Vec<Range<usize>>,
}

pub(super) fn read(text: &str, tokens: &[Token]) -> Dates {
    let (mut whole, mut yearless) = (Vec::<Written>::new(), Vec::new());
    for index in (0..tokens.len()).filter(|&index| can_start(&tokens[index..])) {
        let parts = parts(&tokens[index..]);
        yearless.extend(day_and_month(text, &parts));
        let Some(written) = full_date(text, &parts).or_else(|| compact_date(&tokens[index])) else {
            continue;
        };
        match whole.last_mut().filter(|last| written.range.start < last.range.end) {
            // In `No. 2025 April 30, 2026` and `15 Apr 14 May 2026`, the later date is the real one.
            Some(last) if written.year_digits == 4 && !last.ends_in_year => *last = written,
            Some(_) => {}
            None => whole.push(written),
        }
    }
    yearless.retain(|(range, ..)| {
        let next = whole.get(whole.partition_point(|written| written.range.end <= range.start));
        next.is_none_or(|written| range.end <= written.range.start)
    });
    let taken = whole
        .iter()
        .filter(|written| written.year_digits == 4)
        .map(|written| written.range.clone())
        .collect();
    let mut readings = settle(&whole);
    let usual = Vec::from_iter(whole.iter().flat_map(Written::usual).map(|(date, _)| date));
    let years = HashSet::<i16>::from_iter(usual.iter().map(|date| date.year()));
    let period = usual.iter().min().zip(usual.iter().max());
    // A date without its year may be in any that the text names.
    for (range, month, day) in yearless.iter().filter(|_| years.len() <= 2) {
        for date in years.iter().filter_map(|&year| Date::new(year, *month, *day).ok()) {
            let nearer = period.and_then(|period| across_new_year(date, period));
            for date in nearer.into_iter().chain([date]) {
                readings.add(date, range, Certainty::sure_if(years.len() == 1 && nearer.is_none()));
            }
        }
    }
    Dates { readings, taken }
}

/// The same day of the next or the last year, if that is nearer to the text's first and last date.
fn across_new_year(date: Date, (first, last): (&Date, &Date)) -> Option<Date> {
    let away = |date: &Date| first.duration_since(*date).max(date.duration_since(*last));
    let others = [-1, 1].map(|step| date.with().year(date.year() + step).build().ok());
    others
        .into_iter()
        .flatten()
        .find(|other| away(other) < away(&date) && away(&date).is_positive())
}

impl Written {
    fn usual(&self) -> impl Iterator<Item = (Date, Order)> {
        self.meanings.iter().copied().filter(|(_, order)| *order != Order::Unusual)
    }

    /// Its meaning, if it has only one.
    fn only(&self) -> Option<(Date, Order)> {
        self.usual().next().filter(|(date, _)| self.usual().all(|(other, _)| other == *date))
    }
}

/// `03/04/2026` is read as the text's other dates are, or as the date that it also writes plainly.
fn settle(all: &[Written]) -> Readings<Date> {
    let plain =
        HashSet::<Date>::from_iter(all.iter().filter_map(Written::only).map(|(date, _)| date));
    let telling = all.iter().filter(|written| written.usual().count() == 1);
    let orders = HashSet::<_>::from_iter(
        telling.filter_map(|written| Some((written.sign, written.year_digits, written.only()?.1))),
    );
    let mut readings = Readings::new();
    for written in all {
        // A sort code such as `04-29-09` says nothing of dates that are written otherwise.
        let is_used = |order| orders.contains(&(written.sign, written.year_digits, order));
        let by_habit = || {
            let has_habit = is_used(Order::DayFirst) != is_used(Order::MonthFirst);
            written.usual().find(|(_, order)| has_habit && is_used(*order))
        };
        let by_repeat = || {
            let mut repeated = written.usual().filter(|(date, _)| plain.contains(date));
            repeated.next().filter(|_| repeated.next().is_none())
        };
        let settled = written.only().or_else(by_habit).or_else(by_repeat).map(|(date, _)| date);
        for &(date, order) in &written.meanings {
            if settled == Some(date) {
                readings.add(date, &written.range, Certainty::Sure);
            } else if settled.is_none() || order == Order::Unusual {
                readings.add(date, &written.range, Certainty::Open);
            }
        }
    }
    readings
}
