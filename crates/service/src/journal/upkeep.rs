//! The operator's sums over the journal, and their changes to it.

use std::collections::BTreeMap;

use config::MicroUsd;
use ipc::job::Outcome;
use rusqlite::params;
use serde::Serialize;

use super::{Error, Records, erase, life};

/// One source's unfinished business.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Backlog {
    pub queued: u64,
    pub running: u64,
    pub undelivered: u64,
    pub parked: u64,
}

#[derive(Clone, Debug)]
pub struct Spend {
    pub day: String,
    /// `None` for `run`.
    pub source: Option<String>,
    pub model: String,
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// By the usage that answers reported.
    pub confirmed: MicroUsd,
    /// The reservations of requests that may have been billed, and gave no usage.
    pub unconfirmed: MicroUsd,
}

impl Spend {
    /// What counts towards a budget.
    pub fn total(&self) -> MicroUsd {
        self.confirmed + self.unconfirmed
    }
}

#[derive(Clone, Debug, Default)]
pub struct SpendFilter {
    pub from_day: Option<String>,
    pub source: Option<String>,
    pub model: Option<String>,
}

impl Records {
    pub fn backlog(&self) -> Result<BTreeMap<String, Backlog>, Error> {
        self.read(|db| {
            let mut counts = db.prepare_cached(
                "SELECT source, 0, count(*) FROM jobs INDEXED BY jobs_queued WHERE state = 'queued' GROUP BY source UNION ALL
                 SELECT source, 1, count(*) FROM jobs INDEXED BY jobs_running WHERE state = 'running' GROUP BY source UNION ALL
                 SELECT source, 2, count(*) FROM jobs INDEXED BY jobs_pending WHERE delivery = 'pending' GROUP BY source UNION ALL
                 SELECT source, 3, count(*) FROM jobs INDEXED BY jobs_parked WHERE delivery = 'parked' GROUP BY source",
            )?;
            let mut all = BTreeMap::<String, Backlog>::new();
            for row in counts.query_map([], |row| <(Option<String>, usize, u64)>::try_from(row))? {
                if let (Some(source), state, count) = row? {
                    let Backlog { queued, running, undelivered, parked } = all.entry(source).or_default();
                    *[queued, running, undelivered, parked][state] = count;
                }
            }
            Ok(all)
        })
    }

    /// By day, source and model. Open reservations are not in it.
    pub fn spend(&self, filter: &SpendFilter) -> Result<Vec<Spend>, Error> {
        self.read(|db| {
            let mut rows = db.prepare_cached(
                "SELECT day, nullif(source, ''), model, requests, input_tokens, output_tokens, spent - unconfirmed, unconfirmed FROM spend
                 WHERE day >= ifnull(?1, '') AND source = ifnull(?2, source) AND model = ifnull(?3, model)
                 ORDER BY day, source, model",
            )?;
            let spend = |(day, source, model, requests, input_tokens, output_tokens, confirmed, unconfirmed)| Spend {
                day, source, model, requests, input_tokens, output_tokens, confirmed: MicroUsd(confirmed), unconfirmed: MicroUsd(unconfirmed),
            };
            rows.query_map(params![filter.from_day, filter.source, filter.model], |row| row.try_into().map(spend))?.collect()
        })
    }

    /// Every source, capability and model that the journal knows, each with that word.
    pub fn names(&self) -> Result<Vec<(String, String)>, Error> {
        self.read(|db| {
            let mut names = db.prepare_cached(
                "SELECT 'source', source FROM jobs WHERE source IS NOT NULL UNION
                 SELECT 'capability', capability FROM jobs UNION SELECT 'model', model FROM spend",
            )?;
            names.query_map([], |row| row.try_into())?.collect()
        })
    }

    /// Has `serve` send these jobs' results again. Returns how many have one to send.
    pub fn resend(&self, jobs: &[i64]) -> Result<usize, Error> {
        self.read(|db| {
            let transaction = db.unchecked_transaction()?;
            let mut resend = db.prepare_cached(
                "UPDATE jobs SET delivery = 'pending'
                 WHERE number = ?1 AND (delivery = 'parked' OR (delivery IS NOT NULL AND NOT erased))",
            )?;
            let changed = jobs.iter().map(|job| resend.execute([job])).sum::<Result<usize, _>>()?;
            transaction.commit().map(|()| changed)
        })
    }

    /// Ends those of these jobs that are unfinished and whose request has not left. Returns how many.
    pub fn cancel(&self, jobs: &[i64]) -> Result<usize, Error> {
        self.read(|db| {
            let transaction = db.unchecked_transaction()?;
            let mut is_open = db.prepare_cached(
                "SELECT 1 FROM jobs WHERE number = ?1 AND finished IS NULL AND NOT asked",
            )?;
            let mut count = 0;
            for &job in jobs {
                if is_open.exists([job])? {
                    life::finish(db, job, Outcome::Failed { error: life::cancellation() })?;
                    count += 1;
                }
            }
            transaction.commit().map(|()| count)
        })
    }

    /// Erases the texts of those jobs whose source is not waiting. Returns how many.
    pub fn erase(&self, jobs: &[i64]) -> Result<usize, Error> {
        let erased = self.read(|db| erase::erase(db, &self.data_dir, jobs))?;
        if erased > 0 {
            self.loan.forgive();
        }
        Ok(erased)
    }

    /// Empties the log of what was erased. Returns false if a reader prevents that.
    pub fn flush_erased(&self) -> bool {
        erase::flush(&self.db)
    }
}
