//! The operator's sums over the journal, and their changes to it.

use std::collections::BTreeMap;
use std::time::Duration;

use protocol::job::Usage;
use rusqlite::{Connection, params};
use serde::Serialize;

use super::{Error, Records, file, life};

/// One source's unfinished business.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Backlog {
    pub queued: u64,
    pub running: u64,
    pub undelivered: u64,
    pub parked: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Spend {
    pub day: String,
    /// `None` for `run`.
    pub source: Option<String>,
    pub model: String,
    pub requests: u64,
    #[serde(flatten)]
    pub usage: Usage,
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
                "SELECT day, nullif(source, ''), model, requests, input_tokens, output_tokens, spent FROM spend
                 WHERE day >= ifnull(?1, '') AND source = ifnull(?2, source) AND model = ifnull(?3, model)
                 ORDER BY day, source, model",
            )?;
            let spend = |(day, source, model, requests, input, output, spent)| Spend { day, source, model, requests, usage: life::usage(input, output, spent) };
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
        self.change_each(jobs, |db, job| {
            db.prepare_cached("UPDATE jobs SET delivery = 'pending' 
                 WHERE number = ?1 AND (delivery = 'parked' OR (delivery IS NOT NULL AND result IS NOT NULL))")?
                .execute([job])
        })
    }

    /// Erases the contents and results of those jobs whose source is not waiting. Returns how many.
    pub fn erase(&self, jobs: &[i64]) -> Result<usize, Error> {
        self.change_each(jobs, life::erase_one)
    }

    /// Until the write-ahead log is emptied, it still holds what was erased. Returns false if
    /// another process keeps that from happening now.
    pub fn flush_erased(&self) -> bool {
        // While it waits for a reader, such as a backup, nobody can write.
        let _ = self.db.busy_timeout(Duration::from_secs(1));
        let is_busy = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        let _ = self.db.busy_timeout(file::BUSY_TIME);
        is_busy == Ok(false)
    }

    fn change_each(
        &self,
        jobs: &[i64],
        change: impl Fn(&Connection, i64) -> rusqlite::Result<usize>,
    ) -> Result<usize, Error> {
        let in_one_go = |jobs: &[i64]| {
            let transaction = self.db.unchecked_transaction()?;
            let changed = jobs
                .iter()
                .map(|&job| change(&transaction, job))
                .sum::<rusqlite::Result<usize>>()?;
            transaction.commit().map(|()| changed)
        };
        self.read(|_| jobs.chunks(life::CHANGE_AT_ONCE).map(in_one_go).sum())
    }
}
