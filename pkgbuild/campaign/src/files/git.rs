//! The commit of a checkout, from its files. Running git there would obey a stranger's `.git/config`.

use std::path::Path;

use super::read;

const MAX_REF: u64 = 4096;
const MAX_PACKED_REFS: u64 = 16 * 1024 * 1024;
/// Git's own limit on a chain of symbolic references.
const MAX_HOPS: usize = 5;

/// Only an object id comes back, so a `.git` that points elsewhere cannot leak a file's text.
pub(super) fn head(start: &Path) -> Option<String> {
    let small = |path: &Path| read::text(path, MAX_REF).ok().map(|text| text.trim().to_owned());
    let checkout = start.ancestors().find(|folder| folder.join(".git").exists())?;
    let mut git = checkout.join(".git");
    if !git.is_dir() {
        git = checkout.join(small(&git)?.strip_prefix("gitdir: ")?);
    }
    let common = git.join(small(&git.join("commondir")).unwrap_or_default());
    let mut value = small(&git.join("HEAD"))?;
    for _ in 0..MAX_HOPS {
        let Some(name) = value.strip_prefix("ref: ") else { break };
        if !name.starts_with("refs/") || name.contains("..") {
            return None;
        }
        let loose =
            untrusted::path::confine(&common, name.as_ref()).ok().and_then(|path| small(&path));
        value = loose.or_else(|| packed(&common, name))?;
    }
    let is_id =
        matches!(value.len(), 40 | 64) && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some(value)
}

fn packed(git: &Path, name: &str) -> Option<String> {
    let text = read::text(&git.join("packed-refs"), MAX_PACKED_REFS).ok()?;
    text.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' ')).map(String::from)
}
