//! What the core may ask of the keep. A call names a model or a source from the keep's table;
//! no field can carry a URL or a header.
//!
//! One stream carries one call: a [`Call`] frame and a body frame in, then [`Event`] frames out,
//! an [`Event::Answer`] being followed by a body frame. Closing the stream cancels the call.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The cap on any frame: the largest content, in JSON at its longest, and room for the rest.
pub const MAX_FRAME: usize = (6 * 256 + 64) << 20;

pub const SECRET_MARK: &str = "[secret]";

/// How long a source may hold a claim open, and how much longer any answer of its may take.
pub const CLAIM_WAIT: Duration = Duration::from_secs(25);
pub const SOURCE_TIME: Duration = Duration::from_secs(15);
pub const MOST_CLAIMED: usize = 64;

/// The cap on the answer to a claim. In JSON, one byte of content may become six.
pub fn claim_answer_limit(max_content: u64) -> usize {
    (max_content.saturating_mul(6) + 4096).max(16 << 20) as usize
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Call {
    /// Sends the body to this model's API.
    Model(String),
    /// Asks this source for up to `max` jobs, and lets it wait for one.
    Claim { source: String, max: usize },
    /// Sends the body to this source as the result of its job.
    Deliver { source: String, id: String },
    /// Works on this NATS source's streams.
    Nats { source: String, operation: crate::nats::Operation },
    /// Sends this destination a request that costs nothing, to try the way and the key.
    Probe(String),
    /// Sends this model's API a request that names no model, and so cannot be billed.
    EmptyRequest(String),
    /// Gets a page on which this model's server says what it has loaded.
    Describe { model: String, page: Page },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Page {
    Models,
    OllamaTags,
    /// What Ollama knows of the table's model.
    OllamaShow,
    LlamaCppProps,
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
        should_retry: Option<bool>,
        /// The headers on rate limits, by their names in lower case.
        rate_limits: Vec<(String, String)>,
        cut: Option<String>,
        /// A secret in the body was replaced by [`SECRET_MARK`].
        redacted: bool,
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
