//! The answers that `run` has paid for: to use again, and to estimate from.

use engine::memory::{Answer, Key};
use ipc::job::Done;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use super::texts::{self, Kind};
use super::{Error, Journal};

/// What an answer took when it was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub millis: u64,
    pub usd: f64,
}

/// One earlier request of a capability.
pub(crate) struct Past {
    pub(crate) model: String,
    pub(crate) bytes: u64,
    pub(crate) tokens: providers::Tokens,
    pub(crate) spent: u64,
}

pub(super) fn store(db: &Connection, job: i64, answer: &Answer) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE jobs SET answer = ?2, model = ?3, prompt_bytes = ?4 WHERE number = ?1",
    )?
    .execute(params![job, answer.key.0, answer.model, answer.bytes])?;
    let reply = answer.reply.as_ref().map(|reply| serde_json::json!({"result": reply}).to_string());
    reply.map_or(Ok(()), |reply| texts::put(db, job, Kind::Reply, reply.as_bytes()))
}

fn find(db: &Connection, key: Key, since: i64) -> rusqlite::Result<Option<(Done, Effort)>> {
    let mut newest = db.prepare_cached(
        "SELECT number, max(finished - received, 0), spent FROM jobs
         WHERE answer = ?1 AND finished >= ?2 ORDER BY number DESC LIMIT 1",
    )?;
    let found = newest.query_row(params![key.0, since], |row| <(i64, u64, u64)>::try_from(row));
    let Some((job, millis, spent)) = found.optional()? else { return Ok(None) };
    let line = match texts::text(db, job, Kind::Reply)? {
        None => texts::text(db, job, Kind::Result)?,
        reply => reply,
    };
    let done = |line: String| {
        let Value::Object(mut notes) = untrusted::json::read(line.as_bytes()).ok()? else {
            return None;
        };
        let result = notes.shift_remove("result")?;
        notes.retain(|field, _| !["id", "status", "usage"].contains(&&**field));
        Some((
            Done { result, notes, hidden: Vec::new() },
            Effort { millis, usd: config::MicroUsd(spent).usd() },
        ))
    };
    Ok(line.and_then(done))
}

impl Journal {
    /// The newest answer under this key, of those stored from `since` on.
    pub(crate) fn answer(&self, key: Key, since: i64) -> Result<Option<(Done, Effort)>, Error> {
        self.look_up(|db| find(db, key, since))
    }

    /// The newest first.
    pub(crate) fn past(&self, capability: &str) -> Result<Vec<Past>, Error> {
        self.writer.alone(|db| {
            let mut select = db.prepare_cached(
                "SELECT model, prompt_bytes, input_tokens, output_tokens, spent FROM jobs
                 WHERE capability = ?1 AND model IS NOT NULL AND input_tokens > 0
                 ORDER BY number DESC LIMIT 1000",
            )?;
            let past = |(model, bytes, input, output, spent)| Past {
                model,
                bytes,
                tokens: providers::Tokens { input, output },
                spent,
            };
            select.query_map([capability], |row| row.try_into().map(past))?.collect()
        })
    }
}
