//! One sheet of a workbook, cell by cell.

use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use ipc::table::{Cell, MAX_COLUMNS, Request, fold};

use super::{HEAD_ROWS, Result, Row, Say, header, is_blank, send};

/// A zip's index is at its end, so the whole file is held.
const MAX_FILE: u64 = 256 << 20;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

pub(super) fn read(file: impl Read, request: &Request, say: Say) -> Result<()> {
    let bytes = untrusted::read::bounded(file, MAX_FILE).map_err(|error| error.to_string())?;
    let mut book = Xlsx::new(Cursor::new(bytes))
        .map_err(|error| format!("it is not an .xlsx workbook, or is damaged ({error})"))?;
    let sheet = choose(&mut book, request)?;
    send(rows(&mut book, &sheet)?, None, request, say)
}

fn choose(book: &mut Workbook, request: &Request) -> Result<String> {
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let listed = |sheets: &[calamine::Sheet]| {
        Vec::from_iter(sheets.iter().map(|sheet| &*sheet.name)).join(", ")
    };
    if let Some(wanted) = request.sheet.as_deref() {
        let found = sheets.iter().find(|sheet| sheet.name == wanted);
        let found = found.or(sheets.iter().find(|sheet| fold(&sheet.name) == fold(wanted)));
        let found =
            found.or(wanted.parse::<usize>().ok().and_then(|n| sheets.get(n.checked_sub(1)?)));
        let missing = || format!("there is no sheet `{wanted}`; it has {}", listed(&sheets));
        return found.map(|sheet| sheet.name.clone()).ok_or_else(missing);
    }
    sheets.retain(|sheet| {
        let is_empty = rows(book, &sheet.name)
            .is_ok_and(|mut it| it.all(|row| row.is_ok_and(|row| is_blank(&row))));
        sheet.visible == SheetVisible::Visible && !is_empty
    });
    let mut fitting = sheets.clone();
    // A sheet that cannot be read may be the one that is meant.
    fitting.retain(|sheet| has_columns(book, &sheet.name, request).unwrap_or(true));
    match (&sheets[..], &fitting[..]) {
        ([], _) => Err("it is empty".into()),
        ([only], _) | (_, [only]) => Ok(only.name.clone()),
        _ => Err(format!("it has several sheets; name one with --sheet: {}", listed(&sheets))),
    }
}

fn has_columns(book: &mut Workbook, sheet: &str, request: &Request) -> Result<bool> {
    let rows = rows(book, sheet)?.filter(|row| !row.as_ref().is_ok_and(is_blank));
    let head = rows.take(HEAD_ROWS).collect::<Result<Vec<_>>>()?;
    Ok(header::find(&head, &request.columns).is_some_and(|(_, has_names)| has_names))
}

fn rows<'a>(
    book: &'a mut Workbook,
    sheet: &str,
) -> Result<impl Iterator<Item = Result<Row>> + use<'a>> {
    let damaged = |error| format!("the sheet is damaged ({error})");
    let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
    let cells = std::iter::from_fn(move || reader.next_cell().map_err(damaged).transpose());
    let mut cells = cells.fuse().peekable();
    Ok(std::iter::from_fn(move || {
        let number = match cells.peek()? {
            Ok(first) => first.get_position().0,
            Err(error) => return Some(Err(error.clone())),
        };
        let is_in_row = |next: &Result<calamine::Cell<DataRef>>| {
            next.as_ref().is_ok_and(|it| it.get_position().0 == number)
        };
        let mut row = Row::new();
        while let Some(Ok(next)) = cells.next_if(is_in_row) {
            let (at, cell) =
                ((next.get_position().1 as usize).min(MAX_COLUMNS), cell(next.get_value()));
            if cell != Cell::default() {
                row.resize(row.len().max(at + 1), Cell::default());
                row[at] = cell;
            }
        }
        Some(Ok(row))
    }))
}

pub(crate) fn cell(value: &DataRef) -> Cell {
    let text = |text: &str| Cell::Text(text.replace("\r\n", "\n"));
    match value {
        DataRef::Empty => Cell::default(),
        DataRef::Int(number) => Cell::Number(number.to_string()),
        // A spreadsheet shows fifteen digits, so 0.1 + 0.2 is 0.3.
        DataRef::Float(number) if number.fract() != 0.0 => {
            Cell::Number(format!("{number:.14e}").parse().unwrap_or(*number).to_string())
        }
        DataRef::Float(number) => Cell::Number(number.to_string()),
        DataRef::Bool(value) => Cell::Bool(*value),
        DataRef::String(own) | DataRef::DurationIso(own) => text(own),
        DataRef::SharedString(shared) => text(shared),
        DataRef::DateTimeIso(date) => Cell::Date(date.clone()),
        DataRef::Error(error) => Cell::Text(error.to_string()),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.abs());
            text(&format!(
                "{sign}{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            ))
        }
        DataRef::DateTime(time) => Cell::Date(match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        }),
    }
}
