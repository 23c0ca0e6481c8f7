//! Erasing, in steps that fit into a full disk and that a crash cannot leave half done: a job is
//! marked first, and its texts go after.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params};

use super::{file, now, room, texts};

/// How many jobs, or pieces of text, one transaction takes: usually, and on a full disk.
const STEPS: [usize; 2] = [128, 2];

/// The jobs that finished, and whose answer was last used, longer ago than `age`. One whose source
/// has not taken its result stays.
pub(super) fn expired(db: &Connection, age: Duration) -> rusqlite::Result<Vec<i64>> {
    let before = now().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
    db.prepare_cached(
        "SELECT number FROM jobs INDEXED BY jobs_kept
         WHERE erased = 0 AND finished IS NOT NULL AND ifnull(used, finished) <= ?1
             AND ifnull(delivery, 'delivered') = 'delivered'",
    )?
    .query_map([before], |row| row.get(0))?
    .collect()
}

/// Erases those of `jobs` that have finished and whose source is not waiting. Returns how many.
pub(super) fn erase(db: &Connection, data_dir: &Path, jobs: &[i64]) -> rusqlite::Result<usize> {
    let mut count = 0;
    match in_steps(db, jobs, STEPS[0], &mut count) {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => {
            room::release(data_dir);
            flush(db);
            in_steps(db, jobs, STEPS[1], &mut count)?
        }
        other => other?,
    }
    Ok(count)
}

fn in_steps(db: &Connection, jobs: &[i64], step: usize, count: &mut usize) -> rusqlite::Result<()> {
    for jobs in jobs.chunks(step) {
        *count += commit(db, || jobs.iter().map(|&job| mark(db, job)).sum::<Result<usize, _>>())?;
    }
    let mut marked = db.prepare_cached("SELECT number FROM jobs WHERE erased = 1 LIMIT ?1")?;
    loop {
        let jobs = marked.query_map([step], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()?;
        if jobs.is_empty() {
            break;
        }
        commit(db, || delete_texts(db, &jobs, step))?;
    }
    while *count > 0 && commit(db, || shrink(db, step))? > 0 {}
    Ok(())
}

/// The log starts over after each step, so that it needs room for one only.
fn commit<T>(db: &Connection, change: impl FnOnce() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let transaction = db.unchecked_transaction()?;
    let outcome = change()?;
    transaction.commit()?;
    let _ = db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
    Ok(outcome)
}

fn mark(db: &Connection, job: i64) -> rusqlite::Result<usize> {
    let marked = db.prepare_cached(
        "UPDATE jobs SET erased = 1, answer = NULL, recognition = NULL, delivery = nullif(delivery, 'parked')
         WHERE number = ?1 AND finished IS NOT NULL AND (erased = 0 OR delivery = 'parked')
             AND delivery IS NOT 'pending'",
    )?
    .execute([job])?;
    if marked > 0 {
        db.prepare_cached("DELETE FROM parts WHERE job = ?1")?.execute([job])?;
    }
    Ok(marked)
}

fn delete_texts(db: &Connection, jobs: &[i64], mut pieces: usize) -> rusqlite::Result<()> {
    for &job in jobs {
        pieces -= texts::delete(db, job, pieces)?;
        if pieces == 0 {
            break;
        }
        db.prepare_cached("UPDATE jobs SET erased = 2 WHERE number = ?1")?.execute(params![job])?;
    }
    Ok(())
}

/// Gives free pages back to the disk, and returns how many.
fn shrink(db: &Connection, step: usize) -> rusqlite::Result<usize> {
    let mut vacuum = db.prepare("PRAGMA incremental_vacuum")?;
    vacuum.query_map([], |_| Ok(1))?.take(step * 16).sum()
}

/// Until the write-ahead log is emptied, it still holds what was erased. Returns false if another
/// process keeps that from happening now.
pub(super) fn flush(db: &Connection) -> bool {
    // While it waits for a reader, such as a backup, nobody can write.
    let _ = db.busy_timeout(Duration::from_secs(1));
    let is_busy = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    let _ = db.busy_timeout(file::BUSY_TIME);
    is_busy == Ok(false)
}
