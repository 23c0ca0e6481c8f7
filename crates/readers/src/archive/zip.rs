//! zip, by its central directory, which is what the programs that open one go by.

use std::borrow::Cow;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::vec;

use document::{Fault, Foreign};
use encoding_rs::WINDOWS_1252;
use memchr::memmem;
use zip::ZipArchive;
use zip::read::ZipReadOptions;
use zip::result::ZipError;

use super::folder::MAX_FOLDER_ENTRIES;
use super::{Allowance, Member, exactly, shown_name};
use crate::text;

/// A zip starts with a member, with its end if it has none, or with the mark of a first volume.
const SIGNATURES: [&[u8]; 3] = [b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"];
const DIRECTORY_ENTRY: &[u8] = b"PK\x01\x02";
/// Code page 437 from 0x80, as far as it has letters. It has one more, `ß`.
const DOS_LETTERS: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑ";
const DOS_BOXES: RangeInclusive<u8> = 0xb0..=0xdf;
const DOS_SHARP_S: u8 = 0xe1;

pub(crate) type Directory<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) struct Zip<'a> {
    directory: Directory<'a>,
    files: vec::IntoIter<File>,
    passwords: Vec<Vec<u8>>,
}

struct File {
    index: usize,
    name: String,
    size: u64,
    is_encrypted: bool,
}

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|start| bytes.starts_with(start))
}

/// The library holds every entry in memory, so they are counted first.
pub(crate) fn directory(bytes: &[u8]) -> Result<Directory<'_>, Fault> {
    if memmem::find_iter(bytes, DIRECTORY_ENTRY).nth(MAX_FOLDER_ENTRIES).is_some() {
        return Err(Fault::TooLarge);
    }
    ZipArchive::new(Cursor::new(bytes)).map_err(|_| Fault::Damaged)
}

impl<'a> Zip<'a> {
    pub(super) fn open(
        bytes: &'a [u8],
        passwords: &[String],
        allowance: &mut Allowance,
    ) -> Result<Self, Fault> {
        let directory = directory(bytes)?;
        allowance.count(directory.len())?;
        let (entries, mut files, mut places) = (directory.metadata(), Vec::new(), Vec::new());
        for index in 0..entries.len() {
            let entry = entries.entry(index).map_err(|_| Fault::Damaged)?;
            let name = entry.name().map_err(|_| Fault::Damaged)?;
            let name = shown_name(&local_name(entry.name_raw()).unwrap_or(name));
            if let Some(name) = name.filter(|_| !entry.is_symlink()) {
                let start = entry.header_start();
                places.push((start, start.saturating_add(entry.compressed_size())));
                files.push(File {
                    index,
                    name,
                    size: entry.size(),
                    is_encrypted: entry.encrypted(),
                });
            }
        }
        places.sort_unstable();
        let sizes = files.iter().map(|file| file.size).filter(|&size| size <= allowance.member);
        if sizes.fold(0, u64::saturating_add) > allowance.room {
            return Err(Fault::TooLarge);
        } else if places.windows(2).any(|pair| pair[0].1 > pair[1].0) {
            // Members that share their bytes.
            return Err(Fault::Damaged);
        }
        let passwords = passwords.iter().flat_map(|password| spellings(password)).collect();
        Ok(Self { directory, files: files.into_iter(), passwords })
    }

    pub(super) fn next(&mut self, allowance: &mut Allowance) -> Result<Option<Member>, Fault> {
        match self.files.next() {
            Some(file) => {
                Ok(Some(Member { content: self.content(&file, allowance), name: file.name }))
            }
            // Of files with one name, the library keeps only the last.
            None if self.directory.has_duplicate_names() => Err(Fault::Damaged),
            None => Ok(None),
        }
    }

    fn content(&mut self, file: &File, allowance: &mut Allowance) -> Result<Vec<u8>, Fault> {
        if file.size > allowance.member {
            return Err(Fault::TooLarge);
        }
        let mut unpack = |password| {
            let options = ZipReadOptions::new().password(password);
            let content =
                self.directory.by_index_with_options(file.index, options).map_err(fault)?;
            allowance.spend(file.size)?;
            exactly(content, file.size)
        };
        if !file.is_encrypted {
            return unpack(None);
        }
        // One wrong password in 256 passes ZipCrypto's check, and then looks like damage.
        let is_wrong = |outcome: &_| matches!(outcome, Err(Fault::Encrypted | Fault::Damaged));
        let mut outcomes = self.passwords.iter().map(|password| unpack(Some(password)));
        let locked = if file.size == 0 { Ok(Vec::new()) } else { Err(Fault::Encrypted) };
        outcomes.find(|outcome| !is_wrong(outcome)).unwrap_or(locked)
    }
}

/// A name in the code page of its maker's script. In code page 437, it would have lines and boxes.
fn local_name(raw: &[u8]) -> Option<Cow<'_, str>> {
    let is_foreign = |pair: &[u8]| !pair[0].is_ascii() && DOS_BOXES.contains(&pair[1]);
    raw.windows(2).any(is_foreign).then(|| text::decode(raw, None))
}

fn fault(error: ZipError) -> Fault {
    match error {
        ZipError::InvalidPassword => Fault::Encrypted,
        ZipError::CompressionMethodNotSupported(_) => Fault::Foreign(Foreign::RareZip),
        _ => Fault::Damaged,
    }
}

/// A zip does not say in which encoding its password was typed.
fn spellings(password: &str) -> Vec<Vec<u8>> {
    let in_dos = |letter: char| match letter {
        'ß' => Some(DOS_SHARP_S),
        _ if letter.is_ascii() => Some(letter as u8),
        _ => DOS_LETTERS.chars().position(|known| known == letter).map(|at| 0x80 + at as u8),
    };
    let (in_windows, _, is_lossy) = WINDOWS_1252.encode(password);
    let mut spellings = vec![password.into()];
    spellings.extend((!is_lossy).then(|| in_windows.into()));
    spellings.extend(password.chars().map(in_dos).collect::<Option<Vec<u8>>>());
    spellings.dedup();
    spellings
}
