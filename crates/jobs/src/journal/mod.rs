//! The journal: every job, result and micro-USD, in one SQLite file that several processes share.
//!
//! Each change is on disk before its method returns. `schema.sql` is the format.

mod account;
mod file;
mod life;
mod owner;
mod query;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};

pub use self::account::{Account, Budgets};
pub use self::file::prepare_folder;
use self::owner::Owner;
pub use self::query::{Filter, JobRecord, Records};
use self::writer::Writer;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

impl Error {
    fn at(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

/// The journal, open for a process that runs jobs.
pub struct Journal {
    writer: Writer,
    owner: Owner,
    /// Counts settlements, for the jobs that wait for room in a budget.
    settlements: Mutex<u64>,
    settled: Condvar,
}

impl Journal {
    /// Opens or creates the journal, and recovers what dead owners left unfinished.
    pub fn open(data_dir: &Path) -> Result<Self, Error> {
        let mut connection = file::open(data_dir)?;
        let owner = Owner::register(&mut connection, data_dir)?;
        let writer = Writer::start(connection, file::path(data_dir));
        let journal = Self { writer, owner, settlements: Mutex::new(0), settled: Condvar::new() };
        journal.recover()?;
        Ok(journal)
    }

    fn recover(&self) -> Result<(), Error> {
        let folder = self.owner.folder.clone();
        self.writer.write(move |db| owner::recover_dead(db, &folder))
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// The UTC day, as `YYYY-MM-DD`.
pub fn today() -> String {
    jiff::Timestamp::now().strftime("%F").to_string()
}

#[cfg(test)]
mod tests;
