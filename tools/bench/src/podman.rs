//! Podman without systemd, with a store of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use testkit::{Project, Ran};

/// As near to a box's default locks as Podman's options come. It adds its own seccomp list.
const RUN: &str = "run --rm --pull=never --network=none --read-only --read-only-tmpfs=false \
    --tmpfs=/tmp --cap-drop=all --security-opt=no-new-privileges --cgroupns=private \
    --user=1000:1000 --memory=256m --memory-swap=256m --pids-limit=64 --cpus=1 --log-driver=none \
    localhost/true /usr/bin/true";
const IMPORT: &str =
    "mkdir root; cp -L --parents /usr/bin/true $(ldd /usr/bin/true | grep -o '/[^ ]*') root
    tar -cC root . | podman import --quiet - localhost/true";

/// Writes Podman's settings, and returns the variables that name them.
pub fn settings(folder: &Path) -> [(&'static str, PathBuf); 2] {
    let root = folder.display();
    let storage = format!(
        "[storage]\ndriver = 'overlay'\ngraphroot = '{root}/graph'\nrunroot = '{root}/run'\n"
    );
    let containers = format!(
        "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=4096:4096']
         [engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\ntmp_dir = '{root}/tmp'
         [network]\nnetwork_backend = 'netavark'\nnetwork_config_dir = '{root}/networks'\n"
    );
    [("CONTAINERS_STORAGE_CONF", storage), ("CONTAINERS_CONF", containers)].map(|(name, text)| {
        std::fs::write(folder.join(name), text).unwrap();
        (name, folder.join(name))
    })
}

pub fn require(project: &Project, program: &str, package: &str) {
    let version = project.program(program).arg("--version").output();
    let version = version.unwrap_or_else(|_| panic!("this row needs the package {package}"));
    println!("  {}", String::from_utf8_lossy(&version.stdout).lines().next().unwrap_or(program));
}

pub fn run_true(project: &Project) -> Command {
    require(project, "podman", "podman");
    require(project, "runc", "runc");
    Ran::of(project.program("sh").args(["-ec", IMPORT]), b"").expect(0);
    let mut command = project.program("podman");
    command.args(RUN.split(' '));
    command
}
