//! The configuration file, parsed once into checked types.
//!
//! - [`load`] finds the file and checks all of it; [`load_for_exec`] checks what `exec` needs.
//! - [`Config::check_mount`] decides what a box may see.
//! - [`compile_schema`] is the one place that builds validators.
//! - [`units`] reads and writes sizes and durations.
//!
//! Loading uses no network, creates nothing and reads no secret.

#![forbid(unsafe_code)]

mod error;
mod isolation;
mod load;
mod model;
mod money;
mod paths;
mod reader;
mod schema;
mod suggest;
mod tables;
pub mod units;

pub use error::Error;
pub use load::{Search, load, load_for_exec};
pub use model::*;
pub use money::{MicroUsd, Price};
pub use schema::compile_schema;
pub use suggest::nearest;
