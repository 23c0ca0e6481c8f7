//! The sheets of an xls or an ods, whose values are spelt as those of an xlsx are.

use calamine::{CellErrorType, DataRef, ExcelDateTime, ExcelDateTimeType};
use document::Fault;
use ipc::table::Cell;
use ssfmt::DateSystem;

use super::Result;
use super::formats::Formats;
use super::workbook::{Cells, Listed, Workbook};
use crate::office::workbook::values::{self, Value, Values};

pub(super) struct Stored {
    values: Values,
    formats: Formats,
}

impl Stored {
    /// `None` for a zip archive that is no ods.
    pub(super) fn read(bytes: &[u8]) -> Result<Option<Self>> {
        let Some(values) = Values::read(bytes).map_err(refusal)? else { return Ok(None) };
        let codes = values.formats.iter().map(|format| Some(format.source()));
        let formats = Formats::new(codes, values.dates == DateSystem::Date1904);
        Ok(Some(Self { values, formats }))
    }

    fn stored(&self, sheet: &str) -> &[values::Stored] {
        let found = self.values.sheets.iter().find(|own| own.name == sheet);
        found.map_or(&[], |own| &own.cells)
    }

    fn cell(&self, values::Stored { style, value, .. }: &values::Stored) -> Cell {
        let style = *style as usize;
        let format = self.values.formats.get(style);
        let time = |days, kind| {
            DataRef::DateTime(ExcelDateTime::new(
                days,
                kind,
                self.values.dates == DateSystem::Date1904,
            ))
        };
        let data = match value {
            Value::Empty => DataRef::Empty,
            Value::Number(number) => match format.and_then(|format| format.is_duration()) {
                Some(true) => time(*number, ExcelDateTimeType::TimeDelta),
                Some(false) => time(*number, ExcelDateTimeType::DateTime),
                None => DataRef::Float(*number),
            },
            Value::Truth(truth) => DataRef::Bool(*truth),
            Value::Text(text) | Value::Formula(text) => DataRef::SharedString(&text.whole),
            Value::Error(text) => match text.whole.parse::<CellErrorType>() {
                Ok(error) => DataRef::Error(error),
                Err(_) => return Cell::Error(text.whole.clone()),
            },
        };
        self.formats.cell(&data, style)
    }
}

impl Workbook for Stored {
    fn sheets(&self) -> Vec<Listed> {
        let sheets = self.values.sheets.iter();
        sheets.map(|sheet| Listed { name: sheet.name.clone(), is_shown: sheet.is_shown }).collect()
    }

    fn cells(&mut self, sheet: &str) -> Result<Cells<'_>> {
        Ok(Box::new(self.stored(sheet).iter().map(|cell| Ok((position(cell), self.cell(cell))))))
    }

    fn open_formula(&mut self, sheet: &str) -> Result<Option<(u32, u32)>> {
        let is_open = |cell: &&values::Stored| matches!(cell.value, Value::Formula(_));
        Ok(self.stored(sheet).iter().find(is_open).map(position))
    }
}

fn position(cell: &values::Stored) -> (u32, u32) {
    (cell.place.row, cell.place.column.into())
}

fn refusal(fault: Fault) -> &'static str {
    match fault {
        Fault::Encrypted => "it has a password; save it without one",
        Fault::Unsupported => "it is not an .xlsx, .xls or .ods workbook",
        Fault::TooLarge | Fault::TooLong => "the workbook is too large; save the sheet as .csv",
        _ => "the workbook is damaged",
    }
}

#[cfg(test)]
mod tests {
    use ipc::table::{Line, Request};

    use super::*;
    use crate::office::ods::tests as ods;
    use crate::office::xls::tests as xls;

    const CELLS: [(&str, &str, &str); 4] = [
        ("A2", "code", "420"),
        ("B2", "date", "46082"),
        ("C2", "percent", "0.065"),
        ("D2", "white", "a"),
    ];

    /// Each row as the texts of its cells, and as their JSON.
    fn rows(bytes: &[u8], sheet: Option<&str>) -> Result<Vec<String>> {
        let (request, mut rows) =
            (Request { sheet: sheet.map(Into::into), ..Request::default() }, Vec::new());
        super::super::read(bytes, &request, &mut |line| {
            if let Line::Row(cells) = line {
                let spelt = |cell: &Cell| format!("{} {}", cell.text(), cell.to_json());
                rows.push(Vec::from_iter(cells.iter().map(spelt)).join("|"));
            }
            Ok(())
        })?;
        Ok(rows)
    }

    fn expected(percent: &str) -> Result<Vec<String>> {
        Ok(vec![format!(r#"00420 "00420"|2026-03-01 "2026-03-01"|{percent} 0.065|a "a""#)])
    }

    #[test]
    fn an_xls_gives_the_values_of_its_one_shown_sheet() {
        let header =
            ["A1", "B1", "C1", "D1"].map(|place| xls::cell(place, "plain", place)).concat();
        let sheet =
            [header, CELLS.map(|(place, style, value)| xls::cell(place, style, value)).concat()]
                .concat();
        let open = xls::formula("B3", [3, 0], &[0x1e, 2, 0, 0x13]);
        let book = xls::workbook(&[], &[(b'H', 1, &open), (b'S', 0, &sheet)]);
        assert_eq!(rows(&book, None), expected("6.50%"));
        assert_eq!(rows(&book, Some("2")), expected("6.50%"));
        assert!(
            rows(&book, Some("h")).unwrap_err().contains("row 3, column 2 has no stored result")
        );
        assert!(rows(&book, Some("X")).unwrap_err().contains("it has H, S"));
    }

    #[test]
    fn an_ods_of_several_sheets_needs_the_name_of_one() {
        let header = ods::row("", &["a", "b", "c", "d"].map(|name| ods::cell("", name)).concat());
        let cells = ods::row("", &CELLS.map(|(_, style, value)| ods::cell(style, value)).concat());
        let book = ods::spreadsheet(&format!(
            "<table name='One'>{header}</table><table name='Two'>{header}{cells}</table>"
        ));
        assert_eq!(rows(&book, Some("two")), expected("6.5%"));
        assert!(rows(&book, None).unwrap_err().contains("--sheet: One, Two"));
    }
}
