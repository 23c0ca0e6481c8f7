//! Request and reply shapes of the model APIs, as pure functions on bytes.
//!
//! - [`Format`] is what a capability's schema becomes for one API.
//! - [`request`] writes a request's body.
//! - [`reply`] reads a 2xx answer, and [`rejection`] any other.
//! - [`cost`] and [`worst_case`] price it.
//!
//! Nothing here validates: the caller checks a reply's value against the whole schema.

#![forbid(unsafe_code)]

mod anthropic;
mod context;
mod format;
mod image;
mod json;
mod limits;
mod ollama;
mod openai;
mod price;
mod rejection;
mod reply;
mod request;
mod schema;
mod thinking;

pub use context::context_for;
pub use format::Format;
pub use image::{USUAL_IMAGE, media_type};
pub use limits::{Quota, RateLimits};
pub use price::{Tokens, Usage, cost, worst_case};
pub use rejection::{Rejection, RejectionKind, rejection};
pub use reply::{Fault, FaultKind, Reply, reply};
pub use request::{Prompt, can_cache, request};
