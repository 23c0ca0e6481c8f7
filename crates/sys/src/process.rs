//! Forking into namespaces, and the descriptors that a new process starts with.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
pub use rustix::thread::UnshareFlags as Namespaces;

use crate::check;

/// The exit status of a forked child that panicked or could not let go of its descriptors.
pub(crate) const CHILD_FAULT: i32 = 125;

/// A forked process. Its descriptor becomes readable when it ends.
pub struct Child {
    pub pid: Pid,
    pub pidfd: OwnedFd,
}

impl Child {
    /// Sends SIGKILL. A child that has already ended is left as it is.
    pub fn kill(&self) {
        let _ = rustix::process::pidfd_send_signal(&self.pidfd, Signal::KILL);
    }

    /// Reaps the child and gives its status as a shell would: 128 plus the signal, if one ended it.
    pub fn wait(&self) -> io::Result<i32> {
        let wait =
            || rustix::process::waitid(WaitId::PidFd(self.pidfd.as_fd()), WaitIdOptions::EXITED);
        let status = rustix::io::retry_on_intr(wait)?;
        status
            .and_then(|s| s.exit_status().or(s.terminating_signal().map(|signal| 128 + signal)))
            .ok_or_else(|| io::Error::other("the child has no exit status"))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Fork<'a> {
    pub namespaces: Option<Namespaces>,
    /// The only descriptors that still lead anywhere in the child, beside 0, 1 and 2.
    pub keep: &'a [BorrowedFd<'a>],
}

impl Fork<'_> {
    /// Runs `child` in a copy of this process, which then exits with what `child` returns.
    /// Refuses a process with several threads, so the child may allocate and take locks.
    pub fn run(self, child: impl FnOnce() -> i32) -> io::Result<Child> {
        crate::require_one_thread()?;
        let namespaces = only_namespaces(self.namespaces.unwrap_or(Namespaces::empty()));
        let flags = u64::from(namespaces.bits()) | (libc::CLONE_PIDFD | libc::SIGCHLD) as u64;
        let mut pidfd: RawFd = -1;
        // SAFETY: no flag shares memory or descriptors, so this is a fork, and there is one thread.
        let pid = check(unsafe {
            libc::syscall(libc::SYS_clone, flags, 0usize, &raw mut pidfd, 0usize, 0usize)
        })?;
        if let Some(pid) = Pid::from_raw(pid as i32) {
            // SAFETY: the kernel made this descriptor for the caller alone.
            return Ok(Child { pid, pidfd: unsafe { OwnedFd::from_raw_fd(pidfd) } });
        }
        let status = disarm_all_but(self.keep)
            .ok()
            .and_then(|()| catch_unwind(AssertUnwindSafe(child)).ok());
        // SAFETY: `_exit` only ends the process.
        unsafe { libc::_exit(status.unwrap_or(CHILD_FAULT)) }
    }
}

/// Points every other descriptor at a dead pipe. Closing them would free their numbers, and a
/// closure or a static that still owns one would then use or close whatever is opened next.
fn disarm_all_but(keep: &[BorrowedFd<'_>]) -> io::Result<()> {
    let (dead, _) = io::pipe()?;
    let mut open = Vec::new();
    for entry in std::fs::read_dir("/proc/self/fd")? {
        open.extend(entry?.file_name().to_str().and_then(|name| name.parse::<RawFd>().ok()));
    }
    let is_kept = |fd| fd < 3 || keep.iter().chain([&dead.as_fd()]).any(|it| it.as_raw_fd() == fd);
    open.into_iter().filter(|&fd| !is_kept(fd)).try_for_each(|fd| {
        // SAFETY: the number stays open, so its owner still holds a descriptor that is its alone.
        check(unsafe { libc::dup3(dead.as_raw_fd(), fd, libc::O_CLOEXEC) }).map(drop)
    })
}

/// Forks, with the child born in a cgroup v2 folder. Gives what the system call does.
///
/// # Safety
/// No flag may share memory or descriptors. Beside other threads, the child may take no lock.
pub(crate) unsafe fn fork_into(cgroup: BorrowedFd<'_>, flags: u64, pidfd: &mut RawFd) -> i64 {
    const INTO_CGROUP: u64 = 1 << 33;
    // SAFETY: zeroes are valid arguments, which are as large as stated.
    unsafe {
        let mut args: libc::clone_args = std::mem::zeroed();
        args.flags = flags | INTO_CGROUP;
        args.pidfd = std::ptr::from_mut(pidfd) as u64;
        args.exit_signal = libc::SIGCHLD as u64;
        args.cgroup = cgroup.as_raw_fd() as u64;
        libc::syscall(libc::SYS_clone3, &args, size_of_val(&args))
    }
}

pub(crate) fn only_namespaces(flags: Namespaces) -> Namespaces {
    use Namespaces as N;
    flags & (N::NEWUSER | N::NEWPID | N::NEWNS | N::NEWNET | N::NEWIPC | N::NEWUTS | N::NEWCGROUP)
}

/// Moves this process into new namespaces.
pub fn unshare(namespaces: Namespaces) -> io::Result<()> {
    // SAFETY: only `FILES` makes `unshare` unsafe, and it is masked out.
    Ok(unsafe { rustix::thread::unshare_unsafe(only_namespaces(namespaces)) }?)
}

/// Whether descriptors 3 to 5 were open before `main`, when nothing can have owned them, and have
/// not been taken since.
static INHERITED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
// SAFETY: the loader calls each entry once, and this one needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = note_inherited;

extern "C" fn note_inherited() {
    for (fd, is_open) in (3..).zip(&INHERITED) {
        // SAFETY: `F_GETFD` only reads a flag. One that came through `exec` has it clear.
        is_open.store(unsafe { libc::fcntl(fd, libc::F_GETFD) } == 0, Relaxed);
    }
}

/// Takes descriptor 3, 4 or 5, as [`spawn_with`] left it for this program. Works once for each.
pub fn inherit(fd: RawFd) -> io::Result<OwnedFd> {
    if !(3..).zip(&INHERITED).any(|(number, is_free)| number == fd && is_free.swap(false, Relaxed))
    {
        return Err(io::Error::other("the descriptor was not inherited"));
    }
    // SAFETY: it has been open since before `main`, and this is its first owner.
    let owned = unsafe { OwnedFd::from_raw_fd(fd) };
    rustix::io::fcntl_setfd(&owned, rustix::io::FdFlags::CLOEXEC)?;
    Ok(owned)
}

/// Starts a program with `fds` as its descriptors 3, 4 and so on, no others, and no signal blocked.
pub fn spawn_with(
    command: &mut Command,
    fds: &[BorrowedFd<'_>],
) -> io::Result<std::process::Child> {
    // Above their places, so that putting one there cannot close another.
    let lift = |fd| rustix::io::fcntl_dupfd_cloexec(fd, 3 + fds.len() as RawFd);
    let lifted = fds.iter().map(lift).collect::<Result<Vec<_>, _>>()?;
    // Takes the places that are free, so that `spawn` cannot put its own error pipe there.
    let fill = |fd| rustix::io::fcntl_dupfd_cloexec(fd, 3);
    let _fillers = fds.iter().map(fill).collect::<Result<Vec<_>, _>>()?;
    let place = move || {
        crate::signal::block_only(&[]);
        // SAFETY: this only sets a flag, which `dup2` clears again.
        check(unsafe {
            libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
        })?;
        (3..).zip(&lifted).try_for_each(|(place, fd)| {
            // SAFETY: `dup2` closes only descriptors of the child, which is about to be replaced.
            check(unsafe { libc::dup2(fd.as_raw_fd(), place) }).map(drop)
        })
    };
    // SAFETY: between fork and exec the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(place) }.spawn()
}

/// The part of Rust's own start that a command needs: a closed pipe is an error, not a signal, and
/// no file that it opens can be taken for stdin, stdout or stderr.
pub fn start_as_command() -> io::Result<()> {
    // SAFETY: ignoring a signal runs none of this program's code.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    for fd in 0..3 {
        // SAFETY: `F_GETFD` only reads a flag, and the path is a C string. The lowest free number
        // is the closed one, which stays open from here on.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == -1 {
                check(libc::open(c"/dev/null".as_ptr(), libc::O_RDWR))?;
            }
        }
    }
    Ok(())
}

/// The `main` of a `#![no_main]` executable, which exits with `$status`. It leaves out Rust's own
/// start, which reads `/proc`, sets signal handlers, and ignores SIGPIPE.
#[macro_export]
macro_rules! bare_main {
    ($status:expr) => {
        // SAFETY: with `no_main`, nothing else has this name, and the C library ignores that its
        // arguments go unused.
        #[unsafe(no_mangle)]
        extern "C" fn main() -> i32 {
            $status
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_descriptor_that_this_program_opened_cannot_be_inherited() {
        let own = [(); 2].map(|()| rustix::io::dup(io::stderr()).unwrap());
        assert!(own.iter().all(|fd| inherit(fd.as_raw_fd()).is_err()));
    }
}
