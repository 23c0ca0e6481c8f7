//! A job's row, from its admission to the erasing of its content.

use config::MicroUsd;
use engine::Content;
use ipc::job::{Code, JobError, JobResult, Outcome, Usage};
use rusqlite::{Connection, params};

use super::texts::{self, Kind};
use super::{Bill, Error, Journal, answers, handles, now, reservations};
use crate::job::Job;
use engine::memory::Answer;

/// An unfinished job that the journal has.
pub(crate) struct Stored {
    pub(crate) number: i64,
    pub(crate) source: Option<String>,
    pub(crate) id: String,
    pub(crate) capability: String,
}

pub(crate) fn cancellation() -> JobError {
    JobError::transient(Code::Cancelled, "the operator cancelled the job")
}

impl Journal {
    /// Records a job without a source as started by this process. Its content is not stored, since
    /// no other process would take the job up.
    pub(crate) fn admit_running(&self, job: &Job) -> Result<Stored, Error> {
        let sha256 = job.content.as_ref().ok().map(|content| crate::job::digest(content.bytes()));
        drop(self.make_room(0)?);
        let (id, capability, owner) = (job.id.clone(), job.capability.clone(), self.owner.number);
        self.writer.write_unsynced(move |db| {
            let number = insert(db, None, &id, &capability, sha256.as_deref())?;
            start(db, number, owner)?;
            Ok(Stored { number, source: None, id: id.clone(), capability: capability.clone() })
        })
    }

    /// Takes a queued job for this process. False if it is no longer queued.
    pub(crate) fn start(&self, job: i64) -> Result<bool, Error> {
        let owner = self.owner.number;
        self.writer.write_unsynced(move |db| start(db, job, owner))
    }

    /// The content of a source's job.
    pub(crate) fn content(&self, job: i64) -> Result<Option<Content>, Error> {
        self.look_up(|db| texts::content(db, job))
    }

    /// Queues a running job again, without counting this start. Refuses one that may have been
    /// billed. A job of `run` keeps its owner, since no other process would take it up.
    pub(crate) fn postpone(&self, job: i64) -> Result<bool, Error> {
        self.writer.write_unsynced(move |db| {
            let mut postpone = db.prepare_cached(
                "UPDATE jobs SET state = 'queued', owner = iif(source IS NULL, owner, NULL), starts = starts - 1
                 WHERE number = ?1 AND NOT asked AND state = 'running'",
            )?;
            Ok(postpone.execute([job])? > 0)
        })
    }

    /// `door` owns the handles of a job without a source.
    pub(crate) fn finish(
        &self,
        (job, door): (&Stored, &str),
        outcome: Outcome,
        bill: Bill,
        answer: Option<Answer>,
    ) -> Result<JobResult, Error> {
        let (number, source) = (job.number, job.source.as_deref().unwrap_or(door).to_owned());
        let change = move |db: &Connection| {
            for &(reservation, charge) in &bill.unrecorded {
                reservations::settle(db, (number, reservation), charge)?;
            }
            answer.iter().try_for_each(|answer| answers::store(db, number, answer))?;
            if let Outcome::Ok(done) = &outcome {
                handles::store(db, (number, &source), &done.hidden)?;
            }
            finish(db, number, outcome.clone())
        };
        // A source must never get two different results.
        if job.source.is_some() {
            return self.writer.write(change);
        }
        self.write_paid(change)
    }

    /// Whether the same job has failed before at its provider, without being billed.
    pub(crate) fn was_rejected(&self, job: &Stored) -> bool {
        let find = |db: &Connection| {
            db.prepare_cached(
                "SELECT 1 FROM jobs AS this JOIN jobs AS earlier USING (id, capability, sha256)
                 WHERE this.number = ?1 AND earlier.source IS NULL
                     AND earlier.code = 'provider_error' AND NOT earlier.asked",
            )?
            .exists([job.number])
        };
        self.look_up(find).unwrap_or(false)
    }

    /// Those of these jobs that the operator has cancelled.
    pub(crate) fn cancelled(&self, jobs: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let find = |db: &Connection| {
            let mut find =
                db.prepare_cached("SELECT 1 FROM jobs WHERE number = ?1 AND code = 'cancelled'")?;
            Ok(jobs.into_iter().filter(|&job| find.exists([job]) == Ok(true)).collect())
        };
        self.writer.alone(find).unwrap_or_default()
    }
}

pub(super) fn insert(
    db: &Connection,
    source: Option<&str>,
    id: &str,
    capability: &str,
    sha256: Option<&str>,
) -> rusqlite::Result<i64> {
    db
        .prepare_cached(
            "INSERT INTO jobs (source, id, capability, sha256, state, received) VALUES (?1, ?2, ?3, ?4, 'queued', ?5)",
        )?
        .insert(params![source, id, capability, sha256, now()])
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

pub(super) fn usage(input_tokens: u64, output_tokens: u64, spent: u64, unconfirmed: u64) -> Usage {
    Usage { input_tokens, output_tokens, usd: MicroUsd(spent).usd(), unconfirmed: unconfirmed > 0 }
}

/// The result takes its id and its usage from the job's row, never from a box or a model.
pub(super) fn finish(db: &Connection, job: i64, outcome: Outcome) -> rusqlite::Result<JobResult> {
    reservations::release(db, job)?;
    let (id, input, output, spent, unconfirmed, is_cancelled) = db
        .prepare_cached(
            "SELECT id, input_tokens, output_tokens, spent, unconfirmed, finished IS NOT NULL FROM jobs WHERE number = ?1",
        )?
        .query_row([job], |row| row.try_into())?;
    if is_cancelled {
        return Ok(JobResult {
            id,
            outcome: Outcome::Failed { error: cancellation() },
            usage: Usage::default(),
        });
    }
    let (state, code) = match &outcome {
        Outcome::Ok { .. } => ("ok", None),
        Outcome::Failed { error } => ("failed", Some(error.code.to_string())),
    };
    let result = JobResult { id, outcome, usage: usage(input, output, spent, unconfirmed) };
    db.prepare_cached(
        "UPDATE jobs SET state = ?2, code = ?3, finished = ?4, owner = NULL,
             delivery = iif(source IS NULL, NULL, 'pending')
         WHERE number = ?1",
    )?
    .execute(params![job, state, code, now()])?;
    texts::put(db, job, Kind::Result, untrusted::json::line(&result).as_bytes())?;
    if let Outcome::Failed { error } = &result.outcome {
        let rejected = error.detail.as_ref().and_then(|detail| detail.rejected.as_ref());
        let rejected = rejected.map(|text| text.raw()).filter(|text| !text.is_empty());
        for (kind, text) in [(Kind::Detail, error.cause()), (Kind::RejectedReply, rejected)] {
            text.map_or(Ok(()), |text| texts::put(db, job, kind, text.as_bytes()))?;
        }
    }
    Ok(result)
}
