//! Cells as CSV or TSV, such that a spreadsheet shows each as it is and runs none.

use std::fs::File;
use std::io::{self, Write};

use ipc::table::{Cell, without_formula};

use crate::rows::Row;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    pub(crate) has_decimal_comma: bool,
}

impl Dialect {
    fn spell(self, cell: &Cell) -> String {
        match cell {
            Cell::Number(number) if number.parse::<f64>().is_ok() => {
                number.replace('.', if self.has_decimal_comma { "," } else { "." })
            }
            _ => without_formula(cell.text()).into(),
        }
    }
}

pub(crate) fn write(
    rows: impl Iterator<Item = io::Result<Row>>,
    mut file: &File,
    dialect: Dialect,
) -> io::Result<()> {
    // Without it, Excel reads a legacy encoding.
    file.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::WriterBuilder::new();
    let mut writer =
        writer.delimiter(dialect.delimiter).terminator(csv::Terminator::CRLF).from_writer(file);
    for row in rows {
        writer.write_record(row?.cells.iter().map(|cell| dialect.spell(cell)))?;
    }
    writer.flush()
}
