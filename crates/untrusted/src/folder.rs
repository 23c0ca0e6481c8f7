//! Folders whose content must stay on this machine.

use std::fs::File;
use std::io::Write;
use std::path::Path;

/// Makes git pass over `folder`. One that does not exist, or cannot be written, is left alone.
pub fn hide_from_git(folder: &Path) {
    let path = folder.join(".gitignore");
    if File::create_new(&path).is_ok_and(|mut file| file.write_all(b"*\n").is_err()) {
        // An empty one would be taken for done.
        let _ = std::fs::remove_file(path);
    }
}
