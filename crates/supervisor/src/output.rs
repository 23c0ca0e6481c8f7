//! Putting the core's output where the operator asked, whole or not at all. The core cannot see
//! that folder, so it hands over a file of its own.

use std::fs::{File, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ipc::supervisor::Older;

use crate::Plan;

const PARTIAL: &str = ".partial";

impl Plan {
    /// Finds now what would keep the output from being written. The inputs must be in the plan.
    pub fn add_output(&mut self, path: &Path) -> Result<()> {
        let check = || {
            let place = place(path)?;
            if let Some((name, _)) = self.private.iter().find(|(_, it)| place.starts_with(it)) {
                bail!("it would overwrite part of {name}");
            }
            if let Ok(old) = place.metadata() {
                ensure!(old.is_file(), "it is not a regular file");
                let inputs = self
                    .inputs
                    .iter()
                    .map(|it| if it == "-" { "/dev/stdin".as_ref() } else { &**it });
                let mut inputs = inputs.flat_map(Path::metadata);
                let is_input = inputs.any(|it| (it.dev(), it.ino()) == (old.dev(), old.ino()));
                ensure!(!is_input, "it is the input; name another file");
            }
            draft(&place)?;
            Ok(place)
        };
        let place = check().with_context(|| format!("cannot write {}", path.display()))?;
        self.outputs.push(place);
        Ok(())
    }
}

/// A link in the last place is replaced, not followed: the folder may be a stranger's.
fn place(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
    Ok(folder.canonicalize()?.join(name))
}

fn draft(place: &Path) -> io::Result<tempfile::NamedTempFile> {
    let old = place.symlink_metadata().ok().filter(|old| old.is_file());
    let mut draft = tempfile::Builder::new();
    draft
        .prefix(".sandcastle-")
        .permissions(old.map_or(Permissions::from_mode(0o666), |it| it.permissions()));
    draft.tempfile_in(place.parent().unwrap_or(place))
}

/// Returns the file's name if that is not the name of `place`.
pub(crate) fn publish(mut from: File, place: &Path, older: Older) -> io::Result<Option<String>> {
    // Reading anything else could wait for ever.
    if !from.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut draft = draft(place)?;
    from.rewind()?;
    io::copy(&mut from, draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    let is_empty = place.metadata().is_ok_and(|old| old.len() == 0);
    if older == Older::Replaced || is_empty {
        draft.persist(place)?;
        return Ok(None);
    }
    let (mut free, mut number) = (place.to_owned(), 0);
    loop {
        match draft.persist_noclobber(&free) {
            Ok(_) if number == 0 => return Ok(None),
            Ok(_) => return Ok(free.file_name().map(|name| name.to_string_lossy().into())),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => draft = taken.file,
            Err(other) => return Err(other.error),
        }
        number += 1;
        free = partial(place, number);
    }
}

/// For `done.csv`: `done.partial.csv`, then `done.partial-2.csv`.
fn partial(place: &Path, number: u64) -> PathBuf {
    let mut name = place.file_stem().unwrap_or_default().to_owned();
    name.push(if number == 1 { format!("{PARTIAL}.") } else { format!("{PARTIAL}-{number}.") });
    name.push(place.extension().unwrap_or_default());
    place.with_file_name(name)
}

/// Whether `path` is the output, or holds the rows of a run that left the output alone.
pub(crate) fn is_own(place: &Path, path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let number = stem.rsplit('-').next().and_then(|digits| digits.parse().ok());
    path == place || path == partial(place, number.unwrap_or(1))
}
