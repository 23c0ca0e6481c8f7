//! Office files under a password (MS-OFFCRYPTO, and OpenDocument's packages).
//!
//! This is a step before the readers, which get what the file would hold without its password.
//! A scheme that is unknown, or whose description is damaged, is [`Fault::Encrypted`] too.

mod agile;
mod ciphers;
mod doc;
pub(super) mod open_document;
mod ppt;
mod rc4;
mod standard;
#[cfg(test)]
mod tests;
mod xls;

use document::{Fault, Kind};

use self::agile::Agile;
use self::standard::Standard;
use crate::compound::Compound;
use crate::detect::{self, Format};
use crate::reading::Reading;

/// Excel encrypts with this what it only protects from changes, and opens it without asking.
const EXCEL_PASSWORD: &str = "VelvetSweatshop";
/// Of hashing, for one key. Office and LibreOffice take 100,000.
const MAX_ROUNDS: u32 = 1_000_000;
/// For all keys of a document together.
pub(crate) const MAX_KEY_ROUNDS: u64 = 100_000_000;
const AGILE_VERSION: &[u8] = &[4, 0, 4, 0];
/// In bytes: the version and the flags.
const AGILE_HEADER: usize = 8;

/// Reads the docx, xlsx or pptx that a compound file holds encrypted.
pub(crate) fn read_package(file: &mut Compound, reading: &mut Reading) -> Result<Kind, Fault> {
    let info = file.stream("/EncryptionInfo", reading).map_err(|_| Fault::Encrypted)?;
    let mut package = file.stream("/EncryptedPackage", reading)?;
    let (size, content) = package.split_first_chunk_mut().ok_or(Fault::Encrypted)?;
    let decrypted = if info.starts_with(AGILE_VERSION) {
        let scheme = info.get(AGILE_HEADER..).and_then(Agile::parse).ok_or(Fault::Encrypted)?;
        let key = unlock(reading, Some(EXCEL_PASSWORD), scheme.rounds, |word| scheme.key(word))?;
        scheme.decrypt(&key, content)
    } else {
        let scheme = Standard::parse(&info).ok_or(Fault::Encrypted)?;
        let key = unlock(reading, Some(EXCEL_PASSWORD), standard::ROUNDS, |word| scheme.key(word))?;
        ciphers::aes_ecb(&key, content)
    };
    let plain = decrypted.and(content.get(..u64::from_le_bytes(*size) as usize));
    let plain = plain.ok_or(Fault::Damaged)?;
    match detect::detect(plain) {
        Format::Office => super::read(plain, reading),
        Format::Foreign(format) => Err(Fault::Foreign(format)),
        _ => Err(Fault::Damaged),
    }
}

/// Puts plain streams in the place of those that a doc, an xls or a ppt has encrypted.
pub(crate) fn decrypt_streams(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    doc::decrypt(file, reading)?;
    xls::decrypt(file, reading)?;
    ppt::decrypt(file, reading)
}

/// What `attempt` makes of the first password that fits. Each attempt hashes for so many `rounds`.
fn unlock<T>(
    reading: &mut Reading,
    built_in: Option<&str>,
    rounds: u32,
    mut attempt: impl FnMut(&str) -> Option<T>,
) -> Result<T, Fault> {
    let passwords = reading.passwords.iter().map(String::as_str).chain(built_in);
    for (index, password) in passwords.enumerate() {
        let left = reading.key_rounds.checked_sub(rounds.into()).filter(|_| rounds <= MAX_ROUNDS);
        reading.key_rounds = left.ok_or(Fault::TooLarge)?;
        if let Some(unlocked) = attempt(password) {
            // The next part or attachment most likely has the same one.
            if let Some(tried) = reading.passwords.get_mut(..=index) {
                tried.rotate_right(1);
            }
            return Ok(unlocked);
        }
    }
    Err(Fault::Encrypted)
}

fn utf16(password: &str) -> Vec<u8> {
    password.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Overwrites a field, if the bytes reach that far.
fn set(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes.iter_mut().skip(at).zip(value).for_each(|(byte, new)| *byte = *new);
}
