//! Copies of the operator's files, which a box's first process makes in the box's own memory.
//!
//! Its uid could not open them, so they come through a door, each file already open.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use ipc::Door;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use rustix::mount::{UnmountFlags, unmount};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Step};
use crate::root::{self, READ_ONLY, Tree};
use crate::spec::{Mount, Spec};

/// Snapshots are made in a tmpfs that covers this folder for a moment.
const WORKSHOP: &str = "/tmp";

/// The spec's snapshots come first, and then its copies.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// A file or a link comes with its descriptor. A folder is followed by what it holds.
    Entry(Entry),
    EndOfFolder,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: OsString,
    pub mode: u32,
    /// Seconds and nanoseconds. `make` and Python's caches go by it.
    pub modified: (i64, i64),
}

/// The mounts must be in place, and the root still writable.
pub(crate) fn make(spec: &Spec, parent: &Door) -> Result<(), Error> {
    if !spec.has_copies() {
        return Ok(());
    }
    let door = crate::control::receive_descriptor(parent).step("receive the box's files")?;
    let door = Door::from(door);
    let copy = |mount: &Mount, place: &Path| {
        let copy = || {
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            let (entry, file) = next(&door)?.ok_or(io::ErrorKind::InvalidData)?;
            unpack(&door, &entry, file, place)
        };
        copy().step(format_args!("copy {}", mount.source.display()))
    };
    if !spec.snapshots.is_empty() {
        root::mount_scratch(WORKSHOP, spec.settings.memory)?;
        let mut trees = Vec::new();
        for (number, snapshot) in spec.snapshots.iter().enumerate() {
            let place = Path::new(WORKSHOP).join(number.to_string());
            copy(snapshot, &place)?;
            trees.push(Tree::open(&place, READ_ONLY).step("make a copy read-only")?);
        }
        unmount(WORKSHOP, UnmountFlags::DETACH).step("uncover /tmp")?;
        trees.iter().zip(&spec.snapshots).try_for_each(|(tree, it)| tree.attach(&it.target))?;
    }
    spec.copies.iter().try_for_each(|it| copy(it, &it.target))?;
    spec.links.iter().try_for_each(|Mount { source, target }| {
        let made = target.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| symlink(source, target)).step(format_args!("link {}", source.display()))
    })
}

/// `None` at the end of a folder.
fn next(door: &Door) -> io::Result<Option<(Entry, Option<OwnedFd>)>> {
    match door.receive()?.ok_or(io::ErrorKind::UnexpectedEof)? {
        (Message::Entry(entry), mut fds) => Ok(Some((entry, fds.pop()))),
        (Message::EndOfFolder, _) => Ok(None),
        (Message::Failed(cause), _) => Err(io::Error::other(cause)),
    }
}

fn unpack(door: &Door, entry: &Entry, file: Option<OwnedFd>, place: &Path) -> io::Result<()> {
    let allow = |own| fs::set_permissions(place, Permissions::from_mode(entry.mode & 0o777 | own));
    match file {
        None => {
            fs::create_dir(place)?;
            while let Some((inner, file)) = next(door)? {
                unpack(door, &inner, file, &place.join(&inner.name))?;
            }
            allow(0o700)?;
        }
        Some(link) if entry.mode & libc::S_IFMT == libc::S_IFLNK => {
            rustix::fs::symlink(rustix::fs::readlinkat(link, "", Vec::new())?, place)?;
        }
        Some(file) => {
            io::copy(&mut File::from(file), &mut File::create_new(place)?)?;
            allow(0o600)?;
        }
    }
    let time = Timespec { tv_sec: entry.modified.0, tv_nsec: entry.modified.1 };
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(rustix::fs::utimensat(CWD, place, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}
