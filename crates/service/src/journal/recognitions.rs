//! What OCR has found in a job's document, so that no later job recognises it again. It is erased with the job.

use engine::memory::{Key, Recognitions};
use rusqlite::params;

use super::texts::{self, Kind};
use super::{Error, Journal};

/// So many jobs' findings are put together, since each may have been stopped part of the way.
const MAX_JOBS: u32 = 64;

impl Journal {
    /// The lines that earlier jobs have stored under this key, and those jobs.
    pub(crate) fn recognitions(&self, key: Key) -> Result<(String, Vec<i64>), Error> {
        self.look_up(|db| {
            let mut select = db.prepare_cached(
                "SELECT number FROM jobs WHERE recognition = ?1 ORDER BY number DESC LIMIT ?2",
            )?;
            let jobs: Vec<i64> = select
                .query_map(params![key.0, MAX_JOBS], |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            let mut lines = String::new();
            for &job in &jobs {
                lines += &texts::text(db, job, Kind::Recognition)?.unwrap_or_default();
            }
            Ok((lines, jobs))
        })
    }

    pub(crate) fn add_recognition(&self, job: i64, key: Key, line: String) -> Result<(), Error> {
        self.writer.write_unsynced(move |db| {
            let mut mark = db.prepare_cached(
                "UPDATE jobs SET recognition = ?2 WHERE number = ?1 AND erased = 0",
            )?;
            if mark.execute(params![job, key.0])? > 0 {
                texts::append(db, job, Kind::Recognition, line.as_bytes())?;
            }
            Ok(())
        })
    }
}

/// For an estimate, which stores nothing.
impl Recognitions for Journal {
    fn recall_pages(&self, key: Key) -> String {
        self.recognitions(key).map(|(lines, _)| lines).unwrap_or_default()
    }

    fn keep_pages(&self, _: Key, _: &str) {}
}
