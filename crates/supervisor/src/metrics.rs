//! Putting the core's metrics into the operator's `metrics_file`.
//!
//! To replace a file in one step takes the right to write its whole folder, which the core must
//! not have. So it hands its own copy over, and the kernel copies that.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const MAX_BYTES: usize = 16 << 20;

pub(crate) fn publish(text: &File, path: &Path) -> io::Result<()> {
    // Reading anything else could wait for ever.
    if !text.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut draft = path.as_os_str().to_owned();
    draft.push(".part");
    // Made anew, since others may be able to leave a link in a collector's folder.
    let _ = fs::remove_file(&draft);
    let file = File::create_new(&draft)?;
    file.set_permissions(Permissions::from_mode(0o644))?;
    let copied = rustix::fs::sendfile(&file, text, Some(&mut 0), MAX_BYTES)?;
    if copied as u64 != text.metadata()?.len() {
        return Err(io::ErrorKind::StorageFull.into());
    }
    fs::rename(draft, path)
}
