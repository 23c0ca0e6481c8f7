//! What the operator chooses about boxes. The configuration reads these, and the sandbox obeys them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const MIB: u64 = 1 << 20;

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoxSettings {
    pub memory: u64,
    pub pids: u32,
    pub cpus: f64,
    pub time: Duration,
    pub tmp: u64,
    /// The cap on stdout and stderr together.
    pub output: u64,
}

impl Default for BoxSettings {
    fn default() -> Self {
        Self {
            memory: 512 * MIB,
            pids: 128,
            cpus: 1.0,
            time: Duration::from_secs(60),
            tmp: 128 * MIB,
            output: MIB,
        }
    }
}

impl BoxSettings {
    /// `exec` runs one box and not many, and passes its output on without holding it.
    pub fn for_exec() -> Self {
        Self { memory: 1024 * MIB, pids: 256, tmp: 512 * MIB, output: 256 * MIB, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Backend {
    #[default]
    Native,
    Podman,
}

/// A lock that a machine may lack while boxes still run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lock {
    Cgroups,
    Subuid,
    Landlock,
}

impl Lock {
    pub const ALL: [Self; 3] = [Self::Cgroups, Self::Subuid, Self::Landlock];

    /// As written in `box.accept_missing`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cgroups => "cgroups",
            Self::Subuid => "subuid",
            Self::Landlock => "landlock",
        }
    }
}
