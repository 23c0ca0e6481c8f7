//! A row of the input on its way to the output.

use engine::{Content, Scope};
use ipc::job::JobResult;
use ipc::table::{Carried, find};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::journal::Effort;

pub(crate) struct Entry {
    pub(crate) job: Job,
    pub(crate) scope: Scope,
    pub(crate) carried: Carried,
}

pub struct Row {
    pub id: String,
    pub carried: Carried,
    /// `None` for a job that never started.
    pub result: Option<JobResult>,
    pub effort: Effort,
}

impl Row {
    /// `None` if the job never started.
    pub fn line(&self) -> Option<String> {
        self.result.as_ref().map(|result| report::line(result, &self.carried))
    }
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
