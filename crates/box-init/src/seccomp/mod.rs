//! System call allow-lists for boxes and for the other parts.
//!
//! A call that is not listed fails with `EPERM`. One that is newer than the lists fails with
//! `ENOSYS`, which makes the C library fall back to an older call. A call of another
//! architecture kills the process.

mod bpf;
mod calls;

use libc::{
    AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, IPPROTO_TCP, IPPROTO_UDP, SOCK_DGRAM, SOCK_RAW,
    SOCK_SEQPACKET, SOCK_STREAM,
};
use seccompiler::BpfProgram;

use self::bpf::{Policy, Test};
use crate::error::{Error, Step};

/// The parts beside a box. A reader has the core's list.
#[derive(Clone, Copy)]
pub enum Part {
    Keep,
    Core,
    Relay,
    Gate,
}

const NEW_NAMESPACE: i32 = libc::CLONE_NEWUSER
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;

/// `TCGETS2`, which newer C libraries use for `isatty`.
const TCGETS2: u32 = 0x802c_542a;
/// Requests that only ask about a descriptor or set its own flags. `TIOCSTI` is not among them.
const PLAIN_IOCTLS: [u32; 8] = [
    libc::TCGETS as u32,
    TCGETS2,
    libc::TIOCGWINSZ as u32,
    libc::TIOCGPGRP as u32,
    libc::FIONREAD as u32,
    libc::FIONBIO as u32,
    libc::FIOCLEX as u32,
    libc::FIONCLEX as u32,
];

fn socket(family: i32, kind: i32, protocol: i32) -> Vec<Test> {
    // The upper bits of the type are flags such as `SOCK_CLOEXEC`.
    vec![
        Test::is(0, family as u32),
        Test::masked(1, 0xf, kind as u32),
        Test::is(2, protocol as u32),
    ]
}

fn ip_sockets() -> impl Iterator<Item = Vec<Test>> {
    let kinds =
        [(SOCK_STREAM, 0), (SOCK_STREAM, IPPROTO_TCP), (SOCK_DGRAM, 0), (SOCK_DGRAM, IPPROTO_UDP)];
    [AF_INET, AF_INET6]
        .into_iter()
        .flat_map(move |family| kinds.map(|(kind, protocol)| socket(family, kind, protocol)))
}

/// A datagram pair could be aimed at any socket on the machine.
fn connected_pairs() -> [Vec<Test>; 2] {
    [SOCK_STREAM, SOCK_SEQPACKET].map(|kind| socket(AF_UNIX, kind, 0))
}

/// The files of a core that root started are root's, so none may become setuid or setgid.
fn forbid_setuid_files(policy: &mut Policy) {
    let plain = |mode| [vec![Test::masked(mode, libc::S_ISUID | libc::S_ISGID, 0)]];
    policy.allow_when(libc::SYS_fchmod, plain(1));
    policy.allow_when(libc::SYS_openat, plain(3));
    #[cfg(target_arch = "x86_64")]
    policy.allow_when(libc::SYS_open, plain(2));
}

fn common() -> Policy {
    let mut policy = Policy::default();
    policy.allow(calls::RUNTIME);
    policy.allow_when(libc::SYS_ioctl, PLAIN_IOCTLS.map(|request| vec![Test::is(1, request)]));
    policy
}

fn box_policy(has_cgroup: bool) -> Policy {
    let mut policy = common();
    for calls in [calls::FILES, calls::PROGRAMS, calls::CLIENT, calls::SERVER] {
        policy.allow(calls);
    }
    let no_namespace = || [vec![Test::masked(0, NEW_NAMESPACE as u32, 0)]];
    policy.allow_when(libc::SYS_clone, no_namespace());
    // Only as the harmless test for a second thread that comes before a fork.
    policy.allow_when(libc::SYS_unshare, [vec![Test::is(0, libc::CLONE_VM as u32)]]);
    // A process's own limits only, since the program shares its uid with the box's first process.
    policy.allow_when(libc::SYS_prlimit64, [vec![Test::is(0, 0)]]);
    let unix = || [SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET].map(|kind| socket(AF_UNIX, kind, 0));
    policy.allow_when(libc::SYS_socket, unix().into_iter().chain(ip_sockets()));
    policy.allow_when(libc::SYS_socketpair, unix());
    // Only a cgroup counts what is written to an anonymous file.
    if has_cgroup {
        policy.allow(&[libc::SYS_memfd_create]);
    }
    policy
}

fn part_policy(part: Part) -> Policy {
    let mut policy = common();
    let thread = libc::CLONE_THREAD as u32;
    policy.allow_when(
        libc::SYS_clone,
        [vec![Test::masked(0, thread | NEW_NAMESPACE as u32, thread)]],
    );
    policy.allow_when(libc::SYS_tgkill, [vec![Test::is(0, std::process::id())]]);
    policy.allow_when(libc::SYS_prctl, [vec![Test::is(0, libc::PR_SET_NAME as u32)]]);
    policy.allow_when(libc::SYS_socketpair, connected_pairs());
    match part {
        Part::Keep => {}
        Part::Core => {
            policy.allow(calls::FILES);
            forbid_setuid_files(&mut policy);
        }
        Part::Relay => {
            policy.allow(calls::CLIENT);
            let streams = [AF_INET, AF_INET6].map(|family| socket(family, SOCK_STREAM, 0));
            policy.allow_when(libc::SYS_socket, streams);
        }
        Part::Gate => {
            policy.allow(calls::FILES);
            policy.allow(calls::CLIENT);
            // The machine's own addresses come over a netlink socket, which has to be bound.
            policy.allow(&[libc::SYS_bind]);
            let addresses = socket(AF_NETLINK, SOCK_RAW, libc::NETLINK_ROUTE);
            policy.allow_when(libc::SYS_socket, ip_sockets().chain([addresses]));
        }
    }
    policy
}

pub fn for_box(has_cgroup: bool) -> BpfProgram {
    box_policy(has_cgroup).compile()
}

pub fn for_builtin() -> BpfProgram {
    let mut policy = Policy::default();
    policy.allow(calls::BUILTIN);
    policy.compile()
}

/// For a box that nothing else keeps from the sockets in a mount.
pub fn without_unix_sockets(has_cgroup: bool) -> BpfProgram {
    let mut policy = box_policy(has_cgroup);
    policy.allow_when(libc::SYS_socket, ip_sockets());
    policy.allow_when(libc::SYS_socketpair, connected_pairs());
    policy.compile()
}

pub fn for_part(part: Part) -> BpfProgram {
    part_policy(part).compile()
}

/// The keep needs what the relay has: to connect, here to the gate, and no file.
pub fn for_container(is_gate: bool) -> BpfProgram {
    let mut policy = part_policy(if is_gate { Part::Gate } else { Part::Relay });
    policy.allow(&[libc::SYS_accept4]);
    policy.compile()
}

pub fn apply(filter: &BpfProgram) -> Result<(), Error> {
    seccompiler::apply_filter(filter)
        .map_err(std::io::Error::other)
        .step("apply the seccomp filter")
}

#[cfg(test)]
mod tests;
