//! A packet capture on every interface of the lab's machine, loopback included.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use rustix::net::{AddressFamily, RecvFlags, SocketFlags, SocketType, eth};

use super::lock;

const TCP: u8 = 6;
const UDP: u8 = 17;
const DNS_PORT: u16 = 53;

pub struct Capture(Arc<Mutex<BTreeSet<SocketAddr>>>);

impl Capture {
    pub(super) fn start() -> io::Result<Self> {
        let (family, kind) = (AddressFamily::PACKET, SocketType::DGRAM);
        let socket: OwnedFd =
            rustix::net::socket_with(family, kind, SocketFlags::CLOEXEC, Some(eth::ALL))?;
        rustix::net::sockopt::set_socket_recv_buffer_size(&socket, 8 << 20)?;
        let seen = Arc::<Mutex<BTreeSet<_>>>::default();
        let shared = Arc::clone(&seen);
        std::thread::spawn(move || {
            let mut head = [0; 128];
            while let Ok((length, _)) = rustix::net::recv(&socket, &mut head, RecvFlags::empty()) {
                lock(&shared).extend(target(&head[..length]));
            }
        });
        Ok(Self(seen))
    }

    /// Every address to which a TCP connection was tried or a datagram was sent.
    pub fn targets(&self) -> BTreeSet<SocketAddr> {
        lock(&self.0).clone()
    }
}

/// `None` for a packet that starts nothing, such as an answer.
fn target(packet: &[u8]) -> Option<SocketAddr> {
    let (protocol, address, rest): (_, IpAddr, _) = match packet.first()? {
        first @ 0x40..=0x4f => (
            *packet.get(9)?,
            <[u8; 4]>::try_from(packet.get(16..20)?).ok()?.into(),
            packet.get(usize::from(first & 0xf) * 4..)?,
        ),
        0x60..=0x6f => (
            *packet.get(6)?,
            <[u8; 16]>::try_from(packet.get(24..40)?).ok()?.into(),
            packet.get(40..)?,
        ),
        _ => return None,
    };
    let port = |at: usize| Some(u16::from_be_bytes([*rest.get(at)?, *rest.get(at + 1)?]));
    let is_bare_syn = protocol == TCP && rest.get(13)? & 0x12 == 0x02;
    (is_bare_syn || protocol == UDP && port(0)? != DNS_PORT).then_some((address, port(2)?).into())
}
