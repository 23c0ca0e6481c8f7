//! What the core may ask of the keep. A call names a model or a source from the keep's table;
//! no field can carry a URL or a header.
//!
//! One stream carries one call: a [`Call`] frame and a body frame in, then [`Event`] frames out,
//! an [`Event::Answer`] being followed by a body frame. Closing the stream cancels the call.

use serde::{Deserialize, Serialize};

/// The cap on any frame.
pub const MAX_FRAME: usize = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Call {
    /// Sends the body to this model's API.
    Model(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// Sent before the request's first byte leaves. A stream that ends without it cost nothing.
    Leaving,
    /// Takes `Leaving` back: the connection was closed before a byte was written to it.
    Stayed,
    /// `cut` says why the body is missing, where the status arrived and the body did not.
    Answer {
        status: u16,
        retry_after_ms: Option<u64>,
        cut: Option<String>,
    },
    Failed(Failure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// The keep's table or the gate's rules do not allow it.
    Refused,
    /// The peer could not prove its name.
    Tls,
    /// No connection, or no whole answer in time.
    Network,
}

/// A frame is its length, as four big-endian bytes, and then that many bytes.
pub fn frame(bytes: &[u8]) -> Vec<u8> {
    let length = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
    [&length.to_be_bytes(), bytes].concat()
}

/// The length that a frame's first four bytes announce, if it is within the cap.
pub fn frame_length(prefix: [u8; 4]) -> std::io::Result<usize> {
    let length = u32::from_be_bytes(prefix) as usize;
    if length > MAX_FRAME { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
}
