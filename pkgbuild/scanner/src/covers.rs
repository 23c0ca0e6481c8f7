//! Hiding the programs that a machine keeps among its libraries, such as git's helpers.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sandbox::System;

/// What must be covered: a folder with an empty folder, and a file with an empty file.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Covers {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) files: Vec<PathBuf>,
}

/// The trees that a box of [`System::Libraries`] has mounted. `/lib` stays a link where it is one.
pub(crate) fn system_trees() -> impl Iterator<Item = &'static Path> {
    let is_link = |path: &Path| path.is_symlink() && path.parent() == Some(Path::new("/"));
    System::Libraries.paths().map(Path::new).filter(move |path| path.is_dir() && !is_link(path))
}

pub(crate) struct Needs<'a> {
    /// Python's standard library, in which a module may be executable too.
    pub(crate) stdlib: &'a Path,
    /// Python's other files, and the places of the box's own mounts.
    pub(crate) paths: Vec<&'a Path>,
}

impl Covers {
    /// A folder with a program in it goes whole, unless the box needs something there.
    pub(crate) fn add(&mut self, folder: &Path, needs: &Needs<'_>) {
        let Some(mut entries) = entries(folder) else { return self.folders.push(folder.into()) };
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        for (path, metadata) in entries {
            let is_python = path.starts_with(needs.stdlib);
            let is_module = is_python && path.extension().is_some_and(|ending| ending == "py");
            if path == needs.stdlib || needs.paths.contains(&path.as_path()) || is_module {
                continue;
            }
            // Debian keeps its libraries in a folder such as x86_64-linux-gnu.
            let is_needed = is_python
                || name(&path).contains("-linux-")
                || needs.paths.iter().chain([&needs.stdlib]).any(|it| it.starts_with(&path));
            if is_program(&path, &metadata) {
                self.files.push(path);
            } else if metadata.is_dir() && is_needed {
                self.add(&path, needs);
            } else if metadata.is_dir() && may_hold_program(&path) {
                self.folders.push(path);
            }
        }
    }
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// No link is followed: what it leads to is covered in its own place, or is not in the box.
fn entries(folder: &Path) -> Option<Vec<(PathBuf, Metadata)>> {
    let entries = folder.read_dir().ok()?.map(|entry| {
        let entry = entry.ok()?;
        Some((entry.path(), entry.metadata().ok()?))
    });
    Some(entries.flatten().collect())
}

fn is_program(path: &Path, metadata: &Metadata) -> bool {
    let is_library = || name(path).ends_with(".so") || name(path).contains(".so.");
    metadata.is_file() && metadata.mode() & 0o111 != 0 && !is_library()
}

fn may_hold_program(folder: &Path) -> bool {
    entries(folder).is_none_or(|entries| {
        entries.iter().any(|(path, metadata)| is_program(path, metadata))
            || entries.iter().any(|(path, metadata)| metadata.is_dir() && may_hold_program(path))
    })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn programs_are_covered_and_libraries_and_modules_stay() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let programs = "helper libc.so.6 git-core/deep/git gconv/UTF-7.so x86_64-linux-gnu/libz.so.1 \
            x86_64-linux-gnu/glib/launch python/base64.py python/config/makesetup own/scan own/other";
        for name in programs.split_whitespace() {
            fs::create_dir_all(at(name).parent().unwrap()).unwrap();
            fs::write(at(name), "").unwrap();
            fs::set_permissions(at(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        fs::write(at("gconv/modules"), "").unwrap();
        let (stdlib, own) = (at("python"), at("own/scan"));
        let (mut covers, needs) = (Covers::default(), Needs { stdlib: &stdlib, paths: vec![&own] });
        covers.add(root.path(), &needs);
        covers.add(&stdlib, &needs);
        let folders = ["git-core", "x86_64-linux-gnu/glib"].map(at).into();
        let files = ["helper", "own/other", "python/config/makesetup"].map(at).into();
        assert_eq!(covers, Covers { folders, files });
    }
}
