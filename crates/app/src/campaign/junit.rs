//! The core may write only into a folder of its own, from which a JUnit file is then copied.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::TempDir;

pub(super) const FILE: &str = "junit.xml";

pub struct Junit {
    folder: TempDir,
    file: PathBuf,
}

impl Junit {
    /// Empties the file, which also keeps an earlier result from passing for this run's.
    pub(super) fn reserve(file: PathBuf) -> Result<Self> {
        std::fs::write(&file, "").with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Self { folder: tempfile::tempdir()?, file })
    }

    pub(super) fn folder(&self) -> std::io::Result<PathBuf> {
        self.folder.path().canonicalize()
    }

    pub fn deliver(self) -> Result<()> {
        let Ok(text) = std::fs::read(self.folder.path().join(FILE)) else { return Ok(()) };
        std::fs::write(&self.file, text)
            .with_context(|| format!("cannot write {}", self.file.display()))
    }
}
