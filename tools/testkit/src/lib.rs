//! All that the tests and the benchmarks stand on: the rig and the lab of `verify`, and what only
//! they need. None of this crate is in the binary. A step that fails panics.

#![forbid(unsafe_code)]
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod checks;
mod clients;
mod extensions;
mod fleet;
mod local_model;
pub mod nats;
pub mod nkey;
pub mod statement;

pub use checks::*;
pub use clients::{cached, repository, with_clients};
pub use extensions::*;
pub use fleet::*;
pub use local_model::LocalModel;
pub use verify::lab;
pub use verify::rig::*;
