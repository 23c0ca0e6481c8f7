//! The system calls that need unsafe code, behind safe functions. No other crate has any.

#![allow(unsafe_code)]

pub mod env;
pub mod exec;
pub mod heap;
pub mod host;
pub mod lock;
pub mod mount;
pub mod probe;
pub mod process;
pub mod signal;
pub mod spawn;
pub mod stamp;

use std::io;

/// Turns the C convention of -1 and `errno` into a `Result`.
fn check<T: PartialEq + From<i8>>(returned: T) -> io::Result<T> {
    if returned == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(returned) }
}

unsafe extern "C" {
    /// The C library's own record. To ask the kernel takes `unshare`, which containers deny.
    static __libc_single_threaded: std::ffi::c_char;
}

/// Fails if this process has ever had a second thread.
fn require_one_thread() -> io::Result<()> {
    // SAFETY: the C library writes it only while the writer is the process's only thread.
    if unsafe { __libc_single_threaded } == 0 {
        return Err(io::Error::other("the process has already started a thread"));
    }
    Ok(())
}
