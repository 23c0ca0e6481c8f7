//! A job's row, from its admission to the erasing of its content.

use std::sync::Arc;
use std::time::Duration;

use config::MicroUsd;
use protocol::job::{JobResult, Outcome, Usage};
use rusqlite::{Connection, params};

use super::{Error, Journal, account, now};
use crate::{Content, Job};

/// How many jobs one transaction changes, so that others get their turn.
pub(super) const CHANGE_AT_ONCE: usize = 500;

impl Journal {
    /// Records a job of `run` as started by this process, and returns its number.
    pub(crate) fn admit_running(&self, job: &Arc<Job>) -> Result<i64, Error> {
        let (owner, sha256) = (
            self.owner.number,
            job.content.as_ref().ok().map(|content| crate::job::digest(content.bytes())),
        );
        let job = Arc::clone(job);
        self.writer.write(move |db| {
            let number = insert(db, None, &job, sha256.as_deref())?;
            start(db, number, owner)?;
            Ok(number)
        })
    }

    pub(crate) fn finish(&self, job: i64, outcome: Outcome) -> Result<JobResult, Error> {
        self.writer.write(move |db| {
            // A reservation is still open here only if settling it could not be written.
            account::forfeit(db, job)?;
            finish(db, job, outcome.clone())
        })
    }

    /// Erases the content and result of every job that finished longer ago than `age`, unless its
    /// source has not taken the result. Returns how many.
    pub fn erase_older_than(&self, age: Duration) -> Result<usize, Error> {
        let before = now().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
        let mut total = 0;
        loop {
            let erased = self.writer.write(move |db| erase(db, before))?;
            total += erased;
            if erased < CHANGE_AT_ONCE {
                return Ok(total);
            }
        }
    }
}

pub(super) fn insert(
    db: &Connection,
    source: Option<&str>,
    job: &Job,
    sha256: Option<&str>,
) -> rusqlite::Result<i64> {
    let number = db
        .prepare_cached(
            "INSERT INTO jobs (source, id, capability, sha256, state, received) VALUES (?1, ?2, ?3, ?4, 'queued', ?5)",
        )?
        .insert(params![source, job.id, job.capability, sha256, now()])?;
    if let Ok(content) = &job.content {
        db.prepare_cached("INSERT INTO contents (job, is_text, bytes) VALUES (?1, ?2, ?3)")?
            .execute(params![number, matches!(content, Content::Text(_)), content.bytes()])?;
    }
    Ok(number)
}

/// Says whether the job was still queued.
pub(super) fn start(db: &Connection, job: i64, owner: i64) -> rusqlite::Result<bool> {
    db.prepare_cached(
        "UPDATE jobs SET state = 'running', owner = ?2, starts = starts + 1 WHERE number = ?1 AND state = 'queued'",
    )?
    .execute([job, owner]).map(|changed| changed > 0)
}

pub(super) fn requeue(db: &Connection, job: i64) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE jobs SET state = 'queued', owner = NULL WHERE number = ?1")?
        .execute([job])
        .map(drop)
}

pub(super) fn usage(input_tokens: u64, output_tokens: u64, spent: u64) -> Usage {
    Usage { input_tokens, output_tokens, usd: MicroUsd(spent).usd() }
}

/// The result takes its id and its usage from the job's row, never from a box or a model.
pub(super) fn finish(db: &Connection, job: i64, outcome: Outcome) -> rusqlite::Result<JobResult> {
    let (id, input, output, spent) = db
        .prepare_cached(
            "SELECT id, input_tokens, output_tokens, spent FROM jobs WHERE number = ?1",
        )?
        .query_row([job], |row| row.try_into())?;
    let (state, code) = match &outcome {
        Outcome::Ok { .. } => ("ok", None),
        Outcome::Failed { error } => ("failed", Some(error.code.to_string())),
    };
    let result = JobResult { id, outcome, usage: usage(input, output, spent) };
    db.prepare_cached(
        "UPDATE jobs SET state = ?2, code = ?3, result = ?4, finished = ?5, owner = NULL,
             delivery = iif(source IS NULL, NULL, 'pending')
         WHERE number = ?1",
    )?
    .execute(params![job, state, code, inert::json::line(&result), now()])?;
    Ok(result)
}

/// Parked results are kept too, until the operator resends or prunes them.
fn erase(db: &Connection, before: i64) -> rusqlite::Result<usize> {
    let mut old = db.prepare_cached(
        "SELECT number FROM jobs
         WHERE result IS NOT NULL AND finished <= ?1 AND ifnull(delivery, 'delivered') = 'delivered' LIMIT ?2",
    )?;
    let jobs = old
        .query_map(params![before, CHANGE_AT_ONCE], |row| row.get(0))?
        .collect::<Result<Vec<i64>, _>>()?;
    jobs.into_iter().map(|job| erase_one(db, job)).sum()
}

pub(super) fn erase_one(db: &Connection, job: i64) -> rusqlite::Result<usize> {
    let erased = db
        .prepare_cached(
            "UPDATE jobs SET result = NULL, delivery = nullif(delivery, 'parked')
             WHERE number = ?1 AND (result IS NOT NULL OR delivery = 'parked') AND delivery IS NOT 'pending'",
        )?
        .execute([job])?;
    if erased > 0 {
        db.prepare_cached("DELETE FROM contents WHERE job = ?1")?.execute([job])?;
    }
    Ok(erased)
}
