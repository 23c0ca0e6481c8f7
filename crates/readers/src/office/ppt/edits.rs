//! Which records are in force. Each quick save appends to the stream, and leaves the old ones in it.

use std::collections::HashMap;

use document::Fault;

use super::kind;
use crate::little_endian::AtOffset;
use crate::office::art::Record;

/// In the record of the current user.
const TOKEN_AT: usize = 4;
const IS_ENCRYPTED: u32 = 0xf3d1_c4df;
/// In an edit.
const PREVIOUS_AT: usize = 8;
const KEY_AT: usize = 28;
/// An entry of a directory has its first id in these bits, and in the others how many follow.
const ID_BITS: u32 = 20;
/// The type of the record that says how a file is encrypted.
const ENCRYPTION: u16 = 0x2f14;

/// The records of the last save, by their ids.
pub(super) struct Directory<'a> {
    stream: &'a [u8],
    offsets: HashMap<u32, u32>,
    document: u32,
}

impl<'a> Directory<'a> {
    /// From the streams `Current User` and `PowerPoint Document`.
    pub(super) fn read(user: &[u8], stream: &'a [u8]) -> Result<Self, Fault> {
        let user = record(user, 0, kind::CURRENT_USER).ok_or(Fault::Damaged)?;
        let mut fields = user.fields(TOKEN_AT);
        let (token, last) = fields.u32().zip(fields.u32()).ok_or(Fault::Damaged)?;
        if token == IS_ENCRYPTED {
            return Err(Fault::Encrypted);
        }
        let directory = Self::follow(stream, last).ok_or(Fault::Damaged)?;
        if directory.key(last).is_some() { Err(Fault::Encrypted) } else { Ok(directory) }
    }

    /// The id of the record that says how the file is encrypted, by the edit at an offset.
    fn key(&self, edit: u32) -> Option<u32> {
        let key = record(self.stream, edit, kind::EDIT)?.fields(KEY_AT).u32()?;
        self.get(key, ENCRYPTION).map(|_| key)
    }

    /// From the edit at an offset back to the first.
    fn follow(stream: &'a [u8], mut at: u32) -> Option<Self> {
        let (mut offsets, mut document) = (HashMap::new(), None);
        // Each edit has a directory of its own, so together they are no longer than the stream.
        let mut room = stream.len();
        loop {
            let mut edit = record(stream, at, kind::EDIT)?.fields(PREVIOUS_AT);
            let (previous, directory) =
                (edit.u32()?, record(stream, edit.u32()?, kind::DIRECTORY)?);
            let document = *document.get_or_insert(edit.u32()?);
            room = room.checked_sub(directory.size())?;
            let mut entries = directory.fields(0);
            while let Some(entry) = entries.u32() {
                let first = entry & ((1 << ID_BITS) - 1);
                for id in first..first + (entry >> ID_BITS) {
                    offsets.entry(id).or_insert(entries.u32()?);
                }
            }
            if previous == 0 || previous == at {
                return Some(Self { stream, offsets, document });
            }
            at = previous;
        }
    }

    pub(super) fn document(&self) -> Option<Record<'a>> {
        self.get(self.document, kind::DOCUMENT)
    }

    /// Nothing unless it is whole, and of this type.
    pub(super) fn get(&self, id: u32, kind: u16) -> Option<Record<'a>> {
        record(self.stream, *self.offsets.get(&id)?, kind)
    }
}

/// Where the records of an encrypted file are, by their ids, and the id of the one on its key.
pub(in crate::office) fn encrypted(stream: &[u8], last: u32) -> Option<(HashMap<u32, u32>, u32)> {
    let directory = Directory::follow(stream, last)?;
    let key = directory.key(last)?;
    Some((directory.offsets, key))
}

fn record(stream: &[u8], offset: u32, kind: u16) -> Option<Record<'_>> {
    let is_whole = |record: &Record| !record.is_cut || kind == kind::CURRENT_USER;
    Record::at(stream, offset as usize).filter(|record| record.kind == kind && is_whole(record))
}
