//! The one user that a box knows.

use std::io;

/// The uid and gid that a box sees as its own.
pub(crate) const INSIDE: u32 = 1000;

/// Maps the caller's own ids, which takes no privilege once `setgroups` is given up.
pub fn map_own(process: &str, uid: u32, gid: u32) -> io::Result<()> {
    std::fs::write(format!("{process}/setgroups"), "deny")?;
    write_maps(process, uid, gid)
}

/// Makes `uid` and `gid` the only ids of the namespace of `process`, a folder in `/proc`.
pub fn write_maps(process: &str, uid: u32, gid: u32) -> io::Result<()> {
    std::fs::write(format!("{process}/uid_map"), format!("{INSIDE} {uid} 1"))?;
    std::fs::write(format!("{process}/gid_map"), format!("{INSIDE} {gid} 1"))
}
