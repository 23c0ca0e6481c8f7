//! Messages between the parts of sandcastle.
//!
//! - [`Door`] is how one part reaches another. It has no path and no port, so nobody else can.
//! - [`keep`] is what the core may ask of the keep; [`tunnel`] is what the keep may ask of the gate.
//! - [`supervisor`] is what the core may ask of the supervisor.
//! - [`job`] and [`boxed`] are public: a job with its result, and the lines that a box exchanges.

#![forbid(unsafe_code)]

#[cfg(feature = "accept")]
pub mod accept;
pub mod box_settings;
pub mod boxed;
mod door;
pub mod job;
pub mod keep;
pub mod nats;
pub mod ocr_models;
pub mod pixels;
pub mod reader;
pub mod review;
pub mod sealed;
pub mod supervisor;
pub mod system_files;
pub mod table;
pub mod tunnel;

pub use door::Door;
