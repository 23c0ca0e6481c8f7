//! The one user that a box knows.

use std::io;

use rustix::process::{Gid, Uid};
use rustix::thread;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Step};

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

/// For a process whose namespace has been mapped. With `has_own_ids`, not to the operator's.
pub(crate) fn become_the_boxs_user(has_own_ids: bool) -> Result<(), Error> {
    if has_own_ids {
        thread::set_thread_groups(&[]).step("leave the operator's groups")?;
    }
    let (uid, gid) = (Uid::from_raw(INSIDE), Gid::from_raw(INSIDE));
    thread::set_thread_res_gid(gid, gid, gid).step("take the box's gid")?;
    thread::set_thread_res_uid(uid, uid, uid).step("take the box's uid")
}

/// Ids that no account has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stranger {
    pub uid: u32,
    pub gid: u32,
}

/// Takes these ids for good, and no other group. The process must have one thread.
pub fn assume(Stranger { uid, gid }: Stranger) -> io::Result<()> {
    let (uid, gid) = (Uid::from_raw(uid), Gid::from_raw(gid));
    thread::set_thread_groups(&[])?;
    thread::set_thread_res_gid(gid, gid, gid)?;
    Ok(thread::set_thread_res_uid(uid, uid, uid)?)
}
