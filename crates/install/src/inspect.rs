//! Comparing an installation with what `setup` would make of this configuration and this binary.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use config::Config;
use sandbox::Executable;
use sandbox::podman::{Podman, is_rootful, output_of};

use supervisor::Egress;

use crate::containers::{GATE_NAME, as_podmans_root, pid_in};
use crate::network::{EGRESS, LINK};
use crate::units::{self, SERVICES, TARGET};
use crate::{places, routes};

/// One line for each part of the installation; none where nothing is installed.
pub fn inspect(config: &Config) -> Vec<(&'static str, Result<String, String>)> {
    if !places::units().is_ok_and(|folder| folder.join(TARGET).exists()) {
        return Vec::new();
    }
    if config.file.as_deref().is_none_or(units::are_for_another) {
        return vec![(
            "units",
            Ok("they run another configuration; pass that one to inspect them".into()),
        )];
    }
    let podman = Podman::from_environment();
    [
        ("files", files(config)),
        ("networks", networks(&podman)),
        ("linger", linger()),
        ("units", running(config)),
        ("routes", routes(config, &podman)),
    ]
    .map(|(name, outcome)| (name, outcome.map_err(|error| format!("{error:#}"))))
    .into()
}

pub(crate) fn config_file(config: &Config) -> Result<&Path> {
    config.file.as_deref().context("no configuration was found; `sandcastle init` writes one")
}

pub(crate) fn files(config: &Config) -> Result<String> {
    let folder = places::state()?;
    for executable in Executable::ALL {
        let path = folder.join(executable.name());
        ensure!(executable.is_in(&folder), "{} is not this build", path.display());
    }
    for (name, text) in units::all(config_file(config)?)? {
        ensure!(
            fs::read_to_string(places::units()?.join(name)).is_ok_and(|found| found == text),
            "the unit {name} differs"
        );
    }
    Ok("the binary and the units are as set up".into())
}

pub(crate) fn networks(podman: &Podman) -> Result<String> {
    for network in [LINK, EGRESS] {
        ensure!(network.is_as_set_up(podman), "the network {} is missing or differs", network.name);
    }
    Ok(format!("link {}, egress {}", LINK.subnet, EGRESS.subnet))
}

pub(crate) fn linger() -> Result<String> {
    let name = sandbox::user_name().context("this account has no name")?;
    ensure!(
        is_rootful() || Path::new("/var/lib/systemd/linger").join(name).exists(),
        "the units would stop at logout"
    );
    Ok("the units run with nobody logged in".into())
}

pub(crate) fn stamp_file() -> Result<PathBuf> {
    Ok(places::state()?.join("applied"))
}

/// Changes with the binary, the configuration, and any schema or certificate that it names.
pub(crate) fn stamp(config: &Config) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    (sandbox::podman::image_name()?, serde_json::to_string(config)?).hash(&mut hasher);
    Ok(format!("{:016x}", hasher.finish()))
}

pub(crate) fn running(config: &Config) -> Result<String> {
    ensure!(places::systemctl(&["is-enabled", TARGET]).is_ok(), "{TARGET} is not enabled");
    for unit in SERVICES {
        ensure!(places::systemctl(&["is-active", unit]).is_ok(), "{unit} is not running");
    }
    ensure!(
        fs::read_to_string(stamp_file()?).ok() == Some(stamp(config)?),
        "they were started with another configuration or build"
    );
    Ok("the gate, the keep and the core are running".into())
}

pub(crate) fn routes(config: &Config, podman: &Podman) -> Result<String> {
    let pid = pid_in(&podman.json(&["container", "inspect", GATE_NAME])?)
        .context("the gate is not running")?;
    let table =
        fs::read_to_string(format!("/proc/{pid}/net/route")).context("the gate is not running")?;
    let open = routes::open_ranges(
        &table,
        &Egress::for_service(config)?.rules(),
        &sys::host::own_addresses()?,
    );
    ensure!(open.is_empty(), "the gate's routes leave {} open", open[0]);
    let mut list = as_podmans_root(podman, "nsenter");
    let listed = output_of(list.args([
        "--net",
        "--target",
        &pid,
        "sh",
        "-c",
        "PATH=$PATH:/usr/sbin:/sbin ip rule",
    ]))?;
    ensure!(routes::closes_own_subnets(&listed), "the gate's rules leave its own subnets open");
    Ok("every internal range is prohibited".into())
}
