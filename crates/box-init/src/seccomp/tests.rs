use super::bpf::{ALLOW, ARCHITECTURE, DENY, KILL, UNKNOWN};
use super::*;

/// Runs a filter as the kernel would.
fn run<const N: usize>(
    filter: &BpfProgram,
    architecture: u32,
    call: i64,
    arguments: [i32; N],
) -> u32 {
    let mut data = [0; 16];
    data[..2].copy_from_slice(&[call as u32, architecture]);
    for (index, argument) in arguments.into_iter().enumerate() {
        data[4 + 2 * index] = argument as u32;
    }
    let (mut at, mut register) = (0, 0);
    loop {
        let op = &filter[at];
        let branch = |taken| usize::from(if taken { op.jt } else { op.jf });
        at += 1;
        match op.code {
            0x20 => register = data[op.k as usize / 4],
            0x54 => register &= op.k,
            0x15 => at += branch(register == op.k),
            0x35 => at += branch(register >= op.k),
            0x06 => return op.k,
            code => panic!("unknown instruction {code:#x}"),
        }
    }
}

/// Promise B6.
#[test]
fn a_box_may_make_exactly_the_listed_calls() {
    let filter = for_box(false);
    let listed = [
        calls::RUNTIME,
        calls::METADATA,
        calls::FILES,
        calls::PROGRAMS,
        calls::CLIENT,
        calls::SERVER,
    ]
    .concat();
    for call in (0..1024).chain([0x4000_0000, 0x4000_0001, u32::MAX.into()]) {
        let unlisted = if call < libc::SYS_clone3 { DENY } else { UNKNOWN };
        let expected = if listed.contains(&call) { ALLOW } else { unlisted };
        assert_eq!(run(&filter, ARCHITECTURE, call, [-1; 3]), expected, "call {call}");
    }
    assert_eq!(run(&filter, 0x4000_0003, libc::SYS_read, [0; 3]), KILL);
}

/// Promise B6.
#[test]
fn arguments_decide_for_clone_socket_prlimit_and_ioctl() {
    let filter = for_box(false);
    for (call, arguments, expected) in [
        (libc::SYS_clone, [libc::SIGCHLD, 0, 0], ALLOW),
        (libc::SYS_clone, [libc::SIGCHLD | libc::CLONE_NEWUSER, 0, 0], DENY),
        (libc::SYS_unshare, [libc::CLONE_NEWUSER, 0, 0], DENY),
        (libc::SYS_socket, [AF_INET6, SOCK_DGRAM | libc::SOCK_CLOEXEC, 0], ALLOW),
        (libc::SYS_socket, [AF_INET, SOCK_STREAM, libc::IPPROTO_SCTP], DENY),
        (libc::SYS_socket, [libc::AF_VSOCK, SOCK_STREAM, 0], DENY),
        (libc::SYS_socket, [AF_NETLINK, SOCK_RAW, 0], DENY),
        (libc::SYS_prlimit64, [0, 0, 0], ALLOW),
        (libc::SYS_prlimit64, [1, 0, 0], DENY),
        (libc::SYS_ioctl, [0, libc::FIONREAD as i32, 0], ALLOW),
        (libc::SYS_ioctl, [0, libc::TIOCSTI as i32, 0], DENY),
    ] {
        assert_eq!(run(&filter, ARCHITECTURE, call, arguments), expected, "{call} {arguments:?}");
    }
}

/// Promise N7.
#[test]
fn only_the_gate_and_the_relay_can_connect_and_no_part_can_listen_or_exec() {
    for (part, connects, opens) in [
        (Part::Keep, DENY, DENY),
        (Part::Core, DENY, ALLOW),
        (Part::CoreWithoutFiles, DENY, DENY),
        (Part::Relay, ALLOW, DENY),
        (Part::Gate, ALLOW, ALLOW),
    ] {
        let filter = for_part(part);
        let verdict = |call| run(&filter, ARCHITECTURE, call, [AF_INET, SOCK_STREAM, 0]);
        assert_eq!([libc::SYS_socket, libc::SYS_connect].map(verdict), [connects; 2]);
        assert_eq!(run(&filter, ARCHITECTURE, libc::SYS_openat, [0, 0, O_NOFOLLOW]), opens);
        let never =
            [libc::SYS_listen, libc::SYS_execve, libc::SYS_ptrace, libc::SYS_kill, libc::SYS_clone];
        assert_eq!(never.map(verdict), [DENY; 5]);
    }
}

/// Promise B7.
#[test]
fn a_box_without_unix_sockets_keeps_only_pairs_that_cannot_be_aimed() {
    let filter = without_unix_sockets(true);
    for (kind, pair) in [(SOCK_STREAM, ALLOW), (SOCK_SEQPACKET, ALLOW), (SOCK_DGRAM, DENY)] {
        let verdict = |call| run(&filter, ARCHITECTURE, call, [AF_UNIX, kind, 0]);
        assert_eq!([libc::SYS_socket, libc::SYS_socketpair].map(verdict), [DENY, pair]);
    }
}

/// Promise N7.
#[test]
fn the_relay_makes_no_unix_socket_and_the_core_no_setuid_file() {
    let (relay, core) = (for_part(Part::Relay), for_part(Part::Core));
    assert_eq!(run(&relay, ARCHITECTURE, libc::SYS_socket, [AF_UNIX, SOCK_STREAM, 0]), DENY);
    let create = |mode| run(&core, ARCHITECTURE, libc::SYS_openat, [3, 0, O_CREAT | O_EXCL, mode]);
    assert_eq!([0o600, 0o4755, 0o2755].map(create), [ALLOW, DENY, DENY]);
    assert_eq!(run(&core, ARCHITECTURE, libc::SYS_fchmod, [3, 0o600]), DENY);
}

/// Promise N7. Landlock leaves these open to a part that shares its uid with other processes.
#[test]
fn no_part_opens_a_file_past_landlock_or_signals_through_a_descriptor() {
    let (core, gate) = (for_part(Part::Core), for_part(Part::Gate));
    let open = |filter, flags| run(filter, ARCHITECTURE, libc::SYS_openat, [3, 0, flags]);
    let flags =
        [O_RDWR | O_NOFOLLOW, O_DIRECTORY, O_ACCMODE | O_NOFOLLOW, O_RDONLY, O_WRONLY | O_CREAT];
    assert_eq!(flags.map(|flags| open(&core, flags)), [ALLOW, ALLOW, DENY, DENY, DENY]);
    let send = |flags| run(&gate, ARCHITECTURE, libc::SYS_sendto, [3, 0, 0, flags]);
    assert_eq!([libc::MSG_NOSIGNAL, libc::MSG_FASTOPEN].map(send), [ALLOW, DENY]);
    let flags = [O_RDONLY, O_WRONLY, O_ACCMODE, O_TRUNC, O_CREAT];
    assert_eq!(flags.map(|flags| open(&gate, flags)), [ALLOW, DENY, DENY, DENY, DENY]);
    for (command, value, expected) in [
        (libc::F_SETFL, libc::O_NONBLOCK, ALLOW),
        (libc::F_SETFL, libc::O_ASYNC, DENY),
        (libc::F_SETOWN, 1, DENY),
    ] {
        assert_eq!(run(&core, ARCHITECTURE, libc::SYS_fcntl, [3, command, value]), expected);
    }
}

/// Promise B9.
#[test]
fn a_tight_box_has_its_pipes_its_memory_and_the_time() {
    use libc::*;
    let filter = for_tight_box();
    let is_allowed =
        |&call: &i64| run(&filter, ARCHITECTURE, call, [0, 0, 0, MAP_PRIVATE]) == ALLOW;
    let mut expected = [
        SYS_read,
        SYS_write,
        SYS_close,
        SYS_brk,
        SYS_mmap,
        SYS_munmap,
        SYS_mremap,
        SYS_getrandom,
        SYS_clock_gettime,
        SYS_exit_group,
    ];
    expected.sort_unstable();
    assert_eq!(Vec::from_iter((0..1024).filter(is_allowed)), expected);
    for (protection, flags) in [(PROT_EXEC, MAP_PRIVATE), (PROT_WRITE, MAP_SHARED)] {
        assert_eq!(run(&filter, ARCHITECTURE, SYS_mmap, [0, 4096, protection, flags]), DENY);
    }
    let clock_of_pid_1 = (!1 << 3) | 2;
    assert_eq!(run(&filter, ARCHITECTURE, SYS_clock_gettime, [clock_of_pid_1]), DENY);
}
