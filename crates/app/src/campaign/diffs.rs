//! A folder of diffs as a corpus.

use std::path::Path;

use anyhow::{Context, Result, ensure};

const MOST_BYTES: usize = 256 << 20;
const DEEPEST: usize = 8;

/// In the reader: each file's name, and its text or why it has none.
pub fn diffs(top: &Path, limit: usize) -> Result<Vec<(String, Result<String, String>)>> {
    let (mut folders, mut paths) = (vec![(top.to_owned(), 0)], Vec::new());
    while let Some((folder, depth)) = folders.pop() {
        for entry in
            folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
        {
            let entry = entry?;
            let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
            let is_diff = path
                .extension()
                .is_some_and(|end| ["diff", "patch"].iter().any(|it| end.eq_ignore_ascii_case(it)));
            // Editors and archivers leave hidden files with the same endings.
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if is_folder {
                ensure!(depth < DEEPEST, "{} is more than {DEEPEST} folders deep", path.display());
                folders.push((path, depth + 1));
            } else if is_diff {
                paths.push(path);
            }
        }
    }
    ensure!(
        !paths.is_empty(),
        "{} is not the top of a git repository, and holds no *.diff or *.patch file",
        top.display()
    );
    paths.sort();
    let (mut files, mut bytes) = (Vec::new(), 0);
    for path in paths.into_iter().take(limit) {
        let read = || {
            let real = untrusted::path::confine(top, &path)?;
            ensure!(real.is_file(), "it is not a regular file");
            Ok(untrusted::read::text_file(&real, recipe::MAX_DIFF as u64)?)
        };
        let text = read().map_err(|error| error.to_string());
        bytes += text.as_ref().map_or(0, String::len);
        ensure!(bytes <= MOST_BYTES, "the diffs come to more than 256 MiB; pass --limit");
        files.push((path.strip_prefix(top)?.display().to_string(), text));
    }
    Ok(files)
}
