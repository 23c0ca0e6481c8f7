//! Folders whose content must stay on this machine.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

/// Makes git pass over `folder`. One that does not exist, or cannot be written, is left alone.
pub fn hide_from_git(folder: &Path) {
    let path = folder.join(".gitignore");
    // Git follows no link here, and nothing may be written through one.
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) && fs::remove_file(&path).is_err() {
        return;
    }
    // The last pattern that matches decides.
    let line = match &fs::read(&path).unwrap_or_default()[..] {
        b"*\n" | [.., b'\n', b'*', b'\n'] => return,
        [] | [.., b'\n'] => "*\n",
        _ => "\n*\n",
    };
    let file = File::options().append(true).create(true).open(&path);
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ignore_file_that_is_already_there_is_completed_once() {
        let folder = std::env::temp_dir().join(format!("hidden-{}", std::process::id()));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(".gitignore"), "*\n!journal.sqlite").unwrap();
        (0..2).for_each(|_| hide_from_git(&folder));
        let text = fs::read_to_string(folder.join(".gitignore")).unwrap();
        fs::remove_dir_all(folder).unwrap();
        assert_eq!(text, "*\n!journal.sqlite\n*\n");
    }
}
