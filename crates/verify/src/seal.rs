//! Putting a trial's process into namespaces of its own, with a second account to play.

use std::io;

use rustix::mount::{MountPropagationFlags, mount_change};
use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use sys::process::{Namespaces, unshare};

/// The second account. It needs no entry in any user database.
const STRANGER: u32 = 65533;
/// What an ordinary user's lab makes of their subordinate ids. Root must exist there, since it owns
/// the `/proc` files of a process that forbids tracing. The last id is the one that boxes take.
const BORROWED: [u32; 3] = [0, STRANGER, 65534];

/// Leaves the machine's network and mounts. The process must have one thread.
pub(crate) fn seal() -> io::Result<()> {
    let (uid, gid) = (geteuid(), getegid());
    if !uid.is_root() {
        if sandbox::borrow_ids(&BORROWED).is_err() {
            unshare(Namespaces::NEWUSER)?;
            std::fs::write("/proc/self/setgroups", "deny")?;
            std::fs::write("/proc/self/uid_map", format!("{0} {0} 1", uid.as_raw()))?;
            std::fs::write("/proc/self/gid_map", format!("{0} {0} 1", gid.as_raw()))?;
        }
        // `newuidmap` has no power in here, so sandcastle maps its boxes' ids itself. `ip` builds the lab.
        let passed_on = CapabilitySet::SETUID | CapabilitySet::SETGID | CapabilitySet::NET_ADMIN;
        let sets = CapabilitySets { inheritable: passed_on, ..thread::capabilities(None)? };
        thread::set_capabilities(None, sets)?;
        passed_on
            .iter()
            .try_for_each(|one| thread::configure_capability_in_ambient_set(one, true))?;
    }
    unshare(Namespaces::NEWNET | Namespaces::NEWNS)?;
    Ok(mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?)
}

/// Runs `work` on a thread that belongs to another account and has no capability.
pub(crate) fn as_stranger<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let become_stranger = || {
        let (uid, gid) = (Uid::from_raw(STRANGER), Gid::from_raw(STRANGER));
        thread::set_thread_groups(&[])?;
        thread::set_thread_res_gid(gid, gid, gid)?;
        thread::set_thread_res_uid(uid, uid, uid)?;
        let none = CapabilitySet::empty();
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        thread::set_capabilities(None, sets)?;
        Ok(work())
    };
    std::thread::scope(|scope| scope.spawn(become_stranger).join())
        .map_err(|_| io::Error::other("the second account's thread panicked"))?
}
