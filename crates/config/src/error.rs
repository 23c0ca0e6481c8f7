//! A fault in the configuration, and where it lies.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::paths::show;

/// Prints as `FILE:LINE: key.path: cause; fix`, without the parts that do not apply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub file: Option<PathBuf>,
    pub line: Option<usize>,
    pub key: Option<String>,
    pub message: String,
}

impl Error {
    pub(crate) fn in_file(file: &Path, message: impl Into<String>) -> Self {
        Self { file: Some(file.into()), line: None, key: None, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", show(file))?,
            (Some(file), None) => write!(f, "{}: ", show(file))?,
            (None, _) => {}
        }
        if let Some(key) = &self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.message)
    }
}
