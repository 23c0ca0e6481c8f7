//! Connects the relay to the Unix sockets of the configuration, so that it needs neither the
//! operator's uid nor any file. No byte of a connection is read here.

use std::os::fd::{AsFd, OwnedFd};

use gate::relay::{Connected, Socket, Sockets};
use ipc::Door;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

/// Never waits. A request that cannot be answered closes the door that it carried.
pub(crate) fn answer(requests: &Door, sockets: &Sockets) {
    let Ok(Some((index, mut fds))) = requests.try_receive::<u16>() else { return };
    let Some(caller) = fds.pop().map(Door::from) else { return };
    let _ = match connect(sockets, index) {
        Ok(stream) => caller.try_send(&Connected::Ok(()), &[stream.as_fd()]),
        Err(errno) => caller.try_send(&Connected::Err(errno.raw_os_error()), &[]),
    };
}

fn connect(sockets: &Sockets, index: u16) -> Result<OwnedFd, Errno> {
    let Some(Socket::Unix(path)) = sockets.list.get(usize::from(index)) else {
        return Err(Errno::PERM);
    };
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let stream = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    rustix::net::connect(&stream, &SocketAddrUnix::new(path)?)?;
    Ok(stream)
}
