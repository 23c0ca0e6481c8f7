//! From each older format to the present one, in one transaction.

use rusqlite::Connection;

use super::texts::{self, Kind};

/// Before format 5 a job had one reservation at most, and one charge.
const SET_RESERVATIONS_ASIDE: &str = "ALTER TABLE reservations RENAME TO reservations_4";
const TO_SEVERAL_REQUESTS: &str = "
    INSERT INTO reservations (job, owner, day, source, model, amount, is_held)
        SELECT job, owner, day, source, model, amount, 0 FROM reservations_4;
    DROP TABLE reservations_4;
    UPDATE jobs SET unconfirmed = spent WHERE spent > 0 AND input_tokens = 0 AND output_tokens = 0";

pub(super) fn from_format_4(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(SET_RESERVATIONS_ASIDE)?;
    db.execute_batch(
        "ALTER TABLE jobs ADD COLUMN question BLOB;
         ALTER TABLE jobs ADD COLUMN unconfirmed INTEGER NOT NULL DEFAULT 0;
         CREATE TABLE reservations (
             number INTEGER PRIMARY KEY,
             job INTEGER NOT NULL,
             owner INTEGER NOT NULL,
             day TEXT NOT NULL,
             source TEXT NOT NULL,
             model TEXT NOT NULL,
             amount INTEGER NOT NULL,
             is_held INTEGER NOT NULL
         ) STRICT;
         CREATE TABLE parts (
             job INTEGER NOT NULL,
             piece INTEGER NOT NULL,
             pieces INTEGER NOT NULL,
             answer BLOB NOT NULL,
             author TEXT,
             question BLOB NOT NULL,
             finished INTEGER NOT NULL,
             prompt_bytes INTEGER NOT NULL,
             input_tokens INTEGER NOT NULL,
             output_tokens INTEGER NOT NULL,
             spent INTEGER NOT NULL,
             PRIMARY KEY (job, piece)
         ) STRICT, WITHOUT ROWID;
         CREATE INDEX parts_by_answer ON parts (answer);
         PRAGMA user_version = 5",
    )?;
    db.execute_batch(TO_SEVERAL_REQUESTS)
}

pub(super) fn from_format_3(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "ALTER TABLE jobs ADD COLUMN recognition BLOB;
         CREATE INDEX jobs_by_recognition ON jobs (recognition) WHERE recognition IS NOT NULL",
    )?;
    from_format_4(db)
}

pub(super) fn from_format_2(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "ALTER TABLE owners ADD COLUMN budget TEXT;
         CREATE TABLE budgets (name TEXT PRIMARY KEY, spent INTEGER NOT NULL DEFAULT 0) STRICT, WITHOUT ROWID;
         ALTER TABLE jobs ADD COLUMN author TEXT;
         ALTER TABLE jobs ADD COLUMN used INTEGER;
         DROP INDEX jobs_kept;
         CREATE INDEX jobs_kept ON jobs (ifnull(used, finished)) WHERE erased = 0 AND finished IS NOT NULL",
    )?;
    from_format_3(db)
}

/// Has this connection read the answers of format 2, 3 or 4 as if they were migrated.
pub(super) fn view(db: &Connection, format: usize) -> rusqlite::Result<()> {
    db.execute_batch(
        "PRAGMA temp_store = MEMORY;
         CREATE TEMP TABLE parts (job, piece, pieces, answer, author, question, finished, prompt_bytes,
             input_tokens, output_tokens, spent)",
    )?;
    match format {
        2 => db.execute_batch(
            "CREATE TEMP VIEW jobs AS
             SELECT *, NULL AS author, NULL AS used, NULL AS recognition, NULL AS question FROM main.jobs",
        ),
        3 => db.execute_batch(
            "CREATE TEMP VIEW jobs AS SELECT *, NULL AS recognition, NULL AS question FROM main.jobs",
        ),
        _ => db.execute_batch("CREATE TEMP VIEW jobs AS SELECT *, NULL AS question FROM main.jobs"),
    }
}

/// There, results stood in `jobs` and contents in a table of their own. Dropping the old tables zeroes their pages.
pub(super) fn from_format_1(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "DROP INDEX jobs_by_id; DROP INDEX jobs_by_source; DROP INDEX jobs_running;
         DROP INDEX jobs_queued; DROP INDEX jobs_pending; DROP INDEX jobs_parked; DROP INDEX jobs_unerased;
         ALTER TABLE jobs RENAME TO jobs_1; ALTER TABLE spend RENAME TO spend_1;
         ALTER TABLE owners ADD COLUMN budget TEXT",
    )?;
    db.execute_batch(SET_RESERVATIONS_ASIDE)?;
    db.execute_batch(include_str!("schema.sql"))?;
    db.execute_batch(
        "INSERT INTO jobs (number, source, id, capability, sha256, state, owner, starts, asked, received,
             finished, code, input_tokens, output_tokens, spent, delivery, delivery_error, erased)
         SELECT number, source, id, capability, sha256, state, owner, starts, asked, received,
             finished, code, input_tokens, output_tokens, spent, delivery, delivery_error,
             iif(finished IS NOT NULL AND result IS NULL, 2, 0)
         FROM jobs_1;
         INSERT INTO spend SELECT *, 0 FROM spend_1",
    )?;
    db.execute_batch(TO_SEVERAL_REQUESTS)?;
    let mut old = db.prepare(
        "SELECT number, is_text, bytes, result FROM jobs_1 LEFT JOIN contents ON job = number ORDER BY number",
    )?;
    let mut rows = old.query([])?;
    while let Some(row) = rows.next()? {
        let job = row.get(0)?;
        if let Some(is_text) = row.get(1)? {
            let kind = if is_text { Kind::Text } else { Kind::Bytes };
            texts::put(db, job, kind, row.get_ref(2)?.as_blob()?)?;
        }
        if let Some(result) = row.get_ref(3)?.as_str_or_null()? {
            texts::put(db, job, Kind::Result, result.as_bytes())?;
        }
    }
    drop(rows);
    db.execute_batch("DROP TABLE jobs_1; DROP TABLE contents; DROP TABLE spend_1")
}
