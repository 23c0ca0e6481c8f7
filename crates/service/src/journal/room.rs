//! Room on the disk. A journal that cannot write cannot erase either, so some is always held back.

use std::cell::Cell;
use std::fs;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use rustix::fs::statvfs;

use super::file;

const BALLAST: &str = "ballast";
const MOST_BALLAST: u64 = 4 << 20;
/// For the results of the jobs that are under way.
const MARGIN: u64 = 128 << 10;

/// Erasing would make room too, but the next run would then pay for every answer again.
pub const ADVICE: &str = "free some of it, or move the data folder to a larger disk and set `data_dir`; the stored answers then need not be paid for again";

/// The disk's size, and what is free of it.
fn disk(data_dir: &Path) -> Option<(u64, u64)> {
    let disk = statvfs(data_dir).ok().filter(|disk| disk.f_blocks > 0)?;
    let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    Some((disk.f_blocks.saturating_mul(disk.f_frsize), free.saturating_mul(disk.f_frsize)))
}

/// Makes the ballast whole, on which the answers under way depend. Returns false, and changes
/// nothing, unless `bytes` more then fit into the log, and the whole log into the journal.
pub(super) fn hold_back(data_dir: &Path, bytes: u64) -> bool {
    let Some((size, free)) = disk(data_dir) else { return true };
    let length = |name| fs::metadata(data_dir.join(name)).map_or(0, |file| file.len());
    let missing = ballast_for(size).saturating_sub(length(BALLAST));
    let fits = free >= missing + length("journal.sqlite-wal") + bytes * 9 / 4 + MARGIN;
    if fits && missing > 0 {
        fill(data_dir, ballast_for(size));
    }
    fits
}

fn ballast_for(disk_size: u64) -> u64 {
    MOST_BALLAST.min(disk_size / 8)
}

/// As far as there is room.
fn fill(data_dir: &Path, bytes: u64) {
    let file =
        file::options().write(true).create(true).truncate(false).open(data_dir.join(BALLAST));
    let _ = file.and_then(|mut file| {
        let missing = bytes.saturating_sub(file.seek(io::SeekFrom::End(0))?);
        io::copy(&mut io::repeat(0).take(missing), &mut file)
    });
}

/// Frees up to half of the ballast, for answers that were paid for.
pub(super) fn lend_half(data_dir: &Path) {
    let half = disk(data_dir).map_or(0, |(size, _)| ballast_for(size) / 2);
    if let Ok(file) = file::options().write(true).open(data_dir.join(BALLAST))
        && file.metadata().is_ok_and(|ballast| ballast.len() > half)
    {
        let _ = file.set_len(half);
    }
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
