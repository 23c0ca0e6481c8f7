//! Opens secrets without reading them.

use std::fs::File;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, bail, ensure};
use config::SecretSource;
use rustix::fs::{Mode, OFlags};

/// The variable or file, as messages name it.
pub fn origin(source: &SecretSource) -> String {
    match source {
        SecretSource::Env(name) | SecretSource::EnvIfSet(name) => format!("the variable {name}"),
        SecretSource::File(path) => format!("the secret file {}", path.display()),
    }
}

pub fn is_wanted(source: &SecretSource) -> bool {
    !matches!(source, SecretSource::EnvIfSet(name) if !sys::env::has_value(name))
}

/// For a variable, this must come before `Host::prepare` wipes the environment.
pub fn open(source: &SecretSource) -> Result<File> {
    let origin = origin(source);
    let file = match source {
        SecretSource::Env(name) | SecretSource::EnvIfSet(name) => {
            sys::env::to_file(name)?.with_context(|| format!("{origin} is not set; export it"))?
        }
        SecretSource::File(path) => {
            let file = rustix::fs::open(path, WITHOUT_WAITING, Mode::empty())
                .map(File::from)
                .with_context(|| format!("cannot open {origin}"))?;
            let metadata = file.metadata()?;
            ensure!(metadata.is_file(), "{origin} is not a regular file");
            let mode = metadata.mode() & 0o777;
            if mode & 0o077 != 0 {
                bail!(
                    "{origin} is open to others (mode {mode:03o}); run `chmod 600 {}`",
                    path.display()
                );
            }
            file
        }
    };
    ensure!(file.metadata()?.len() > 0, "{origin} is empty");
    Ok(file)
}

/// A named pipe without a writer would otherwise stall the supervisor.
pub(crate) const WITHOUT_WAITING: OFlags =
    OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NOCTTY).union(OFlags::NONBLOCK);
