//! A table's rows as jobs. A box parses all of the file first, so a fault in it costs nothing.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use engine::read::READER_KILLED;
use engine::{Break, Feed, KILLED, Session, Stop, Supervisor};
use ipc::reader::Task;
use ipc::supervisor::BoxEnd;
use ipc::table::{Carried, Cell, Line, MAX_COLUMNS, Origin, Request, find, listed};
use report::{InputTable, Spool};

use super::marks::DecimalMarks;
use super::row::{self, Columns};
use crate::job::invalid;

/// The name of its box in the supervisor's plan.
pub const TABLE_BOX: &str = "(table)";
const TIME: Duration = Duration::from_secs(600);
/// Of all cells as JSON.
const MAX_BYTES: u64 = 4 << 30;

pub(crate) struct Table {
    spool: Spool,
    header: Vec<Cell>,
    names: Vec<String>,
    /// Columns with neither a name nor a value are a margin, and are left out.
    is_used: Vec<bool>,
    origin: Origin,
    marks: DecimalMarks,
    content: Vec<usize>,
    id: Option<usize>,
    labels: Vec<usize>,
    pub(super) total: u64,
    /// In UTF-16 units, as a spreadsheet counts.
    longest_cell: usize,
}

impl Table {
    pub(super) fn load(
        file: File,
        request: &Request,
        columns: &Columns,
        (supervisor, stop): (&Supervisor, &Stop),
        folder: &Path,
    ) -> io::Result<Self> {
        let mut session = Session::start(supervisor, TABLE_BOX, TIME, MAX_BYTES)?;
        let (task, feeding) = (Task::Table(request.clone()), stop.child()?);
        let feed = Feed::start(&mut session, &task, feeding.guard(file, None))?;
        let table = Self::receive(&mut session, columns, stop, folder);
        drop(session);
        if table.is_err() {
            feeding.set();
        }
        match feed.finish() {
            Err(error) if table.is_ok() || error.kind() == io::ErrorKind::IsADirectory => {
                Err(error)
            }
            _ => table,
        }
    }

    fn receive(
        session: &mut Session,
        columns: &Columns,
        stop: &Stop,
        folder: &Path,
    ) -> io::Result<Self> {
        let mut next = || match session.line(true, stop).map(|it| serde_json::from_slice(&it)) {
            Ok(Ok(Line::Error(cause))) => Err(io::Error::other(untrusted::line(&cause))),
            Ok(line) => Ok(line?),
            Err(Break::Ended(BoxEnd::NotLocked(cause) | BoxEnd::NotExecutable(cause))) => {
                Err(io::Error::other(cause))
            }
            Err(Break::Time | Break::Output | Break::Ended(BoxEnd::OutOfMemory)) => {
                Err(io::Error::other("it is too large; split it"))
            }
            Err(Break::Ended(BoxEnd::Exited(KILLED))) => Err(io::Error::other(READER_KILLED)),
            Err(_) => Err(io::Error::other(format!("its reader failed: {}", session.stderr()))),
        };
        let Line::Header { cells: header, origin } = next()? else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let names = Vec::from_iter(header.iter().map(|cell| cell.text().trim().to_owned()));
        let place = |name: &String| find(&names, name).map_err(io::Error::other);
        let mut content = columns.content.iter().map(place).collect::<io::Result<Vec<_>>>()?;
        if content.is_empty() {
            content.extend((0..names.len()).filter(|&at| !names[at].is_empty()));
            if content.len() != 1 {
                let fix = format!("name the column to read with --column; {}", listed(&names));
                return Err(io::Error::other(fix));
            }
        }
        let mut table = Self {
            spool: Spool::new(folder)?,
            is_used: names.iter().map(|name| !name.is_empty()).collect(),
            id: columns.id.as_ref().map(place).transpose()?,
            labels: columns.labels.iter().map(place).collect::<io::Result<_>>()?,
            header,
            names,
            origin,
            marks: DecimalMarks::default(),
            content,
            total: 0,
            longest_cell: 0,
        };
        if let Some(&at) = table.labels.iter().find(|at| table.content.contains(at)) {
            let cause = format!("the model would see its labels: #{} is also a --column", at + 1);
            return Err(io::Error::other(cause));
        } else if !table.labels.is_empty() {
            // The scorer looks for `#3` among the carried cells, so none may move.
            table.is_used.fill(true);
        }
        loop {
            match next()? {
                Line::Row(cells) if cells.len() <= MAX_COLUMNS => table.add(&cells)?,
                Line::End => return table.spool.flush().map(|()| table),
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
    }

    fn add(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.is_used.resize(self.is_used.len().max(cells.len()), false);
        for (cell, is_used) in cells.iter().zip(&mut self.is_used) {
            *is_used |= !cell.is_blank();
            if cell.text().len() > self.longest_cell {
                self.longest_cell = self.longest_cell.max(cell.text().encode_utf16().count());
            }
        }
        self.marks.note(cells);
        self.total += u64::from(self.is_job(cells));
        self.spool.push(cells)
    }

    /// What an output needs to know of it, if at most `limit` of its rows are jobs.
    pub(super) fn describe(&self, limit: Option<u64>) -> InputTable {
        let cells = self.header.iter().zip(&self.is_used);
        let is_comma = |delimiter| self.marks.is_comma(delimiter);
        InputTable {
            origin: self.origin.clone(),
            header: cells.filter(|(_, is_used)| **is_used).map(|(cell, _)| cell.clone()).collect(),
            has_decimal_comma: matches!(self.origin, Origin::Delimited(mark) if is_comma(mark)),
            rows: self.total.min(limit.unwrap_or(u64::MAX)),
            longest_cell: self.longest_cell,
        }
    }

    fn is_job(&self, cells: &[Cell]) -> bool {
        let has_label = |&at: &usize| cells.get(at).is_some_and(|cell| !cell.is_blank());
        self.labels.is_empty() || self.labels.iter().any(has_label)
    }

    /// Each row's id, content and cells.
    pub(super) fn rows(&self) -> io::Result<impl Iterator<Item = RowJob> + Send> {
        let rows = (1u64..).zip(self.spool.rows::<Vec<Cell>>()?);
        Ok(rows.filter_map(|(number, cells)| match cells {
            Ok(cells) => self.is_job(&cells).then(|| self.job(number, cells)),
            Err(error) => Some((number.to_string(), Err(invalid(error.to_string())), Vec::new())),
        }))
    }

    fn job(&self, number: u64, mut cells: Vec<Cell>) -> RowJob {
        let is_shifted = matches!(self.origin, Origin::Delimited(_))
            && !cells.iter().skip(self.names.len()).all(Cell::is_blank);
        cells.resize(self.is_used.len(), Cell::default());
        let names = self.names.iter().cloned().chain(std::iter::repeat(String::new()));
        let mut carried = Carried::from_iter(names.zip(cells));
        let id = self.id.map(|at| carried[at].1.text().trim()).filter(|id| !id.is_empty());
        let id = id.map_or_else(|| number.to_string(), Into::into);
        let content = match is_shifted {
            true => Err(invalid(format!(
                "row {number} has more cells than the header; put quotation marks around a cell that holds the delimiter"
            ))),
            false if self.content.iter().all(|&at| carried[at].1.is_blank()) => {
                Err(invalid(format!("row {number} has nothing in the column to send")))
            }
            false => Ok(row::content(&carried, &self.content)),
        };
        let mut is_used = self.is_used.iter();
        carried.retain(|_| is_used.next() == Some(&true));
        (id, content, carried)
    }
}

pub(super) type RowJob = (String, Result<engine::Content, ipc::job::JobError>, Carried);
