//! The configuration file, parsed once into checked types.

#![forbid(unsafe_code)]

mod model;
mod money;

pub use model::*;
pub use money::{MicroUsd, Price};
