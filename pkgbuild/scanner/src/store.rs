//! The installed scanners: one folder each under `data_dir/scanners`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{At, Error, refuse};
use crate::files::{children, hash_file};
use crate::inventory::Inventory;
use crate::pin::{check_version, release};
use crate::python::Python;

const FORMAT: u64 = 1;
const MANIFEST: &str = "manifest.json";
pub(crate) const INVENTORY: &str = "files.json";
pub(crate) const LOCK: &str = "requirements.lock";
pub(crate) const FILES_LOCK: &str = "files.lock";
pub(crate) const EMPTY: &str = "empty";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    pub name: String,
    pub version: String,
    /// `pypi`, `crates.io`, `local-path` or `configured`.
    pub source: String,
    /// The checkout or the binary that a `local-path` scanner came from.
    pub path: Option<PathBuf>,
    pub python_version: String,
    /// `sha256:` and the hash of the file `lock`.
    pub lock_sha256: String,
    pub lock: PathBuf,
    pub folder: PathBuf,
    pub(crate) python: Python,
}

#[derive(Serialize, Deserialize)]
struct Manifest<T> {
    format: u64,
    scanner: T,
}

pub(crate) fn root(data_dir: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(data_dir.join("scanners")).at("find", data_dir)
}

pub(crate) fn folder(root: &Path, name: &str, version: &str) -> PathBuf {
    root.join(format!("{name}-{version}"))
}

/// The scanners by name and version, without checking their files. One whose manifest cannot be
/// read is left out; [`find`] says why.
pub fn list(data_dir: &Path) -> Result<Vec<Installed>, Error> {
    let folders = children(&root(data_dir)?)?;
    let mut all: Vec<_> = folders.iter().filter_map(|path| Installed::load(path).ok()).collect();
    all.sort_by_key(|scanner| (scanner.name.clone(), release(&scanner.version)));
    Ok(all)
}

/// The scanner of exactly this version, if its files are still those that were installed.
pub fn find(data_dir: &Path, name: &str, version: &str) -> Result<Installed, Error> {
    check_version(name, version)?;
    let folder = folder(&root(data_dir)?, name, version);
    if !folder.exists() {
        let others = list(data_dir)?.into_iter().filter(|other| other.name == name);
        let others = match others.map(|other| other.version).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => "no version is".into(),
            some => format!("installed: {some}"),
        };
        return Err(Error::NotInstalled { name: name.into(), version: version.into(), others });
    }
    let drift = |change, path: Option<&Path>| {
        let fix = add_command(name, version, path);
        Error::Drift { name: name.into(), version: version.into(), change, fix }
    };
    let scanner = Installed::load(&folder).map_err(|error| drift(error.to_string(), None))?;
    match scanner.change() {
        Some(change) => Err(drift(change, scanner.path.as_deref())),
        None => Ok(scanner),
    }
}

pub(crate) fn add_command(name: &str, version: &str, path: Option<&Path>) -> String {
    let from = path.map_or(String::new(), |path| format!(" --path {}", path.display()));
    format!("sandcastle scanner add {name}=={version}{from}")
}

impl Installed {
    pub(crate) fn load(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MANIFEST);
        let bytes = fs::read(&path).at("read", &path)?;
        let Manifest { format, scanner } =
            untrusted::json::read_rounded(&bytes).at("read", &path)?;
        if format != FORMAT {
            refuse!("{} has format {format}, and this sandcastle reads {FORMAT}", path.display());
        }
        let scanner: Self = serde_json::from_value(scanner).at("read", &path)?;
        if self::folder(folder.parent().unwrap_or(folder), &scanner.name, &scanner.version)
            != folder
        {
            refuse!("{} describes {} {}", path.display(), scanner.name, scanner.version);
        }
        // The data folder may have moved.
        let lock = folder.join(if scanner.lock.ends_with(FILES_LOCK) { FILES_LOCK } else { LOCK });
        Ok(Self { lock, folder: folder.into(), ..scanner })
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(MANIFEST);
        let manifest = serde_json::to_vec_pretty(&Manifest { format: FORMAT, scanner: self });
        fs::write(&path, manifest.at("write", &path)?).at("write", &path)
    }

    /// Named after the lock, so that a running campaign cannot slip into a replaced scanner.
    pub(crate) fn environment_in(&self, folder: &Path) -> PathBuf {
        let hash = self.lock_sha256.trim_start_matches("sha256:");
        folder.join(format!("venv-{hash:.12}"))
    }

    pub(crate) fn lock_is_intact(&self) -> bool {
        hash_file(&self.lock).is_ok_and(|hash| format!("sha256:{hash}") == self.lock_sha256)
    }

    pub(crate) fn change(&self) -> Option<String> {
        if !self.lock_is_intact() {
            return Some(format!("{} was modified or removed", self.lock.display()));
        }
        if let Some(gone) = self.python.files().find(|path| !path.exists()) {
            return Some(format!("{} was removed", gone.display()));
        }
        let compare = || {
            let path = self.folder.join(INVENTORY);
            let bytes = fs::read(&path).at("read", &path)?;
            let inventory: Inventory = untrusted::json::read_rounded(&bytes).at("read", &path)?;
            inventory.first_change(&self.environment_in(&self.folder))
        };
        compare().unwrap_or_else(|error| Some(error.to_string()))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn pretend(data_dir: &Path, version: &str) -> Installed {
        let folder = folder(&root(data_dir).unwrap(), "trustsight", version);
        let (binary, stdlib) = (data_dir.join("python/bin/python3"), data_dir.join("python/lib"));
        let scanner = Installed {
            name: "trustsight".into(),
            version: version.into(),
            source: "pypi".into(),
            path: None,
            python_version: "3.11.0".into(),
            lock_sha256: format!("sha256:{}", crate::files::hash_bytes(b"lock")),
            lock: folder.join(LOCK),
            python: Python { version: "3.11.0".into(), binary, stdlib, libraries: Vec::new() },
            folder: folder.clone(),
        };
        let environment = scanner.environment_in(&folder);
        scanner.python.files().chain([&environment]).try_for_each(fs::create_dir_all).unwrap();
        let inventory = serde_json::to_vec(&Inventory::take(&environment).unwrap()).unwrap();
        fs::write(folder.join(INVENTORY), inventory).unwrap();
        fs::write(&scanner.lock, "lock").unwrap();
        scanner.save(&folder).unwrap();
        scanner
    }

    #[test]
    fn a_missing_scanner_is_answered_with_the_command_and_the_other_versions() {
        let data = tempfile::tempdir().unwrap();
        pretend(data.path(), "0.100.0");
        pretend(data.path(), "0.18.0");
        let said = find(data.path(), "trustsight", "0.25.0").unwrap_err().to_string();
        assert!(said.contains("`sandcastle scanner add trustsight==0.25.0`"), "{said}");
        assert!(said.contains("0.18.0, 0.100.0"), "{said}");
    }

    #[test]
    fn a_changed_lock_manifest_or_environment_is_refused() {
        for file in [LOCK, MANIFEST, INVENTORY, "extra.pth"] {
            let data = tempfile::tempdir().unwrap();
            let scanner = pretend(data.path(), "0.25.0");
            let found = || find(data.path(), "trustsight", "0.25.0");
            found().unwrap();
            let folder = match file {
                "extra.pth" => scanner.environment_in(&scanner.folder),
                _ => scanner.folder,
            };
            fs::write(folder.join(file), "changed").unwrap();
            assert!(matches!(found(), Err(Error::Drift { .. })), "{file}");
        }
    }
}
