//! Starting one of sandcastle's own executables, with nothing of this process but what it is given.

use std::convert::Infallible;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rustix::process::Pid;
use rustix::thread::{self, CapabilitySet};

use crate::check;
use crate::process::{CHILD_FAULT, Child, Namespaces, fork_into, only_namespaces};

/// It is data, not a closure, because the child shares this process's memory until it is replaced.
#[derive(Clone, Copy)]
pub struct Spawn<'a> {
    pub executable: BorrowedFd<'a>,
    pub argv: &'a [&'a CStr],
    /// `NAME=value`.
    pub env: &'a [&'a CStr],
    pub namespaces: Namespaces,
    /// A cgroup v2 folder to be born in.
    pub cgroup: Option<BorrowedFd<'a>>,
    /// Those that the program keeps, of all that a new user namespace gives.
    pub capabilities: CapabilitySet,
    /// Signals that must not reach the program even while it loads.
    pub blocked: &'a [i32],
}

struct Task<'a, const N: usize> {
    spawn: Spawn<'a>,
    fds: [BorrowedFd<'a>; N],
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    errno: AtomicI32,
}

impl<'a> Spawn<'a> {
    pub fn new(executable: BorrowedFd<'a>, argv: &'a [&'a CStr]) -> Self {
        Self {
            executable,
            argv,
            env: &[],
            namespaces: Namespaces::empty(),
            cgroup: None,
            capabilities: CapabilitySet::empty(),
            blocked: &[],
        }
    }

    /// The program gets `fds` as its descriptors 0, 1 and so on, and no others. The outer error
    /// says why there is no process, the inner one why it cannot become the program. One that is
    /// born in a cgroup cannot say, and exits with 125.
    pub fn start<const N: usize>(self, fds: [BorrowedFd<'_>; N]) -> io::Result<io::Result<Child>> {
        let table = |strings: &[&CStr]| {
            strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
        };
        let (argv, env) = (table(self.argv), table(self.env));
        let task = Task { spawn: self, fds, argv, env, errno: 0.into() };
        let argument = (&raw const task).cast_mut().cast();
        let flags = only_namespaces(self.namespaces).bits() as c_int | libc::CLONE_PIDFD;
        let mut pidfd: RawFd = -1;
        let mut stack = MaybeUninit::<[u128; 2048]>::uninit();
        // SAFETY: the child has a stack and descriptors of its own. It either has a copy of the
        // memory or shares it while this thread sleeps, and `enter` allocates nothing, takes no
        // lock, and writes only the two `errno`s.
        let pid = check(unsafe {
            match self.cgroup {
                // The C library has no wrapper that could give this call a second stack.
                Some(cgroup) => match fork_into(cgroup, flags as u64, &mut pidfd) {
                    0 => libc::_exit(enter::<N>(argument)),
                    pid => pid as c_int,
                },
                None => {
                    let flags = flags | libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
                    let top = stack.as_mut_ptr().add(1).cast();
                    libc::clone(enter::<N>, top, flags, argument, &raw mut pidfd)
                }
            }
        })?;
        // SAFETY: the kernel made this descriptor for the caller alone.
        let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
        let pid = Pid::from_raw(pid).ok_or_else(|| io::Error::other("the child has no pid"))?;
        let child = Child { pid, pidfd };
        match task.errno.load(Relaxed) {
            0 => Ok(Ok(child)),
            errno => child.wait().map(|_| Err(io::Error::from_raw_os_error(errno))),
        }
    }
}

extern "C" fn enter<const N: usize>(task: *mut c_void) -> c_int {
    // SAFETY: the task lies in the frame of the parent, which sleeps, or in a copy of that frame.
    let task = unsafe { &*task.cast::<Task<'_, N>>() };
    let Err(error) = task.exec();
    task.errno.store(error.raw_os_error().unwrap_or(libc::EINVAL), Relaxed);
    CHILD_FAULT
}

impl<const N: usize> Task<'_, N> {
    fn exec(&self) -> io::Result<Infallible> {
        crate::signal::block_only(self.spawn.blocked);
        keep_through_exec(self.spawn.capabilities)?;
        // SAFETY: the descriptors are this process's own copies, no owner of one runs in it, and
        // both tables end with a null.
        unsafe {
            let all = libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_CLOEXEC);
            check(all)?;
            // Above their places, so that putting one there cannot close another.
            let lift = |fd: BorrowedFd<'_>| libc::fcntl(fd.as_raw_fd(), libc::F_DUPFD_CLOEXEC, N);
            let executable = check(lift(self.spawn.executable))?;
            for (place, fd) in (0..).zip(self.fds.map(lift)) {
                check(libc::dup2(check(fd)?, place))?;
            }
            libc::fexecve(executable, self.argv.as_ptr(), self.env.as_ptr());
        }
        Err(io::Error::last_os_error())
    }
}

/// `exec` takes all but the ambient capabilities from a process that is not its namespace's root.
fn keep_through_exec(capabilities: CapabilitySet) -> io::Result<()> {
    if !capabilities.is_empty() {
        let mut sets = thread::capabilities(None)?;
        sets.inheritable = capabilities;
        thread::set_capabilities(None, sets)?;
    }
    let keep = |capability| thread::configure_capability_in_ambient_set(capability, true);
    Ok(capabilities.iter().try_for_each(keep)?)
}
