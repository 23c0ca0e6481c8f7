//! Who runs a job, and what becomes of the job when that process dies.
//!
//! An owner is alive exactly while it holds a file lock. Unlike a pid, that cannot be reused, and
//! it means the same in every namespace.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use ipc::job::{Code, JobError, Outcome};
use rusqlite::Connection;

use super::{Error, file, life, reservations};

const MOST_STARTS: u32 = 3;

pub(super) fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("owners")
}

pub(super) struct Owner {
    pub(super) number: i64,
    pub(super) folder: PathBuf,
    lock: Option<File>,
}

impl Owner {
    /// For a process that runs no job.
    pub(super) fn nobody(data_dir: &Path) -> Self {
        Self { number: 0, folder: folder(data_dir), lock: None }
    }

    pub(super) fn register(db: &mut Connection, data_dir: &Path) -> Result<Self, Error> {
        let folder = folder(data_dir);
        let mut register = || -> Result<_, Box<dyn std::error::Error>> {
            // The row matters only to later changes, and their sync covers it.
            db.execute_batch("PRAGMA synchronous = NORMAL")?;
            // Locked before the row is committed, so that nobody sees the one without the other.
            let transaction = db.transaction()?;
            transaction.execute("INSERT INTO owners DEFAULT VALUES", [])?;
            let number = transaction.last_insert_rowid();
            fs::create_dir_all(&folder)?;
            let lock =
                file::options().write(true).create(true).open(folder.join(number.to_string()))?;
            lock.lock()?;
            transaction.commit()?;
            db.execute_batch("PRAGMA synchronous = FULL")?;
            Ok((number, lock))
        };
        let (number, lock) = register().map_err(|error| Error::at(data_dir, error))?;
        Ok(Self { number, folder, lock: Some(lock) })
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if self.lock.is_some() {
            let _ = fs::remove_file(self.folder.join(self.number.to_string()));
        }
    }
}

/// In doubt an owner is alive: recovering a live one's job could run it twice.
fn is_dead(lock: &Path) -> bool {
    match file::options().read(true).open(lock) {
        Ok(file) => !matches!(
            file.try_lock_shared(),
            Err(TryLockError::WouldBlock | TryLockError::Error(_))
        ),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

pub(super) fn any_is_alive(data_dir: &Path) -> bool {
    fs::read_dir(folder(data_dir)).into_iter().flatten().flatten().any(|it| !is_dead(&it.path()))
}

pub(super) fn recover_dead(db: &Connection, folder: &Path) -> rusqlite::Result<()> {
    let mut all = db.prepare_cached("SELECT number FROM owners")?;
    for owner in all.query_map([], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
        let lock = folder.join(owner.to_string());
        if is_dead(&lock) {
            recover(db, owner)?;
            let _ = fs::remove_file(lock);
        }
    }
    Ok(())
}

fn recover(db: &Connection, owner: i64) -> rusqlite::Result<()> {
    let mut running = db.prepare_cached(
        "SELECT number, asked, starts, source IS NOT NULL FROM jobs WHERE state = 'running' AND owner = ?1
         UNION ALL SELECT number, 0, 0, 0 FROM jobs WHERE state = 'queued' AND source IS NULL AND owner = ?1",
    )?;
    let jobs = running.query_map([owner], |row| <(i64, bool, u32, bool)>::try_from(row))?;
    for (job, asked, starts, has_source) in jobs.collect::<Result<Vec<_>, _>>()? {
        let message = match () {
            () if asked => {
                "sandcastle crashed after the request may have left, so it is not sent again"
            }
            () if starts >= MOST_STARTS => {
                "sandcastle crashed during each of this job's three starts"
            }
            () if !has_source => "sandcastle crashed before the job ended",
            () => {
                reservations::release(db, job)?;
                life::requeue(db, job)?;
                continue;
            }
        };
        reservations::forfeit(db, job)?;
        life::finish(
            db,
            job,
            Outcome::Failed { error: JobError::transient(Code::Interrupted, message) },
        )?;
    }
    db.prepare_cached("DELETE FROM owners WHERE number = ?1")?.execute([owner]).map(drop)
}
