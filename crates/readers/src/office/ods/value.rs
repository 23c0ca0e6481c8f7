//! A cell's value. The words in a number's cell are only what its author claims that it shows.

use std::rc::Rc;

use ssfmt::DateSystem;

use super::styles::Looks;
use super::text;
use crate::number_format::DAYS_FROM_1900_TO_1904;
use crate::office::workbook::cells::Value;
use crate::office::workbook::formula::Formula;
use crate::office::workbook::text::{Text, tidy};
use crate::office::xml::Node;

const SECONDS_IN_DAY: f64 = 86_400.0;
/// The first of March 1900. Before it, Excel's count of days is off by one.
const FIRST_SURE_DAY: f64 = 61.0;

/// What decides how a value is shown if its style has no number format.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Plain,
    Percentage,
    /// With its code, such as `EUR`.
    Currency(String),
    Date,
    Time,
}

pub(super) struct Content<'a> {
    cell: &'a Node<'a>,
    stated: Option<&'a str>,
}

impl<'a> Content<'a> {
    pub(super) fn new(cell: &'a Node<'a>) -> Self {
        Self { cell, stated: cell.get("value-type").filter(|stated| *stated != "void") }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stated.is_none()
            && self.cell.get("formula").is_none()
            && text::paragraphs(self.cell).all(|paragraph| paragraph.children.is_empty())
    }

    pub(super) fn kind(&self) -> Kind {
        match self.stated {
            Some("percentage") => Kind::Percentage,
            Some("currency") => {
                let code = self.cell.get("currency").unwrap_or_default();
                Kind::Currency(code.chars().filter(char::is_ascii_alphabetic).take(3).collect())
            }
            Some("date") => Kind::Date,
            Some("time") => Kind::Time,
            _ => Kind::Plain,
        }
    }

    /// LibreOffice says so in a second attribute. Others store a zero, and only its words tell.
    fn is_error(&self) -> bool {
        let is_spelt_so = |words: &str| {
            let name = words.strip_prefix('#').unwrap_or_default();
            name.starts_with(char::is_uppercase) || words.starts_with("Err:")
        };
        self.cell.attributes().any(|attribute| attribute == ("value-type", "error"))
            || self.cell.get("value") == Some("0")
                && self.cell.get("formula").is_some()
                && self.cell.child("p").is_some_and(|words| is_spelt_so(&words.text()))
    }

    /// A formula's truth is stored as a number unless its cell has a format for it.
    fn is_truth(&self) -> bool {
        let word = match self.cell.get("value") {
            Some("0") => "FALSE",
            Some("1") => "TRUE",
            _ => return false,
        };
        self.cell.get("formula").is_some()
            && self.cell.child("p").is_some_and(|own| own.text() == word)
    }

    pub(super) fn value(&self, style: u32, looks: &Looks) -> Value {
        let (cell, plain) = (self.cell, |text: String| Rc::new(Text::plain(tidy(text))));
        if self.is_error() {
            return Value::Error(text::of_cell(cell, style, looks).into());
        }
        let number = |number: f64| number.is_finite().then_some(Value::Number(number));
        let stored = match self.stated {
            Some("float") if self.is_truth() => Some(Value::Truth(cell.get("value") == Some("1"))),
            Some("float" | "percentage" | "currency") => {
                cell.get("value").and_then(|value| number(value.trim().parse().ok()?))
            }
            Some("date") => cell.get("date-value").map(|date| {
                let serial = serial(date, looks.book.dates).and_then(number);
                serial.unwrap_or_else(|| {
                    Value::Text(plain(date.replace("T00:00:00", "").replace('T', " ")))
                })
            }),
            Some("time") => cell.get("time-value").and_then(duration).and_then(number),
            Some("boolean") => cell.get("boolean-value").map(|truth| Value::Truth(truth == "true")),
            Some(_) => Some(cell.label("string-value"))
                .filter(|text| !text.is_empty())
                .map(|text| Value::Text(plain(text))),
            None if cell.child("p").is_none() => {
                formula(cell).map(|source| Value::Formula(plain(format!("={source}"))))
            }
            None => None,
        };
        stored.unwrap_or_else(|| Value::Text(text::of_cell(cell, style, looks).into()))
    }
}

/// The first argument, if the cell's formula calls `HYPERLINK`.
pub(super) fn link_target(cell: &Node) -> Option<Formula> {
    cell.get("formula").filter(|source| source.contains("=HYPERLINK("))?;
    Formula::first_argument(&formula(cell).filter(|source| source.starts_with("HYPERLINK("))?)
}

/// Without the name of its syntax, as in `of:=`.
fn formula(cell: &Node) -> Option<String> {
    Some(as_typed(cell.label("formula").split_once('=')?.1))
}

/// `SUM([.A1:.B2];1)` as `SUM(A1:B2,1)`.
pub(super) fn as_typed(formula: &str) -> String {
    let respelt = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace("[.", "").replace(":.", ":").replace(['[', ']'], "").replace(';', ","),
        _ => part.into(),
    };
    Vec::from_iter(formula.split('"').enumerate().map(respelt)).join("\"")
}

/// From `2026-03-01` or `2026-03-01T10:30:00`. `None` for a day that a workbook cannot count.
fn serial(date: &str, dates: DateSystem) -> Option<f64> {
    /// From the first of March of the year 0 to the 30th of December 1899.
    const START: i64 = 693_899;
    let (day, time) = date.split_once('T').unwrap_or((date, "0"));
    let mut parts = day.trim_end_matches('Z').splitn(3, '-').map(str::parse::<u16>);
    let mut part = || parts.next()?.ok().map(i64::from);
    let (year, month, day) = (part()?, part()?, part()?);
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year / 4 - year / 100 + year / 400;
    let days = (year * 365 + leap_days + (153 * month + 2) / 5 + day - 1 - START) as f64;
    let clock = time.split(['Z', '+', '-']).next()?.split(':').zip([3600.0, 60.0, 1.0]);
    let seconds: f64 =
        clock.map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit)).sum::<Option<_>>()?;
    let days = match dates {
        DateSystem::Date1904 => Some(days - DAYS_FROM_1900_TO_1904).filter(|days| *days >= 0.0),
        _ => Some(days).filter(|days| *days >= FIRST_SURE_DAY || *days == 0.0 && seconds > 0.0),
    };
    Some(days? + seconds / SECONDS_IN_DAY)
}

/// In days, from `PT36H10M5.5S` or `-P1DT2H`.
fn duration(text: &str) -> Option<f64> {
    let (sign, rest) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let mut seconds = 0.0;
    for part in
        rest.strip_prefix('P')?.split_inclusive(char::is_alphabetic).filter(|part| *part != "T")
    {
        let (count, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "D" => SECONDS_IN_DAY,
            "H" => 3600.0,
            "M" => 60.0,
            "S" => 1.0,
            _ => return None,
        };
        seconds += count.parse::<f64>().ok()? * unit;
    }
    Some(sign * seconds / SECONDS_IN_DAY)
}
