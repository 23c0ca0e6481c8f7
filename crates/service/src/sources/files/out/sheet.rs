//! Cells as CSV or xlsx, such that a spreadsheet shows each as it is and runs none.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use ipc::table::Cell;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

/// Excel's limits. The header takes a row.
const MAX_ROWS: u64 = 1_048_575;
const MAX_CELL: usize = 32_767;
const MAX_DIGITS: usize = 15;

pub(super) fn check_fit(rows: u64, longest_cell: usize) -> io::Result<()> {
    let what = match () {
        () if rows > MAX_ROWS => format!("{MAX_ROWS} rows"),
        () if longest_cell > MAX_CELL => format!("{MAX_CELL} characters in a cell"),
        () => return Ok(()),
    };
    Err(io::Error::other(format!("an .xlsx file holds at most {what}; write a .csv or a .jsonl")))
}

/// CSV has no types, so text that would start a formula gets an apostrophe in front.
fn inert(cell: &Cell) -> Cow<'_, str> {
    let text = cell.text();
    let is_number =
        || text.len() > 1 && text[1..].bytes().all(|it| it.is_ascii_digit() || b".,".contains(&it));
    match text.trim_start().chars().next() {
        _ if matches!(cell, Cell::Number(number) if number.parse::<f64>().is_ok()) => text.into(),
        Some('-') if text.starts_with('-') && is_number() => text.into(),
        Some('=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠') => format!("'{text}").into(),
        _ if text.starts_with(['\t', '\r']) => format!("'{text}").into(),
        _ => text.into(),
    }
}

pub(super) fn csv(
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
    mut file: &File,
    delimiter: u8,
) -> io::Result<()> {
    // Without it, Excel reads a legacy encoding.
    file.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::WriterBuilder::new();
    let mut writer =
        writer.delimiter(delimiter).terminator(csv::Terminator::CRLF).from_writer(file);
    for row in rows {
        writer.write_record(row?.iter().map(|cell| inert(cell).into_owned()))?;
    }
    writer.flush()
}

pub(super) fn xlsx(
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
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
    let [day, time] =
        ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|it| Format::new().set_num_format(it));
    let bold = Format::new().set_bold();
    for (y, row) in (0..).zip(rows) {
        for (x, cell) in (0..=u16::MAX).zip(row?) {
            let text = cell.text();
            check_fit(y.into(), text.encode_utf16().count())?;
            let digits = text.bytes().filter(u8::is_ascii_digit).skip_while(|&it| it == b'0');
            let is_exact = digits.count() <= MAX_DIGITS;
            let number = || text.parse::<f64>().ok().filter(|it| is_exact && it.is_finite());
            match &cell {
                _ if y == 0 => sheet
                    .set_column_width(x, 20)
                    .and_then(|it| it.write_string_with_format(y, x, text, &bold)),
                Cell::Bool(value) => sheet.write_boolean(y, x, *value),
                Cell::Number(_) if number().is_some() => {
                    sheet.write_number(y, x, number().unwrap_or(0.0))
                }
                Cell::Date(_) => match ExcelDateTime::parse_from_str(text) {
                    Ok(date) => sheet.write_datetime_with_format(
                        y,
                        x,
                        date,
                        if text.len() > 10 { &time } else { &day },
                    ),
                    Err(_) => sheet.write_string(y, x, text),
                },
                _ => sheet.write_string(y, x, text),
            }
            .map_err(failed)?;
        }
    }
    book.save_to_writer(file).map_err(failed)
}
