//! The answers that `run` and `mcp` have paid for: to use again, and to estimate from.

use engine::lock;
use engine::memory::{Answer, IsCurrent, Key};
use ipc::job::{Done, Notes, Quotes};
use rusqlite::{Connection, params};
use serde::Deserialize;
use serde_json::Value;
use untrusted::Untrusted;

use super::texts::{self, Kind};
use super::{Error, Journal, handles, now};

/// So many uses share one write, since a stored answer takes less time than a commit.
const RENEWED_AT_ONCE: usize = 256;

/// The earliest times at which an answer that counts was given, and was last used.
#[derive(Clone, Copy)]
pub(crate) struct Since {
    pub(crate) given: i64,
    pub(crate) used: i64,
}

pub(crate) struct Found {
    pub(super) job: i64,
    /// Its notes hold only what follows from the text, and not how that was read.
    pub(crate) done: Done,
    pub(crate) effort: Effort,
}

/// What an answer took when it was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub millis: u64,
    pub usd: f64,
}

/// One earlier request with the same model and question.
pub(crate) struct Past {
    pub(crate) bytes: u64,
    pub(crate) tokens: providers::Tokens,
    pub(crate) spent: u64,
}

pub(super) fn store(db: &Connection, job: i64, answer: &Answer) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE jobs SET answer = ?2, model = ?3, prompt_bytes = ?4, author = ?5, question = ?6
         WHERE number = ?1",
    )?
    .execute(params![
        job,
        answer.key.0,
        answer.model,
        answer.bytes,
        answer.author,
        answer.question.0
    ])?;
    let reply = answer.reply.as_ref().map(|reply| serde_json::json!({"result": reply}).to_string());
    reply.map_or(Ok(()), |reply| texts::put(db, job, Kind::Reply, reply.as_bytes()))
}

/// A job with an answer to the question.
struct Candidate {
    job: i64,
    author: Option<String>,
    effort: Effort,
}

/// The newest for each author, the newest first.
fn candidates(db: &Connection, key: Key, since: Since) -> rusqlite::Result<Vec<Candidate>> {
    let mut select = db.prepare_cached(
        "SELECT max(number), author, finished - received, spent FROM jobs
         WHERE answer = ?1 AND finished >= ?2 AND ifnull(used, finished) >= ?3
         GROUP BY author ORDER BY 1 DESC",
    )?;
    let rows = select.query_map(params![key.0, since.given, since.used], |row| {
        let (job, author, millis, spent) = <(i64, Option<String>, i64, u64)>::try_from(row)?;
        let effort = Effort { millis: millis.max(0) as u64, usd: config::MicroUsd(spent).usd() };
        Ok(Candidate { job, author, effort })
    })?;
    rows.collect()
}

/// What is used again of a stored result or reply.
#[derive(Deserialize)]
struct Stored {
    result: Value,
    quotes: Option<Quotes>,
}

fn load(db: &Connection, job: i64) -> rusqlite::Result<Option<Done>> {
    let line = match texts::text(db, job, Kind::Reply)? {
        None => texts::text(db, job, Kind::Result)?,
        reply => reply,
    };
    let stored = line.and_then(|line| untrusted::json::read(line.as_bytes()).ok());
    let hidden =
        handles::of_job(db, job)?.into_iter().map(|(handle, text)| (handle, Untrusted::new(text)));
    Ok(stored.map(|Stored { result, quotes }| Done {
        notes: Notes { quotes, ..Notes::default() },
        hidden: hidden.collect(),
        ..result.into()
    }))
}

impl Journal {
    /// The newest answer under this key.
    pub(crate) fn answer(
        &self,
        key: Key,
        since: Since,
        is_current: IsCurrent,
    ) -> Result<Option<Found>, Error> {
        let all = self.look_up(|db| candidates(db, key, since))?;
        let current = all.into_iter().find(|candidate| is_current(candidate.author.as_deref()));
        let Some(Candidate { job, effort, .. }) = current else { return Ok(None) };
        Ok(self.look_up(|db| load(db, job))?.map(|done| Found { job, done, effort }))
    }

    /// Has the answer's `retention` start anew.
    pub(crate) fn note_use(&self, found: &Found) {
        let mut reused = lock(&self.reused);
        reused.push(found.job);
        let is_due = reused.len().is_multiple_of(RENEWED_AT_ONCE);
        drop(reused);
        if is_due {
            // What fails is tried again with the next ones, and before anything is erased.
            let _ = self.renew_reused();
        }
    }

    pub(super) fn renew_reused(&self) -> Result<(), Error> {
        let mut reused = lock(&self.reused);
        if reused.is_empty() {
            return Ok(());
        }
        self.renew(reused.clone())?;
        reused.clear();
        Ok(())
    }

    /// Has the `retention` of these jobs start anew.
    pub(crate) fn renew(&self, jobs: Vec<i64>) -> Result<(), Error> {
        self.writer.write_unsynced(move |db| {
            let mut renew = db.prepare_cached("UPDATE jobs SET used = ?2 WHERE number = ?1")?;
            jobs.iter().try_for_each(|&job| renew.execute([job, now()]).map(drop))
        })
    }

    /// The newest first.
    pub(crate) fn past(&self, question: Key) -> Result<Vec<Past>, Error> {
        self.writer.alone(|db| {
            let mut select = db.prepare_cached(
                "SELECT prompt_bytes, input_tokens, output_tokens, spent FROM (
                     SELECT number, question, prompt_bytes, input_tokens, output_tokens, spent FROM jobs UNION ALL
                     SELECT job, question, prompt_bytes, input_tokens, output_tokens, spent FROM parts)
                 WHERE question = ?1 AND input_tokens > 0 ORDER BY number DESC LIMIT 1000",
            )?;
            let past = |(bytes, input, output, spent)| Past {
                bytes,
                tokens: providers::Tokens { input, output },
                spent,
            };
            select.query_map([question.0], |row| row.try_into().map(past))?.collect()
        })
    }
}
