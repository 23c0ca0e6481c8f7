//! All that a stranger or a model wrote, stored so that erasing it leaves no copy.
//!
//! SQLite moves rows between pages as a table changes, and leaves their old bytes behind even under
//! `secure_delete`. It never moves the part of a row that overflows its page, and it zeroes that
//! when the row goes. So each text follows a spacer of one page.

use std::ops::Range;

use rusqlite::{Connection, params};

use engine::Content;

/// Small enough to be erased in the room that a full disk leaves.
const PIECE: usize = 32 * 1024;
const PIECE_BITS: u32 = 20;
const JOB_SHIFT: u32 = 24;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text = 0,
    Bytes = 1,
    Result = 2,
    Detail = 3,
    RejectedReply = 4,
    Reply = 5,
    Handles = 6,
    Recognition = 7,
    Parts = 8,
}

fn first_key(job: i64, kind: Kind) -> i64 {
    job << JOB_SHIFT | (kind as i64) << PIECE_BITS
}

pub(super) fn put(db: &Connection, job: i64, kind: Kind, bytes: &[u8]) -> rusqlite::Result<()> {
    insert(db, first_key(job, kind), bytes).map(drop)
}

/// Gives the numbers of the new pieces.
pub(super) fn append(
    db: &Connection,
    job: i64,
    kind: Kind,
    bytes: &[u8],
) -> rusqlite::Result<Range<i64>> {
    let first = first_key(job, kind);
    let mut next = db.prepare_cached(
        "SELECT ifnull(max(key) + 1, ?1) FROM texts WHERE key >= ?1 AND key < ?2",
    )?;
    let key = next.query_row([first, first + (1 << PIECE_BITS)], |row| row.get(0))?;
    Ok(key - first..insert(db, key, bytes)? - first)
}

/// Gives the key after the last piece.
fn insert(db: &Connection, mut key: i64, bytes: &[u8]) -> rusqlite::Result<i64> {
    let page: i64 = db.prepare_cached("PRAGMA page_size")?.query_row([], |row| row.get(0))?;
    let mut insert = db.prepare_cached("INSERT INTO texts VALUES (?1, zeroblob(?2), ?3)")?;
    for piece in bytes.chunks(PIECE).chain(bytes.is_empty().then_some(bytes)) {
        insert.execute(params![key, page, piece])?;
        key += 1;
    }
    Ok(key)
}

fn get(db: &Connection, job: i64, kind: Kind) -> rusqlite::Result<Option<Vec<u8>>> {
    pieces(db, job, kind, 0..1 << PIECE_BITS)
}

/// `None` once the job is marked as erased, though pieces may be left.
pub(super) fn pieces(
    db: &Connection,
    job: i64,
    kind: Kind,
    numbers: Range<i64>,
) -> rusqlite::Result<Option<Vec<u8>>> {
    let mut pieces = db.prepare_cached(
        "SELECT bytes FROM texts WHERE key >= ?1 AND key < ?2
             AND NOT (SELECT erased FROM jobs WHERE number = ?3) ORDER BY key",
    )?;
    let first = first_key(job, kind);
    let mut rows = pieces.query([first + numbers.start, first + numbers.end, job])?;
    let mut whole: Option<Vec<u8>> = None;
    while let Some(row) = rows.next()? {
        whole.get_or_insert_default().extend_from_slice(row.get_ref(0)?.as_blob()?);
    }
    Ok(whole)
}

pub(super) fn text(db: &Connection, job: i64, kind: Kind) -> rusqlite::Result<Option<String>> {
    let text = |bytes| String::from_utf8(bytes).map_err(|error| error.utf8_error().into());
    get(db, job, kind)?.map(text).transpose()
}

pub(super) fn put_content(db: &Connection, job: i64, content: &Content) -> rusqlite::Result<()> {
    let kind = if let Content::Text(_) = content { Kind::Text } else { Kind::Bytes };
    put(db, job, kind, content.bytes())
}

pub(super) fn content(db: &Connection, job: i64) -> rusqlite::Result<Option<Content>> {
    match text(db, job, Kind::Text)? {
        Some(text) => Ok(Some(Content::Text(text))),
        None => Ok(get(db, job, Kind::Bytes)?.map(Content::Bytes)),
    }
}

/// Deletes up to `most` pieces of a job's texts, and returns how many.
pub(super) fn delete(db: &Connection, job: i64, most: usize) -> rusqlite::Result<usize> {
    db.prepare_cached(
        "DELETE FROM texts WHERE key IN (SELECT key FROM texts WHERE key >= ?1 AND key < ?2 LIMIT ?3)",
    )?
    .execute(params![job << JOB_SHIFT, (job + 1) << JOB_SHIFT, most])
}
