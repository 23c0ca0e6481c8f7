//! What the commands share on their way to a core.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use config::{Backend, BoxSettings, Config, Kind};
use engine::{KeepDoor, Stop, Supervisor};
use ipc::supervisor::BoxEnd;
use sandbox::{Executable, Host, Missing, Running, Spec};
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
    pub keep: KeepDoor,
    pub stop: Stop,
}

/// Runs `true` in a program's box.
pub fn try_a_box(host: &Host) -> Result<()> {
    try_out(|stdio| host.start(&Spec::new(["true"], BoxSettings::default()), stdio))
}

/// Runs the readers, with nothing to read.
pub fn try_a_tight_box(host: &Host) -> Result<()> {
    let readers = Executable::Read.open()?;
    try_out(|stdio| host.start_tight(&readers, &Spec::tight(BoxSettings::default()), stdio))
}

fn try_out(
    start: impl FnOnce([BorrowedFd<'_>; 3]) -> Result<Running, sandbox::Error>,
) -> Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    match start([null.as_fd(); 3])?.finish() {
        BoxEnd::Exited(0) => Ok(()),
        BoxEnd::NotLocked(cause) | BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause) => {
            bail!(cause)
        }
        other => bail!("a box with nothing to do ended as {other:?}"),
    }
}

/// Has the capability's first reader start while the core loads, if that is a native tight box.
pub fn start_reader_first(plan: &mut Plan, config: &Config, capability: &str) {
    if config.backend == Backend::Native && config.capabilities[capability].kind == Kind::BuiltIn {
        plan.first_box = Some(engine::read::reader_box(capability));
    }
}

/// Prepares to start the plan's boxes. A tight box keeps its promises whatever lock is missing.
pub fn prepare_host(config: &Config, plan: &Plan, console: &dyn Console) -> Result<Host> {
    if plan.has_programs() {
        prepare_for_programs(config, console)
    } else {
        Ok(Host::prepare(config.backend)?)
    }
}

/// Prepares to start programs, and warns of each missing lock that the operator has not accepted.
pub fn prepare_for_programs(config: &Config, console: &dyn Console) -> Result<Host> {
    let host = Host::prepare(config.backend)?;
    for missing in unaccepted(&host, config) {
        console.warn(&format!(
            "the lock `{}` is missing, so {}: {}. `sandcastle doctor` gives the fix.",
            missing.lock.name(),
            missing.effect,
            missing.cause
        ));
    }
    Ok(host)
}

pub fn unaccepted<'a>(host: &'a Host, config: &'a Config) -> impl Iterator<Item = &'a Missing> {
    host.missing().iter().filter(|missing| !config.accept_missing.contains(&missing.lock))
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
