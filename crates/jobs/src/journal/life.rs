//! A job's row, from its admission to the erasing of its content.

use std::time::Duration;

use config::MicroUsd;
use protocol::job::{JobResult, Outcome, Usage};
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};

use super::{Error, Journal, account, now};
use crate::{Content, Job};

/// How many jobs one transaction erases, so that others get their turn.
const ERASE_AT_ONCE: usize = 500;

pub(super) fn digest(job: &Job) -> Option<String> {
    job.content.as_ref().ok().map(|content| format!("{:x}", Sha256::digest(content.bytes())))
}

impl Journal {
    /// Records a job of `run` as started by this process, and returns it with its number.
    pub(crate) fn admit_running(&self, job: Job) -> Result<(i64, Job), Error> {
        let (owner, sha256) = (self.owner.number, digest(&job));
        self.writer.write(move |db| {
            let number = insert(db, None, &job, sha256.as_deref())?;
            start(db, number, owner)?;
            Ok((number, job))
        })
    }

    pub(crate) fn finish(&self, job: i64, outcome: Outcome) -> Result<JobResult, Error> {
        self.writer.write(move |db| {
            // A reservation is still open here only if settling it could not be written.
            account::forfeit(db, job)?;
            finish(db, job, outcome)
        })
    }

    /// Erases the content and result of every job that finished longer ago than `age`, unless its
    /// source still waits for the result. Returns how many.
    pub fn erase_older_than(&self, age: Duration) -> Result<usize, Error> {
        let before = now().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
        let mut total = 0;
        loop {
            let erased = self.writer.write(move |db| erase(db, before))?;
            total += erased;
            if erased < ERASE_AT_ONCE {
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

pub(super) fn start(db: &Connection, job: i64, owner: i64) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE jobs SET state = 'running', owner = ?2, starts = starts + 1 WHERE number = ?1",
    )?
    .execute([job, owner])
    .map(drop)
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

fn erase(db: &Connection, before: i64) -> rusqlite::Result<usize> {
    let mut erase_results = db.prepare_cached(
        "UPDATE jobs SET result = NULL WHERE number IN (
             SELECT number FROM jobs
             WHERE result IS NOT NULL AND finished <= ?1 AND delivery IS NOT 'pending' LIMIT ?2)
         RETURNING number",
    )?;
    let jobs = erase_results.query_map(params![before, ERASE_AT_ONCE], |row| row.get(0))?;
    let jobs = jobs.collect::<Result<Vec<i64>, _>>()?;
    for job in &jobs {
        db.prepare_cached("DELETE FROM contents WHERE job = ?1")?.execute([job])?;
    }
    Ok(jobs.len())
}
