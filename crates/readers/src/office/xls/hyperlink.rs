//! Where a hyperlink leads (MS-OSHARED, 2.3.7).

use super::record::Cursor;
use crate::office::art::utf16;

/// In bytes: a class's id and a version.
const HEADER: usize = 20;
const HAS_TARGET: u32 = 0x001;
const HAS_FRAGMENT: u32 = 0x008;
const HAS_NAME: u32 = 0x010;
const HAS_FRAME: u32 = 0x080;
const HAS_TARGET_AS_TEXT: u32 = 0x100;
/// The class of a target that is a URL.
const URL: [u8; 16] = *b"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b";

/// `None` if it leads to a file, or to a place in the workbook.
pub(super) fn address(mut cursor: Cursor) -> Option<String> {
    cursor.skip(HEADER)?;
    let flags = cursor.u32().filter(|flags| flags & HAS_TARGET != 0)?;
    for _ in 0..(flags & (HAS_NAME | HAS_FRAME)).count_ones() {
        text(&mut cursor, 2)?;
    }
    let target = if flags & HAS_TARGET_AS_TEXT != 0 {
        text(&mut cursor, 2)?
    } else {
        cursor.array().filter(|class| *class == URL)?;
        text(&mut cursor, 1)?
    };
    Some(match text(&mut cursor, 2).filter(|_| flags & HAS_FRAGMENT != 0) {
        Some(fragment) => format!("{target}#{fragment}"),
        None => target,
    })
}

/// After its length, which is in units of so many bytes.
fn text(cursor: &mut Cursor, unit: usize) -> Option<String> {
    let length = (cursor.u32()? as usize).checked_mul(unit)?;
    Some(utf16(&cursor.bytes(length)?))
}
