//! Room on the disk. A journal that cannot write cannot erase either, so some is always held back.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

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
    let path = data_dir.join(BALLAST);
    let Some((size, free)) = (!path.exists()).then(|| disk(data_dir)).flatten() else { return };
    let bytes = MOST_BALLAST.min(size / 8);
    if free > 2 * bytes
        && let Ok(mut file) = File::create_new(&path)
        && io::copy(&mut io::repeat(0).take(bytes), &mut file).is_err()
    {
        release(data_dir);
    }
}

pub(super) fn release(data_dir: &Path) {
    let _ = fs::remove_file(data_dir.join(BALLAST));
}

/// Even reading the journal takes a file of shared memory.
pub(super) fn release_if_full(data_dir: &Path) {
    if disk(data_dir).is_some_and(|(_, free)| free < MARGIN / 2) {
        release(data_dir);
    }
}
