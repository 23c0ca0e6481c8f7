//! What the commands share on their way to a core.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use config::{BoxSettings, Config};
use engine::{Keep, Stop, Supervisor};
use ipc::supervisor::BoxEnd;
use sandbox::{Host, Spec};
use supervisor::Plan;

use crate::Console;

/// Stopping takes moments, unless the reader of stdout has stalled.
pub const STOP_GRACE: Duration = Duration::from_secs(5);

/// A core that is ready to start.
pub struct Launch<T> {
    pub host: Host,
    pub plan: Plan,
    pub task: T,
}

/// All that a confined core has of the world.
pub struct Links {
    pub supervisor: Supervisor,
    pub keep: Keep,
    pub stop: Stop,
}

pub fn try_a_box(host: &Host) -> Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    match host.start(&Spec::new(["true"], BoxSettings::default()), [null.as_fd(); 3])?.finish() {
        BoxEnd::Exited(0) => Ok(()),
        BoxEnd::NotLocked(cause) | BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause) => {
            anyhow::bail!(cause)
        }
        other => anyhow::bail!("`true` ended in a box as {other:?}"),
    }
}

/// Prepares to start boxes, and warns of each missing lock that the operator has not accepted.
pub fn prepare_host(config: &Config, console: &dyn Console) -> Result<Host> {
    let host = Host::prepare(config.backend)?;
    for missing in
        host.missing().iter().filter(|missing| !config.accept_missing.contains(&missing.lock))
    {
        console.warn(&format!(
            "the lock `{}` is missing, so {}: {}. `sandcastle doctor` gives the fix.",
            missing.lock.name(),
            missing.effect,
            missing.cause
        ));
    }
    Ok(host)
}

/// Where the configuration came from, to end a message about it.
pub fn origin(config: &Config) -> String {
    match &config.file {
        Some(file) => format!("in {}", file.display()),
        None => "since no configuration was found; `sandcastle init` writes one".into(),
    }
}

/// Makes the folder, if the core may have it.
pub fn writable_folder(config: &Config, folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let real = folder.canonicalize()?;
    let secret = config
        .secrets_dir
        .canonicalize()
        .ok()
        .filter(|secrets| secrets.starts_with(&real) || real.starts_with(secrets));
    if secret.is_some() || real.parent().is_none() {
        bail!(
            "cannot write to {}: it overlaps secrets_dir; name a folder of its own",
            real.display()
        );
    }
    Ok(real)
}
