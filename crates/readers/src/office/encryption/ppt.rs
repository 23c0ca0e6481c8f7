//! The encrypted objects and pictures of a PowerPoint 97 file (MS-PPT 2.3.7).

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use document::Fault;

use super::rc4::Key;
use super::set;
use crate::compound::Compound;
use crate::little_endian::AtOffset;
use crate::office::ppt::{STREAM as MAIN, edits};
use crate::reading::Reading;

/// PowerPoint encrypts with this what it only protects from changes.
const BUILT_IN_PASSWORD: &str = "/01Hannes Ruescher/01";
const USER: &str = "/Current User";
const PICTURES: &str = "/Pictures";

/// In bytes: a record's version and instance, its type and its size.
const HEADER: usize = 8;
const TYPE_AT: usize = 2;
const SIZE_AT: usize = 4;
/// In the user's stream.
const TOKEN_AT: usize = 12;
const EDIT_AT: usize = 16;
const PLAIN_TOKEN: u32 = 0xe391_c05f;
/// In bytes, of an edit's record. That of an encrypted file goes on, to name the record of its key.
const PLAIN_EDIT: u32 = 28;

const BLIPS: RangeInclusive<u16> = 0xf018..=0xf117;
const METAFILES: RangeInclusive<u16> = 0xf01a..=0xf01c;
/// The lowest bit of a picture's instance.
const HAS_SECOND_ID: u16 = 0x10;

pub(super) fn decrypt(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let Some(edit_at) = file.peek(USER, EDIT_AT, 4).u32(0) else { return Ok(()) };
    let size = file.peek(MAIN, edit_at as usize, HEADER).u32(SIZE_AT);
    if size.is_none_or(|size| size <= PLAIN_EDIT) {
        return Ok(());
    }
    let mut main = file.stream(MAIN, reading)?;
    let Some((mut objects, session)) = edits::encrypted(&main, edit_at) else { return Ok(()) };
    let info = objects.remove(&session).and_then(|at| main.get(at as usize + HEADER..));
    let key = Key::find(info.unwrap_or_default(), Some(BUILT_IN_PASSWORD), reading)?;
    // Objects that overlap would be decrypted again and again.
    let mut left = main.len();
    for (id, at) in BTreeMap::from_iter(objects) {
        let size = decrypt_object(&key, id, &mut main, at as usize);
        left = size.and_then(|size| left.checked_sub(size)).ok_or(Fault::Damaged)?;
    }
    set(&mut main, edit_at as usize + SIZE_AT, &PLAIN_EDIT.to_le_bytes());
    file.replace(MAIN, main);

    let mut user = file.stream(USER, reading)?;
    set(&mut user, TOKEN_AT, &PLAIN_TOKEN.to_le_bytes());
    file.replace(USER, user);

    if file.has(PICTURES) {
        let (mut pictures, mut at) = (file.stream(PICTURES, reading)?, 0);
        while let Some(size) = decrypt_picture(&key, &mut pictures[at..]) {
            at += size;
        }
        file.replace(PICTURES, pictures);
    }
    Ok(())
}

/// Gives its size.
fn decrypt_object(key: &Key, id: u32, main: &mut [u8], at: usize) -> Option<usize> {
    let object = main.get_mut(at..)?;
    let mut header: [u8; HEADER] = *object.first_chunk()?;
    key.decrypt_block(id, &mut header);
    let size = HEADER + header.size(SIZE_AT)?;
    key.decrypt_block(id, object.get_mut(..size)?);
    Some(size)
}

/// Gives the size of the first picture, each of whose fields is encrypted on its own.
fn decrypt_picture(key: &Key, pictures: &mut [u8]) -> Option<usize> {
    let (header, rest) = pictures.split_at_mut_checked(HEADER)?;
    key.decrypt_block(0, header);
    let kind = header.u16(TYPE_AT).filter(|kind| BLIPS.contains(kind))?;
    let size = header.size(SIZE_AT)?;
    let second_id = if header.u16(0)? & HAS_SECOND_ID == 0 { 0 } else { 16 };
    let mut body = rest.get_mut(..size)?;
    for length in [16, second_id, if METAFILES.contains(&kind) { 34 } else { 1 }] {
        key.decrypt_block(0, body.split_off_mut(..length)?);
    }
    key.decrypt_block(0, body);
    Some(HEADER + size)
}
