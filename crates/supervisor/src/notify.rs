//! systemd's readiness protocol: one datagram for each change of state.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

pub struct Notifier(Option<SocketAddr>);

impl Notifier {
    /// Must come before `Host::prepare` wipes the environment.
    pub fn from_environment() -> Self {
        Self(std::env::var_os("NOTIFY_SOCKET").and_then(|name| match name.as_bytes() {
            [b'@', abstract_name @ ..] => SocketAddr::from_abstract_name(abstract_name).ok(),
            _ => SocketAddr::from_pathname(name).ok(),
        }))
    }

    pub(crate) fn send(&self, state: &str) {
        let send = |address| {
            let socket = UnixDatagram::unbound()?;
            socket.set_nonblocking(true)?;
            socket.send_to_addr(state.as_bytes(), address)
        };
        if let Some(Err(error)) = self.0.as_ref().map(send) {
            untrusted::log::event("notify_failed", serde_json::json!({"error": error.to_string()}));
        }
    }
}
