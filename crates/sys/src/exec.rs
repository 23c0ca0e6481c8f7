//! Starting a program without copying this process's memory only to throw the copy away.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rustix::process::{Pid, Resource, Rlimit, WaitOptions};

use crate::check;

/// It is data, not a closure, because the child shares this process's memory until it is replaced.
pub struct Program<'a> {
    /// Tried in turn, as a shell tries the folders of `PATH`. Each holds a slash.
    pub paths: &'a [CString],
    pub argv: &'a [CString],
    /// `NAME=value`.
    pub env: &'a [CString],
    pub limits: &'a [(Resource, Rlimit)],
}

struct Task<'a> {
    program: &'a Program<'a>,
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    errno: AtomicI32,
}

impl Program<'_> {
    /// The program gets descriptors 0, 1 and 2 alone. The outer error is the machine's; the inner
    /// one says why this program cannot run.
    pub fn start(&self) -> io::Result<io::Result<Pid>> {
        crate::require_one_thread()?;
        let table = |strings: &[CString]| {
            strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
        };
        let task =
            Task { program: self, argv: table(self.argv), env: table(self.env), errno: 0.into() };
        // For a script without `#!`, the C library puts a copy of `argv` on the stack.
        let mut stack =
            Vec::<u128>::with_capacity((64 << 10) / size_of::<u128>() + self.argv.len());
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the child has a stack and descriptors of its own, the only other user of the
        // memory sleeps, and `enter` allocates nothing and writes only the two `errno`s.
        let pid = check(unsafe {
            libc::clone(enter, top.cast(), flags, (&raw const task).cast_mut().cast())
        })?;
        let pid = Pid::from_raw(pid).ok_or_else(|| io::Error::other("the child has no pid"))?;
        Ok(match task.errno.load(Relaxed) {
            0 => Ok(pid),
            errno => {
                rustix::process::waitpid(Some(pid), WaitOptions::empty())?;
                Err(io::Error::from_raw_os_error(errno))
            }
        })
    }
}

extern "C" fn enter(task: *mut c_void) -> c_int {
    // SAFETY: the task lies in the frame of the parent, which sleeps until this process is done.
    let task = unsafe { &*task.cast::<Task<'_>>() };
    let Err(error) = task.exec();
    task.errno.store(error.raw_os_error().unwrap_or(libc::EINVAL), Relaxed);
    1
}

impl Task<'_> {
    fn exec(&self) -> io::Result<std::convert::Infallible> {
        // SAFETY: no owner of a descriptor runs in this process.
        check(unsafe { libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, 0u32) })?;
        for &(resource, limit) in self.program.limits {
            rustix::process::setrlimit(resource, limit)?;
        }
        let mut errno = libc::ENOENT;
        for path in self.program.paths {
            // SAFETY: both tables end with a null, and their strings outlive the call.
            unsafe { libc::execvpe(path.as_ptr(), self.argv.as_ptr(), self.env.as_ptr()) };
            let error = io::Error::last_os_error();
            match error.raw_os_error() {
                Some(libc::ENOENT | libc::ENOTDIR) => {}
                Some(libc::EACCES) => errno = libc::EACCES,
                _ => return Err(error),
            }
        }
        Err(io::Error::from_raw_os_error(errno))
    }
}
