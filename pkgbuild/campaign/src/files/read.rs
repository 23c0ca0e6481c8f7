//! Reading regular files, and no others.

use std::path::Path;

/// Checked before a file is opened, because opening a FIFO waits for a writer.
pub(super) fn regular(path: &Path) -> Result<(), String> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(()),
        Ok(_) => {
            Err("it is a folder, FIFO, socket or device; put a regular file in its place".into())
        }
        Err(error) => Err(error.to_string()),
    }
}

pub(super) fn text(path: &Path, limit: u64) -> Result<String, String> {
    regular(path)?;
    untrusted::read::text_file(path, limit).map_err(|error| match error {
        untrusted::read::ReadError::TooLarge(_) => format!("{error}; shorten or split it"),
        _ => error.to_string(),
    })
}
