//! The jobs of sources: admitted once, queued, started, and delivered until they are taken.

use std::collections::HashSet;
use std::sync::Arc;

use config::MicroUsd;
use ipc::job::{Code, JobError, JobResult, Outcome};
use rusqlite::{Connection, OptionalExtension, params};

use super::texts::{self, Kind};
use super::{Error, Journal, Stored, life, now, owner, reservations, today};
use crate::job::Job;

const HOUR_MS: i64 = 3_600_000;

pub(crate) struct Offer {
    pub(crate) job: Job,
    /// Of the content, or of the whole job where none can be read.
    pub(crate) sha256: String,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    New(i64),
    /// The same job again. If it has finished, its result will be sent again.
    Known,
    Conflict,
}

pub(crate) struct Standing {
    pub(crate) last_hour: u64,
    pub(crate) undelivered: u64,
    pub(crate) spent: MicroUsd,
    pub(crate) spent_by_all: MicroUsd,
}

pub(crate) struct Parcel {
    pub(crate) job: i64,
    pub(crate) id: String,
    pub(crate) result: String,
}

#[derive(Clone)]
pub(crate) enum Delivery {
    Delivered,
    Pending(String),
    Parked(String),
}

impl Journal {
    pub(crate) fn admit(
        &self,
        source: &str,
        offers: &Arc<[Offer]>,
    ) -> Result<Vec<Admission>, Error> {
        let _turn = self.make_room(offers.iter().map(|offer| offer.job.size()).sum())?;
        let (source, offers) = (source.to_owned(), Arc::clone(offers));
        self.writer.write(move |db| offers.iter().map(|offer| admit(db, &source, offer)).collect())
    }

    /// Every queued job of a source, the oldest first.
    pub(crate) fn recover_and_list_queued(&self) -> Result<Vec<Stored>, Error> {
        let folder = self.owner.folder.clone();
        self.writer.write(move |db| {
            owner::recover_dead(db, &folder)?;
            let mut queued = db.prepare_cached(
                "SELECT number, source, id, capability FROM jobs WHERE state = 'queued' AND source IS NOT NULL ORDER BY source, number",
            )?;
            let stored = |(number, source, id, capability)| Stored { number, source, id, capability };
            queued.query_map([], |row| row.try_into().map(stored))?.collect()
        })
    }

    /// Counting the last hour's jobs takes as long as there are jobs, so it is done only on request.
    pub(crate) fn standing(&self, source: &str, count_jobs: bool) -> Result<Standing, Error> {
        let source = source.to_owned();
        self.writer.write_unsynced(move |db| {
            let since = if count_jobs { now() - HOUR_MS } else { i64::MAX };
            let (last_hour, undelivered) = db
                .prepare_cached(
                    "SELECT (SELECT count(*) FROM jobs WHERE source = ?1 AND received > ?2),
                            (SELECT count(*) FROM jobs INDEXED BY jobs_pending WHERE source = ?1 AND delivery = 'pending')
                            + (SELECT count(*) FROM jobs INDEXED BY jobs_parked WHERE source = ?1 AND delivery = 'parked')",
                )?
                .query_row(params![source, since], |row| row.try_into())?;
            let spent = |source| reservations::used_on(db, &today(), source).map(|used| MicroUsd(used.spent));
            Ok(Standing { last_hour, undelivered, spent: spent(Some(&source))?, spent_by_all: spent(None)? })
        })
    }

    /// The source's oldest results that it has not taken, leaving out those in `skip`.
    pub(crate) fn undelivered(
        &self,
        source: &str,
        skip: HashSet<i64>,
        most: usize,
    ) -> Result<Vec<Parcel>, Error> {
        let source = source.to_owned();
        self.writer.write_unsynced(move |db| {
            let mut pending = db.prepare_cached(
                "SELECT number FROM jobs INDEXED BY jobs_pending WHERE source = ?1 AND delivery = 'pending' ORDER BY number",
            )?;
            let numbers = pending.query_map([&source], |row| row.get(0))?;
            numbers.filter(|job| !job.as_ref().is_ok_and(|job| skip.contains(job))).take(most).map(|job| parcel(db, job?)).collect()
        })
    }

    pub(crate) fn mark_deliveries(&self, marks: Vec<(i64, Delivery)>) -> Result<(), Error> {
        self.writer.write_unsynced(move |db| {
            let mut mark = db.prepare_cached(
                "UPDATE jobs SET delivery = ?2, delivery_error = ?3 WHERE number = ?1",
            )?;
            marks.iter().try_for_each(|(job, delivery)| {
                let (state, cause) = match delivery {
                    Delivery::Delivered => ("delivered", None),
                    Delivery::Pending(cause) => ("pending", Some(cause)),
                    Delivery::Parked(cause) => ("parked", Some(cause)),
                };
                mark.execute(params![job, state, cause]).map(drop)
            })
        })
    }

    /// Removes an unfinished job that has cost nothing: one that a stored answer serves, or a
    /// fleet's, which another worker may run.
    pub(crate) fn forget(&self, job: i64) -> Result<(), Error> {
        self.writer.write_unsynced(move |db| {
            if db
                .prepare_cached(
                    "DELETE FROM jobs WHERE number = ?1 AND NOT asked AND finished IS NULL",
                )?
                .execute([job])?
                > 0
            {
                reservations::release(db, job)?;
                texts::delete(db, job, 1 << 24)?;
            }
            Ok(())
        })
    }
}

fn admit(
    db: &Connection,
    source: &str,
    Offer { job, sha256 }: &Offer,
) -> rusqlite::Result<Admission> {
    let known = db
        .prepare_cached("SELECT number, sha256 IS ?3 AND capability = ?4 FROM jobs WHERE id = ?2 AND source = ?1")?
        .query_row([source, &job.id, sha256, &job.capability], |row| <(i64, bool)>::try_from(row));
    match known.optional()? {
        Some((_, false)) => Ok(Admission::Conflict),
        Some((number, true)) => {
            db.prepare_cached(
                "UPDATE jobs SET delivery = 'pending' WHERE number = ?1 AND finished IS NOT NULL",
            )?
            .execute([number])?;
            Ok(Admission::Known)
        }
        None => {
            let number = life::insert(db, Some(source), &job.id, &job.capability, Some(sha256))?;
            match &job.content {
                Ok(content) => texts::put_content(db, number, content)?,
                Err(error) => {
                    life::finish(db, number, Outcome::Failed { error: error.clone() })?;
                }
            }
            Ok(Admission::New(number))
        }
    }
}

fn parcel(db: &Connection, job: i64) -> rusqlite::Result<Parcel> {
    let (id, input, output, spent, unconfirmed): (String, _, _, _, _) = db
        .prepare_cached(
            "SELECT id, input_tokens, output_tokens, spent, unconfirmed FROM jobs WHERE number = ?1",
        )?
        .query_row([job], |row| row.try_into())?;
    let erased = || {
        let error = JobError::transient(
            Code::ResultErased,
            "this job ran earlier, and its result has since been erased",
        );
        untrusted::json::line(&JobResult {
            id: id.clone(),
            outcome: Outcome::Failed { error },
            usage: life::usage(input, output, spent, unconfirmed),
        })
    };
    Ok(Parcel { job, result: texts::text(db, job, Kind::Result)?.unwrap_or_else(erased), id })
}
