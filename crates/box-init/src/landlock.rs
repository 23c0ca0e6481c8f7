//! Landlock: a second wall behind the mounts and the network namespace.

use std::io;
use std::path::Path;

use ::landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, NetPort, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope, make_bitflags,
};

use crate::error::{Error, Step};

/// The newest rights that are asked for. An older kernel enforces those that it has.
const NEWEST: ABI = ABI::V9;

pub const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
pub const RUN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
pub const DEVICE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | WriteFile | IoctlDev});

pub fn everything() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
}

/// Denies every file, TCP port, abstract socket and outside process but the files and ports given.
pub fn restrict(files: &[(&Path, BitFlags<AccessFs>)], ports: &[u16]) -> Result<(), Error> {
    let apply = || -> Result<RulesetStatus, Box<dyn std::error::Error + Send + Sync>> {
        let mut rules = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST))?
            .handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?
            .scope(Scope::AbstractUnixSocket | Scope::Signal)?
            .create()?;
        for &(path, access) in files {
            rules = rules.add_rule(PathBeneath::new(PathFd::new(path)?, access))?;
        }
        for &port in ports {
            rules = rules.add_rule(NetPort::new(port, AccessNet::ConnectTcp))?;
        }
        Ok(rules.restrict_self()?.ruleset)
    };
    match apply() {
        Ok(RulesetStatus::NotEnforced) => Err(io::Error::other("the kernel enforces none of it")),
        other => other.map(drop).map_err(io::Error::other),
    }
    .step("apply Landlock")
}
