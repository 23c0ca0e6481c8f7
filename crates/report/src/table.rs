//! The cells of a table of results: the input's columns, the result's fields, and how each job ended.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use ipc::job::{JobResult, Outcome};
use ipc::table::{Carried, Cell, Origin};
use serde_json::{Value, json};

use crate::delimited::{self, Dialect};
use crate::{Format, Spool, sheet};

/// A field of the result, which gets a column.
pub struct Field {
    pub path: Vec<String>,
    /// Whether the schema lets it be a date or a time, but never words.
    pub is_numeric_text: bool,
}

/// The table that the jobs come from, whose habits the output follows.
pub struct InputTable {
    pub origin: Origin,
    /// In a workbook, it may have numbers and dates.
    pub header: Vec<Cell>,
    pub has_decimal_comma: bool,
    pub rows: u64,
    /// In UTF-16 units, as a spreadsheet counts.
    pub longest_cell: usize,
}

/// Lines of JSON may bring new columns up to the last, so the header is written at the end.
pub struct Table {
    format: Format,
    dialect: Dialect,
    sheet_name: Option<String>,
    folder: PathBuf,
    fields: Vec<Field>,
    input_header: Vec<Cell>,
    /// The input's columns so far, and the place of each name's first, second and further use.
    names: Vec<String>,
    places: HashMap<(String, usize), usize>,
    /// The result's cells come first here, since their number is fixed.
    spool: Spool,
}

const OWN: [&str; 3] = ["status", "error", "usd"];

/// The value at a column's path, or null.
pub fn field<'a>(result: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(result, |value, name| &value[name])
}

/// Whether a spreadsheet can hold this as a date or a time of day. It has no place for a time zone.
fn is_date_or_time(text: &str) -> bool {
    match &*text.replace(|c: char| c.is_ascii_digit(), "0") {
        "0000-00-00" => text.parse::<jiff::civil::Date>().is_ok_and(|date| date.year() >= 1900),
        "00:00" | "00:00:00" => text.parse::<jiff::civil::Time>().is_ok(),
        _ => false,
    }
}

impl Table {
    pub(crate) fn new(
        format: Format,
        folder: &Path,
        fields: Vec<Field>,
        input: Option<InputTable>,
    ) -> io::Result<Self> {
        if let (Format::Xlsx, Some(input)) = (format, &input) {
            sheet::check_fit(input.rows, input.longest_cell)?;
        }
        let (usual, sheet_name) = match input.as_ref().map(|input| &input.origin) {
            // Where Excel writes semicolons, it also expects them.
            Some(Origin::Delimited(b';')) => (b';', None),
            Some(Origin::Sheet(name)) => (b',', Some(name.clone())),
            _ => (b',', None),
        };
        let dialect = Dialect {
            delimiter: if format == Format::Tsv { b'\t' } else { usual },
            has_decimal_comma: input.as_ref().is_some_and(|input| input.has_decimal_comma),
        };
        Ok(Self {
            format,
            dialect,
            sheet_name,
            folder: folder.into(),
            fields,
            input_header: input.map(|input| input.header).unwrap_or_default(),
            names: Vec::new(),
            places: HashMap::new(),
            spool: Spool::new(folder)?,
        })
    }

    pub(crate) fn add(&mut self, job: Option<&JobResult>, carried: &Carried) -> io::Result<()> {
        let (result, status, error) = match job.map(|job| &job.outcome) {
            Some(Outcome::Ok(done)) => (&done.result, "ok", done.caveat().unwrap_or_default()),
            Some(Outcome::Failed { error }) => {
                (&Value::Null, "failed", format!("{}: {}", error.code, error.message))
            }
            None => (&Value::Null, "not_started", String::new()),
        };
        let usd = job.map_or(0.0, |job| job.usage.usd);
        let cell = |own: &Field| match field(result, &own.path) {
            Value::String(text) if own.is_numeric_text && is_date_or_time(text) => {
                Cell::Date(text.clone())
            }
            value => value.into(),
        };
        let mut cells = Vec::from_iter(self.fields.iter().map(cell));
        cells.extend([json!(status), json!(error)].iter().map(Cell::from));
        cells.push(Cell::Number(usd.to_string()));

        let (first, mut uses) = (cells.len(), HashMap::new());
        for (name, cell) in carried {
            let count: &mut usize = uses.entry(name).or_default();
            *count += 1;
            let place = *self.places.entry((name.clone(), *count)).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            });
            cells.resize(cells.len().max(first + place + 1), Cell::default());
            cells[first + place] = cell.clone();
        }
        self.spool.push(&cells)
    }

    /// A name that is taken gets `result.` in front.
    fn header(&self) -> Vec<Cell> {
        let mut taken = HashSet::<String>::from_iter(self.names.iter().map(|it| it.to_lowercase()));
        let mut unique = |mut name: String| {
            while !taken.insert(name.to_lowercase()) {
                name.insert_str(0, "result.");
            }
            name
        };
        let own = OWN.map(|name| unique(name.into()));
        let dotted = |Field { path, .. }: &Field| {
            if path.is_empty() { "result".into() } else { path.join(".") }
        };
        let fields = self.fields.iter().map(dotted).map(unique);
        let carried = self.names.iter().enumerate().map(|(at, name)| {
            self.input_header.get(at).cloned().unwrap_or_else(|| Cell::Text(name.clone()))
        });
        carried.chain(fields.chain(own).map(Cell::Text)).collect()
    }

    pub(crate) fn finish(mut self) -> io::Result<File> {
        self.spool.flush()?;
        let (header, results) = (self.header(), self.fields.len() + OWN.len());
        let width = header.len();
        let rows = self.spool.rows()?.map(|cells| {
            let mut cells = cells?;
            cells.resize(width, Cell::default());
            cells.rotate_left(results);
            Ok(cells)
        });
        let (rows, file) =
            (std::iter::once(Ok(header)).chain(rows), tempfile::tempfile_in(&self.folder)?);
        match self.format {
            Format::Xlsx => sheet::xlsx(rows, self.sheet_name.as_deref(), &file, &self.folder)?,
            _ => delimited::write(rows, &file, self.dialect)?,
        }
        Ok(file)
    }
}
