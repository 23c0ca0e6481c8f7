//! Putting the core's output where the operator asked, whole or not at all. The core cannot see
//! that folder, so it hands over a file of its own.

use std::fs::{File, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::Plan;

impl Plan {
    /// Finds now what would keep the output from being written. The inputs must be in the plan.
    pub fn set_output(&mut self, path: &Path) -> Result<()> {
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
        self.output = Some(check().with_context(|| format!("cannot write {}", path.display()))?);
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

pub(crate) fn publish(mut from: File, place: &Path) -> io::Result<()> {
    // Reading anything else could wait for ever.
    if !from.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut draft = draft(place)?;
    from.rewind()?;
    io::copy(&mut from, draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(place).map(drop).map_err(|error| error.error)
}
