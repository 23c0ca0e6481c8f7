//! The jobs of `sandcastle run`, read one at a time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;

use engine::{Content, json_limit};
use ipc::job::{Code, JobError};
use ipc::table::Cell;
use serde::{Deserialize, Serialize};
use untrusted::read::ReadError;

use super::Batch;
use super::lines::{Lines, lines};
use super::row::{Columns, Entry};
use super::table::{Parts, Table};
use crate::job::{Job, too_large, within};

/// Names are those of the supervisor's inputs, in its order. `-` is stdin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inputs {
    Files(Vec<String>),
    Lines(String, Columns),
    Table(String, Columns),
}

/// Inputs that are ready to be gone through, by one batch after another.
pub struct Opened<'a> {
    inputs: &'a Inputs,
    pub(super) table: Option<Table>,
}

/// `total` is known for all but a stream of lines.
pub(crate) struct Entries<'a> {
    pub(crate) total: Option<u64>,
    pub(crate) entries: Box<dyn Iterator<Item = Entry> + Send + 'a>,
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot read {}: {error}", untrusted::line(name)))
}

impl<'a> Batch<'a> {
    pub fn open<'i>(&self, inputs: &'i Inputs) -> io::Result<Opened<'i>> {
        let Inputs::Table(name, columns) = inputs else {
            return Ok(Opened { inputs, table: None });
        };
        let links = (&self.engine.supervisor, self.stop);
        let load = |file| Table::load(file, columns, links, &self.config.data_dir);
        let table = self.file(0, name).and_then(load).map_err(unreadable(name))?;
        Ok(Opened { inputs, table: Some(table) })
    }

    /// With `carries`, each entry has columns for a table.
    pub(super) fn entries(&'a self, opened: &'a Opened, carries: bool) -> io::Result<Entries<'a>> {
        let (total, parts): (_, Box<dyn Iterator<Item = Parts> + Send>) = match opened {
            Opened { table: Some(table), .. } => (Some(table.total), Box::new(table.rows()?)),
            Opened { inputs: Inputs::Files(names), .. } => {
                let parts = names.iter().enumerate();
                let parts = parts.map(move |(index, name)| self.file_parts(index, name, carries));
                (Some(names.len() as u64), Box::new(parts))
            }
            Opened {
                inputs: Inputs::Lines(name, columns) | Inputs::Table(name, columns), ..
            } => {
                let (total, stream) = self.lines(name).map_err(unreadable(name))?;
                let (capability, max_content) = (self.capability, self.max_content());
                let reader = Lines { capability, max_content, columns, carries };
                let all = lines(stream, json_limit(max_content));
                (total, Box::new(all.map(move |(number, line)| reader.parts(number, line))))
            }
        };
        let entry = |(id, content, carried): Parts| {
            let content = content.and_then(|content| within(content, self.max_content()));
            Entry { job: Job { id, capability: self.capability.clone(), content }, carried }
        };
        let limit = self.limit.unwrap_or(u64::MAX);
        let entries = Box::new(parts.take(limit as usize).map(entry));
        Ok(Entries { total: total.map(|total| total.min(limit)), entries })
    }

    fn max_content(&self) -> u64 {
        self.config.capabilities[self.capability].max_content
    }

    fn file(&self, index: usize, name: &str) -> io::Result<File> {
        if name == "-" {
            Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
        } else {
            self.engine.supervisor.open_input(index)
        }
    }

    /// A regular file never keeps a stop waiting, and is read on after one for the rows that are left.
    fn guarded(&self, file: File) -> io::Result<Box<dyn Read + Send>> {
        Ok(if file.metadata()?.is_file() {
            Box::new(file)
        } else {
            Box::new(self.stop.guard(file, None))
        })
    }

    fn file_parts(&self, index: usize, name: &str, carries: bool) -> Parts {
        let read = || {
            let file = self.file(index, name)?;
            untrusted::read::refuse_if_larger(&file, self.max_content())?;
            untrusted::read::bounded(self.guarded(file)?, self.max_content())
        };
        let content = read().map(Content::from_file).map_err(|error| match error {
            ReadError::TooLarge(limit) => too_large(limit),
            other => {
                JobError::permanent(Code::InvalidJob, format!("cannot read the file: {other}"))
            }
        });
        let id = if name == "-" { "stdin" } else { name };
        let carried = carries.then(|| ("file".into(), Cell::Text(id.into())));
        (id.into(), content, carried.into_iter().collect())
    }

    fn lines(&self, name: &str) -> io::Result<(Option<u64>, Box<dyn io::BufRead + Send>)> {
        let mut file = self.file(0, name)?;
        let mut total = None;
        if file.metadata()?.is_file() {
            let start = file.stream_position()?;
            total = Some(lines(untrusted::decode::stream(&file)?, 64).count() as u64);
            file.seek(io::SeekFrom::Start(start))?;
        }
        Ok((total, untrusted::decode::stream(self.guarded(file)?)?))
    }
}
