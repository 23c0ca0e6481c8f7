//! Opening a file that an agent names. What counts is the file that was really opened, and no
//! refusal tells what lies outside the roots, or where a link leads.

use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::plan::Plan;
use crate::secrets::WITHOUT_WAITING;

/// A relative path starts at the working folder, or else at a root.
pub(crate) fn open(plan: &Plan, path: &str) -> Result<OwnedFd, String> {
    let starts = [Path::new("")].into_iter().chain(plan.roots.iter().map(PathBuf::as_path));
    let (found, root) = starts
        .into_iter()
        .find_map(|start| find(plan, &start.join(path)))
        .ok_or("there is no such file under the roots")?;
    let about = found.metadata().map_err(|error| error.to_string())?;
    if about.is_dir() {
        return Err("it is a folder; name one file in it".into());
    }
    let (own, found) = (own_path(&found), found.into());
    match crate::inputs::forbidden(plan, &found, Some(root)).map_err(|it| it.to_string())? {
        Some(what) => Err(format!("it leads to {what}")),
        None if about.nlink() > 1 && is_private(plan, &about) => {
            Err("it leads to one of sandcastle's own files".into())
        }
        None => rustix::fs::open(own, WITHOUT_WAITING, Mode::empty()).map_err(|it| it.to_string()),
    }
}

/// Only a name is opened, since opening a device or a pipe is an act of its own.
fn find<'a>(plan: &'a Plan, path: &Path) -> Option<(File, &'a PathBuf)> {
    let (flags, resolve) = (OFlags::PATH | OFlags::CLOEXEC, ResolveFlags::NO_MAGICLINKS);
    let found = File::from(openat2(CWD, path, flags, Mode::empty(), resolve).ok()?);
    let real = std::fs::read_link(own_path(&found)).ok()?;
    Some((found, plan.roots.iter().find(|root| real.starts_with(root))?))
}

fn own_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// A hard link is a second name for a file, and no path shows that.
fn is_private(plan: &Plan, file: &std::fs::Metadata) -> bool {
    let is_same = |path: &Path| {
        path.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
    };
    plan.private.iter().any(|(_, private)| {
        is_same(private)
            || private.read_dir().into_iter().flatten().flatten().any(|it| is_same(&it.path()))
    })
}
