//! The files that a campaign may read: regular files under its root.

use std::path::{Path, PathBuf};

use untrusted::path::{PathError, confine};

use super::read::regular;
use super::yaml::{Source, Text};
use super::{ConfinedFile, Error};

/// Both paths are canonical.
pub(super) struct Folder {
    pub path: PathBuf,
    pub root: PathBuf,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        let campaigns = path.ancestors().skip(1).find(|folder| folder.ends_with("campaigns"));
        let root = campaigns.and_then(Path::parent).unwrap_or(&path).into();
        Self { path, root }
    }

    /// The root is often the operator's own checkout or home, whose hidden files hold keys.
    pub fn may_read(&self, real: &Path) -> bool {
        let below = real.strip_prefix(&self.path).or(real.strip_prefix(&self.root));
        below.is_ok_and(|it| it.iter().all(|name| !name.as_encoded_bytes().starts_with(b".")))
    }

    /// The canonical form of a path that the campaign may read.
    pub fn confine(&self, path: &Path) -> Result<PathBuf, PathError> {
        let hidden = || std::io::Error::other("it is hidden, or in a hidden folder; move it");
        Some(confine(&self.root, path)?)
            .filter(|it| self.may_read(it))
            .ok_or_else(|| hidden().into())
    }

    /// A relative path is tried from the campaign's folder, then from the root.
    pub fn find(&self, written: &str) -> Result<PathBuf, PathError> {
        match self.confine(&self.path.join(written)) {
            Err(PathError::Missing) => self.confine(Path::new(written)).map_err(|error| {
                // `../x` stayed inside from the folder, so it is missing rather than escaping.
                if written.starts_with("..") { PathError::Missing } else { error }
            }),
            found => found,
        }
    }

    /// What `key` names, or `default` if it is not given.
    pub fn named(
        &self,
        source: &Source,
        key: &str,
        text: Option<&Text>,
        default: &str,
    ) -> Result<ConfinedFile, Error> {
        let written = text.map_or(default, |text| &text.value);
        let path = self.find(written).map_err(|error| {
            let (root, shown): (_, String) =
                (self.root.display(), written.chars().take(120).collect());
            let cause = match error {
                PathError::Outside => format!("`{shown}` leaves the root; move it under {root}"),
                PathError::Missing => format!(
                    "`{shown}` does not exist; put it in the campaign's folder or in {root}"
                ),
                PathError::Io(error) => format!("`{shown}` cannot be read: {error}"),
            };
            source.fault(text.map(|text| text.referenced.line() as usize), Some(key), cause)
        })?;
        Ok(ConfinedFile { as_written: written.into(), path })
    }

    pub fn file(&self, source: &Source, key: &str, text: &Text) -> Result<ConfinedFile, Error> {
        let file = self.named(source, key, Some(text), "")?;
        regular(&file.path).map_err(|cause| source.at(text, key, cause))?;
        Ok(file)
    }

    /// A folder that holds these files, none of which may lead out of the root either.
    pub fn folder_of(
        &self,
        source: &Source,
        key: &str,
        text: &Text,
        files: &[&str],
    ) -> Result<ConfinedFile, Error> {
        let folder = self.named(source, key, Some(text), "")?;
        for name in files {
            let file = self.confine(&folder.path.join(name)).map_err(|error| error.to_string());
            let fault = |cause| {
                format!("it must be a folder with {}; {name}: {cause}", files.join(" and "))
            };
            file.and_then(|path| regular(&path))
                .map_err(|cause| source.at(text, key, fault(cause)))?;
        }
        Ok(folder)
    }

    /// A file of the root's `defaults` folder, if it is there.
    pub fn default_file(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        let path = self.root.join("defaults").join(name);
        match self.confine(&path) {
            Ok(path) => Ok(Some(path)),
            Err(PathError::Missing) => Ok(None),
            Err(error) => Err(Source::new(&path).fault(None, None, error.to_string())),
        }
    }
}
