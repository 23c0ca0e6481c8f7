//! A compound file (MS-CFB): the folders and streams in which Office's old formats and Outlook keep a document.

mod object;
#[cfg(test)]
pub(crate) mod tests;

use std::io::{Cursor, Read};

use document::{Fault, Kind};

pub(crate) use self::object::{Wrapped, dropped};
use crate::detect::foreign;
use crate::mail::outlook;
use crate::office::ppt;
use crate::reading::Reading;

/// Reads a document, or the file that an embedded object wraps.
pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    Compound::open(bytes)?.read_object(reading)
}

/// Reads it with the reader that its streams call for.
fn read_document(file: &mut Compound, reading: &mut Reading) -> Result<Kind, Fault> {
    if file.has("/EncryptedPackage") {
        return Err(Fault::Encrypted);
    }
    if file.has(ppt::STREAM) {
        return ppt::read(file, reading).map(|()| Kind::Ppt);
    }
    if outlook::is_msg(file) {
        return outlook::read_msg(file, reading).map(|()| Kind::Mail);
    }
    Err(foreign::in_compound(file).map_or(Fault::Unsupported, Fault::Foreign))
}

pub(crate) struct Compound<'a> {
    file: cfb::CompoundFile<Cursor<&'a [u8]>>,
    /// The folder that paths start from.
    root: String,
}

impl<'a> Compound<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(|_| Fault::Damaged)?;
        Ok(Self { file, root: String::new() })
    }

    /// Whether there is a stream or a folder at this path, such as `/WordDocument`.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.file.exists(self.path(path))
    }

    /// The names in a folder.
    pub(crate) fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.file.read_storage(self.path(folder)).into_iter().flatten();
        entries.map(|entry| entry.name().into()).collect()
    }

    /// A stream's bytes. They count as unpacked, since many streams can claim the same sectors.
    pub(crate) fn stream(&mut self, path: &str, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
        let mut stream = self.file.open_stream(self.path(path)).map_err(|_| Fault::Damaged)?;
        reading.room = reading.room.checked_sub(stream.len()).ok_or(Fault::TooLarge)?;
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map_err(|_| Fault::Damaged)?;
        Ok(bytes)
    }

    /// Treats a folder as a file of its own, as an embedded object is.
    pub(crate) fn inside<T>(&mut self, folder: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.root.len();
        self.root += folder;
        let outcome = read(self);
        self.root.truncate(outer);
        outcome
    }

    fn path(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }
}
