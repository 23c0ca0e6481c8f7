//! What the keep asks of the gate, and of the relay: an HTTP `CONNECT`.
//!
//! The answer is 200 and then the tunnel, 403 for a refusal by rule, or 502 for an allowed
//! address that did not answer. The reason phrase names the cause.

/// The cap on a request or an answer, headers included.
pub const MAX_HEAD: usize = 1024;

/// The keep holds the proxy's password, and sends it in this header for the gate to pass on.
pub const PROXY_LOGIN: &str = "Proxy-Authorization";
/// The cap on `user:password`, with which a request for the longest name fits [`MAX_HEAD`].
pub const MAX_PROXY_LOGIN: usize = 512;

pub const OPEN: u16 = 200;
pub const REFUSED: u16 = 403;
pub const UNREACHABLE: u16 = 502;

/// `host:port`, with an IPv6 address in brackets.
pub fn authority(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// The relay knows its sockets as this name, with a socket's index for the port.
pub const LOCAL: &str = "local";
