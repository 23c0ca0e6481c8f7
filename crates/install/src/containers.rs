//! The containers of the gate and the keep: how they are made, and what runs in them.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::DirBuilderExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use config::Config;
use gate::Rules;
use sandbox::podman::{ENTRY, LOCKS, Podman, image_name, is_rootful, output_of, stranger};
use supervisor::Egress;

use crate::network::{EGRESS, GATE, GATE_OUTSIDE, KEEP, LINK};
use crate::{places, routes};

/// Make sandcastle's binary act as an installed gate or keep. The gate's rules follow, as JSON.
pub const GATE_ARGUMENT: &str = "__gate";
pub const KEEP_ARGUMENT: &str = "__keep";

pub(crate) const GATE_NAME: &str = "sandcastle-gate";
pub(crate) const KEEP_NAME: &str = "sandcastle-keep";
pub(crate) const SOCKET: &str = "keep.sock";
const SOCKET_FOLDER: &str = "/socket";

const LIMITS: [&str; 6] = [
    "--memory=1g",
    "--pids-limit=1024",
    "--sysctl=net.ipv6.conf.all.disable_ipv6=1",
    "--sysctl=net.ipv6.conf.default.disable_ipv6=1",
    "--workdir=/",
    "--stop-signal=KILL",
];

/// Creates the container of `part`, ready for `podman start`.
pub fn prepare(config: &Config, part: &str) -> Result<()> {
    let podman = Podman::from_environment();
    podman.ensure_image()?;
    LINK.ensure(&podman)?;
    if part == "gate" {
        prepare_gate(&podman, &Egress::for_service(config)?.rules())
    } else {
        prepare_keep(&podman)
    }
}

fn create(podman: &Podman, name: &str, options: &[String], words: &[&str]) -> Result<()> {
    podman.remove(name)?;
    let mut command = podman.command(["create"].iter().chain(&LOCKS).chain(&LIMITS));
    command
        .arg(format!("--name={name}"))
        .arg(format!("--entrypoint={}", serde_json::to_string(&ENTRY)?));
    output_of(command.args(options).arg(image_name()?).args(words))?;
    Ok(())
}

/// The keep runs as the operator, without capabilities, so that it can make its socket.
fn prepare_keep(podman: &Podman) -> Result<()> {
    let folder = places::runtime()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let options = [
        format!("--network={}:ip={KEEP}", LINK.name),
        "--dns=none".into(),
        "--user=0:0".into(),
        format!("--volume={}:{SOCKET_FOLDER}:rw,Z,nosuid,nodev,noexec", folder.display()),
    ];
    create(podman, KEEP_NAME, &options, &[KEEP_ARGUMENT])
}

fn prepare_gate(podman: &Podman, rules: &Rules) -> Result<()> {
    // Started too early, the gate would keep a resolver and addresses that are not the machine's.
    let is_online = routes::has_default(&fs::read_to_string("/proc/net/route")?);
    let has_public = routes::needs_internet(rules);
    ensure!(is_online || !has_public, "the machine has no default route yet");
    EGRESS.ensure(podman)?;
    let options = [
        format!("--network={}:ip={GATE_OUTSIDE}", EGRESS.name),
        format!("--network={}:ip={}", LINK.name, GATE.ip()),
        stranger(),
    ];
    create(podman, GATE_NAME, &options, &[GATE_ARGUMENT, &serde_json::to_string(rules)?])?;
    // This makes the namespaces, and leaves the gate's own process for `podman start`.
    podman.call(["init", GATE_NAME])?;
    let found = podman.json(&["container", "inspect", GATE_NAME])?;
    let (pid, resolv_conf) = pid_in(&found)
        .zip(found[0]["ResolvConfPath"].as_str())
        .context("Podman did not say where the gate is")?;
    let resolv_conf = output_of(as_podmans_root(podman, "cat").arg(resolv_conf))?;
    let resolvers: Vec<_> = resolv_conf
        .lines()
        .filter_map(|line| line.strip_prefix("nameserver")?.trim().parse().ok())
        .collect();

    ensure!(!resolvers.is_empty() || !has_public, "the machine has no IPv4 resolver yet");

    let (batch, mut writer) = std::io::pipe()?;
    writeln!(writer, "{}", routes::commands(rules, &resolvers, &sys::host::own_addresses()?))?;
    drop(writer);
    // With the reverse-path filter on, a resolver's answers would be dropped as coming from a
    // prohibited address.
    let script = "for filter in /proc/sys/net/ipv4/conf/*/rp_filter; do echo 0 > $filter; done; PATH=$PATH:/usr/sbin:/sbin ip -batch -";
    let mut enter = as_podmans_root(podman, "nsenter");
    output_of(enter.args(["--net", "--target", &pid, "sh", "-ec", script]).stdin(batch))
        .context("cannot set the gate's routes")?;
    Ok(())
}

/// In the answer to `podman container inspect`.
pub(crate) fn pid_in(inspected: &serde_json::Value) -> Option<String> {
    inspected[0]["State"]["Pid"].as_u64().map(|pid| pid.to_string())
}

/// A program with root's rights over Podman's namespaces and files.
pub(crate) fn as_podmans_root(podman: &Podman, program: &str) -> Command {
    if is_rootful() { Command::new(program) } else { podman.command(["unshare", program]) }
}

/// In the gate's container.
pub fn run_gate(rules: &str) -> Result<()> {
    let rules: Rules = serde_json::from_str(rules)?;
    let open = routes::open_ranges(&fs::read_to_string("/proc/net/route")?, &rules, &[]);
    ensure!(open.is_empty(), "the gate does not start without its routes: {} is open", open[0]);
    ensure!(
        sys::host::own_addresses()?.iter().all(|ip| ip.is_ipv4()),
        "the gate does not start with IPv6 on"
    );
    let listener = TcpListener::bind(GATE)
        .with_context(|| format!("cannot listen on the link network at {GATE}"))?;
    sandbox::confine::confine_in_container(true, &rules.ports())?;
    untrusted::log::enable("gate");
    Ok(gate::listen(rules, listener)?)
}

/// In the keep's container.
pub fn run_keep() -> Result<()> {
    supervisor::part::run_installed_keep(&std::path::Path::new(SOCKET_FOLDER).join(SOCKET), GATE)
}
