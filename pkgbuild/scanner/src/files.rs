//! Hashing, walking and opening up files.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{At, Error};

pub(crate) fn hash_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(crate) fn hash_file(path: &Path) -> Result<String, Error> {
    let mut hasher = Sha256::new();
    File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).at("read", path)?;
    Ok(format!("{:x}", hasher.finalize()))
}

pub(crate) fn is_sha256(hex: &str) -> bool {
    hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What a folder holds, sorted. A folder that is not there holds nothing.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.at("list", folder)?,
    };
    let paths: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.path())).collect();
    let mut paths = paths.at("list", folder)?;
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// `root` and everything below it. Links are not followed.
pub(crate) fn walk(root: &Path) -> Result<Vec<(PathBuf, Metadata)>, Error> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().at("read", &path)?;
        if metadata.is_dir() {
            pending.extend(children(&path)?);
        }
        found.push((path, metadata));
    }
    Ok(found)
}

/// Undoes the umask, since a box has a uid of its own.
pub(crate) fn open_to_others(root: &Path) -> Result<(), Error> {
    for (path, metadata) in walk(root)?.iter().filter(|(_, metadata)| !metadata.is_symlink()) {
        let mode = if metadata.is_dir() || metadata.mode() & 0o100 != 0 { 0o755 } else { 0o644 };
        fs::set_permissions(path, Permissions::from_mode(mode)).at("set the mode of", path)?;
    }
    Ok(())
}
