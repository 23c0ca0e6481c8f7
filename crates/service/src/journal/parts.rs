//! The replies to the parts of long documents. Each is stored as it comes, and erased with its job.

use engine::memory::{Answer, IsCurrent, Key};
use rusqlite::{Connection, params};
use serde_json::Value;

use super::answers::{Effort, Found, Since};
use super::texts::{self, Kind};
use super::{Error, Journal, now};

/// Which stored replies count.
#[derive(Clone, Copy)]
pub(crate) enum PartsOf {
    AnyJob(Since),
    /// Jobs that failed for the lack of another part, and whose texts are still kept.
    FailedJobs,
}

struct Candidate {
    job: i64,
    piece: i64,
    pieces: i64,
    author: Option<String>,
    spent: u64,
}

/// The newest first.
fn candidates(db: &Connection, key: Key, which: PartsOf) -> rusqlite::Result<Vec<Candidate>> {
    let (Since { given, used }, of_any_job) = match which {
        PartsOf::AnyJob(since) => (since, true),
        PartsOf::FailedJobs => (Since { given: 0, used: 0 }, false),
    };
    let mut select = db.prepare_cached(
        "SELECT job, piece, pieces, parts.author, parts.spent FROM parts JOIN jobs ON number = job
         WHERE parts.answer = ?1 AND parts.finished >= ?2 AND coalesce(used, jobs.finished, ?3) >= ?3
             AND (?4 OR state = 'failed' AND code != 'result_invalid')
         ORDER BY job DESC",
    )?;
    let candidate =
        |(job, piece, pieces, author, spent)| Candidate { job, piece, pieces, author, spent };
    let rows = select
        .query_map(params![key.0, given, used, of_any_job], |row| row.try_into().map(candidate))?;
    rows.collect()
}

impl Journal {
    pub(crate) fn part(
        &self,
        key: Key,
        which: PartsOf,
        is_current: IsCurrent,
    ) -> Result<Option<Found>, Error> {
        let all = self.look_up(|db| candidates(db, key, which))?;
        let current = all.into_iter().find(|candidate| is_current(candidate.author.as_deref()));
        let Some(Candidate { job, piece, pieces, spent, .. }) = current else { return Ok(None) };
        let json = self.look_up(|db| texts::pieces(db, job, Kind::Parts, piece..piece + pieces))?;
        let reply: Option<Value> = json.and_then(|json| untrusted::json::parse(&json).ok());
        let effort = Effort { millis: 0, usd: config::MicroUsd(spent).usd() };
        Ok(reply.map(|reply| Found { job, done: reply.into(), effort }))
    }

    pub(crate) fn store_part(&self, job: i64, answer: &Answer) -> Result<(), Error> {
        let reply = answer.reply.as_ref().unwrap_or(&Value::Null).to_string();
        let Answer { key, question, charge, bytes, .. } = *answer;
        let author = answer.author.clone();
        self.write_paid(move |db| {
            let pieces = texts::append(db, job, Kind::Parts, reply.as_bytes())?;
            let mut insert = db.prepare_cached(
                "INSERT INTO parts (job, piece, pieces, answer, author, question, finished, prompt_bytes,
                     input_tokens, output_tokens, spent)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
            )?;
            let (piece, count, tokens) = (pieces.start, pieces.end - pieces.start, charge.tokens);
            insert.execute(params![
                job, piece, count, key.0, author, question.0, now(), bytes, tokens.input, tokens.output, charge.usd.0
            ])?;
            Ok(())
        })
    }
}
