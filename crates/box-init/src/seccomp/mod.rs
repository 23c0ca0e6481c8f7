//! System call allow-lists for boxes and for the other parts.
//!
//! A call that is not listed fails with `EPERM`. One that is newer than the lists fails with
//! `ENOSYS`, which makes the C library fall back to an older call. A call of another
//! architecture kills the process.

mod bpf;
mod calls;

use libc::{
    AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, IPPROTO_TCP, IPPROTO_UDP, O_ACCMODE, O_CREAT,
    O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY, SOCK_DGRAM, SOCK_RAW,
    SOCK_SEQPACKET, SOCK_STREAM,
};
use seccompiler::BpfProgram;

use self::bpf::{Policy, Test};
use crate::error::{Error, Step};

/// The parts beside a box.
#[derive(Clone, Copy)]
pub enum Part {
    Keep,
    /// A core that has folders.
    Core,
    /// A campaign's core or reader. They follow links, so they need a root of their own.
    Campaign,
    /// A core that has only the descriptors that it is handed.
    CoreWithoutFiles,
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

const ACCESS_MODES: [i32; 3] = [O_RDONLY, O_WRONLY, O_RDWR];
/// With any of these, a path cannot end in a link of `/proc/self/fd` to a pipe. Landlock lets a process
/// open such a pipe anew, in either direction, and the application may share it.
const NO_PIPE: [i32; 3] = [O_NOFOLLOW, O_DIRECTORY, O_CREAT | O_EXCL];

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

/// Opening a file, if one of `allowed` fits its flags: each is a mask, and the flags under it. The
/// files of a core that root started are root's, so none may be made setuid or setgid.
fn allow_opening(policy: &mut Policy, allowed: &[(i32, i32)]) {
    let cases = |flags: u32| {
        let plain_mode = Test::masked(flags + 1, libc::S_ISUID | libc::S_ISGID, 0);
        let case = move |&(mask, value)| Test::masked(flags, mask as u32, value as u32);
        allowed.iter().map(case).map(move |has_flags| vec![has_flags, plain_mode])
    };
    policy.allow_when(libc::SYS_openat, cases(2));
    #[cfg(target_arch = "x86_64")]
    policy.allow_when(libc::SYS_open, cases(1));
}

/// For [`allow_opening`]: all of one of these sets of flags, with any usual access mode. There is a
/// fourth mode with neither right, in which Landlock lets a process open any file.
fn with_flags(sets: &[i32]) -> Vec<(i32, i32)> {
    let modes = |&set: &i32| ACCESS_MODES.map(|mode| (O_ACCMODE | set, mode | set));
    sets.iter().flat_map(modes).collect()
}

/// Sending that would connect too, and so pass Landlock's list of ports.
fn forbid_fast_open(policy: &mut Policy) {
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        policy.allow_when(call, [vec![Test::masked(flags, libc::MSG_FASTOPEN as u32, 0)]]);
    }
}

/// A descriptor's own flags, and locks. `F_SETOWN` and `O_ASYNC` would send signals to other processes.
fn plain_fcntls() -> impl Iterator<Item = Vec<Test>> {
    use libc::{F_DUPFD_CLOEXEC, F_GETFD, F_GETFL, F_GETLK, F_OFD_SETLK, F_SETFD, F_SETLK};
    let commands = [F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_GETLK, F_SETLK, F_OFD_SETLK];
    let set_flags =
        vec![Test::is(1, libc::F_SETFL as u32), Test::masked(2, libc::O_ASYNC as u32, 0)];
    commands.into_iter().map(|command| vec![Test::is(1, command as u32)]).chain([set_flags])
}

fn common() -> Policy {
    let mut policy = Policy::default();
    policy.allow(calls::RUNTIME);
    policy.allow_when(libc::SYS_ioctl, PLAIN_IOCTLS.map(|request| vec![Test::is(1, request)]));
    policy
}

fn box_policy(has_cgroup: bool) -> Policy {
    let mut policy = common();
    for calls in [calls::METADATA, calls::FILES, calls::PROGRAMS, calls::CLIENT, calls::SERVER] {
        policy.allow(calls);
    }
    let no_namespace = || [vec![Test::masked(0, NEW_NAMESPACE as u32, 0)]];
    policy.allow_when(libc::SYS_clone, no_namespace());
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
    policy.allow_when(libc::SYS_fcntl, plain_fcntls());
    match part {
        Part::Keep => {}
        Part::CoreWithoutFiles => policy.allow(calls::METADATA),
        Part::Core => {
            policy.allow(calls::METADATA);
            policy.allow(calls::FILES);
            allow_opening(&mut policy, &with_flags(&NO_PIPE));
        }
        Part::Campaign => {
            policy.allow(calls::METADATA);
            policy.allow(calls::FILES);
            allow_opening(&mut policy, &with_flags(&[0]));
        }
        Part::Relay => {
            policy.allow(calls::CLIENT);
            forbid_fast_open(&mut policy);
            let streams = [AF_INET, AF_INET6].map(|family| socket(family, SOCK_STREAM, 0));
            policy.allow_when(libc::SYS_socket, streams);
        }
        Part::Gate => {
            policy.allow(calls::METADATA);
            allow_opening(&mut policy, &[(O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)]);
            policy.allow(calls::CLIENT);
            forbid_fast_open(&mut policy);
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

pub fn for_tight_box() -> BpfProgram {
    let mut policy = Policy::default();
    policy.allow(calls::TIGHT);
    // No limit but a cgroup's would count shared memory.
    let is_private = Test::masked(3, libc::MAP_TYPE as u32, libc::MAP_PRIVATE as u32);
    policy
        .allow_when(libc::SYS_mmap, [vec![Test::masked(2, libc::PROT_EXEC as u32, 0), is_private]]);
    // For where the clock cannot be read without the kernel. The other clocks name a process.
    let clocks = [libc::CLOCK_MONOTONIC, libc::CLOCK_REALTIME];
    policy.allow_when(libc::SYS_clock_gettime, clocks.map(|clock| vec![Test::is(0, clock as u32)]));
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
