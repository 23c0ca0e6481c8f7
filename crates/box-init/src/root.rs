//! A new root that holds only what was put into it.

use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags, mknodat};
use rustix::io::Errno;
use rustix::mount::{
    MountAttrFlags as Attr, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags,
    UnmountFlags, mount, mount_bind, mount_bind_recursive, mount_change, mount_remount, move_mount,
    open_tree, unmount,
};

use crate::error::{Error, Step};
use crate::spec::{System, TOP_LEVEL, most_files};

pub const READ_ONLY: Attr = DATA.union(Attr::MOUNT_ATTR_RDONLY).difference(Attr::MOUNT_ATTR_NOEXEC);
pub const DATA: Attr =
    Attr::MOUNT_ATTR_NOSUID.union(Attr::MOUNT_ATTR_NODEV).union(Attr::MOUNT_ATTR_NOEXEC);
/// A read-only mount still lets a device be written to, but not have its mode changed.
const DEVICE: Attr = READ_ONLY.difference(Attr::MOUNT_ATTR_NODEV);
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub const DEVICES: [&str; 5] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// A copy of one of the machine's mounts that is attached nowhere yet.
pub struct Tree(pub OwnedFd);

impl Tree {
    pub fn open(source: &Path, attributes: Attr) -> io::Result<Self> {
        let flags = OpenTreeFlags::OPEN_TREE_CLONE
            | OpenTreeFlags::OPEN_TREE_CLOEXEC
            | OpenTreeFlags::AT_RECURSIVE;
        let tree = open_tree(CWD, source, flags)?;
        sys::mount::restrict_tree(tree.as_fd(), attributes)?;
        Ok(Self(tree))
    }

    pub fn attach(&self, target: &Path) -> Result<(), Error> {
        let attach = || {
            if !target.exists() {
                let kind = FileType::from_raw_mode(rustix::fs::fstat(&self.0)?.st_mode);
                make_mount_point(target, kind.is_dir())?;
            }
            let flags =
                MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
            io::Result::Ok(move_mount(&self.0, "", CWD, target, flags)?)
        };
        attach().step(format_args!("mount {}", target.display()))
    }
}

/// What a new root will hold, gathered while the machine's own root is still in reach.
#[derive(Default)]
pub struct Contents {
    trees: Vec<(Tree, PathBuf)>,
    links: Vec<(PathBuf, PathBuf)>,
}

impl Contents {
    pub fn add(&mut self, path: &Path, attributes: Attr) -> Result<(), Error> {
        let tree = Tree::open(path, attributes).step(format_args!("open {}", path.display()))?;
        self.trees.push((tree, path.into()));
        Ok(())
    }

    pub fn add_if_present(&mut self, path: &str) -> Result<(), Error> {
        if Path::new(path).exists() { self.add(path.as_ref(), READ_ONLY) } else { Ok(()) }
    }

    pub fn add_system(&mut self, system: System) -> Result<(), Error> {
        for path in system.paths() {
            match fs::read_link(path) {
                Ok(points_to) if TOP_LEVEL.contains(&path) => {
                    self.links.push((points_to, path.into()))
                }
                _ => self.add_if_present(path)?,
            }
        }
        Ok(())
    }

    pub fn add_devices(&mut self) -> Result<(), Error> {
        for (points_to, link) in [
            ("/proc/self/fd", "/dev/fd"),
            ("/proc/self/fd/0", "/dev/stdin"),
            ("/proc/self/fd/1", "/dev/stdout"),
            ("/proc/self/fd/2", "/dev/stderr"),
            ("/tmp", "/dev/shm"),
        ] {
            self.links.push((points_to.into(), link.into()));
        }
        DEVICES.iter().try_for_each(|device| self.add(device.as_ref(), DEVICE))
    }

    /// Fills the root that [`enter_empty`] made.
    pub fn attach(self) -> Result<(), Error> {
        self.trees.iter().try_for_each(|(tree, target)| tree.attach(target))?;
        self.links.iter().try_for_each(|(points_to, link)| {
            symlink(points_to, link).step(format_args!("link {}", link.display()))
        })
    }
}

/// Swaps the root for an empty one and lets go of the machine's. With `proc`, the new root has a
/// `/proc` if the machine allows one: a container that hides parts of its own does not.
pub fn enter_empty(proc: bool) -> Result<(), Error> {
    make_empty()?;
    enter(proc)
}

/// Makes the new root and stands in it, while the machine's is still in reach.
pub(crate) fn make_empty() -> Result<(), Error> {
    rustix::process::umask(Mode::from_raw_mode(0o022));
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .namespace_step("stop mounts from spreading")?;
    // Any folder that exists would do as the place to stand on.
    mount("tmpfs", "/dev", "tmpfs", PLAIN, c"mode=755,size=1m").step("make an empty root")?;
    std::env::set_current_dir("/dev").step("enter the empty root")
}

/// Shows those of these paths that can be had, read-only, in the root that [`make_empty`] made.
/// For so many, plain bind mounts and one change of them all take half the time of a [`Tree`] each.
pub(crate) fn show(paths: &[PathBuf]) -> Result<(), Error> {
    for path in paths {
        let place = path.strip_prefix("/").unwrap_or(path);
        // One may be missing, or lie in a folder that is closed to the box.
        if let Ok(found) = path.metadata() {
            make_mount_point(place, found.is_dir())
                .and_then(|()| Ok(mount_bind_recursive(path, place)?))
                .step(format_args!("mount {}", path.display()))?;
        }
    }
    let restrict = || sys::mount::restrict_tree(fs::File::open(".")?.as_fd(), READ_ONLY);
    restrict().step("make the system's programs read-only")?;
    mount_remount(".", PLAIN | MountFlags::BIND, "").step("keep the new root writable")
}

fn make_mount_point(place: &Path, is_folder: bool) -> io::Result<()> {
    if is_folder {
        return fs::create_dir_all(place);
    }
    let make = || mknodat(CWD, place, FileType::RegularFile, 0o644.into(), 0);
    if make().is_err() {
        place.parent().map_or(Ok(()), fs::create_dir_all)?;
        make()?;
    }
    Ok(())
}

/// The second half of [`enter_empty`].
pub(crate) fn enter(proc: bool) -> Result<(), Error> {
    if proc {
        fs::create_dir("proc").step("make /proc")?;
        let flags = PLAIN | MountFlags::NOEXEC | MountFlags::RDONLY;
        match mount("proc", "proc", "proc", flags, c"hidepid=ptraceable") {
            Ok(()) | Err(Errno::PERM) => {}
            Err(error) => return Err(error).step("mount /proc"),
        }
    }
    rustix::process::pivot_root(".", ".").step("change the root")?;
    unmount(".", UnmountFlags::DETACH).step("let go of the machine's root")?;
    std::env::set_current_dir("/").step("enter the new root")
}

/// Covers the files in `/proc` that show the machine's boot line and the operator's keyring.
pub fn mask_proc() -> Result<(), Error> {
    ["/proc/cmdline", "/proc/keys"].iter().try_for_each(|path| {
        match mount_bind("/dev/null", *path) {
            Err(Errno::NOENT) => Ok(()),
            other => other.step(format_args!("cover {path}")),
        }
    })
}

/// Puts an empty folder over a folder, or a file that nobody can open over a file.
pub fn cover(path: &Path) -> Result<(), Error> {
    let cover = || match path.metadata() {
        Ok(found) if found.is_dir() => {
            mount("tmpfs", path, "tmpfs", PLAIN | MountFlags::RDONLY, c"mode=555")
        }
        Ok(_) => {
            rustix::fs::open("/.cover", OFlags::CREATE, Mode::empty())?;
            mount_bind("/.cover", path)
        }
        Err(_) => Ok(()),
    };
    cover().step(format_args!("cover {}", path.display()))
}

pub fn mount_tmp(bytes: u64) -> Result<(), Error> {
    mount_scratch("/tmp", bytes)
}

pub(crate) fn mount_scratch(path: &str, bytes: u64) -> Result<(), Error> {
    let mount = || {
        let options = format!("mode=1777,size={},nr_inodes={}", bytes.max(1), most_files(bytes));
        fs::create_dir_all(path)?;
        io::Result::Ok(mount("tmpfs", path, "tmpfs", PLAIN, &*std::ffi::CString::new(options)?)?)
    };
    mount().step(format_args!("mount {path}"))
}

pub fn seal() -> Result<(), Error> {
    mount_remount("/", PLAIN | MountFlags::BIND | MountFlags::RDONLY, "")
        .step("make the root read-only")
}
