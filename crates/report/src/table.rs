//! The cells of a table of results: the input's columns, the result's fields, and how each job ended.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use ipc::job::JobResult;
use ipc::table::{Carried, Cell, Origin};

use crate::delimited::{self, Dialect};
use crate::rows::{Field, Layout, OWN, Row};
use crate::{Format, Spool, sheet};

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
    layout: Layout,
    input_header: Vec<Cell>,
    /// The input's columns so far, and the place of each name's first, second and further use.
    names: Vec<String>,
    places: HashMap<(String, usize), usize>,
    /// The result's cells come first here, since their number is fixed.
    spool: Spool,
}

impl Table {
    pub(crate) fn new(
        format: Format,
        folder: &Path,
        layout: Layout,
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
            layout,
            input_header: input.map(|input| input.header).unwrap_or_default(),
            names: Vec::new(),
            places: HashMap::new(),
            spool: Spool::new(folder)?,
        })
    }

    pub(crate) fn add(&mut self, job: Option<&JobResult>, carried: &Carried) -> io::Result<()> {
        let (mut input, mut uses) = (Vec::new(), HashMap::new());
        for (name, cell) in carried {
            let count: &mut usize = uses.entry(name).or_default();
            *count += 1;
            let place = *self.places.entry((name.clone(), *count)).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            });
            input.resize(input.len().max(place + 1), Cell::default());
            input[place] = cell.clone();
        }
        let mut has_doubts = false;
        for mut row in self.layout.rows(job) {
            has_doubts |= !row.marked.is_empty();
            row.cells.extend_from_slice(&input);
            self.spool.push(&row)?;
        }
        self.layout.is_reviewed |= has_doubts;
        Ok(())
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
        let own = &OWN[..OWN.len() - usize::from(!self.layout.is_reviewed)];
        let own = Vec::from_iter(own.iter().map(|&name| unique(name.into())));
        let dotted = |Field { path, .. }: &Field| {
            if path.is_empty() { "result".into() } else { path.join(".") }
        };
        let fields = self.layout.fields.iter().map(dotted).map(unique);
        let carried = self.names.iter().enumerate().map(|(at, name)| {
            self.input_header.get(at).cloned().unwrap_or_else(|| Cell::Text(name.clone()))
        });
        carried.chain(fields.chain(own).map(Cell::Text)).collect()
    }

    pub(crate) fn finish(mut self) -> io::Result<File> {
        self.spool.flush()?;
        let (header, results) = (self.header(), self.layout.fields.len() + OWN.len());
        let (width, carried) = (header.len(), self.names.len());
        let rows = self.spool.rows()?.map(|row| {
            let Row { mut cells, marked } = row?;
            cells.resize(results + carried, Cell::default());
            cells.rotate_left(results);
            cells.truncate(width);
            Ok(Row { cells, marked: marked.iter().map(|column| carried + column).collect() })
        });
        let rows = std::iter::once(Ok(Row { cells: header, marked: Vec::new() })).chain(rows);
        let file = tempfile::tempfile_in(&self.folder)?;
        match self.format {
            Format::Xlsx => sheet::xlsx(rows, self.sheet_name.as_deref(), &file, &self.folder)?,
            _ => delimited::write(rows, &file, self.dialect)?,
        }
        Ok(file)
    }
}
