//! A campaign folder, read once into checked types.
//!
//! [`load`] reads every file that the campaign names, so a [`Campaign`] can be handed to a process
//! that has no access to the folder. Loading runs nothing, writes nothing and uses no network.

mod cells;
mod environment;
mod folder;
mod generator;
mod git;
mod llm;
mod load;
mod model;
mod place;
mod prompt;
mod raw_diff;
mod read;
mod yaml;

pub use config::Error;
pub use load::load;
pub use model::*;
pub use place::Place;

/// The old side of an update, unless the campaign or its root has its own.
pub const BASELINE: &str = include_str!("baseline.PKGBUILD");
