//! Searches what a release would publish for the names on a list that stays private.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;

use crate::repository::{self, fields, git};

/// A compressed file's first bytes, and the command that prints what it holds.
const PACKED: [(&[u8], &str, &str); 5] = [
    (b"\x1f\x8b", "gzip", "-dc"),
    (b"\xfd7zXZ\0", "xz", "-dc"),
    (b"\x28\xb5\x2f\xfd", "zstd", "-dc"),
    (b"BZh9", "bzip2", "-dc"),
    (b"PK\x03\x04", "unzip", "-p"),
];

struct Search {
    /// Each with its line in the list, by which a finding names it: findings end up in logs.
    names: Vec<(usize, Regex)>,
    findings: BTreeSet<String>,
}

pub fn search(root: &Path, list: &Path, paths: &[&str]) -> Result<Vec<String>> {
    let mut search = Search::new(&repository::read(list)?)?;
    search.history(root)?;
    let mut places: Vec<PathBuf> = vec![root.join("docs")];
    places.extend(crate::release::EXECUTABLES.map(|name| root.join("target/release").join(name)));
    for entry in root.read_dir()? {
        places.extend(Some(entry?.path()).filter(|it| it.extension() == Some("md".as_ref())));
    }
    places.retain(|place| place.exists());
    for path in paths {
        places.push(Path::new(path).canonicalize().with_context(|| format!("cannot read {path}"))?);
    }
    places.iter().try_for_each(|place| search.folder(root, place))?;
    Ok(search.findings.into_iter().collect())
}

impl Search {
    fn new(list: &str) -> Result<Self> {
        let mut names = Vec::new();
        for (line, name) in (1..).zip(list.lines().map(str::trim)) {
            if !name.is_empty() && !name.starts_with('#') {
                let words: Vec<_> = name.split_whitespace().map(regex::escape).collect();
                // Prose may break a line inside a name.
                names.push((line, Regex::new(&format!("(?i){}", words.join(r"\s+")))?));
            }
        }
        ensure!(!names.is_empty(), "the list holds no name; write one on each line");
        Ok(Self { names, findings: BTreeSet::new() })
    }

    fn look(&mut self, place: &str, bytes: &[u8]) {
        for (line, _) in self.names.iter().filter(|(_, name)| name.is_match(bytes)) {
            let hidden = self.names.iter().fold(place.as_bytes().to_vec(), |place, (_, name)| {
                name.replace_all(&place, b"***").into_owned()
            });
            let place = String::from_utf8_lossy(&hidden);
            self.findings.insert(format!("{place}: holds the name on line {line} of the list"));
        }
    }

    fn history(&mut self, root: &Path) -> Result<()> {
        ensure!(
            git(root, &["rev-parse", "--is-shallow-repository"])?.starts_with(b"false"),
            "this clone lacks part of the history; run git fetch --unshallow"
        );
        let references = git(root, &["for-each-ref", "--format=%(refname)"])?;
        let log =
            ["log", "--all", "--format=", "--name-only", "-z", "-m", "--root", "--no-renames"];
        let paths = git(root, &log)?;
        for name in fields(&references, b'\n').chain(fields(&paths, 0)) {
            self.look(&format!("history, the name {}", String::from_utf8_lossy(name)), name);
        }

        // A commit's or tag's own bytes hold its author, its committer and its message.
        let objects = git(root, &["rev-list", "--objects", "--all"])?;
        let format = "--batch=%(objectsize) %(objecttype) %(objectname) %(rest)";
        let printed = repository::run(root, "git", &["cat-file", format], &objects)?;
        let mut rest = printed.as_slice();
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let head = String::from_utf8_lossy(&rest[..end]);
            let (size, object) = head.split_once(' ').context("git printed no size")?;
            let (bytes, after) = rest[end + 1..]
                .split_at_checked(size.parse::<usize>()? + 1)
                .context("git printed half an object")?;
            // A tree is hashes, which can spell a short name by chance, and the paths seen above.
            if !object.starts_with("tree") {
                self.look(&format!("history, {}", object.trim_end()), bytes);
            }
            rest = after;
        }
        Ok(())
    }

    fn folder(&mut self, root: &Path, top: &Path) -> Result<()> {
        for path in repository::walk(top)? {
            // The folders above are this machine's, and are not published.
            let name = path.strip_prefix(top.parent().unwrap_or(top))?.display().to_string();
            let bytes = repository::contents(&path)?;
            self.look(&name, name.as_bytes());
            self.look(&name, &bytes);
            if let Some((_, program, flag)) = PACKED.iter().find(|it| bytes.starts_with(it.0)) {
                let unpacked = repository::run(root, program, &[Path::new(flag), &path], &[])?;
                self.look(&name, &unpacked);
            }
        }
        Ok(())
    }
}
