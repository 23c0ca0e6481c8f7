//! A compound file (MS-CFB): the folders and streams in which Office's old formats and Outlook keep a document.

mod object;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::HashMap;
use std::io::{Cursor, Read, Seek, SeekFrom};

use document::{Fault, Kind};

pub(crate) use self::object::{Wrapped, dropped, holds_file};
use crate::detect::foreign;
use crate::mail::outlook;
use crate::office::{doc, encryption, ppt, xls};
use crate::reading::Reading;

/// Reads a document, or the file that an embedded object wraps.
pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    Compound::open(bytes)?.read_object(reading)
}

/// Reads it with the reader that its streams call for.
fn read_document(file: &mut Compound, reading: &mut Reading) -> Result<Kind, Fault> {
    if file.has("/EncryptedPackage") {
        return encryption::read_package(file, reading);
    }
    encryption::decrypt_streams(file, reading)?;
    if file.has(doc::MAIN_STREAM) {
        return doc::read(file, reading).map(|()| Kind::Doc);
    }
    if file.has(ppt::STREAM) {
        return ppt::read(file, reading).map(|()| Kind::Ppt);
    }
    if xls::is_one(file) {
        return xls::read(file, reading).map(|()| Kind::Xls);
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
    /// The streams that have been decrypted, by their whole paths.
    replaced: HashMap<String, Vec<u8>>,
}

impl<'a> Compound<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(|_| Fault::Damaged)?;
        Ok(Self { file, root: String::new(), replaced: HashMap::new() })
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
        if let Some(bytes) = self.replaced.get(&self.path(path)) {
            return Ok(bytes.clone());
        }
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map_err(|_| Fault::Damaged)?;
        Ok(bytes)
    }

    /// A few bytes of a stream from `at`, as far as they are there.
    pub(crate) fn peek(&mut self, path: &str, at: usize, length: usize) -> Vec<u8> {
        let (path, mut bytes) = (self.path(path), Vec::new());
        if let Some(stream) = self.replaced.get(&path) {
            bytes.extend(stream.iter().skip(at).take(length));
        } else if let Ok(mut stream) = self.file.open_stream(path)
            && stream.seek(SeekFrom::Start(at as u64)).is_ok()
        {
            // The reader that takes the whole stream reports any damage.
            let _ = stream.take(length as u64).read_to_end(&mut bytes);
        }
        bytes
    }

    /// From now on, the stream holds these bytes, which are as many as it had.
    pub(crate) fn replace(&mut self, path: &str, bytes: Vec<u8>) {
        self.replaced.insert(self.path(path), bytes);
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
