//! Who is asking which question, among all threads and processes that share the journal.
//!
//! A claim is a lock on the byte of an empty file that the question's key names. So it costs no
//! write, and ends with its holder however that dies.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering;
use std::time::Duration;

use engine::Stop;
use engine::memory::Key;

use super::{Journal, file};

const FILE: &str = "asking.lock";
const FIRST_WAIT: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// Dropping it lets the next job go on that has the same question.
pub(crate) struct Claim {
    _lock: File,
}

impl Journal {
    /// Whether a job of this process is waiting for a claim.
    pub(crate) fn awaits_claim(&self) -> bool {
        self.claims_awaited.load(Ordering::SeqCst) > 0
    }

    /// Waits until nobody else is asking this, or fails at the stop.
    pub(crate) fn claim(&self, key: Key, stop: &Stop) -> io::Result<Claim> {
        let path = self.data_dir.join(FILE);
        let file = file::options().write(true).create(true).truncate(false).open(path)?;
        let offset = key.0[..7].iter().fold(0, |offset, &byte| offset << 8 | i64::from(byte));
        let mut wait = FIRST_WAIT;
        while !sys::lock::try_byte(&file, offset)? {
            self.claims_awaited.fetch_add(1, Ordering::SeqCst);
            let goes_on = stop.sleep(wait);
            self.claims_awaited.fetch_sub(1, Ordering::SeqCst);
            if !goes_on {
                return Err(io::ErrorKind::Interrupted.into());
            }
            wait = LONGEST_WAIT.min(2 * wait);
        }
        Ok(Claim { _lock: file })
    }
}
