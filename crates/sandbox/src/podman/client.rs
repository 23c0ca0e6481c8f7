//! Calling Podman, and what every container of sandcastle's is given.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, Stdio};

use box_init::error::{Error, Step};
use serde_json::Value;

/// What Podman needs to find its configuration, its storage and the user's systemd. None holds a key.
pub const VARIABLES: [&str; 9] = [
    "PATH",
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "CONTAINERS_CONF",
    "CONTAINERS_STORAGE_CONF",
    "TMPDIR",
];

/// The locks of every container that sandcastle makes.
pub const LOCKS: [&str; 17] = [
    "--pull=never",
    "--read-only",
    "--read-only-tmpfs=false",
    "--image-volume=ignore",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--pid=private",
    "--ipc=private",
    "--uts=private",
    "--cgroupns=private",
    "--unsetenv-all",
    "--http-proxy=false",
    "--no-hosts",
    "--no-healthcheck",
    "--systemd=false",
    "--sdnotify=ignore",
    "--log-driver=none",
];

/// A box's label, whose value is its owner's pid namespace and pid.
pub(super) const OWNER_LABEL: &str = "sandcastle.owner";

/// The uid and gid in a container that is to be nobody on the machine. Without root, Podman maps
/// the first to a subordinate id; with root, it maps nothing.
pub(super) const USERS: [u32; 2] = [1000, 0x7000_0000];

pub fn is_rootful() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn stranger() -> String {
    let id = USERS[usize::from(is_rootful())];
    format!("--user={id}:{id}")
}

pub struct Podman {
    environment: Vec<(&'static str, OsString)>,
}

impl Podman {
    pub fn from_environment() -> Self {
        Self {
            environment: VARIABLES
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?)))
                .collect(),
        }
    }

    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new("podman");
        // Its monitor leaves a file named `oom` in the working folder, if it can.
        command
            .args(arguments)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .current_dir("/proc")
            .stdin(Stdio::null());
        command
    }

    /// What the command printed. The error is its last words.
    pub fn call(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<String> {
        output_of(&mut self.command(arguments))
    }

    /// The command's JSON. Its fields outlast Podman's releases, and those of its templates do not.
    pub fn json(&self, arguments: &[&str]) -> io::Result<Value> {
        let text = self.call(arguments.iter().chain(&["--format=json"]))?;
        serde_json::from_str(&text)
            .map_err(|error| io::Error::other(format!("Podman's answer is not JSON: {error}")))
    }

    pub fn remove(&self, container: &str) -> io::Result<()> {
        self.call(["rm", "--force", "--time=0", "--ignore", container]).map(drop)
    }

    pub fn remove_dead_owners_boxes(&self) -> Result<(), Error> {
        let boxes = self.json(&["ps", "--all", &format!("--filter=label={OWNER_LABEL}")]);
        let boxes = boxes.step("ask Podman").map_err(|error| {
            error.with_fix("install Podman 4.3 or later, or use the native back end")
        })?;
        for found in boxes.as_array().into_iter().flatten() {
            if let Some(container) = found["Id"].as_str()
                && found["Labels"][OWNER_LABEL].as_str().is_some_and(crate::owner::is_dead)
            {
                self.remove(container).step("remove a dead owner's box")?;
            }
        }
        Ok(())
    }
}

/// Runs any helper program to its end.
pub fn output_of(command: &mut Command) -> io::Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| io::Error::other(format!("cannot run {program}: {error}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!(
        "{program} failed: {}",
        untrusted::line(said.trim().lines().last().unwrap_or("it gave no reason"))
    )))
}
