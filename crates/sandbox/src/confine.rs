//! The locks that the keep, the gate, the relay and the core close on themselves as they start,
//! before they have a second thread or a stranger's byte.

use std::path::{Path, PathBuf};

use box_init::error::{Error, Step};
use box_init::root::{self, Contents};
use box_init::spec::System;
use box_init::{identity, landlock, privileges, seccomp};
use rustix::process::{DumpableBehavior, Signal, getegid, geteuid};
use sys::process::{Namespaces, unshare};

use crate::ids;

/// What the C library reads to resolve a name.
pub const RESOLVER_FILES: [&str; 5] =
    ["/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf"];

const DNS_PORT: u16 = 53;

pub enum Part<'a> {
    /// No network and no files.
    Keep,
    /// The network, a resolver, and TCP to these ports.
    Gate { ports: &'a [u16] },
    /// TCP to these ports, and no files.
    Relay { ports: &'a [u16] },
    /// No network, and no files outside these folders.
    Core { folders: &'a [PathBuf] },
    /// No network, and nothing to write to. It reads `visible`, but not `hidden` within that.
    Reader { visible: &'a [PathBuf], hidden: &'a [PathBuf] },
}

pub fn confine(part: &Part<'_>) -> Result<(), Error> {
    let always = Namespaces::NEWNS | Namespaces::NEWIPC | Namespaces::NEWUTS;
    let offline = matches!(part, Part::Keep | Part::Core { .. } | Part::Reader { .. });
    let mut stranger = match part {
        // Their files are the operator's, and their roots hold nothing else.
        Part::Core { .. } | Part::Reader { .. } => None,
        _ => ids::for_part(),
    };
    enter(if offline { always | Namespaces::NEWNET } else { always }, &mut stranger)?;

    let mut contents = Contents::default();
    let mut files: Vec<(&Path, _)> = Vec::new();
    let mut allowed_ports = Vec::new();
    match *part {
        Part::Keep => {}
        Part::Gate { ports } => {
            contents.add_system(System::Libraries)?;
            RESOLVER_FILES.iter().try_for_each(|file| contents.add_if_present(file))?;
            files.push((Path::new("/"), landlock::READ));
            allowed_ports = [ports, &[DNS_PORT]].concat();
        }
        Part::Relay { ports } => allowed_ports = ports.to_vec(),
        Part::Reader { visible, .. } => {
            let present = visible.iter().filter(|path| path.exists());
            std::collections::BTreeSet::from_iter(present)
                .into_iter()
                .try_for_each(|path| contents.add(path, root::READ_ONLY))?;
            files.push((Path::new("/"), landlock::READ));
        }
        Part::Core { folders } => {
            // A folder must be mounted before any that lies inside it.
            folders
                .iter()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .try_for_each(|folder| contents.add(folder, root::DATA))?;
            files.extend(folders.iter().map(|folder| (&**folder, landlock::everything())));
        }
    }
    root::enter_empty(false)?;
    contents.attach()?;
    if let Part::Reader { hidden, .. } = part {
        hidden.iter().try_for_each(|path| root::cover(path))?;
    }
    root::seal()?;
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));

    privileges::empty_bounding_set()?;
    stranger.map(ids::assume).transpose().step("give up root")?;
    privileges::drop_held()?;
    // A new uid or user namespace clears what the supervisor set. If it died meanwhile, the part learns
    // so from its control door.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))
        .step("tie this part's life to the supervisor's")?;
    if sys::host::landlock_version().is_some() {
        landlock::restrict(&files, &allowed_ports)?;
    }
    let part = match part {
        Part::Keep => seccomp::Part::Keep,
        Part::Gate { .. } => seccomp::Part::Gate,
        Part::Relay { .. } => seccomp::Part::Relay,
        Part::Core { .. } | Part::Reader { .. } => seccomp::Part::Core,
    };
    seccomp::apply(&seccomp::for_part(part))
}

/// For a keep or gate in a container, where Podman has made the namespaces and the root. It may
/// accept on the socket that it already has, and connect to `ports`.
pub fn confine_in_container(is_gate: bool, ports: &[u16]) -> Result<(), Error> {
    privileges::drop_held()?;
    if sys::host::landlock_version().is_some() {
        match is_gate {
            true => landlock::restrict(
                &[(Path::new("/"), landlock::READ)],
                &[ports, &[DNS_PORT]].concat(),
            )?,
            false => landlock::restrict(&[], ports)?,
        }
    }
    seccomp::apply(&seccomp::for_container(is_gate))
}

/// Root makes namespaces as it is; anyone else makes a user namespace to own them.
/// That holds one uid, so a root that may not mount, as in a container, takes the stranger's first.
fn enter(namespaces: Namespaces, stranger: &mut Option<(u32, u32)>) -> Result<(), Error> {
    if unshare(namespaces).is_ok() {
        return Ok(());
    }
    if let Some(stranger) = stranger.take() {
        ids::assume(stranger).step("give up root")?;
        // The change of uid has left `/proc/self` to root.
        rustix::process::set_dumpable_behavior(DumpableBehavior::Dumpable)
            .step("own /proc/self")?;
    }
    let (uid, gid) = (geteuid().as_raw(), getegid().as_raw());
    unshare(namespaces | Namespaces::NEWUSER).namespace_step("create namespaces")?;
    identity::map_own("/proc/self", uid, gid).namespace_step("map the uid")
}
