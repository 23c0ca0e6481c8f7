//! A row of the input on its way to the output.

use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use engine::Content;
use ipc::job::JobResult;
use ipc::table::{Cell, find};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::journal::Effort;

/// The input's own columns, which are never sent. A name may come twice.
pub type Carried = Vec<(String, Cell)>;

pub(crate) struct Entry {
    pub(crate) job: Job,
    pub(crate) carried: Carried,
}

pub struct Row {
    pub id: String,
    pub carried: Carried,
    /// `None` for a job that never started.
    pub result: Option<JobResult>,
    pub effort: Effort,
}

/// Which columns make a job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Columns {
    pub content: Vec<String>,
    pub id: Option<String>,
    /// A row that has none of these is no job.
    pub labels: Vec<String>,
}

impl Columns {
    /// A line that could not be read has no fields, and stays a job so that its fault is told.
    pub(super) fn is_job(&self, carried: &Carried) -> bool {
        let names = Vec::from_iter(carried.iter().map(|(name, _)| name));
        let has_label =
            |name: &String| find(&names, name).is_ok_and(|at| !carried[at].1.is_blank());
        self.labels.is_empty() || carried.is_empty() || self.labels.iter().any(has_label)
    }
}

/// One cell is the content as it is. Several get their columns' names.
pub(super) fn content(carried: &Carried, places: &[usize]) -> Content {
    let cells = places.iter().map(|&at| &carried[at]).filter(|(_, cell)| !cell.is_blank());
    let parts = cells.map(|(name, cell)| match places.len() {
        1 => cell.text().into(),
        _ => format!("{name}: {}", cell.text()),
    });
    Content::Text(Vec::from_iter(parts).join("\n"))
}

/// Rows on disk, in a file without a name.
pub(super) struct Spool(BufWriter<std::fs::File>);

impl Spool {
    pub(super) fn new(folder: &std::path::Path) -> io::Result<Self> {
        Ok(Self(BufWriter::new(tempfile::tempfile_in(folder)?)))
    }

    pub(super) fn push(&mut self, cells: &[Cell]) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, cells)?;
        self.0.write_all(b"\n")
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    /// From the start, of what has been flushed.
    pub(super) fn rows(&self) -> io::Result<impl Iterator<Item = io::Result<Vec<Cell>>> + Send> {
        let mut file = self.0.get_ref();
        file.rewind()?;
        Ok(BufReader::new(file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}
