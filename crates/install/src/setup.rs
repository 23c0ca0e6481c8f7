//! `setup` and `uninstall`. Each step looks before it acts, so both can always be run again.

use std::fs::{self, DirBuilder, Permissions};
use std::net::ToSocketAddrs;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use address::{Class, ProxyAddress, classify};
use anyhow::{Context, Result, bail, ensure};
use config::{Config, Proxy, Reach, SecretSource};
use sandbox::Executable;
use sandbox::podman::{Podman, image_name, is_rootful, output_of};
use supervisor::Egress;

use crate::containers::{GATE_NAME, KEEP_NAME};
use crate::inspect;
use crate::network::{EGRESS, LINK};
use crate::places::{self, systemctl};
use crate::units::{self, SERVICES, TARGET};

const START_TIME: Duration = Duration::from_secs(300);
/// In the state folder, if it was `setup` that turned linger on.
const LINGER_MARK: &str = "linger";

/// In the state folder: the name of the image that the units use.
const IMAGE_NOTE: &str = "image";

type Say<'a> = &'a dyn Fn(String);

pub fn setup(config: &Config, dry_run: bool, say: Say<'_>) -> Result<()> {
    check_configuration(config)?;
    let file = inspect::config_file(config)?;
    ensure!(
        !units::are_for_another(file),
        "another configuration than {} is installed; pass that one with --config, or uninstall first",
        file.display()
    );
    say(format!("installing {}", file.display()));
    let podman = Podman::from_environment();
    check_machine(&podman)?;
    // Returns whether there was something to do.
    let step = |name: &str, is_done: bool, act: &dyn Fn() -> Result<()>| {
        say(format!(
            "{:<10}{name}",
            if is_done {
                "in place"
            } else if dry_run {
                "would do"
            } else {
                "doing"
            }
        ));
        if !is_done && !dry_run {
            act().with_context(|| {
                format!("the step \"{name}\" failed; mend the cause and run setup again")
            })?;
        }
        anyhow::Ok(!is_done)
    };
    let changed = step("build the image", podman.has_image()?, &|| Ok(podman.ensure_image()?))?
        | step("create the networks", inspect::networks(&podman).is_ok(), &|| {
            [LINK, EGRESS].iter().try_for_each(|network| network.ensure(&podman))
        })?
        | step("write the binary and the units", inspect::files(config).is_ok(), &|| {
            write_files(config)
        })?;
    step("turn on linger", inspect::linger().is_ok(), &enable_linger)?;
    let is_running =
        !changed && inspect::running(config).and_then(|_| inspect::routes(config, &podman)).is_ok();
    step("start the units", is_running, &|| start(config, &podman))?;
    Ok(())
}

fn check_configuration(config: &Config) -> Result<()> {
    let file = inspect::config_file(config)?.display();
    ensure!(!config.sources.is_empty(), "there is no source to serve in {file}");
    for (name, destination) in &config.destinations {
        let secret = destination.secret.as_ref();
        check_secret(config, name, secret)
            .with_context(|| format!("{file}: destinations.{name}"))?;
        let is_ipv6 = matches!(destination.reach, Reach::Internal(open) if open.address().is_ipv6())
            || destination.spares.iter().any(|spare| spare.address().is_ipv6());
        ensure!(
            !is_ipv6,
            "{file}: destinations.{name}: an installed gate has no IPv6; give `internal` an IPv4 address"
        );
    }
    if let Some(proxy) = &config.proxy {
        let secret = proxy.login.as_ref().map(|login| &login.secret);
        let checked =
            check_secret(config, "proxy-password", secret).and_then(|()| check_proxy(proxy));
        checked.with_context(|| format!("{file}: proxy"))?;
    }
    Egress::check_all(config)
}

fn check_secret(config: &Config, name: &str, secret: Option<&SecretSource>) -> Result<()> {
    let Some(SecretSource::Env(variable)) = secret else { return Ok(()) };
    let folder = config.secrets_dir.display();
    bail!(
        "the variable {variable} would not survive a reboot. Run\n  \
         (umask 077; mkdir -p {folder}; printenv {variable} > {folder}/{name})\nand write `secret = {{ file = \"{name}\" }}`"
    )
}

/// The gate's routes are fixed before it starts, so they open only an address that the file gives.
fn check_proxy(proxy: &Proxy) -> Result<()> {
    match proxy.address {
        ProxyAddress::Loopback(_) => bail!(
            "an installed gate cannot reach this machine's loopback; have the proxy listen on a private address, and name that"
        ),
        ProxyAddress::Internal(open) => {
            ensure!(open.address().is_ipv4(), "an installed gate has no IPv6; name an IPv4 address")
        }
        ProxyAddress::Resolved => {
            let mut answers = (&*proxy.host, proxy.port).to_socket_addrs().into_iter().flatten();
            if let Some(at) = answers.find(|at| at.is_ipv4() && classify(at.ip()) == Class::Private)
            {
                bail!(
                    "it has a private address, which an installed gate's routes close; open it with proxy = {{ url = \"{}\", internal = \"{at}\" }}",
                    proxy.url()
                );
            }
        }
    }
    Ok(())
}

fn check_machine(podman: &Podman) -> Result<()> {
    places::runtime()?;
    systemctl(&["show-environment"]).context(
        "setup needs systemd; as an ordinary user, log in with ssh or `machinectl shell`",
    )?;
    let info = podman.json(&["info"]).context("setup needs Podman 4.3 or later")?;
    let found = info["version"]["Version"].as_str().context("Podman did not give its version")?;
    let version: Vec<u32> = found.split('.').take(2).flat_map(str::parse).collect();
    ensure!(version >= vec![4, 3], "setup needs Podman 4.3 or later, and this is {found}");
    ensure!(
        is_rootful() || info["host"]["cgroupVersion"] == "v2",
        "without root, Podman ignores limits on cgroup v1; boot with cgroup v2"
    );
    Ok(())
}

fn write_files(config: &Config) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(places::state()?)?;
    // The units must be started again even if this run ends before it gets there.
    remove_file(&inspect::stamp_file()?)?;
    for executable in Executable::ALL {
        let place = places::state()?.join(executable.name());
        let draft = place.with_extension("part");
        fs::copy(executable.find()?, &draft)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o755))?;
        fs::File::open(&draft)?.sync_all()?;
        fs::rename(draft, place)?;
    }
    let folder = places::units()?;
    fs::create_dir_all(&folder)?;
    for (name, text) in units::all(inspect::config_file(config)?)? {
        fs::write(folder.join(name), text)
            .with_context(|| format!("cannot write {name} into {}", folder.display()))?;
    }
    Ok(())
}

fn enable_linger() -> Result<()> {
    output_of(Command::new("loginctl").args(["--no-ask-password", "enable-linger"]))
        .context("ask an administrator to run `loginctl enable-linger` for this account")?;
    Ok(fs::write(places::state()?.join(LINGER_MARK), "")?)
}

fn start(config: &Config, podman: &Podman) -> Result<()> {
    systemctl(&["daemon-reload"])?;
    systemctl(&["enable", TARGET])?;
    stop()?;
    systemctl(&["start", "--no-block", TARGET])?;
    let deadline = Instant::now() + START_TIME;
    while let Some(unit) =
        SERVICES.into_iter().find(|unit| systemctl(&["is-active", unit]).is_err())
    {
        // The gate fails by itself until the network is there.
        let restarts =
            systemctl(&["show", "--value", "--property=NRestarts", unit])?.parse().unwrap_or(0);
        let scope = if is_rootful() { "" } else { "--user " };
        ensure!(
            restarts < 8 && Instant::now() < deadline,
            "{unit} does not start; see `journalctl {scope}-u {unit}`"
        );
        std::thread::sleep(Duration::from_millis(500));
    }
    inspect::routes(config, podman)?;
    fs::write(inspect::stamp_file()?, inspect::stamp(config)?)?;
    // After an upgrade the earlier build's image goes, unless a box is using it.
    let (note, image) = (places::state()?.join(IMAGE_NOTE), image_name()?);
    if let Some(earlier) = fs::read_to_string(&note).ok().filter(|earlier| *earlier != image) {
        let _ = podman.call(["rmi", &earlier]);
    }
    Ok(fs::write(note, image)?)
}

/// The core goes first and drains, while the keep and the gate still serve it.
fn stop() -> Result<()> {
    let folder = places::units()?;
    let present = [TARGET].into_iter().chain(SERVICES).filter(|unit| folder.join(unit).exists());
    let arguments: Vec<_> = ["stop"].into_iter().chain(present).collect();
    Ok(if arguments.len() > 1 { systemctl(&arguments).map(drop) } else { Ok(()) }?)
}

fn remove_file(path: &Path) -> std::io::Result<()> {
    fs::remove_file(path).or_else(|error| {
        if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
    })
}

pub fn uninstall(say: Say<'_>) -> Result<()> {
    let (podman, folder, state) = (Podman::from_environment(), places::units()?, places::state()?);
    let step = |name: &str, act: &dyn Fn() -> Result<()>| {
        say(format!("{:<10}{name}", "doing"));
        act().with_context(|| {
            format!("the step \"{name}\" failed; mend the cause and run uninstall again")
        })
    };
    step("stop and remove the units", &|| {
        stop()?;
        if folder.join(TARGET).exists() {
            systemctl(&["disable", TARGET])?;
        }
        [TARGET]
            .into_iter()
            .chain(SERVICES)
            .try_for_each(|unit| remove_file(&folder.join(unit)))?;
        Ok(systemctl(&["daemon-reload"]).map(drop)?)
    })?;
    step("remove the containers, networks and images", &|| {
        [GATE_NAME, KEEP_NAME].iter().try_for_each(|name| podman.remove(name))?;
        [LINK, EGRESS].iter().try_for_each(|network| network.remove(&podman))?;
        podman.remove_dead_owners_boxes()?;
        let images = fs::read_to_string(state.join(IMAGE_NOTE)).into_iter().chain([image_name()?]);
        for image in images.filter(|image| podman.call(["image", "exists", image]).is_ok()) {
            podman.call(["rmi", &image])?;
        }
        Ok(())
    })?;
    if state.join(LINGER_MARK).exists() {
        step("turn off linger", &|| {
            Ok(output_of(Command::new("loginctl").args(["--no-ask-password", "disable-linger"]))
                .map(drop)?)
        })?;
    }
    step("remove the installed binary", &|| {
        let folders = [places::runtime()?, state.clone()];
        Ok(folders.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?)
    })
}
