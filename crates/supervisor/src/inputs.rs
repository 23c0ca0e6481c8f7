//! Opening the operator's input files for the core. A path may be a stranger's link, and this
//! process holds the secrets' descriptors, so what counts is the file that was really opened.

use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use ipc::ocr_models::MODELS;
use rustix::fs::{
    CWD, FileType, Mode, OFlags, PROC_SUPER_MAGIC, ResolveFlags, fstat, fstatfs, openat2,
};

use crate::plan::Plan;
use crate::secrets::WITHOUT_WAITING;

pub(crate) fn open(plan: &Plan, index: usize) -> Result<OwnedFd, String> {
    let path = plan.inputs.get(index).ok_or("the supervisor has no such input")?;
    // Shells pass `<(…)` as /dev/fd/N. No link may lead to a descriptor in that way.
    let names_descriptor = path == Path::new("/dev/stdin")
        || path
            .parent()
            .is_some_and(|folder| ["/dev/fd", "/proc/self/fd"].map(Path::new).contains(&folder));
    let resolve =
        if names_descriptor { ResolveFlags::empty() } else { ResolveFlags::NO_MAGICLINKS };
    let file = openat2(CWD, path, WITHOUT_WAITING, Mode::empty(), resolve)
        .map_err(|error| error.to_string())?;
    match forbidden(plan, &file, plan.folders.get(&index)).map_err(|error| error.to_string())? {
        Some(what) => Err(format!("it leads to {what}")),
        None if names_descriptor && is_own(path) => {
            Err("it leads to one of sandcastle's own files".into())
        }
        None => Ok(file),
    }
}

/// The core can write where the models usually lie, so it could have put a link there. No secret has a model's size.
pub(crate) fn open_ocr_model(plan: &Plan, index: usize) -> Result<OwnedFd, String> {
    let (folder, model) = plan
        .ocr_folder
        .as_ref()
        .zip(MODELS.get(index))
        .ok_or("the supervisor has no such model")?;
    let file = openat2(
        CWD,
        folder.join(model.name),
        WITHOUT_WAITING,
        Mode::empty(),
        ResolveFlags::NO_MAGICLINKS,
    );
    let file = file.map_err(|error| error.to_string())?;
    let has_size = fstat(&file).is_ok_and(|opened| opened.st_size as u64 == model.bytes);
    if has_size { Ok(file) } else { Err("its size is not the published one".into()) }
}

/// A descriptor that came through `exec` is not one that closes on it.
fn is_own(descriptor: &Path) -> bool {
    let about = Path::new("/proc/self/fdinfo").join(descriptor.file_name().unwrap_or_default());
    let about = std::fs::read_to_string(about).unwrap_or_default();
    let flags = about
        .lines()
        .find_map(|line| u32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
    flags.is_some_and(|flags| flags & OFlags::CLOEXEC.bits() != 0)
}

pub(crate) fn forbidden(
    plan: &Plan,
    file: &OwnedFd,
    folder: Option<&PathBuf>,
) -> std::io::Result<Option<&'static str>> {
    let real = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let opened = fstat(file)?;
    let is_same = |secret: &File| {
        fstat(secret).map_or(true, |it| (it.st_dev, it.st_ino) == (opened.st_dev, opened.st_ino))
    };
    Ok(if plan.egress.secrets.iter().any(|(_, secret)| is_same(secret)) {
        Some("a secret")
    } else if fstatfs(file)?.f_type == PROC_SUPER_MAGIC {
        Some("/proc")
    } else if folder.is_some_and(|folder| !real.starts_with(folder)) {
        Some("a place outside its folder")
    } else if folder.is_some() && FileType::from_raw_mode(opened.st_mode) != FileType::RegularFile {
        Some("something that is not a regular file")
    } else {
        let own = plan.private.iter().find(|(_, private)| real.starts_with(private));
        let others = || config::projects::holds(&real).then_some("a project's secrets or journal");
        own.map(|&(name, _)| name).or_else(others)
    })
}
