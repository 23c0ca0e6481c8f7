//! Facts about the machine that only the C library gives.

use std::io;
use std::net::IpAddr;
use std::ptr;

/// Every IP address of every interface in this network namespace.
pub fn own_addresses() -> io::Result<Vec<IpAddr>> {
    let mut first = ptr::null_mut();
    // SAFETY: `first` is a valid place for the list's head.
    crate::check(unsafe { libc::getifaddrs(&mut first) })?;
    let mut addresses = Vec::new();
    // SAFETY: the list is valid until it is freed, and each address is of the type that its
    // family names.
    unsafe {
        let mut next = first;
        while let Some(interface) = next.as_ref() {
            let address = interface.ifa_addr;
            match address.as_ref().map(|address| i32::from(address.sa_family)) {
                Some(libc::AF_INET) => {
                    let v4 = address.cast::<libc::sockaddr_in>().read_unaligned();
                    addresses.push(v4.sin_addr.s_addr.to_ne_bytes().into());
                }
                Some(libc::AF_INET6) => {
                    let v6 = address.cast::<libc::sockaddr_in6>().read_unaligned();
                    addresses.push(v6.sin6_addr.s6_addr.into());
                }
                _ => {}
            }
            next = interface.ifa_next;
        }
        libc::freeifaddrs(first);
    }
    Ok(addresses)
}

/// The kernel's Landlock ABI version, or `None` where Landlock is off.
pub fn landlock_version() -> Option<i64> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    crate::check(version).ok()
}

/// Copies another process's memory. Unlike `/proc/PID/mem`, this also works for an ordinary user on
/// a box of theirs, whose files in `/proc` belong to root.
pub fn read_memory(pid: u32, address: u64, into: &mut [u8]) -> io::Result<usize> {
    let here = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let there = libc::iovec { iov_base: ptr::without_provenance_mut(address as usize), ..here };
    // SAFETY: the kernel writes only to `into`, and checks the other address itself.
    let read = unsafe { libc::process_vm_readv(pid as i32, &here, 1, &there, 1, 0) };
    crate::check(read).map(isize::unsigned_abs)
}
