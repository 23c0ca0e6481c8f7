//! What an environment held when it was installed, and how it differs now.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{At, Error};
use crate::files::{hash_file, walk};

/// Longer than a tick of the clock that the kernel stamps files with.
const TICK: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
pub(crate) struct Inventory(BTreeMap<String, Entry>);

#[derive(Serialize, Deserialize)]
struct Entry {
    content: String,
    /// Every write moves a file's change time, and no call sets it back. So a file with the same
    /// stamp need not be hashed again.
    stamp: (u64, u64, i64, i64),
}

impl Inventory {
    pub(crate) fn take(root: &Path) -> Result<Self, Error> {
        let mut entries = BTreeMap::new();
        for (path, metadata) in walk(root)? {
            let entry = Entry { content: content(&path, &metadata)?, stamp: stamp(&metadata) };
            entries.insert(name(root, &path), entry);
        }
        std::thread::sleep(TICK);
        Ok(Self(entries))
    }

    pub(crate) fn first_change(mut self, root: &Path) -> Result<Option<String>, Error> {
        for (path, metadata) in walk(root)? {
            let Some(entry) = self.0.remove(&name(root, &path)) else {
                return Ok(Some(format!("{} was added", path.display())));
            };
            if entry.stamp != stamp(&metadata) && entry.content != content(&path, &metadata)? {
                return Ok(Some(format!("{} was modified", path.display())));
            }
        }
        Ok(self.0.keys().next().map(|name| format!("{} was removed", root.join(name).display())))
    }
}

fn name(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

fn stamp(metadata: &Metadata) -> (u64, u64, i64, i64) {
    (metadata.ino(), metadata.size(), metadata.ctime(), metadata.ctime_nsec())
}

fn content(path: &Path, metadata: &Metadata) -> Result<String, Error> {
    if metadata.is_symlink() {
        return Ok(format!("link to {}", fs::read_link(path).at("read", path)?.display()));
    }
    // The mode counts: Python passes over a folder that the box cannot read without a word.
    let hash = if metadata.is_file() { hash_file(path)? } else { String::new() };
    Ok(format!("{:o} {hash}", metadata.mode() & 0o170_005))
}

#[cfg(test)]
mod tests {
    use std::fs::{File, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn after(change: impl Fn(&Path)) -> String {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("rules.py");
        fs::write(&file, "one").unwrap();
        crate::files::open_to_others(root.path()).unwrap();
        let inventory = Inventory::take(root.path()).unwrap();
        change(&file);
        inventory.first_change(root.path()).unwrap().unwrap_or_default()
    }

    #[test]
    fn the_same_bytes_written_again_are_no_drift() {
        assert_eq!(after(|_| ()), "");
        assert_eq!(after(|file| fs::write(file, "one").unwrap()), "");
    }

    #[test]
    fn an_edit_that_keeps_size_and_date_is_drift() {
        let change = after(|file| {
            let date = file.metadata().unwrap().modified().unwrap();
            fs::write(file, "two").unwrap();
            File::open(file).unwrap().set_modified(date).unwrap();
        });
        assert!(change.ends_with("rules.py was modified"), "{change}");
    }

    #[test]
    fn added_removed_and_hidden_files_are_drift() {
        assert!(after(|file| fs::remove_file(file).unwrap()).ends_with("rules.py was removed"));
        let added = after(|file| symlink(file, file.with_extension("pth")).unwrap());
        assert!(added.ends_with("rules.pth was added"));
        let hidden =
            after(|file| fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap());
        assert!(hidden.ends_with("was modified"));
    }
}
