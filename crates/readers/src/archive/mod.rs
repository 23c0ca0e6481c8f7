//! Archives: zip, tar and gzip. Their members are unpacked into memory, one at a time.

mod folder;
mod gzip;
mod tar;
#[cfg(test)]
mod tests;
pub(crate) mod zip;

use std::io::Read;

use document::{Fault, Foreign, Kind};
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::folder::members;
use self::gzip::Gzip;
use self::tar::Tar;
pub(crate) use self::tar::is_tar;
use self::zip::Zip;
use crate::detect::{self, Format};
use crate::mail::signed;
use crate::reading::Reading;

/// Of archives in archives.
const MAX_DEPTH: usize = 8;
/// In all archives of a document together, folders and links included.
const MAX_ENTRIES: usize = 10_000;
/// In bytes, of a member together with the members that it is inside of.
const MAX_HELD: u64 = 128 << 20;

/// What the archives of one document have used of their limits.
#[derive(Default)]
pub(crate) struct Usage {
    depth: usize,
    entries: usize,
    held: u64,
}

/// What may still be taken out of an archive.
struct Allowance {
    /// The bytes of all members together.
    room: u64,
    /// The bytes of one member.
    member: u64,
    entries: usize,
}

struct Member {
    name: String,
    content: Result<Vec<u8>, Fault>,
}

enum Archive<'a> {
    Zip(Zip<'a>),
    Tar(Tar<'a>),
}

/// Reads an archive's members as its attachments, and a lone gzip file as the file in it.
pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    if reading.archives.depth == MAX_DEPTH {
        return Err(Fault::TooLarge);
    } else if gzip::is_gzip(bytes) && !gzip::holds_tar(bytes) {
        return read_member(&unpack(reading, |allowance| gzip::file(bytes, allowance))?, reading);
    } else if reading.out.leaves_out(None) {
        return Ok(Kind::Archive);
    }
    let passwords = reading.passwords.clone();
    let mut archive = unpack(reading, |allowance| Archive::open(bytes, &passwords, allowance))?;
    let (mut has_read, mut first_fault) = (false, None);
    for position in 1.. {
        let Member { name, content } = match unpack(reading, |allowance| archive.next(allowance)) {
            Ok(Some(member)) => member,
            Ok(None) => break,
            Err(Fault::TooLarge) => return Err(Fault::TooLarge),
            Err(fault) => {
                reading.out.skip(None, fault);
                first_fault.get_or_insert(fault);
                break;
            }
        };
        let is_empty = content.as_ref().is_ok_and(Vec::is_empty);
        // It stands if the attachment is too deep to be read at all.
        let mut outcome = Err(Fault::TooLarge);
        reading.attach(position, &name, |reading| {
            outcome = content.and_then(|bytes| read_member(&bytes, reading)).map(drop);
            outcome
        })?;
        has_read |= outcome.is_ok() && !is_empty;
        first_fault = first_fault.or(outcome.err());
    }
    first_fault.filter(|_| !has_read).map_or(Ok(Kind::Archive), Err)
}

/// Reads the file that a signature encloses, as in a `.p7m`. The signature is not checked.
pub(crate) fn read_signed(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    let content = signed::content(bytes).ok_or(Fault::Foreign(Foreign::Signature))?;
    let size = content.len() as u64;
    if reading.archives.depth == MAX_DEPTH || size > MAX_HELD - reading.archives.held {
        return Err(Fault::TooLarge);
    }
    read_member(&content, reading)
}

/// Whether [`members`] takes the file. A document in a zip and a lone gzip file are no archives.
pub(crate) fn is_archive(bytes: &[u8]) -> bool {
    detect::detect(bytes) == Format::Archive && (!gzip::is_gzip(bytes) || gzip::holds_tar(bytes))
}

/// Takes a step within the document's limits, and counts what it used of them.
fn unpack<T>(reading: &mut Reading, step: impl FnOnce(&mut Allowance) -> T) -> T {
    let mut allowance = Allowance {
        room: reading.room,
        member: MAX_HELD - reading.archives.held,
        entries: MAX_ENTRIES - reading.archives.entries,
    };
    let outcome = step(&mut allowance);
    reading.room = allowance.room;
    reading.archives.entries = MAX_ENTRIES - allowance.entries;
    outcome
}

fn read_member(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    reading.archives.depth += 1;
    reading.archives.held += bytes.len() as u64;
    let kind = detect::read(bytes, reading);
    reading.archives.depth -= 1;
    reading.archives.held -= bytes.len() as u64;
    kind
}

impl<'a> Archive<'a> {
    fn open(
        bytes: &'a [u8],
        passwords: &[String],
        allowance: &mut Allowance,
    ) -> Result<Self, Fault> {
        if zip::is_zip(bytes) {
            Zip::open(bytes, passwords, allowance).map(Self::Zip)
        } else if gzip::is_gzip(bytes) {
            gzip::measure(bytes, u64::MAX, allowance)?;
            Ok(Self::Tar(Tar::new(Gzip::new(bytes))))
        } else {
            Ok(Self::Tar(Tar::new(bytes)))
        }
    }

    /// The next file that a person would open. After a fault, there is no next one.
    fn next(&mut self, allowance: &mut Allowance) -> Result<Option<Member>, Fault> {
        match self {
            Self::Zip(zip) => zip.next(allowance),
            Self::Tar(tar) => tar.next(allowance),
        }
    }
}

impl Allowance {
    fn spend(&mut self, bytes: u64) -> Result<(), Fault> {
        self.room = self.room.checked_sub(bytes).ok_or(Fault::TooLarge)?;
        Ok(())
    }

    fn count(&mut self, entries: usize) -> Result<(), Fault> {
        self.entries = self.entries.checked_sub(entries).ok_or(Fault::TooLarge)?;
        Ok(())
    }
}

/// All that `source` gives, which must be just `size` bytes. The caller has checked that size.
pub(crate) fn exactly(source: impl Read, size: u64) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1).map_err(|_| Fault::TooLarge)?;
    match source.take(size + 1).read_to_end(&mut bytes) {
        Ok(read) if read as u64 == size => Ok(bytes),
        _ => Err(Fault::Damaged),
    }
}

/// A file's path as people write it. `None` for a folder, and for what systems keep beside files.
fn shown_name(path: &str) -> Option<String> {
    let steps = Vec::from_iter(path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")));
    let file = steps.last().copied().unwrap_or_default();
    let is_passed_over = path.ends_with(['/', '\\'])
        || steps.contains(&"__MACOSX")
        || ["._", "~$"].iter().any(|start| file.starts_with(start))
        || [".DS_Store", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(file));
    // macOS stores an accent apart from its letter.
    (!is_passed_over).then(|| steps.join("/").nfc().collect())
}
