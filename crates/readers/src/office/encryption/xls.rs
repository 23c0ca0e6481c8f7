//! The encrypted records of an Excel 97 file (MS-XLS 2.2.10).

use std::iter;
use std::ops::Range;

use document::Fault;

use super::rc4::Key;
use super::{EXCEL_PASSWORD, set};
use crate::compound::Compound;
use crate::little_endian::AtOffset;
use crate::reading::Reading;

const WORKBOOK: &str = "/Workbook";
/// In bytes: a record's type and size, which are never encrypted.
const HEADER: usize = 4;
/// It describes the key, and is one of the first records.
const FILE_PASS: u16 = 0x002f;
/// The start of that record, unless the file is only obfuscated.
const USES_RC4: &[u8] = &[1, 0];
/// It starts with the place of a sheet, which is not encrypted.
const BOUND_SHEET: u16 = 0x0085;
/// BOF, UsrExcl, FileLock, InterfaceHdr, RRDInfo and RRDHead.
const PLAIN_RECORDS: [u16; 6] = [0x0809, 0x0194, 0x0195, 0x00e1, 0x0196, 0x0138];
const BLOCK: usize = 1024;

pub(super) fn decrypt(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let start = file.peek(WORKBOOK, 0, BLOCK);
    let Some((_, pass)) = records(&start).find(|(kind, _)| *kind == FILE_PASS) else {
        return Ok(());
    };
    let info = start[pass.clone()].strip_prefix(USES_RC4).ok_or(Fault::Encrypted)?;
    let key = Key::find(info, Some(EXCEL_PASSWORD), reading)?;
    let mut stream = file.stream(WORKBOOK, reading)?;
    let mut decrypted = stream.clone();
    key.decrypt(&mut decrypted, BLOCK);
    let mut at = pass.end;
    while let Some((kind, body)) = record(&stream, at) {
        at = body.end;
        if !PLAIN_RECORDS.contains(&kind) {
            let secret = at.min(body.start + if kind == BOUND_SHEET { 4 } else { 0 })..at;
            stream[secret.clone()].copy_from_slice(&decrypted[secret]);
        }
    }
    // No record has this type, so the reader passes over it.
    set(&mut stream, pass.start - HEADER, &u16::MAX.to_le_bytes());
    file.replace(WORKBOOK, stream);
    Ok(())
}

fn records(stream: &[u8]) -> impl Iterator<Item = (u16, Range<usize>)> {
    iter::successors(record(stream, 0), |(_, body)| record(stream, body.end))
}

/// The type and the body of the record here, if it is whole.
fn record(stream: &[u8], at: usize) -> Option<(u16, Range<usize>)> {
    let body = at + HEADER..at + HEADER + usize::from(stream.u16(at + 2)?);
    (body.end <= stream.len()).then_some((stream.u16(at)?, body))
}
