//! Room on the disk. A journal that cannot write cannot erase either, so some is always held back.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::statvfs;

const BALLAST: &str = "ballast";
const MOST_BALLAST: u64 = 4 << 20;
/// For the results of the jobs that are under way.
const MARGIN: u64 = 128 << 10;

/// The disk's size, and what is free of it.
fn disk(data_dir: &Path) -> Option<(u64, u64)> {
    let disk = statvfs(data_dir).ok().filter(|disk| disk.f_blocks > 0)?;
    let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    Some((disk.f_blocks.saturating_mul(disk.f_frsize), free.saturating_mul(disk.f_frsize)))
}

/// Whether `bytes` more fit into the log, and the whole log into the journal after that.
pub(super) fn fits(data_dir: &Path, bytes: u64) -> bool {
    let log = fs::metadata(data_dir.join("journal.sqlite-wal")).map_or(0, |log| log.len());
    disk(data_dir).is_none_or(|(_, free)| free >= log + bytes * 9 / 4 + MARGIN)
}

pub(super) fn hold_back(data_dir: &Path) {
    let Some((size, free)) = disk(data_dir) else { return };
    let bytes = MOST_BALLAST.min(size / 8);
    if free > 2 * bytes {
        fill(data_dir, bytes);
    }
}

/// As far as there is room.
fn fill(data_dir: &Path, bytes: u64) {
    let file = File::create_new(data_dir.join(BALLAST));
    let _ = file.and_then(|mut file| io::copy(&mut io::repeat(0).take(bytes), &mut file));
}

pub(super) fn release(data_dir: &Path) {
    let _ = fs::remove_file(data_dir.join(BALLAST));
}

/// The ballast's room, lent for as long as a reader needs a file of shared memory.
pub(super) struct Loan(Cell<Option<(PathBuf, u64)>>);

impl Loan {
    pub(super) fn if_full(data_dir: &Path) -> Self {
        let is_full = disk(data_dir).is_some_and(|(_, free)| free < MARGIN / 2);
        let ballast = fs::metadata(data_dir.join(BALLAST)).ok().filter(|_| is_full);
        ballast.iter().for_each(|_| release(data_dir));
        Self(Cell::new(ballast.map(|it| (data_dir.into(), it.len()))))
    }

    /// The room is left to the next job.
    pub(super) fn forgive(&self) {
        self.0.take();
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|(data_dir, bytes)| fill(&data_dir, bytes));
    }
}
