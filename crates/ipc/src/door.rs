use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use std::path::Path;

use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags,
    SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_MESSAGE: usize = 8 * 1024;
/// The kernel's own limit on descriptors in one message.
const MAX_FDS: usize = 253;

/// One end of a socket pair that carries small typed messages with descriptors attached.
///
/// The supervisor holds both ends of every door, so a part that is started again finds the
/// messages that were waiting for it.
pub struct Door(OwnedFd);

/// A message with its descriptors, or `None` once the other end is closed.
pub type Received<T> = Option<(T, Vec<OwnedFd>)>;

fn socket() -> rustix::io::Result<OwnedFd> {
    rustix::net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)
}

impl Door {
    pub fn pair() -> io::Result<(Self, Self)> {
        let (a, b) = rustix::net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        Ok((Self(a), Self(b)))
    }

    /// Makes a socket at `path` at which [`Door::accept`] gives a door for each [`Door::connect_to`].
    pub fn listen(path: &Path) -> io::Result<OwnedFd> {
        let socket = socket()?;
        let _ = std::fs::remove_file(path);
        rustix::net::bind(&socket, &SocketAddrUnix::new(path)?)?;
        rustix::net::listen(&socket, 8)?;
        Ok(socket)
    }

    pub fn accept(listener: &OwnedFd) -> io::Result<Self> {
        Ok(Self(rustix::net::accept_with(listener, SocketFlags::CLOEXEC)?))
    }

    pub fn connect_to(path: &Path) -> io::Result<Self> {
        let socket = socket()?;
        rustix::net::connect(&socket, &SocketAddrUnix::new(path)?)?;
        Ok(Self(socket))
    }

    pub fn send(&self, message: &impl Serialize, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.send_with(message, fds, SendFlags::empty())
    }

    /// Like [`Door::send`], but fails with `WouldBlock` rather than wait.
    pub fn try_send(&self, message: &impl Serialize, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.send_with(message, fds, SendFlags::DONTWAIT)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<Received<T>> {
        self.receive_with(RecvFlags::empty())
    }

    /// Like [`Door::receive`], but fails with `WouldBlock` rather than wait.
    pub fn try_receive<T: DeserializeOwned>(&self) -> io::Result<Received<T>> {
        self.receive_with(RecvFlags::DONTWAIT)
    }

    /// Opens a stream to the part behind the door.
    pub fn connect(&self) -> io::Result<UnixStream> {
        self.connect_with(SendFlags::empty())
    }

    /// Like [`Door::connect`], but fails with `WouldBlock` rather than wait.
    pub fn try_connect(&self) -> io::Result<UnixStream> {
        self.connect_with(SendFlags::DONTWAIT)
    }

    /// The other side of [`Door::connect`]; `WouldBlock` if none is waiting.
    pub fn try_accept(&self) -> io::Result<UnixStream> {
        let stream = self.try_receive::<()>()?.and_then(|((), mut fds)| fds.pop());
        Ok(stream.ok_or(io::ErrorKind::UnexpectedEof)?.into())
    }

    /// Tells the other end that no more will come, while its answer can still be received.
    pub fn hang_up(&self) {
        let _ = rustix::net::shutdown(&self.0, rustix::net::Shutdown::Write);
    }

    /// Makes a `receive` on another thread return `None`.
    pub fn stop_receiving(&self) {
        let _ = rustix::net::shutdown(&self.0, rustix::net::Shutdown::Read);
    }

    fn connect_with(&self, flags: SendFlags) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        self.send_with(&(), &[theirs.as_fd()], flags)?;
        Ok(ours)
    }

    fn send_with(
        &self,
        message: &impl Serialize,
        fds: &[BorrowedFd<'_>],
        flags: SendFlags,
    ) -> io::Result<()> {
        let bytes = serde_json::to_vec(message)?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        let fits = fds.is_empty() || attached.push(SendAncillaryMessage::ScmRights(fds));
        if !fits || bytes.len() > MAX_MESSAGE {
            return Err(Errno::MSGSIZE.into());
        }
        let (parts, flags) = ([IoSlice::new(&bytes)], flags | SendFlags::NOSIGNAL);
        retry_on_intr(|| rustix::net::sendmsg(&self.0, &parts, &mut attached, flags))?;
        Ok(())
    }

    fn receive_with<T: DeserializeOwned>(&self, flags: RecvFlags) -> io::Result<Received<T>> {
        let mut bytes = [0; MAX_MESSAGE];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_FDS))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        let flags = flags | RecvFlags::CMSG_CLOEXEC;
        let got = retry_on_intr(|| {
            rustix::net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut bytes)], &mut attached, flags)
        })?;
        let mut fds = Vec::new();
        for part in attached.drain() {
            if let RecvAncillaryMessage::ScmRights(rights) = part {
                fds.extend(rights);
            }
        }
        if got.flags.contains(ReturnFlags::CTRUNC) {
            return Err(Errno::MFILE.into());
        }
        if got.bytes == 0 {
            return Ok(None);
        }
        Ok(Some((serde_json::from_slice(&bytes[..got.bytes])?, fds)))
    }
}

impl From<OwnedFd> for Door {
    fn from(fd: OwnedFd) -> Self {
        Self(fd)
    }
}

impl AsFd for Door {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
