//! The environment, handled in place: `std::env` would leave copies of secrets on the heap.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::{self, Write};

use rustix::fs::{MemfdFlags, memfd_create};

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
}

/// The table of `NAME=value` strings, without its closing null.
///
/// # Safety
/// Nothing else may use the environment while the slice lives.
unsafe fn entries<'a>() -> &'a mut [*mut c_char] {
    // SAFETY: `environ` is null or points to a table that ends with a null.
    unsafe {
        let table = environ;
        if table.is_null() {
            return &mut [];
        }
        let count = (0..).take_while(|&i| !(*table.add(i)).is_null()).count();
        std::slice::from_raw_parts_mut(table, count)
    }
}

fn with_value<T>(name: &str, take: fn(&[u8]) -> T) -> io::Result<Option<T>> {
    crate::require_one_thread()?;
    // SAFETY: there is no other thread, and neither caller's `take` touches the environment.
    Ok(unsafe { entries() }.iter().find_map(|&entry| {
        // SAFETY: every entry is a C string.
        let entry = unsafe { CStr::from_ptr(entry) }.to_bytes();
        entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=").map(take)
    }))
}

/// Whether a variable is set and not empty.
pub fn has_value(name: &str) -> bool {
    matches!(with_value(name, <[u8]>::is_empty), Ok(Some(false)))
}

/// Copies a variable's value into an anonymous file without it passing through the heap.
pub fn to_file(name: &str) -> io::Result<Option<File>> {
    with_value(name, |value| {
        let mut file = File::from(memfd_create("secret", MemfdFlags::CLOEXEC)?);
        file.write_all(value).map(|()| file)
    })?
    .transpose()
}

/// Removes every variable but those named, and overwrites its bytes, so that neither a forked
/// child nor `/proc/PID/environ` has them.
pub fn wipe_except(names: &[&str]) -> io::Result<()> {
    crate::require_one_thread()?;
    // SAFETY: there is no other thread, and nothing below touches the environment.
    let entries = unsafe { entries() };
    let mut kept = 0;
    for index in 0..entries.len() {
        let entry = std::mem::replace(&mut entries[index], std::ptr::null_mut());
        // SAFETY: every entry is a C string.
        let text = unsafe { CStr::from_ptr(entry) }.to_bytes();
        let name = text.split(|&byte| byte == b'=').next();
        if names.iter().any(|wanted| Some(wanted.as_bytes()) == name) {
            entries[kept] = entry;
            kept += 1;
        } else {
            let length = text.len();
            // SAFETY: the kernel and `setenv` put entries in writable memory, and `text` is not used again.
            unsafe { entry.write_bytes(0, length) };
        }
    }
    Ok(())
}
