//! A workbook's cell as a person sees it, with all that is needed to write it back.

use calamine::{DataRef, ExcelDateTime};
use ipc::table::{Cell, Formatted, NumberFormat};
use ssfmt::FormatOptions;
use ssfmt::ast::FormatPart;

use crate::number_format::{DAYS_FROM_1900_TO_1904, DAYS_TO_10000, MAX_CODE, decimal};

/// The format that shows a date as the reader's country writes it.
const SHORT_DATE: u32 = 14;

/// The number formats of a workbook's styles.
pub(crate) struct Formats {
    by_style: Vec<Format>,
    counts_from_1904: bool,
}

#[derive(Default)]
struct Format {
    stored: NumberFormat,
    /// `None` if it is the general one, a scientific one, or one for dates and times.
    of_numbers: Option<ssfmt::NumberFormat>,
    /// Whether it has places for digits. calamine takes the `USD` of `0.00 USD` for a date.
    has_digits: bool,
}

impl Formats {
    /// From the id and the code of each style's format.
    pub(crate) fn new<'a>(
        codes: impl Iterator<Item = Option<(u32, &'a str)>>,
        counts_from_1904: bool,
    ) -> Self {
        let by_style = codes.map(|code| code.and_then(Format::new).unwrap_or_default()).collect();
        Self { by_style, counts_from_1904 }
    }

    pub(crate) fn cell(&self, value: &DataRef, style: usize) -> Cell {
        let general = Format::default();
        let format = self.by_style.get(style).unwrap_or(&general);
        let text = |text: &str| Cell::Text(text.replace("\r\n", "\n"));
        let plain = match value {
            DataRef::Empty => return Cell::default(),
            DataRef::Int(number) => return format.number(*number as f64),
            DataRef::Float(number) => return format.number(*number),
            DataRef::DateTime(time) if format.has_digits => return format.number(time.as_f64()),
            DataRef::DateTime(time) => return self.time(time, format),
            DataRef::Bool(value) => Cell::Bool(*value),
            DataRef::String(own) | DataRef::DurationIso(own) => text(own),
            DataRef::SharedString(shared) => text(shared),
            DataRef::DateTimeIso(date) => Cell::Date(date.clone()),
            DataRef::Error(error) => Cell::Error(error.to_string()),
        };
        if format.stored == NumberFormat::General || plain.text().is_empty() {
            return plain;
        }
        format.around(plain.text().into(), plain, None)
    }

    /// Its text is in ISO 8601, whatever its format: `01/02/26` means different days to different readers.
    fn time(&self, time: &ExcelDateTime, format: &Format) -> Cell {
        let days = time.as_f64();
        if days >= DAYS_TO_10000 {
            return format.number(days);
        } else if time.is_duration() || days < 1.0 {
            let sign = if days < 0.0 { "-" } else { "" };
            let seconds = (days.abs() * 86_400.0).round() as u64;
            let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
            let text = format!("{sign}{hours:02}:{minutes:02}:{:02}", seconds % 60);
            return format.around(text.clone(), Cell::Text(text), Some(days));
        }
        let text = match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        };
        let shift = if self.counts_from_1904 { DAYS_FROM_1900_TO_1904 } else { 0.0 };
        format.around(text.clone(), Cell::Date(text), Some(days + shift))
    }
}

impl Format {
    fn new((id, code): (u32, &str)) -> Option<Self> {
        if code.chars().count() > MAX_CODE || code.contains(char::is_control) {
            return None;
        }
        // calamine gives the general code for the formats that only some countries have.
        let is_general = code.eq_ignore_ascii_case("General");
        let is_built_in = ssfmt::format_code_from_id(id) == Some(code)
            || id == SHORT_DATE && code == "mm-dd-yy"
            || is_general && id <= 81;
        let stored = match u8::try_from(id) {
            Ok(id @ 1..) if is_built_in => NumberFormat::BuiltIn(id),
            _ if is_general => return None,
            _ => NumberFormat::Code(code.into()),
        };
        // ssfmt panics on some malformed codes that end so, and such a code changes no digit anyway.
        let ends_in_general = code.trim_end().to_ascii_lowercase().ends_with("general");
        let parsed = (!ends_in_general).then(|| ssfmt::NumberFormat::parse(code).ok()).flatten();
        let sections = parsed.as_ref().map_or(&[][..], |parsed| parsed.sections());
        let parts = || sections.iter().flat_map(|section| &section.parts);
        let has_digits = parts().any(|part| matches!(part, FormatPart::Digit(_)));
        let is_decimal = !parts()
            .any(|part| part.is_date_part() || matches!(part, FormatPart::Scientific { .. }));
        let of_numbers = parsed.filter(|_| has_digits && is_decimal);
        Some(Self { stored, of_numbers, has_digits })
    }

    fn around(&self, text: String, plain: Cell, number: Option<f64>) -> Cell {
        let format = self.stored.clone();
        Cell::Formatted(Box::new(Formatted { text, plain, number, format }))
    }

    fn number(&self, number: f64) -> Cell {
        let plain = decimal(number);
        let is_exact = plain.parse() == Ok(number) && number.abs() < 1e15;
        if !number.is_finite() || self.stored == NumberFormat::General && is_exact {
            return Cell::Number(plain);
        }
        let Some(format) = &self.of_numbers else {
            return self.around(plain.clone(), Cell::Number(plain), Some(number));
        };
        let text = shown(format, number).unwrap_or_else(|| plain.clone());
        // What is padded with zeros is a code, such as a postcode, and no amount.
        let is_code = shown(format, 1.0).is_some_and(|one| {
            one.bytes().find(u8::is_ascii_digit) == Some(b'0') && !one.contains('.')
        });
        let plain = if is_code { Cell::Text(text.clone()) } else { Cell::Number(plain) };
        self.around(text, plain, Some(number))
    }
}

/// A number in its format, with all of its digits and its sign. `None` if the format would lose some.
fn shown(format: &ssfmt::NumberFormat, number: f64) -> Option<String> {
    let show = |number| format.try_format(number, &FormatOptions::default()).ok();
    let mut text = Vec::from_iter(show(number)?.split_whitespace()).join(" ");
    if number >= 0.0 && text.starts_with('-') {
        return None;
    } else if number < 0.0 && !text.starts_with('-') {
        let size = shown(format, -number)?;
        return Some(format!("-{}", size.trim_start_matches('+')));
    }
    // Thousands are set apart in each country's own way, and `1,125` can be misread.
    if text.chars().all(|c| c.is_ascii_digit() || "-,.".contains(c)) {
        text.retain(|c| c != ',');
    }
    let digits = |text: &str| String::from_iter(text.chars().filter(char::is_ascii_digit));
    let (all, own) = (digits(&text), digits(&decimal(number)));
    let is_scaled = || {
        let first = &format.sections()[0].parts;
        let is_place = |part: &&FormatPart| part.is_numeric_part();
        first.iter().rfind(is_place) == Some(&FormatPart::ThousandsSeparator)
    };
    if !all.is_empty() && all.trim_matches('0') == own.trim_matches('0') && !is_scaled() {
        Some(text)
    } else {
        format.is_percentage().then(|| format!("{}%", decimal(number * 100.0)))
    }
}
