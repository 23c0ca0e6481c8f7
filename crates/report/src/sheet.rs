//! Cells as xlsx, such that a spreadsheet shows each as it is and runs none.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;

use ipc::table::{Cell, NumberFormat};
use rust_xlsxwriter::utility::check_sheet_name;
use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, Formula, Workbook, Worksheet, XlsxError,
};

use crate::rows::Row;

/// Behind a cell that a person should look at.
const MARK: &str = "#FFD966";
/// Excel's limits. The header takes a row.
const MAX_ROWS: u64 = 1_048_575;
const MAX_CELL: usize = 32_767;
const MAX_DIGITS: usize = 15;
/// Far more than Excel keeps, and far fewer than their ids can number.
const MAX_FORMATS: usize = 10_000;
const ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Look {
    Plain,
    Header,
    Marked,
}

pub(crate) fn check_fit(rows: u64, longest_cell: usize) -> io::Result<()> {
    let what = match () {
        () if rows > MAX_ROWS => format!("{MAX_ROWS} rows"),
        () if longest_cell > MAX_CELL => format!("{MAX_CELL} characters in a cell"),
        () => return Ok(()),
    };
    Err(io::Error::other(format!("an .xlsx file holds at most {what}; write a .csv or a .jsonl")))
}

pub(crate) fn xlsx(
    rows: impl Iterator<Item = io::Result<Row>>,
    name: Option<&str>,
    file: &File,
    folder: &Path,
) -> io::Result<()> {
    let failed = |error: XlsxError| io::Error::other(format!("{error} Write a .csv or a .jsonl"));
    let mut book = Workbook::new();
    // The same rows give the same bytes.
    let made = ExcelDateTime::from_ymd(2000, 1, 1).map_err(failed)?;
    book.set_properties(&DocProperties::new().set_creation_datetime(&made));
    let sheet = book.set_tempdir(folder).and_then(Workbook::add_worksheet_with_constant_memory);
    let sheet = sheet.and_then(|sheet| sheet.set_freeze_panes(1, 0)).map_err(failed)?;
    // A name that Excel would refuse is not worth the loss of a run's results.
    let is_valid = |name: &&str| check_sheet_name(name).is_ok() && !name.contains(char::is_control);
    if let Some(name) = name.filter(is_valid) {
        sheet.set_name(name).map_err(failed)?;
    }
    let mut formats = HashMap::new();
    for (y, row) in (0..).zip(rows) {
        let Row { cells, marked } = row?;
        for (x, cell) in (0..=u16::MAX).zip(cells) {
            check_fit(y.into(), cell.text().encode_utf16().count())?;
            if formats.len() > MAX_FORMATS {
                return Err(io::Error::other("there are too many number formats; write a .csv"));
            }
            let look = match y {
                0 => Look::Header,
                _ if marked.contains(&x.into()) => Look::Marked,
                _ => Look::Plain,
            };
            let format = formats.entry((number_format(&cell), look));
            let format = format.or_insert_with_key(|(numbers, _)| style(numbers, look));
            if look == Look::Marked && cell.text().is_empty() {
                sheet.write_blank(y, x, format).map_err(failed)?;
            } else if look == Look::Header {
                sheet.set_column_width(x, 20).map_err(failed)?;
            }
            write(sheet, y, x, &cell, format).map_err(failed)?;
        }
    }
    book.save_to_writer(file).map_err(failed)
}

fn number_format(cell: &Cell) -> NumberFormat {
    match cell {
        Cell::Formatted(cell) => cell.format.clone(),
        Cell::Date(text) => NumberFormat::Code(String::from(match text.len() {
            5 => "hh:mm",
            8 => "hh:mm:ss",
            10 => "yyyy-mm-dd",
            _ => "yyyy-mm-dd hh:mm:ss",
        })),
        _ => NumberFormat::General,
    }
}

fn style(numbers: &NumberFormat, look: Look) -> Format {
    let format = match look {
        Look::Plain => Format::new(),
        Look::Header => Format::new().set_bold(),
        Look::Marked => Format::new().set_background_color(MARK),
    };
    match numbers {
        NumberFormat::General => format,
        NumberFormat::BuiltIn(id) => format.set_num_format_index(*id),
        NumberFormat::Code(code) => format.set_num_format(code),
    }
}

/// The number that a workbook holds for this cell, if one is exact.
fn number(cell: &Cell) -> Option<f64> {
    let number = match cell {
        Cell::Formatted(cell) => cell.number.or_else(|| number(&cell.plain)),
        Cell::Date(text) => ExcelDateTime::parse_from_str(text).ok().map(|date| date.to_excel()),
        Cell::Number(text) => {
            let digits = text.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0');
            text.parse().ok().filter(|_| digits.count() <= MAX_DIGITS)
        }
        _ => None,
    };
    number.filter(|number| number.is_finite())
}

fn write(
    sheet: &mut Worksheet,
    y: u32,
    x: u16,
    cell: &Cell,
    format: &Format,
) -> Result<(), XlsxError> {
    match (number(cell), cell.plain()) {
        (Some(number), _) => sheet.write_number_with_format(y, x, number, format),
        (None, Cell::Bool(value)) => sheet.write_boolean_with_format(y, x, *value, format),
        // The writer has no other way to an error than the formula that is its name.
        (None, Cell::Error(name)) if ERRORS.contains(&name.as_str()) => {
            sheet.write_formula_with_format(y, x, Formula::new(name).set_result(name), format)
        }
        (None, _) if cell.text().is_empty() => return Ok(()),
        (None, _) => sheet.write_string_with_format(y, x, cell.text(), format),
    }
    .map(drop)
}
