//! Where an installation's files are: the user's own folders, or the system's for root.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use sandbox::podman::{is_rootful, output_of};

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn in_home(xdg: &str, fallback: &str) -> Result<PathBuf> {
    variable(xdg).or_else(|| Some(variable("HOME")?.join(fallback))).context("HOME is not set")
}

pub(crate) fn units() -> Result<PathBuf> {
    Ok(if is_rootful() {
        "/etc/systemd/system".into()
    } else {
        in_home("XDG_CONFIG_HOME", ".config")?.join("systemd/user")
    })
}

/// Holds the copy of the binary that the units run, and notes of what `setup` has done.
pub(crate) fn state() -> Result<PathBuf> {
    let base =
        if is_rootful() { "/var/lib".into() } else { in_home("XDG_STATE_HOME", ".local/state")? };
    Ok(base.join("sandcastle-installed"))
}

pub(crate) fn binary() -> Result<PathBuf> {
    Ok(state()?.join("sandcastle"))
}

/// Holds the keep's socket. Its mode keeps other accounts from it.
pub(crate) fn runtime() -> Result<PathBuf> {
    let base = if is_rootful() { Some("/run".into()) } else { variable("XDG_RUNTIME_DIR") };
    let base = base.context("XDG_RUNTIME_DIR is not set; log in as this user, with ssh or `machinectl shell`, not with su or sudo")?;
    Ok(base.join("sandcastle"))
}

pub(crate) fn systemctl(arguments: &[&str]) -> std::io::Result<String> {
    output_of(
        Command::new("systemctl")
            .arg(if is_rootful() { "--system" } else { "--user" })
            .args(arguments),
    )
}
