//! Ways to spell a path, none of which needs it to exist.

use std::path::{Component, Path, PathBuf};

/// As many as the kernel follows.
const MAX_LINKS: u32 = 40;

pub fn show(path: &Path) -> String {
    untrusted::line(&path.to_string_lossy())
}

pub fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// Removes `.` and `..` from an absolute path without looking at the disk.
pub fn lexical(path: &Path) -> PathBuf {
    walk(path, |_| {})
}

/// Like [`lexical`], but names the same file: `link/..` is the parent of the link's target.
pub fn tidy(path: &Path) -> PathBuf {
    walk(path, |folder| {
        if folder.is_symlink() {
            *folder = resolve(folder);
        }
    })
}

fn walk(path: &Path, before_parent: impl Fn(&mut PathBuf)) -> PathBuf {
    let mut out = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            before_parent(&mut out);
            out.pop();
        } else {
            out.push(component);
        }
    }
    out
}

/// Where an absolute path leads, or will lead once it exists. Dangling links are followed too.
pub fn resolve(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    follow(&mut out, path, &mut 0);
    out
}

fn follow(out: &mut PathBuf, path: &Path, links: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                out.pop();
            }
            _ => {
                out.push(component);
                if *links < MAX_LINKS
                    && let Ok(target) = out.read_link()
                {
                    *links += 1;
                    out.pop();
                    follow(out, &target, links);
                }
            }
        }
    }
}
