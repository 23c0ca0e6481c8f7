//! The journal's folder and file, and the check of its format.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::Error;

const FORMAT: i64 = 1;
const APPLICATION_ID: i64 = 0x5343_4a4c;
/// How long another process may hold the journal before a write gives up.
pub(super) const BUSY_TIME: Duration = Duration::from_secs(30);

pub(super) fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("journal.sqlite")
}

/// Makes `data_dir` exist, with mode 0700.
pub fn prepare_folder(data_dir: &Path) -> Result<(), Error> {
    let prepare = || {
        DirBuilder::new().recursive(true).mode(0o700).create(data_dir)?;
        let metadata = fs::metadata(data_dir)?;
        if metadata.uid() != rustix::process::geteuid().as_raw() {
            return Ok(Some("data_dir belongs to another account; run as that account"));
        }
        if metadata.mode() & 0o077 != 0 {
            // A folder that holds other things may be open for a reason.
            if !path(data_dir).exists() && fs::read_dir(data_dir)?.next().is_some() {
                return Ok(Some(
                    "data_dir is open to others; run `chmod 700` on it, or name a new folder",
                ));
            }
            fs::set_permissions(data_dir, Permissions::from_mode(0o700))?;
        }
        inert::folder::hide_from_git(data_dir);
        std::io::Result::Ok(None)
    };
    match prepare() {
        Ok(refusal) => refusal.map_or(Ok(()), |cause| Err(Error::at(data_dir, cause))),
        Err(error) => Err(Error::at(data_dir, format_args!("cannot make data_dir: {error}"))),
    }
}

pub(super) fn open(data_dir: &Path) -> Result<Connection, Error> {
    let path = path(data_dir);
    // SQLite would make it readable by all, and gives its side files this one's mode. An existing
    // file is left alone: closing any descriptor of it would drop this process's locks on it.
    let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
    let deadline = Instant::now() + BUSY_TIME;
    loop {
        match connect(&path) {
            // Two processes that switch a new file to WAL at once get this without any waiting.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            Err(error) => return Err(Error::at(&path, error)),
            Ok(outcome) => return outcome.map_err(|cause| Error::at(&path, cause)),
        }
    }
}

fn connect(path: &Path) -> rusqlite::Result<Result<Connection, String>> {
    let mut db = Connection::open(path)?;
    db.busy_timeout(BUSY_TIME)?;
    db.set_prepared_statement_cache_capacity(48);
    db.set_transaction_behavior(TransactionBehavior::Immediate);
    let identify = |db: &Connection| {
        db.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| <(i64, i64, i64)>::try_from(row),
        )
    };
    let is_new = match identify(&db)? {
        (0, 0, 0) => true,
        (APPLICATION_ID, FORMAT, _) => false,
        (APPLICATION_ID, other, _) => {
            return Ok(Err(format!(
                "it has format {other}, and this sandcastle reads {FORMAT}; upgrade sandcastle"
            )));
        }
        _ => return Ok(Err("it is not a sandcastle journal".into())),
    };
    // The small cache keeps memory flat as the journal grows; the kernel caches the file anyway.
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 8388608",
    )?;
    if is_new {
        let transaction = db.transaction()?;
        if identify(&transaction)? == (0, 0, 0) {
            transaction.execute_batch(include_str!("schema.sql"))?;
        }
        transaction.commit()?;
    }
    Ok(Ok(db))
}
