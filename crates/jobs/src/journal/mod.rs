//! The journal: every job, result and micro-USD, in one SQLite file that several processes share.
//!
//! Each change is on disk before its method returns. `schema.sql` is the format.

mod account;
mod calls;
mod file;
mod life;
mod owner;
mod query;
mod sources;
mod upkeep;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

pub use self::account::{Account, Budgets};
pub use self::calls::{CAMPAIGN, OpenCall};
pub use self::file::prepare_folder;
use self::owner::Owner;
pub use self::query::{Filter, JobRecord, Records};
pub(crate) use self::sources::{Admission, Delivery, Offer, Parcel, Queued};
pub use self::upkeep::{Backlog, Spend, SpendFilter};
use self::writer::Writer;
use crate::Stop;

const WRITE_AGAIN: Duration = Duration::from_millis(500);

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
    /// How many threads wait for a write to succeed. `None` where a failed write is final.
    stalled: Option<AtomicUsize>,
}

impl Journal {
    /// Opens or creates the journal, and recovers what dead owners left unfinished.
    pub fn open(data_dir: &Path) -> Result<Self, Error> {
        let mut connection = file::open(data_dir)?;
        let owner = Owner::register(&mut connection, data_dir)?;
        let writer = Writer::start(connection, file::path(data_dir));
        let journal = Self {
            writer,
            owner,
            settlements: Mutex::new(0),
            settled: Condvar::new(),
            stalled: None,
        };
        journal.recover()?;
        Ok(journal)
    }

    /// For a service: from now on, a write that fails, on a full disk for one, is tried until it
    /// succeeds, so that what was paid for is not lost.
    pub fn patient(self) -> Self {
        Self { stalled: Some(AtomicUsize::new(0)), ..self }
    }

    pub(crate) fn persist<T>(
        &self,
        stop: &Stop,
        write: impl Fn() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut outcome = write();
        if let (Err(error), Some(stalled)) = (&outcome, &self.stalled) {
            if stalled.fetch_add(1, Ordering::SeqCst) == 0 {
                inert::log::event(
                    "journal_stalled",
                    serde_json::json!({"error": error.to_string()}),
                );
            }
            while outcome.is_err() && stop.sleep(WRITE_AGAIN) {
                outcome = write();
            }
            stalled.fetch_sub(1, Ordering::SeqCst);
        }
        outcome
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.stalled.as_ref().is_some_and(|stalled| stalled.load(Ordering::SeqCst) > 0)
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
    day_before(Duration::ZERO)
}

/// The UTC day of this long ago.
pub fn day_before(age: Duration) -> String {
    jiff::Timestamp::now().checked_sub(age).unwrap_or_default().strftime("%F").to_string()
}

#[cfg(test)]
mod tests;
