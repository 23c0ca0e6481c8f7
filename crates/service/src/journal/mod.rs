//! The journal: every job, result and micro-USD, in one SQLite file that several processes share.
//!
//! A change survives a crash of the process once its method returns. Those on which money or a
//! source depends are on disk by then; the others go with the next of them. `schema.sql` is the format.

mod account;
mod answers;
mod calls;
mod claims;
mod erase;
mod file;
mod handles;
mod life;
mod migrate;
mod owner;
mod parts;
mod query;
mod recognitions;
mod reservations;
mod room;
mod sources;
mod texts;
mod upkeep;
mod writer;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

pub use self::account::{Account, Bill, Budgets, SharedBudget};
pub use self::answers::Effort;
pub(crate) use self::answers::{Found, Past, Since};
pub use self::calls::{CAMPAIGN, OpenCall};
pub(crate) use self::claims::Claim;
pub(crate) use self::file::options as file_options;
pub use self::file::{check_folder, prepare_folder};
pub(crate) use self::life::{Stored, cancellation};
use self::owner::Owner;
pub(crate) use self::parts::PartsOf;
pub use self::query::{Filter, JobRecord, Records};
pub use self::room::ADVICE as FULL_DISK_ADVICE;
pub(crate) use self::sources::{Admission, Delivery, Offer, Parcel};
pub use self::upkeep::{Backlog, Spend, SpendFilter};
use self::writer::Writer;
use engine::{Stop, lock};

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
    data_dir: PathBuf,
    writer: Writer,
    /// For looking answers up while the writer waits for the disk.
    reader: Mutex<Option<rusqlite::Connection>>,
    owner: Owner,
    /// Held from the look at the disk until the job is on it.
    admitting: Mutex<()>,
    claims_awaited: AtomicUsize,
    /// The jobs whose answers were reused since that was last written.
    reused: Mutex<Vec<i64>>,
    /// Counts settlements, for the jobs that wait for room in a budget.
    settlements: Mutex<u64>,
    settled: Condvar,
    /// The models whose last bill in this process was within its reservation.
    proven: Mutex<HashSet<String>>,
    /// Why each thread that waits for a write to succeed does. `None` where a failed write is final.
    stalled: Option<Mutex<Vec<String>>>,
}

impl Journal {
    /// Opens or creates the journal, and recovers what dead owners left unfinished.
    pub fn open(data_dir: &Path) -> Result<Self, Error> {
        room::hold_back(data_dir, 0);
        let mut connection = file::open(data_dir)?;
        let owner = Owner::register(&mut connection, data_dir)?;
        file::sync_folder(data_dir);
        let journal = Self::new(data_dir, connection, owner);
        journal.recover()?;
        Ok(journal)
    }

    /// For looking answers up. Nothing is created, recovered, renewed or erased.
    pub fn open_to_read(data_dir: &Path) -> Result<Self, Error> {
        Ok(Self::new(data_dir, file::open_to_read(data_dir)?, Owner::nobody(data_dir)))
    }

    fn new(data_dir: &Path, connection: rusqlite::Connection, owner: Owner) -> Self {
        Self {
            data_dir: data_dir.into(),
            proven: Mutex::default(),
            admitting: Mutex::default(),
            claims_awaited: AtomicUsize::new(0),
            reused: Mutex::default(),
            writer: Writer::start(connection, file::path(data_dir)),
            reader: Mutex::default(),
            owner,
            settlements: Mutex::new(0),
            settled: Condvar::new(),
            stalled: None,
        }
    }

    /// For a service: from now on, a write that fails, on a full disk for one, is tried until it
    /// succeeds, so that what was paid for is not lost.
    pub fn patient(mut self) -> Self {
        self.stalled = Some(Mutex::default());
        self
    }

    pub(crate) fn persist<T>(
        &self,
        stop: &Stop,
        write: impl Fn() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut outcome = write();
        if let (Err(error), Some(stalled)) = (&outcome, &self.stalled) {
            lock(stalled).push(error.to_string());
            if lock(stalled).len() == 1 {
                untrusted::log::event(
                    "journal_stalled",
                    serde_json::json!({"error": error.to_string()}),
                );
            }
            while outcome.is_err() && stop.sleep(WRITE_AGAIN) {
                outcome = write();
            }
            lock(stalled).pop();
        }
        outcome
    }

    /// For what was paid for, where nobody waits for room: if it is not stored, it is paid for again.
    fn write_paid<T: Send + 'static>(
        &self,
        change: impl Fn(&rusqlite::Connection) -> rusqlite::Result<T> + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let change = Arc::new(change);
        let write = || {
            let change = Arc::clone(&change);
            self.writer.write_unsynced(move |db| change(db))
        };
        write().or_else(|_| {
            room::lend_half(&self.data_dir);
            write()
        })
    }

    pub(crate) fn stall(&self) -> Option<String> {
        lock(self.stalled.as_ref()?)
            .first()
            .map(|cause| format!("the journal cannot be written: {cause}"))
    }

    /// A new job is taken only while there is room to finish it.
    pub(crate) fn make_room(&self, bytes: usize) -> Result<Option<MutexGuard<'_, ()>>, Error> {
        // Small jobs fit into the margin, and may share a commit.
        let turn = (bytes > 4096).then(|| lock(&self.admitting));
        let fits = || room::hold_back(&self.data_dir, bytes as u64);
        if fits() || self.flush_erased() && fits() {
            return Ok(turn);
        }
        Err(Error::at(&self.data_dir, format_args!("the disk is full; {}", room::ADVICE)))
    }

    /// Erases the texts of every job that finished, and was last reused, longer ago than
    /// `retention`, unless its source has not taken the result. Returns how many.
    pub fn erase_older_than(&self, retention: Duration) -> Result<usize, Error> {
        self.renew_reused()?;
        self.writer.alone(|db| erase::erase(db, &self.data_dir, &erase::expired(db, retention)?))
    }

    /// Empties the log of what any process has erased. Returns false if a reader prevents that.
    pub fn flush_erased(&self) -> bool {
        self.writer.alone(|db| Ok(erase::flush(db))).unwrap_or(false)
    }

    /// Does not wait for the writer.
    fn look_up<T>(
        &self,
        read: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let failed = |cause| Error::at(&file::path(&self.data_dir), cause);
        if let Some(db) = self.writer.if_idle() {
            return read(&db).map_err(failed);
        }
        let mut reader = lock(&self.reader);
        let db = reader.take().map_or_else(|| file::open(&self.data_dir), Ok)?;
        read(reader.insert(db)).map_err(failed)
    }

    fn recover(&self) -> Result<(), Error> {
        let folder = self.owner.folder.clone();
        // What a power cut takes back is recovered again.
        self.writer.write_unsynced(move |db| owner::recover_dead(db, &folder))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let _ = self.renew_reused();
    }
}

pub(crate) fn now() -> i64 {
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
