//! The jobs of `sandcastle run`, read one at a time.

use std::io::{self, Seek};

use engine::{Scope, json_limit};
use ipc::table::{Carried, Cell, Request};
use report::InputTable;
use serde::{Deserialize, Serialize};

use super::lines::{Lines, lines};
use super::row::{Columns, Entry};
use super::table::{RowJob, Table};
use super::{Batch, FileName, Item, Opener, labelled};
use crate::job::{Job, within};

/// Names are those of the supervisor's inputs, in its order. `-` is stdin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inputs {
    Files(Vec<FileName>),
    Lines(String, Columns),
    Table(String, Columns, Request),
    /// Those of the files that a table names. The table is the last input.
    Labelled(Vec<FileName>, String, Columns, Request),
}

/// Inputs that are ready to be gone through, by one batch after another.
pub struct Opened<'a> {
    inputs: &'a Inputs,
    table: Option<Table>,
}

/// `total` is known for all but a stream of lines. A mailbox or an archive counts as one in it.
pub(crate) struct Entries<'a> {
    pub(crate) total: Option<u64>,
    pub(crate) entries: Box<dyn Iterator<Item = Entry> + Send + 'a>,
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot read {}: {error}", untrusted::line(name)))
}

impl<'a> Batch<'a> {
    pub fn open<'i>(&self, inputs: &'i Inputs) -> io::Result<Opened<'i>> {
        let (index, name, columns, request) = match inputs {
            Inputs::Table(name, columns, request) => (0, name, columns, request),
            Inputs::Labelled(files, name, columns, request) => {
                (files.len(), name, columns, request)
            }
            Inputs::Files(_) | Inputs::Lines(..) => return Ok(Opened { inputs, table: None }),
        };
        let links = (&self.engine.supervisor, self.stop);
        let load = |file| Table::load(file, request, columns, links, &self.config.data_dir);
        let table = self.opener().file(index, name).and_then(load).map_err(unreadable(name))?;
        Ok(Opened { inputs, table: Some(table) })
    }

    pub fn input_table(&self, opened: &Opened) -> Option<InputTable> {
        opened.table.as_ref().map(|table| table.describe(self.limit))
    }

    /// With `carries`, each entry has columns for a table.
    pub(super) fn entries(&'a self, opened: &'a Opened, carries: bool) -> io::Result<Entries<'a>> {
        let of_row = |(id, content, carried): RowJob| {
            let scope = Scope { pages: self.paging.pages.clone(), max_parts: None };
            (Item { id, content, scope }, carried)
        };
        let (total, items): (_, Box<dyn Iterator<Item = (Item, Carried)> + Send>) = match opened {
            Opened { table: Some(table), inputs: Inputs::Labelled(files, ..) } => {
                let (total, jobs) =
                    labelled::jobs(table, self.opener().contents(files, self.paging))?;
                (Some(total), Box::new(jobs))
            }
            Opened { table: Some(table), .. } => {
                (Some(table.total), Box::new(table.rows()?.map(of_row)))
            }
            Opened { inputs: Inputs::Files(names), .. } => {
                let items = self.opener().contents(names, self.paging).map(move |item| {
                    let carried = carries.then(|| ("file".into(), Cell::Text(item.id.clone())));
                    (item, carried.into_iter().collect())
                });
                (Some(names.len() as u64), Box::new(items))
            }
            Opened {
                inputs:
                    Inputs::Lines(name, columns)
                    | Inputs::Table(name, columns, _)
                    | Inputs::Labelled(_, name, columns, _),
                ..
            } => {
                let (total, stream) = self.lines(name).map_err(unreadable(name))?;
                let (capability, max_content) = (self.capability, self.max_content());
                let reader =
                    Lines { capability, journal: self.journal, max_content, columns, carries };
                let all = lines(stream, json_limit(max_content));
                let all = all.map(move |(number, line)| reader.job(number, line));
                let jobs = all.filter(|(_, _, carried)| columns.is_job(carried));
                (total.filter(|_| columns.labels.is_empty()), Box::new(jobs.map(of_row)))
            }
        };
        let entry = |(Item { id, content, scope }, carried)| {
            let content = content.and_then(|content| within(content, self.max_content()));
            Entry { job: Job { id, capability: self.capability.clone(), content }, scope, carried }
        };
        let limit = self.limit.unwrap_or(u64::MAX);
        let entries = Box::new(items.take(limit as usize).map(entry));
        Ok(Entries { total: total.map(|total| total.min(limit)), entries })
    }

    fn max_content(&self) -> u64 {
        self.config.capabilities[self.capability].max_content
    }

    fn opener(&self) -> Opener<'a> {
        let capability =
            self.engine.capability(self.capability).expect("the batch's is configured");
        Opener { engine: self.engine, stop: self.stop, capability }
    }

    fn lines(&self, name: &str) -> io::Result<(Option<u64>, Box<dyn io::BufRead + Send>)> {
        let mut file = self.opener().file(0, name)?;
        let mut total = None;
        if file.metadata()?.is_file() {
            let start = file.stream_position()?;
            total = Some(lines(untrusted::decode::stream(&file)?, 64).count() as u64);
            file.seek(io::SeekFrom::Start(start))?;
        }
        Ok((total, untrusted::decode::stream(self.opener().guarded(file)?)?))
    }
}
