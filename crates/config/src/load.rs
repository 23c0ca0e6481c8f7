//! Finds the configuration file and reads it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use untrusted::read::ReadError;

use crate::tables::{self, Scope};
use crate::units::MIB;
use crate::{Config, Error, paths};

pub const FILE_NAME: &str = "sandcastle.toml";
pub(crate) const MAX_FILE: u64 = MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    WorkingFolder,
    /// For commands that run in folders written by strangers.
    SkipWorkingFolder,
}

/// The first of: `explicit`, `./sandcastle.toml`, the file in the XDG folder, built-in defaults.
pub fn load(explicit: Option<&Path>, search: Search) -> Result<Config, Error> {
    Places::of_process(search).load(explicit, tables::whole)
}

/// Like [`load`], but only the top-level keys and `[box]`. The other tables stay empty.
pub fn load_top(explicit: Option<&Path>, search: Search) -> Result<Config, Error> {
    Places::of_process(search).load(explicit, tables::box_only)
}

/// The file that [`load`] would take from the working folder, which may be a stranger's.
pub fn found_here(explicit: Option<&Path>, search: Search) -> Option<PathBuf> {
    let Places { working, config, .. } = Places::of_process(search);
    let is_own = |folder: &Path| config.is_some_and(|own| paths::resolve(&own) == folder);
    let file = working.filter(|folder| explicit.is_none() && !is_own(folder))?.join(FILE_NAME);
    file.symlink_metadata().is_ok().then_some(file)
}

/// The user's own configuration folder.
pub fn own_folder() -> Option<PathBuf> {
    Places::of_process(Search::SkipWorkingFolder).config
}

/// Where the user's OCR models are, whatever `data_dir` a project has.
pub fn own_ocr_folder() -> PathBuf {
    default_folders().0.join("ocr")
}

/// The `data_dir` and the `secrets_dir` of a user who has no configuration file.
pub(crate) fn default_folders() -> (PathBuf, PathBuf) {
    Places::of_process(Search::SkipWorkingFolder).default_folders()
}

impl Config {
    /// `text` as the content of `file`, which need not exist.
    pub fn parse(text: &str, file: &Path) -> Result<Self, Error> {
        if text.len() as u64 > MAX_FILE {
            return Err(unreadable(file, ReadError::TooLarge(MAX_FILE)));
        }
        tables::parse(text, &absolute(file)?, tables::whole)
    }
}

/// All that the search takes from the environment.
struct Places {
    working: Option<PathBuf>,
    config: Option<PathBuf>,
    data: Option<PathBuf>,
}

impl Places {
    fn of_process(search: Search) -> Self {
        let working = (search == Search::WorkingFolder).then(std::env::current_dir);
        Self::new(working.and_then(Result::ok), |name| std::env::var_os(name))
    }

    fn new(working: Option<PathBuf>, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        // A relative value would bring the working folder back into a search that skips it.
        let folder = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let xdg = |name, in_home| {
            let base = folder(name).or_else(|| Some(folder("HOME")?.join(in_home)))?;
            Some(paths::tidy(&base.join("sandcastle")))
        };
        Self {
            working,
            config: xdg("XDG_CONFIG_HOME", ".config"),
            data: xdg("XDG_DATA_HOME", ".local/share"),
        }
    }

    fn load(&self, explicit: Option<&Path>, scope: Scope) -> Result<Config, Error> {
        let file = match explicit {
            Some(file) => absolute(file)?,
            None => match self.find()? {
                Some(file) => file,
                None => return self.defaults(),
            },
        };
        let text = untrusted::read::text_file(&file, MAX_FILE).map_err(|e| unreadable(&file, e))?;
        tables::parse(&text, &file, scope)
    }

    fn find(&self) -> Result<Option<PathBuf>, Error> {
        let folders = [&self.working, &self.config].into_iter().flatten();
        // A dangling link counts as found: going on would silently apply other limits.
        match folders.map(|at| at.join(FILE_NAME)).find(|file| file.symlink_metadata().is_ok()) {
            Some(file) if file.metadata().is_ok_and(|found| !found.is_file()) => {
                Err(Error::in_file(&file, "it is not a regular file; remove it or pass --config"))
            }
            found => Ok(found),
        }
    }

    fn default_folders(&self) -> (PathBuf, PathBuf) {
        // Never the temporary folder, where another user could make these first.
        let data = self.data.as_deref().unwrap_or(Path::new("/var/lib/sandcastle"));
        let folder = self.config.as_deref().unwrap_or(Path::new("/etc/sandcastle"));
        (data.into(), folder.join("secrets"))
    }

    fn defaults(&self) -> Result<Config, Error> {
        let (data_dir, secrets_dir) = self.default_folders();
        let config = tables::defaults(None, data_dir, secrets_dir);
        config.check_layout().map_err(|misplaced| Error {
            file: None,
            line: None,
            key: misplaced.key.map(Into::into),
            message: format!("{} (set XDG_CONFIG_HOME and XDG_DATA_HOME)", misplaced.message),
        })?;
        Ok(config)
    }
}

fn absolute(file: &Path) -> Result<PathBuf, Error> {
    let absolute = std::path::absolute(file).map_err(|error| unreadable(file, error.into()))?;
    Ok(paths::tidy(&absolute))
}

fn unreadable(file: &Path, error: ReadError) -> Error {
    let (line, fix) = match &error {
        ReadError::NotText(line) => (Some(*line), ""),
        ReadError::TooLarge(_) | ReadError::Io(_) => (None, "; check the path"),
    };
    Error { line, ..Error::in_file(file, format!("cannot read the configuration: {error}{fix}")) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn places(working: Option<&Path>, variables: &[(&str, &Path)]) -> Places {
        Places::new(working.map(Into::into), |name| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into())
        })
    }

    #[test]
    fn the_first_file_in_the_order_wins() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for (n, folder) in (1..).zip(["named", "work", "xdg/sandcastle", ".config/sandcastle"]) {
            fs::create_dir_all(at(folder)).unwrap();
            fs::write(at(folder).join(FILE_NAME), format!("concurrency = {n}")).unwrap();
        }
        let (named, work, xdg) = (at("named/sandcastle.toml"), at("work"), at("xdg"));
        let both = [("HOME", root.path()), ("XDG_CONFIG_HOME", &xdg)];
        let relative = [("HOME", root.path()), ("XDG_CONFIG_HOME", Path::new("xdg"))];
        let pick = |places: Places, named| places.load(named, tables::whole).unwrap().concurrency;
        assert_eq!(pick(places(Some(&work), &both), Some(&named)), 1);
        assert_eq!(pick(places(Some(&work), &both), None), 2);
        assert_eq!(pick(places(None, &both), None), 3);
        assert_eq!(pick(places(Some(root.path()), &relative), None), 4);
    }

    #[test]
    fn without_a_file_the_folders_follow_the_home_and_nothing_is_created() {
        let root = tempfile::tempdir().unwrap();
        let home = root.path();
        let config = places(None, &[("HOME", home)]).load(None, tables::whole).unwrap();
        assert_eq!(config.file, None);
        assert_eq!(config.data_dir, home.join(".local/share/sandcastle"));
        assert_eq!(config.secrets_dir, home.join(".config/sandcastle/secrets"));
        let config = places(None, &[("XDG_DATA_HOME", home)]).load(None, tables::whole).unwrap();
        assert_eq!(config.data_dir, home.join("sandcastle"));
        assert_eq!(fs::read_dir(home).unwrap().count(), 0);
    }

    #[test]
    fn a_missing_or_unusable_home_is_no_fault() {
        let config = places(None, &[]).load(None, tables::whole).unwrap();
        assert_eq!(config.data_dir, Path::new("/var/lib/sandcastle"));
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        for home in [not_a_folder.path(), Path::new("")] {
            assert_eq!(
                places(None, &[("HOME", home)]).load(None, tables::whole).unwrap().file,
                None
            );
        }
    }

    #[test]
    fn a_broken_file_is_never_passed_over() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join(FILE_NAME);
        let load = || places(Some(root.path()), &[]).load(None, tables::whole).unwrap_err();
        std::os::unix::fs::symlink("gone", &file).unwrap();
        assert!(load().message.starts_with("cannot read"));
        fs::create_dir(root.path().join("gone")).unwrap();
        assert!(load().message.contains("not a regular file"));
    }
}
