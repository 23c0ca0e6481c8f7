//! A folder among the inputs stands for the files in it. Only names are read here.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::Plan;

const MAX_FILES: usize = 1_000_000;

/// The files and folders that were not taken as inputs.
#[derive(Default)]
pub struct LeftOut {
    files: usize,
    folders: usize,
    /// The files that a Maildir keeps beside its mails.
    bookkeeping: usize,
    first: Option<PathBuf>,
}

impl LeftOut {
    /// One inert line for the operator. `None` if nothing was left out.
    pub fn describe(&self) -> Option<String> {
        let first = untrusted::line(&self.first.as_ref()?.to_string_lossy());
        let counted = |count: usize, noun: &str, place: &str| match count {
            0 => None,
            1 => Some(format!("1 {noun}{place}")),
            _ => Some(format!("{count} {noun}s{place}")),
        };
        let counts = [
            counted(self.files, "hidden file", ""),
            counted(self.folders, "hidden folder", ""),
            counted(self.bookkeeping, "file", " of a Maildir's tmp or index"),
        ];
        let counts = Vec::from_iter(counts.into_iter().flatten()).join(" and ");
        Some(format!("left out {counts}, such as {first}; name one to have it read"))
    }
}

/// A file or folder that the walk has found.
struct Found {
    /// As the operator would write it.
    shown: PathBuf,
    real: PathBuf,
    is_folder: bool,
    is_maildir: bool,
    is_hidden: bool,
    is_bookkeeping: bool,
}

impl Found {
    fn child(&self, entry: &DirEntry) -> Self {
        let (name, shown) = (entry.file_name(), entry.path());
        let is_bookkeeping =
            self.is_bookkeeping || self.is_maildir && is_bookkeeping(name.as_encoded_bytes());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        // A copy of a Maildir often lacks the folders that were empty.
        let has_mails = || self.is_maildir && (has(&shown, "cur") || has(&shown, "new"));
        let is_maildir = is_folder && (is_maildir(&shown) || has_mails());
        let is_hidden = is_hidden(name.as_encoded_bytes()) && !is_maildir && !is_bookkeeping;
        Self { real: self.real.join(name), shown, is_folder, is_maildir, is_hidden, is_bookkeeping }
    }
}

impl Plan {
    /// The command's `outputs` may lie in the folder from an earlier run.
    pub fn add_input(&mut self, path: PathBuf, outputs: &[&Path]) -> Result<LeftOut> {
        let mut left_out = LeftOut::default();
        let Some(root) =
            path.canonicalize().ok().filter(|real| path != Path::new("-") && real.is_dir())
        else {
            self.inputs.push(path);
            return Ok(left_out);
        };
        let outputs = Vec::from_iter(outputs.iter().flat_map(|output| output.canonicalize()));
        let mut pending = vec![Found {
            shown: path.clone(),
            real: root.clone(),
            is_folder: true,
            is_maildir: is_maildir(&root),
            is_hidden: false,
            is_bookkeeping: false,
        }];
        while let Some(found) = pending.pop() {
            let is_private = self.private.iter().any(|(_, private)| found.real == *private);
            let is_output = outputs.iter().any(|output| crate::output::is_own(output, &found.real));
            if is_output || found.real != root && is_private {
                continue;
            } else if found.is_hidden {
                left_out.folders += usize::from(found.is_folder);
                left_out.files += usize::from(!found.is_folder);
                left_out.first.get_or_insert(found.shown);
                continue;
            }
            // One that cannot be listed fails as a job of its own.
            let Some(entries) = found.is_folder.then(|| found.shown.read_dir().ok()).flatten()
            else {
                if found.is_bookkeeping {
                    left_out.bookkeeping += 1;
                    left_out.first.get_or_insert(found.shown);
                    continue;
                }
                self.folders.insert(self.inputs.len(), root.clone());
                self.inputs.push(found.shown);
                ensure!(
                    self.inputs.len() <= MAX_FILES,
                    "{} has over {MAX_FILES} files",
                    path.display()
                );
                continue;
            };
            let entries = entries.collect::<Result<Vec<_>, _>>();
            let mut entries =
                entries.with_context(|| format!("cannot list {}", found.shown.display()))?;
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.file_name()));
            pending.extend(entries.iter().map(|entry| found.child(entry)));
        }
        Ok(left_out)
    }
}

/// Whether a file manager would not show a file of this name.
fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".")
        || name.starts_with(b"~$")
        || [&b"Thumbs.db"[..], b"desktop.ini", b"__MACOSX"].contains(&name)
}

fn has(folder: &Path, subfolder: &str) -> bool {
    folder.join(subfolder).is_dir()
}

fn is_maildir(folder: &Path) -> bool {
    has(folder, "cur") && (has(folder, "new") || has(folder, "tmp"))
}

/// Whether this, in a Maildir, holds unfinished deliveries or the state of a mail program.
fn is_bookkeeping(name: &[u8]) -> bool {
    let names =
        ["tmp", "maildirfolder", "maildirsize", "subscriptions", ".uidvalidity", ".notmuch"];
    let starts = ["dovecot", "courier", ".mbsyncstate", ".isyncuidmap"];
    names.iter().any(|known| name == known.as_bytes())
        || starts.iter().any(|start| name.starts_with(start.as_bytes()))
}
