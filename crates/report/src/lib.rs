//! `--out` and `--report`: every row of the input with its result, as a file that is handed over once it is whole.

#![forbid(unsafe_code)]

mod delimited;
mod doubts;
mod page;
mod rows;
mod sheet;
mod spool;
mod table;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ipc::job::JobResult;
use ipc::table::Carried;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::doubts::{column_and_items, is_about, pointer};
pub use self::page::Page;
pub use self::rows::{Field, Layout, field};
pub use self::spool::Spool;
pub use self::table::InputTable;
use self::table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Lines,
    Csv,
    Tsv,
    Xlsx,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_lowercase() {
            "jsonl" | "ndjson" => Self::Lines,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "xlsx" => Self::Xlsx,
            _ => return None,
        })
    }
}

/// A result's line, with the input's fields as `input`.
pub fn line(result: &JobResult, carried: &Carried) -> String {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        result: &'a JobResult,
        #[serde(skip_serializing_if = "Map::is_empty")]
        input: Map<String, Value>,
    }
    let mut input = Map::new();
    for (name, cell) in carried {
        let mut keys = std::iter::once(name.clone()).chain((2..).map(|n| format!("{name} ({n})")));
        let key = keys.find(|key| !input.contains_key(key)).expect("there is always a next number");
        input.insert(key, cell.to_json());
    }
    untrusted::json::line(&Line { result, input })
}

pub enum Output {
    Lines(BufWriter<File>),
    Table(Box<Table>),
}

impl Output {
    /// The file is put together in `folder`.
    pub fn new(
        format: Format,
        folder: &Path,
        layout: Layout,
        input: Option<InputTable>,
    ) -> io::Result<Self> {
        Ok(match format {
            Format::Lines => Self::Lines(BufWriter::new(tempfile::tempfile_in(folder)?)),
            _ => Self::Table(Table::new(format, folder, layout, input)?.into()),
        })
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table(_))
    }

    /// A job that never started has no result.
    pub fn add(&mut self, result: Option<&JobResult>, carried: &Carried) -> io::Result<()> {
        match self {
            Self::Lines(file) => {
                result.map_or(Ok(()), |result| writeln!(file, "{}", line(result, carried)))
            }
            Self::Table(table) => table.add(result, carried),
        }
    }

    pub fn finish(self) -> io::Result<File> {
        match self {
            Self::Lines(file) => Ok(file.into_inner()?),
            Self::Table(table) => table.finish(),
        }
    }
}
