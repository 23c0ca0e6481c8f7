//! The configuration file, parsed once into checked types.
//!
//! - [`load`] finds the file and checks all of it; [`load_top`] checks what `exec` needs.
//! - [`Config::grants`] and [`Approvals`] decide whether a file in the working folder counts.
//! - [`Config::check_mount`] decides what a box may see, and [`projects`] what stays out of that.
//! - [`PRESETS`] and [`prices`] hold what is known of the providers.
//! - [`units`] reads and writes sizes and durations.
//!
//! Loading uses no network, creates nothing and reads no secret.

#![forbid(unsafe_code)]

mod aliases;
mod approvals;
mod bedrock;
mod bound;
mod error;
mod habits;
mod isolation;
pub mod limits;
mod load;
mod model;
mod money;
mod paths;
mod presets;
pub mod prices;
mod program;
pub mod projects;
mod quirks;
mod reader;
mod suggest;
mod tables;
mod terms;
mod trust;
pub mod units;

pub use approvals::Approvals;
pub use bound::Bound;
pub use error::Error;
pub use load::{FILE_NAME, Search, found_here, load, load_top, own_folder, own_ocr_folder};
pub use model::*;
pub use money::{MicroUsd, Price, Tier};
pub use presets::{PRESETS, Preset};
pub use quirks::{Dialect, Hosting, ImageLimit, Quirks};
pub use suggest::nearest;
pub use tables::box_settings::check_box_settings;
pub use tables::destinations::api_base;
pub use tables::files::load_schema;
pub use trust::Grant;
