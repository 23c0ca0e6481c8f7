//! One sheet of a workbook, which the request names or its columns tell.

use std::io::Read;

use ipc::table::{Cell, MAX_COLUMNS, Origin, Request, fold};

use super::stored::Stored;
use super::{HEAD_ROWS, Result, Row, Say, header, is_blank, send, xlsx};

/// A zip's index is at its end, so the whole file is held.
const MAX_FILE: u64 = 256 << 20;

#[derive(Clone)]
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) is_shown: bool,
}

/// Each with its row and its column, in the order in which they are read.
pub(super) type Cells<'a> = Box<dyn Iterator<Item = Result<((u32, u32), Cell)>> + 'a>;

pub(super) trait Workbook {
    /// Those that have cells.
    fn sheets(&self) -> Vec<Listed>;

    fn cells(&mut self, sheet: &str) -> Result<Cells<'_>>;

    /// The row and the column of the first formula that has no stored result.
    fn open_formula(&mut self, sheet: &str) -> Result<Option<(u32, u32)>>;
}

pub(super) fn read(file: impl Read, request: &Request, say: Say) -> Result<()> {
    let bytes = untrusted::read::bounded(file, MAX_FILE).map_err(|error| error.to_string())?;
    let book: &mut dyn Workbook = match Stored::read(&bytes)? {
        Some(stored) => &mut { stored },
        None => &mut xlsx::open(bytes)?,
    };
    let sheet = choose(book, request)?;
    // Libraries write formulas without their results, and such a cell would pass for an empty one.
    if let Some((row, column)) = book.open_formula(&sheet)? {
        let (row, column) = (u64::from(row) + 1, u64::from(column) + 1);
        return Err(format!(
            "the formula in row {row}, column {column} has no stored result; open the workbook in Excel or LibreOffice and save it, which stores the results"
        ));
    }
    send(rows(book, &sheet)?, Origin::Sheet(sheet), request, say)
}

fn choose(book: &mut dyn Workbook, request: &Request) -> Result<String> {
    let mut sheets = book.sheets();
    let listed =
        |sheets: &[Listed]| Vec::from_iter(sheets.iter().map(|sheet| &*sheet.name)).join(", ");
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
            .is_ok_and(|mut rows| rows.all(|row| row.is_ok_and(|row| is_blank(&row))));
        sheet.is_shown && !is_empty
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

fn has_columns(book: &mut dyn Workbook, sheet: &str, request: &Request) -> Result<bool> {
    let rows = rows(book, sheet)?.filter(|row| !row.as_ref().is_ok_and(is_blank));
    let head = rows.take(HEAD_ROWS).collect::<Result<Vec<_>>>()?;
    Ok(header::find(&head, &request.columns).is_some_and(|(_, has_names)| has_names))
}

fn rows<'a>(
    book: &'a mut dyn Workbook,
    sheet: &str,
) -> Result<impl Iterator<Item = Result<Row>> + use<'a>> {
    let mut cells = book.cells(sheet)?.fuse().peekable();
    Ok(std::iter::from_fn(move || {
        let number = match cells.peek()? {
            Ok(((number, _), _)) => *number,
            Err(error) => return Some(Err(error.clone())),
        };
        let is_in_row = |next: &Result<_>| matches!(next, Ok(((row, _), _)) if *row == number);
        let mut row = Row::new();
        while let Some(Ok(((_, column), cell))) = cells.next_if(is_in_row) {
            let at = (column as usize).min(MAX_COLUMNS);
            if cell != Cell::default() {
                row.resize(row.len().max(at + 1), Cell::default());
                row[at] = cell;
            }
        }
        Some(Ok(row))
    }))
}
