//! The encrypted streams of a Word 97 file (MS-DOC 2.2.6).

use document::Fault;

use super::rc4::Key;
use super::set;
use crate::compound::Compound;
use crate::little_endian::AtOffset;
use crate::reading::Reading;

const MAIN: &str = "/WordDocument";
/// In bytes: the start of the main stream, which is not encrypted.
const PLAIN_START: usize = 68;
const FLAGS_AT: usize = 10;
const IS_ENCRYPTED: u16 = 0x100;
const HAS_SECOND_TABLE: u16 = 0x200;
const BLOCK: usize = 512;

pub(super) fn decrypt(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let mut start = file.peek(MAIN, 0, PLAIN_START);
    let Some(flags) = start.u16(FLAGS_AT).filter(|flags| flags & IS_ENCRYPTED != 0) else {
        return Ok(());
    };
    let table = if flags & HAS_SECOND_TABLE == 0 { "/0Table" } else { "/1Table" };
    let key = Key::find(&file.peek(table, 0, BLOCK), None, reading)?;
    set(&mut start, FLAGS_AT, &(flags & !IS_ENCRYPTED).to_le_bytes());
    for (path, plain) in [(MAIN, &start[..]), (table, &[]), ("/Data", &[])] {
        if file.has(path) {
            let mut stream = file.stream(path, reading)?;
            key.decrypt(&mut stream, BLOCK);
            set(&mut stream, 0, plain);
            file.replace(path, stream);
        }
    }
    Ok(())
}
