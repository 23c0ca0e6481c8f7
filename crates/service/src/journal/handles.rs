//! The texts that results hold handles for. They are erased with their job.

use std::collections::BTreeMap;

use engine::Content;
use ipc::job::JobError;
use rusqlite::{Connection, OptionalExtension, params};
use untrusted::Untrusted;

use super::texts::{self, Kind};
use super::{Error, Journal, Records};

pub(super) fn store(
    db: &Connection,
    (job, source): (i64, &str),
    hidden: &[(String, Untrusted)],
) -> rusqlite::Result<()> {
    if hidden.is_empty() {
        return Ok(());
    }
    let mut insert = db.prepare_cached("INSERT INTO handles VALUES (?1, ?2, ?3)")?;
    hidden
        .iter()
        .try_for_each(|(handle, _)| insert.execute(params![handle, job, source]).map(drop))?;
    let all = BTreeMap::from_iter(hidden.iter().map(|(handle, text)| (handle, text.raw())));
    texts::put(db, job, Kind::Handles, untrusted::json::line(&all).as_bytes())
}

/// `source` is `None` for the operator, who may see them all.
fn find(db: &Connection, handle: &str, source: Option<&str>) -> rusqlite::Result<Option<String>> {
    let job = db
        .prepare_cached(
            "SELECT job FROM handles WHERE handle = ?1 AND source = ifnull(?2, source)",
        )?
        .query_row(params![handle, source], |row| row.get(0));
    let all = job.optional()?.map(|job| of_job(db, job)).transpose()?;
    Ok(all.and_then(|mut all| all.remove(handle)))
}

/// The text of each of the job's handles.
pub(super) fn of_job(db: &Connection, job: i64) -> rusqlite::Result<BTreeMap<String, String>> {
    let all = texts::text(db, job, Kind::Handles)?;
    Ok(all.and_then(|all| serde_json::from_str(&all).ok()).unwrap_or_default())
}

impl Journal {
    /// Another source's handle is answered like one that never was.
    pub(crate) fn content_of(&self, handle: &str, source: &str) -> Result<Content, JobError> {
        let text = self.look_up(|db| find(db, handle, Some(source)))?;
        text.map(Content::Text).ok_or_else(|| {
            crate::job::invalid("this source has no such handle, or its text was erased")
        })
    }
}

impl Records {
    pub fn reveal(&self, handle: &str) -> Result<Option<String>, Error> {
        self.read(|db| find(db, handle, None))
    }
}
