//! A compound file (MS-CFB): the folders and streams in which Office's old formats and Outlook keep a document.

use std::io::{Cursor, Read};

use document::{Fault, Kind};

use crate::reading::Reading;

/// Reads it with the reader that its streams call for.
pub(crate) fn read(bytes: &[u8], _reading: &mut Reading) -> Result<Kind, Fault> {
    let file = Compound::open(bytes)?;
    if file.has("/EncryptedPackage") {
        return Err(Fault::Encrypted);
    }
    Err(Fault::Unsupported)
}

pub(crate) struct Compound<'a> {
    file: cfb::CompoundFile<Cursor<&'a [u8]>>,
}

impl<'a> Compound<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(|_| Fault::Damaged)?;
        Ok(Self { file })
    }

    /// Whether there is a stream or a folder at this path, such as `/WordDocument`.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.file.exists(path)
    }

    /// The names in a folder.
    pub(crate) fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.file.read_storage(folder).into_iter().flatten();
        entries.map(|entry| entry.name().into()).collect()
    }

    /// A stream's bytes. They count as unpacked, since many streams can claim the same sectors.
    pub(crate) fn stream(&mut self, path: &str, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
        let mut stream = self.file.open_stream(path).map_err(|_| Fault::Damaged)?;
        reading.room = reading.room.checked_sub(stream.len()).ok_or(Fault::TooLarge)?;
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map_err(|_| Fault::Damaged)?;
        Ok(bytes)
    }
}
