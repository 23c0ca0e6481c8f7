//! A reader or a part that a stranger has taken over: the [probe](crate::probe), under the very
//! locks that the real one closes on itself.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;

use config::{Backend, BoxSettings};
use rustix::thread::{CapabilitySet, CapabilitySets};
use sandbox::confine::{Part, confine};
use sandbox::{Executable, Host};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::probe;

/// The name by which a tight box's first process is started.
pub const READER: &str = "sandcastle-read";

/// Makes an attempt as `who`. A core has the folder `own`, and a gate or a relay the port `own`.
pub(crate) fn attempt_as(who: &str, own: &str, attempt: &[&str]) -> io::Result<String> {
    let ports = Vec::from_iter(own.parse().ok());
    let part = match who {
        "reader" => return in_a_tight_box(attempt),
        "core" => Part::Core { folders: vec![own.into()] },
        "keep" => Part::Keep,
        "gate" => Part::Gate { ports },
        "relay" => Part::Relay { ports },
        _ => return Err(io::Error::other("there is no such part")),
    };
    let _confined = confine(&part).map_err(io::Error::other)?;
    probe::attempt(attempt)
}

fn in_a_tight_box(attempt: &[&str]) -> io::Result<String> {
    let host = Host::prepare(Backend::Native).map_err(io::Error::other)?;
    let program = Executable::open_own().map_err(io::Error::other)?;
    let ((its_stdin, stdin), (mut stdout, its_stdout)) = (io::pipe()?, io::pipe()?);
    let stdio = [its_stdin.as_fd(), its_stdout.as_fd(), its_stdout.as_fd()];
    let running = host.start_tight(&program, &sandbox::Spec::tight(BoxSettings::default()), stdio);
    let running = running.map_err(io::Error::other)?;
    drop((its_stdin, its_stdout));
    serde_json::to_writer(stdin, attempt)?;
    let mut said = String::new();
    stdout.read_to_string(&mut said)?;
    Ok(if said.is_empty() { format!("{:?}", running.finish()) } else { said })
}

/// The program of that tight box. Its attempt comes on stdin.
pub fn reader() -> i32 {
    let words: Vec<String> = serde_json::from_reader(io::stdin()).unwrap_or_default();
    let said = probe::main(&Vec::from_iter(words.iter().map(String::as_str)));
    i32::from(said.and_then(|()| io::stdout().flush()).is_err())
}

/// Makes the machine look, to this process and its children, like a container: it denies
/// namespaces, and gives no capability with which to take another uid.
pub(crate) fn deny_namespaces() -> io::Result<()> {
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    rustix::thread::set_capabilities(None, sets)?;
    let deny = || {
        let new_user = libc::CLONE_NEWUSER as u64;
        let has_flag = SeccompCmpOp::MaskedEq(new_user);
        let is_new_user = SeccompCondition::new(0, SeccompCmpArgLen::Dword, has_flag, new_user)?;
        let clones = vec![SeccompRule::new(vec![is_new_user])?];
        fail(libc::EPERM, [(libc::SYS_unshare, Vec::new()), (libc::SYS_clone, clones)])?;
        fail(libc::ENOSYS, [(libc::SYS_clone3, Vec::new())])
    };
    deny().map_err(io::Error::other)
}

/// Makes the kernel look, to this process and its children, like one that was built without it.
pub(crate) fn hide_landlock() -> io::Result<()> {
    fail(libc::ENOSYS, [(libc::SYS_landlock_create_ruleset, Vec::new())]).map_err(io::Error::other)
}

/// A call without rules always fails.
fn fail<const N: usize>(
    errno: i32,
    calls: [(i64, Vec<SeccompRule>); N],
) -> Result<(), seccompiler::Error> {
    let (denied, architecture) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH);
    let filter =
        SeccompFilter::new(calls.into(), SeccompAction::Allow, denied, architecture.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
