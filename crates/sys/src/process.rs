//! Forking into namespaces, and the descriptors that a new process starts with.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
pub use rustix::thread::UnshareFlags as Namespaces;

use crate::check;

/// The exit status of a forked child that panicked or could not close its descriptors.
const CHILD_FAULT: i32 = 125;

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
        use std::os::fd::AsFd;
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
    /// A cgroup v2 folder to be born in.
    pub cgroup: Option<BorrowedFd<'a>>,
    /// The only descriptors that stay open in the child, beside 0, 1 and 2.
    pub keep: &'a [BorrowedFd<'a>],
}

impl Fork<'_> {
    /// Runs `child` in a copy of this process, which then exits with what `child` returns.
    /// Refuses a process with several threads, so the child may allocate and take locks.
    pub fn run(self, child: impl FnOnce() -> i32) -> io::Result<Child> {
        crate::require_one_thread()?;
        let namespaces = only_namespaces(self.namespaces.unwrap_or(Namespaces::empty()));
        let flags = u64::from(namespaces.bits()) | libc::CLONE_PIDFD as u64;
        let mut pidfd: RawFd = -1;
        // SAFETY: no flag shares memory or descriptors, so this is a fork, and there is one thread.
        let pid = check(unsafe {
            match self.cgroup {
                Some(cgroup) => {
                    const INTO_CGROUP: u64 = 1 << 33;
                    let mut args: libc::clone_args = std::mem::zeroed();
                    args.flags = flags | INTO_CGROUP;
                    args.pidfd = &raw mut pidfd as u64;
                    args.exit_signal = libc::SIGCHLD as u64;
                    args.cgroup = cgroup.as_raw_fd() as u64;
                    libc::syscall(libc::SYS_clone3, &args, size_of_val(&args))
                }
                // Filters, a box's own among them, often hide clone3.
                None => {
                    let flags = flags | libc::SIGCHLD as u64;
                    libc::syscall(libc::SYS_clone, flags, 0usize, &raw mut pidfd, 0usize, 0usize)
                }
            }
        })?;
        if let Some(pid) = Pid::from_raw(pid as i32) {
            // SAFETY: the kernel made this descriptor for the caller alone.
            return Ok(Child { pid, pidfd: unsafe { OwnedFd::from_raw_fd(pidfd) } });
        }
        let status =
            close_all_but(self.keep).ok().and_then(|()| catch_unwind(AssertUnwindSafe(child)).ok());
        // SAFETY: `_exit` runs no destructor, so the owners of the closed descriptors never act.
        unsafe { libc::_exit(status.unwrap_or(CHILD_FAULT)) }
    }
}

/// Runs `child`, which should replace itself with a program, in a process that borrows this one's
/// memory meanwhile. That saves copying the memory only to throw the copy away. This process sleeps
/// until then, and whatever `child` had allocated stays allocated here.
pub fn borrow_for_exec(keep: &[BorrowedFd<'_>], child: &dyn Fn() -> i32) -> io::Result<Pid> {
    type Task<'a> = (&'a [BorrowedFd<'a>], &'a dyn Fn() -> i32);
    extern "C" fn enter(task: *mut libc::c_void) -> libc::c_int {
        // SAFETY: the task lies in the frame of the parent, which sleeps until this process is done.
        let (keep, child) = unsafe { *task.cast::<Task<'_>>() };
        let status =
            close_all_but(keep).ok().and_then(|()| catch_unwind(AssertUnwindSafe(child)).ok());
        status.unwrap_or(CHILD_FAULT)
    }

    crate::require_one_thread()?;
    // Only the pages that are touched cost anything. The C library's search of `PATH` may put a
    // copy of the argument list here, and the kernel allows 6 MiB of that.
    let mut stack = Vec::<u128>::with_capacity((8 << 20) / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let mut task: Task<'_> = (keep, child);
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child has a stack and descriptors of its own, and the only other user of the
    // memory sleeps, so the child stands in for that thread.
    let pid = check(unsafe { libc::clone(enter, top.cast(), flags, (&raw mut task).cast()) })?;
    Pid::from_raw(pid).ok_or_else(|| io::Error::other("the child has no pid"))
}

fn close_all_but(keep: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut kept: Vec<u32> = keep.iter().map(|fd| fd.as_raw_fd().unsigned_abs()).collect();
    kept.sort_unstable();
    let mut first = 3;
    for fd in kept.into_iter().chain([u32::MAX]) {
        if fd > first {
            // SAFETY: only a forked child that never returns to the descriptors' owners calls this.
            check(unsafe { libc::syscall(libc::SYS_close_range, first, fd - 1, 0u32) })?;
        }
        first = first.max(fd.saturating_add(1));
    }
    Ok(())
}

fn only_namespaces(flags: Namespaces) -> Namespaces {
    use Namespaces as N;
    flags & (N::NEWUSER | N::NEWPID | N::NEWNS | N::NEWNET | N::NEWIPC | N::NEWUTS | N::NEWCGROUP)
}

/// Moves this process into new namespaces.
pub fn unshare(namespaces: Namespaces) -> io::Result<()> {
    // SAFETY: only `FILES` makes `unshare` unsafe, and it is masked out.
    Ok(unsafe { rustix::thread::unshare_unsafe(only_namespaces(namespaces)) }?)
}

/// Lets a descriptor stay open across `exec`.
pub fn bequeath(fd: BorrowedFd<'_>) -> io::Result<()> {
    Ok(rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::empty())?)
}

/// Takes a descriptor that the parent bequeathed. Works once for each.
pub fn inherit(fd: RawFd) -> io::Result<OwnedFd> {
    crate::require_one_thread()?;
    // SAFETY: `F_GETFD` only reads a flag.
    let flags = check(unsafe { libc::fcntl(fd, libc::F_GETFD) })?;
    // Everything that this program opens is close-on-exec, so any other descriptor has no owner.
    if fd < 3 || flags & libc::FD_CLOEXEC != 0 {
        return Err(io::Error::other("the descriptor was not inherited"));
    }
    // SAFETY: it is open and, as shown above, has no other owner.
    let owned = unsafe { OwnedFd::from_raw_fd(fd) };
    rustix::io::fcntl_setfd(&owned, rustix::io::FdFlags::CLOEXEC)?;
    Ok(owned)
}

/// Starts a program with `fds` as its descriptors 3, 4 and so on, and with no signal blocked.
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
        (3..).zip(&lifted).try_for_each(|(place, fd)| {
            // SAFETY: `dup2` closes only descriptors of the child, which is about to be replaced.
            check(unsafe { libc::dup2(fd.as_raw_fd(), place) }).map(drop)
        })
    };
    // SAFETY: between fork and exec the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(place) }.spawn()
}
