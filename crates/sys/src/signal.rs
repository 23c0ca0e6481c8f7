//! Signals as something to read, never as handlers.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};

pub use libc::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};

fn set_of(signals: &[i32]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Blocks exactly these signals in this thread and in those that it starts.
pub fn block_only(signals: &[i32]) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &set_of(signals), std::ptr::null_mut()) };
}

/// Gives a signal its default action.
pub fn restore(signal: i32) {
    // SAFETY: the default action runs none of this program's code.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Undoes every handler, ignored signal and blocked signal that the process inherited.
pub fn restore_all() {
    (1..32).for_each(restore);
    block_only(&[]);
}

/// Does what a caught Ctrl-Z would have done, and returns once the process is continued. Unlike
/// SIGSTOP, it does nothing where no shell could continue the process.
pub fn suspend() {
    let set = set_of(&[SIGTSTP]);
    // SAFETY: the set is initialised, and the signal has no handler.
    unsafe {
        libc::raise(SIGTSTP);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
    }
}

/// Signals every other process of a pid namespace whose first process this is.
pub fn to_all_others(signal: i32) {
    if rustix::process::getpid().is_init() {
        // SAFETY: it touches no memory.
        unsafe { libc::kill(-1, signal) };
    }
}

fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: a null new action only reads the current one, and zeroes are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Becomes readable when one of its signals arrives.
pub struct Signals(OwnedFd);

impl Signals {
    /// The signals that ask a command to stop. Under `nohup`, SIGHUP is not one.
    pub fn stopping() -> io::Result<Self> {
        let all = [SIGINT, SIGTERM, SIGHUP];
        Self::catch(if is_ignored(SIGHUP) { &all[..2] } else { &all })
    }

    /// The same and Ctrl-Z, for a process whose boxes the terminal does not reach.
    pub fn stopping_or_suspending() -> io::Result<Self> {
        let all = [SIGTSTP, SIGINT, SIGTERM, SIGHUP];
        Self::catch(if is_ignored(SIGHUP) { &all[..3] } else { &all })
    }

    pub fn catch(signals: &[i32]) -> io::Result<Self> {
        block_only(signals);
        // SAFETY: the set is initialised, and the new descriptor has no other owner.
        unsafe {
            let fd = crate::check(libc::signalfd(-1, &set_of(signals), libc::SFD_CLOEXEC))?;
            Ok(Self(OwnedFd::from_raw_fd(fd)))
        }
    }

    /// Waits for a signal and returns its number.
    pub fn next(&self) -> io::Result<i32> {
        let mut info = [0; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(&self.0, &mut info)?;
        Ok(i32::from_ne_bytes([info[0], info[1], info[2], info[3]]))
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
