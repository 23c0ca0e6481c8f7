//! Reading the journal for the operator, beside any process that is writing it.

use std::path::{Path, PathBuf};

use ipc::job::Usage;
use rusqlite::{Connection, Row, named_params};
use serde::Serialize;
use serde_json::Value;

use super::texts::{self, Kind};
use super::{Error, file, life, owner, room};
use engine::Content;

#[derive(Clone, Debug, Serialize)]
pub struct JobRecord {
    /// The journal's own number for the job. Ids are unique only within a source.
    pub number: i64,
    pub id: String,
    /// `None` for a job of `run`.
    pub source: Option<String>,
    pub capability: String,
    /// `queued`, `running`, `ok` or `failed`.
    pub status: String,
    pub code: Option<String>,
    pub received: String,
    pub finished: Option<String>,
    pub starts: u32,
    pub content_sha256: Option<String>,
    pub usage: Usage,
    /// `pending`, `delivered` or `parked`, once a source's job has finished.
    pub delivery: Option<String>,
    pub delivery_error: Option<String>,
    /// Whether its content and result have been erased.
    pub erased: bool,
}

/// Each field that is set must match.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub number: Option<i64>,
    pub id: Option<String>,
    pub source: Option<String>,
    pub capability: Option<String>,
    pub status: Option<String>,
    pub code: Option<String>,
    pub delivery: Option<String>,
    /// Milliseconds since 1970.
    pub since: Option<i64>,
    /// The last use of its answer counts as its end.
    pub finished_before: Option<i64>,
    pub is_unfinished: bool,
}

pub struct Records {
    pub(super) db: Connection,
    pub(super) data_dir: PathBuf,
    path: PathBuf,
    /// Last, so that it is paid back once the journal is closed.
    pub(super) loan: room::Loan,
}

impl Records {
    /// `None` where no job has ever run; nothing is created then.
    pub fn open(data_dir: &Path) -> Result<Option<Self>, Error> {
        let path = file::path(data_dir);
        if !path.try_exists().map_err(|error| Error::at(&path, error))? {
            return Ok(None);
        }
        Self::open_existing(data_dir).map(Some)
    }

    pub(crate) fn open_existing(data_dir: &Path) -> Result<Self, Error> {
        let loan = room::Loan::if_full(data_dir);
        let mut db = file::open(data_dir)?;
        // So that a crashed process's jobs do not show as running. Reading works without it, on a
        // full disk for one.
        let _ = db.transaction().and_then(|db| {
            owner::recover_dead(&db, &owner::folder(data_dir)).and_then(|()| db.commit())
        });
        Ok(Self { db, data_dir: data_dir.into(), path: file::path(data_dir), loan })
    }

    pub(super) fn read<T>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        read(&self.db).map_err(|error| Error::at(&self.path, error))
    }

    /// The newest jobs first.
    pub fn jobs(&self, filter: &Filter, limit: Option<u32>) -> Result<Vec<JobRecord>, Error> {
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT number, id, source, capability, state, code, received, finished, starts, sha256, input_tokens,
                     output_tokens, spent, delivery, delivery_error, erased > 0, unconfirmed
                 FROM jobs
                 WHERE (:number IS NULL OR number = :number) AND (:id IS NULL OR id = :id)
                     AND (:source IS NULL OR source = :source) AND (:capability IS NULL OR capability = :capability)
                     AND (:status IS NULL OR state = :status) AND (:code IS NULL OR code = :code)
                     AND (:delivery IS NULL OR delivery = :delivery) AND (:since IS NULL OR received >= :since)
                     AND (:before IS NULL OR ifnull(used, finished) <= :before) AND (NOT :open OR finished IS NULL)
                 ORDER BY number DESC LIMIT ifnull(:limit, -1)",
            )?;
            let Filter { number, id, source, capability, status, code, delivery, since, finished_before, is_unfinished } = filter;
            let values = named_params! {
                ":number": number, ":id": id, ":source": source, ":capability": capability, ":status": status,
                ":code": code, ":delivery": delivery, ":since": since, ":before": finished_before, ":limit": limit,
                ":open": is_unfinished,
            };
            select.query_map(values, record)?.collect()
        })
    }

    /// The job's result line, unless it is unfinished or erased.
    pub fn result(&self, job: i64) -> Result<Option<Value>, Error> {
        let line = self.read(|db| texts::text(db, job, Kind::Result))?;
        line.map(|line| {
            untrusted::json::read(line.as_bytes()).map_err(|error| Error::at(&self.path, error))
        })
        .transpose()
    }

    pub fn content(&self, job: i64) -> Result<Option<Content>, Error> {
        self.read(|db| texts::content(db, job))
    }

    /// What a box, a model or a peer said of the job's failure.
    pub fn detail(&self, job: i64) -> Result<Option<String>, Error> {
        self.read(|db| texts::text(db, job, Kind::Detail))
    }

    pub fn rejected_reply(&self, job: i64) -> Result<Option<String>, Error> {
        self.read(|db| texts::text(db, job, Kind::RejectedReply))
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<JobRecord> {
    let time = |millis| {
        jiff::Timestamp::from_millisecond(millis).unwrap_or_default().strftime("%FT%TZ").to_string()
    };
    Ok(JobRecord {
        number: row.get(0)?,
        id: row.get(1)?,
        source: row.get(2)?,
        capability: row.get(3)?,
        status: row.get(4)?,
        code: row.get(5)?,
        received: time(row.get(6)?),
        finished: row.get::<_, Option<i64>>(7)?.map(time),
        starts: row.get(8)?,
        content_sha256: row.get(9)?,
        usage: life::usage(row.get(10)?, row.get(11)?, row.get(12)?, row.get(16)?),
        delivery: row.get(13)?,
        delivery_error: row.get(14)?,
        erased: row.get(15)?,
    })
}
