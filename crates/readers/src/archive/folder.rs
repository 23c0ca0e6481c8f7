//! An archive that stands for a folder: each of its files becomes a document of its own.
//!
//! Each such document has limits of its own. So that an archive of many packed files cannot multiply
//! them, its archives, gzip files and zipped office files share one allowance.

use std::io;

use document::Fault;

use super::{Allowance, Archive, MAX_DEPTH, MAX_HELD, Member, gzip, is_archive, zip};
use crate::reading::MAX_UNPACKED;

pub(super) const MAX_FOLDER_ENTRIES: usize = 100_000;
/// It may unpack to so many times its size, if that is more than a document may.
const MAX_RATIO: u64 = 200;

/// Gives `each` the name and the content of every file.
/// The fault is the whole archive's, and may come after some of its members.
pub(crate) fn members(
    bytes: &[u8],
    max_bytes: u64,
    passwords: &[String],
    each: impl FnMut(&str, Result<Vec<u8>, Fault>) -> io::Result<()>,
) -> io::Result<Result<(), Fault>> {
    let room = MAX_UNPACKED.max(MAX_RATIO.saturating_mul(bytes.len() as u64));
    members_within(bytes, (room, max_bytes), passwords, each)
}

pub(super) fn members_within(
    bytes: &[u8],
    (room, max_bytes): (u64, u64),
    passwords: &[String],
    mut each: impl FnMut(&str, Result<Vec<u8>, Fault>) -> io::Result<()>,
) -> io::Result<Result<(), Fault>> {
    let mut outer = Allowance { room, member: max_bytes, entries: MAX_FOLDER_ENTRIES };
    let mut inner = Allowance { room, member: MAX_HELD, entries: MAX_FOLDER_ENTRIES };
    let mut archive = match Archive::open(bytes, passwords, &mut outer) {
        Ok(archive) => archive,
        Err(fault) => return Ok(Err(fault)),
    };
    loop {
        match archive.next(&mut outer) {
            Ok(Some(Member { name, content })) => {
                let weighed = |file: Vec<u8>| weigh(&file, 0, passwords, &mut inner).map(|()| file);
                each(&name, content.and_then(weighed))?;
            }
            end => return Ok(end.map(drop)),
        }
    }
}

/// Spends what reading this file would unpack, and keeps nothing. It fails only if that is too
/// much, since the file's own reading names any other fault.
fn weigh(
    file: &[u8],
    depth: usize,
    passwords: &[String],
    allowance: &mut Allowance,
) -> Result<(), Fault> {
    match unpack(file, depth, passwords, allowance) {
        Err(Fault::TooLarge) => Err(Fault::TooLarge),
        _ => Ok(()),
    }
}

fn unpack(
    file: &[u8],
    depth: usize,
    passwords: &[String],
    allowance: &mut Allowance,
) -> Result<(), Fault> {
    let weigh_member = |content: Vec<u8>, allowance: &mut Allowance| {
        allowance.member -= content.len() as u64;
        let outcome = weigh(&content, depth + 1, passwords, allowance);
        allowance.member += content.len() as u64;
        outcome
    };
    if depth == MAX_DEPTH {
        Ok(())
    } else if is_archive(file) {
        let mut archive = Archive::open(file, passwords, allowance)?;
        while let Some(Member { content, .. }) = archive.next(allowance)? {
            content.map_or(Ok(()), |content| weigh_member(content, allowance))?;
        }
        Ok(())
    } else if gzip::is_gzip(file) {
        weigh_member(gzip::file(file, allowance)?, allowance)
    } else if zip::is_zip(file) {
        // An office file, whose parts are read only as far as they state.
        let entries = zip::directory(file)?.metadata();
        let sizes = (0..entries.len()).filter_map(|index| Some(entries.entry(index).ok()?.size()));
        allowance.spend(sizes.fold(0, u64::saturating_add).min(MAX_UNPACKED))
    } else {
        Ok(())
    }
}
