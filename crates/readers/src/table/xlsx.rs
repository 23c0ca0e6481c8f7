//! The sheets of an xlsx, cell by cell, so that a long one takes little memory.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::Result;
use super::formats::Formats;
use super::workbook::{Cells, Listed, Workbook};

pub(super) fn open(bytes: Vec<u8>) -> Result<impl Workbook> {
    Xlsx::new(Cursor::new(bytes))
        .map_err(|error| format!("it is not an .xlsx or .ods workbook, or is damaged ({error})"))
}

fn damaged(error: XlsxError) -> String {
    format!("the sheet is damaged ({error})")
}

impl Workbook for Xlsx<Cursor<Vec<u8>>> {
    fn sheets(&self) -> Vec<Listed> {
        let sheets =
            self.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let listed = |sheet: &calamine::Sheet| Listed {
            name: sheet.name.clone(),
            is_shown: sheet.visible == SheetVisible::Visible,
        };
        sheets.map(listed).collect()
    }

    fn cells(&mut self, sheet: &str) -> Result<Cells<'_>> {
        let counts_from_1904 = self.has_1904_epoch();
        let mut reader = self.worksheet_cells_reader(sheet).map_err(damaged)?;
        let codes = reader.styles().iter().map(|style| {
            let format = style.number_format.as_ref()?;
            Some((format.format_id?, &*format.format_code))
        });
        let formats = Formats::new(codes, counts_from_1904);
        Ok(Box::new(std::iter::from_fn(move || {
            let next = reader.next_cell_with_style_id().map_err(damaged).transpose()?;
            Some(
                next.map(|(cell, style)| {
                    (cell.get_position(), formats.cell(cell.get_value(), style))
                }),
            )
        })))
    }

    fn open_formula(&mut self, sheet: &str) -> Result<Option<(u32, u32)>> {
        let mut reader = self.worksheet_cells_reader(sheet).map_err(damaged)?;
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                return Ok(Some(cell.pos));
            }
        }
        Ok(None)
    }
}
