//! Rows that wait on disk, so that a table of any length takes little memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A file without a name.
pub struct Spool(BufWriter<File>);

impl Spool {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self(BufWriter::new(tempfile::tempfile_in(folder)?)))
    }

    pub fn push(&mut self, row: &(impl Serialize + ?Sized)) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, row)?;
        self.0.write_all(b"\n")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    /// From the start, of what has been flushed.
    pub fn rows<T: DeserializeOwned>(
        &self,
    ) -> io::Result<impl Iterator<Item = io::Result<T>> + Send> {
        let mut file = self.0.get_ref();
        file.rewind()?;
        Ok(BufReader::new(file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}
