//! Harmless uses of the parts of the kernel that a box must not reach. Each changes at most the
//! calling process, which is meant to end right after.

use std::io;

use crate::check;

pub fn trace_me() -> io::Result<()> {
    // SAFETY: `PTRACE_TRACEME` takes no pointer.
    check(unsafe { libc::syscall(libc::SYS_ptrace, 0usize, 0usize, 0usize, 0usize) }).map(drop)
}

/// A command that does not exist: a kernel that hears it answers `EINVAL`.
pub fn unknown_bpf_command() -> io::Result<()> {
    // SAFETY: with a size of 0 the kernel reads no memory.
    check(unsafe { libc::syscall(libc::SYS_bpf, 9999usize, 0usize, 0usize) }).map(drop)
}

pub fn make_thread_keyring() -> io::Result<()> {
    // SAFETY: `KEYCTL_GET_KEYRING_ID` takes no pointer.
    check(unsafe { libc::syscall(libc::SYS_keyctl, 0usize, -1isize, 1usize) }).map(drop)
}

pub fn set_up_io_uring() -> io::Result<()> {
    let mut parameters = [0u64; 15];
    // SAFETY: the array has the size and the alignment of `io_uring_params`.
    check(unsafe { libc::syscall(libc::SYS_io_uring_setup, 1usize, parameters.as_mut_ptr()) })
        .map(drop)
}

/// Types one space into the terminal on stdin.
pub fn type_a_space() -> io::Result<()> {
    // SAFETY: the request reads one byte.
    check(unsafe { libc::ioctl(0, libc::TIOCSTI, c" ".as_ptr()) }).map(drop)
}

/// Calls `getpid` as a 32-bit program would. A kernel without such calls answers with SIGSEGV.
pub fn call_as_32_bit() -> io::Result<()> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the call touches no memory, and every register that it may change is named.
    unsafe {
        std::arch::asm!(
            "int 0x80",
            inout("eax") 20 => _, out("r8") _, out("r9") _, out("r10") _, out("r11") _,
        );
    }
    if cfg!(target_arch = "x86_64") { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

/// Makes a child that ends at once.
pub fn fork() -> io::Result<()> {
    // SAFETY: no flag shares anything, and the child only exits.
    unsafe {
        if check(libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0usize, 0usize, 0usize, 0usize))?
            == 0
        {
            libc::_exit(0);
        }
    }
    Ok(())
}

/// Names the process that stdout would signal. No signal follows, since none is asked for.
pub fn aim_signals_at(pid: i32) -> io::Result<()> {
    // SAFETY: the command takes a number.
    check(unsafe { libc::fcntl(1, libc::F_SETOWN, pid) }).map(drop)
}
