//! The journal's folder and file, and the check of its format.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use rustix::fs::{Access, Mode, OFlags};

use super::{Error, migrate, owner};

const FORMAT: i64 = 5;
const APPLICATION_ID: i64 = 0x5343_4a4c;
/// How long another process may hold the journal before a write gives up.
pub(super) const BUSY_TIME: Duration = Duration::from_secs(30);

const ELSEWHERE: &str = "make it writable, or name another folder, such as a volume, as data_dir in the configuration; if you have no configuration, set XDG_DATA_HOME";

/// How the core opens a file of `data_dir`. Its locks let it follow no link in the last place.
pub(crate) fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NOFOLLOW.bits() as i32);
    options
}

/// Puts the names of the journal and its log on the disk. SQLite tries that too, but opens the
/// folder in a way that the core's locks refuse. Like SQLite, this lets a file system do without it.
pub(super) fn sync_folder(data_dir: &Path) {
    let folder = rustix::fs::open(data_dir, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
    let _ = folder.and_then(rustix::fs::fsync);
}

pub(super) fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("journal.sqlite")
}

/// Whether the journal could be written there. It changes nothing.
pub fn check_folder(data_dir: &Path) -> Result<(), Error> {
    let (journal, folder) = (path(data_dir), data_dir.ancestors().find(|folder| folder.exists()));
    for place in folder.into_iter().chain(journal.exists().then_some(&*journal)) {
        // The mode counts for root too, whose parts have no privilege.
        let is_locked =
            place.starts_with(data_dir) && place.metadata().is_ok_and(|it| it.mode() & 0o200 == 0);
        let access = if is_locked {
            Err(rustix::io::Errno::ACCESS)
        } else {
            rustix::fs::access(place, Access::WRITE_OK)
        };
        access.map_err(|error| {
            Error::at(place, format_args!("the journal cannot be written: {error}; {ELSEWHERE}"))
        })?;
    }
    Ok(())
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
        untrusted::folder::hide_from_git(data_dir);
        std::io::Result::Ok(None)
    };
    match prepare() {
        Ok(refusal) => {
            refusal.map_or_else(|| check_folder(data_dir), |cause| Err(Error::at(data_dir, cause)))
        }
        Err(error) => {
            Err(Error::at(data_dir, format_args!("cannot make data_dir: {error}; {ELSEWHERE}")))
        }
    }
}

pub(super) fn open(data_dir: &Path) -> Result<Connection, Error> {
    let path = path(data_dir);
    // SQLite would make it readable by all, and gives its side files this one's mode. An existing
    // file is left alone: closing any descriptor of it would drop this process's locks on it.
    let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
    let deadline = Instant::now() + BUSY_TIME;
    loop {
        match connect(data_dir) {
            // Two processes that switch a new file to WAL at once get this without any waiting.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            Err(error) => return check_folder(data_dir).and(Err(Error::at(&path, error))),
            Ok(outcome) => return outcome.map_err(|cause| Error::at(&path, cause)),
        }
    }
}

/// The journal as the present format shows it, without a migration. Every write to it fails.
pub(super) fn open_to_read(data_dir: &Path) -> Result<Connection, Error> {
    let failed = |cause| Error::at(&path(data_dir), cause);
    let older = || {
        if path(data_dir).exists() {
            let db = Connection::open(path(data_dir))?;
            db.busy_timeout(BUSY_TIME)?;
            match db.query_row("PRAGMA user_version", [], |row| row.get(0))? {
                // These have no answer yet.
                0 | 1 => {}
                format @ 2..=4 => return migrate::view(&db, format).map(|()| Some(db)),
                _ => return Ok(None),
            }
        }
        let empty = Connection::open_in_memory()?;
        empty.execute_batch(include_str!("schema.sql")).map(|()| Some(empty))
    };
    let db = older().map_err(failed)?.map_or_else(|| open(data_dir), Ok)?;
    db.execute_batch("PRAGMA query_only = ON").map_err(failed)?;
    Ok(db)
}

fn connect(data_dir: &Path) -> rusqlite::Result<Result<Connection, String>> {
    let mut db = Connection::open(path(data_dir))?;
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
    let is_current = match identify(&db)? {
        (0, 0, 0) => {
            // Each text takes a page more than its size.
            db.execute_batch("PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL")?;
            false
        }
        (APPLICATION_ID, 1..FORMAT, _) if owner::any_is_alive(data_dir) => {
            return Ok(Err("an older sandcastle is using it; stop that first".into()));
        }
        (APPLICATION_ID, 1..FORMAT, _) => false,
        (APPLICATION_ID, FORMAT, _) => true,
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
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 2097152",
    )?;
    if !is_current {
        let transaction = db.transaction()?;
        match identify(&transaction)? {
            (_, 0, _) => transaction.execute_batch(include_str!("schema.sql"))?,
            (_, 1, _) => migrate::from_format_1(&transaction)?,
            (_, 2, _) => migrate::from_format_2(&transaction)?,
            (_, 3, _) => migrate::from_format_3(&transaction)?,
            (_, 4, _) => migrate::from_format_4(&transaction)?,
            _ => {}
        }
        transaction.commit()?;
    }
    Ok(Ok(db))
}
