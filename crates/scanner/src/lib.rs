//! Pinned PKGBUILD scanners: their installation, their box and their answers.
//!
//! [`add`] installs a scanner from a hash lock, and is the only step that downloads. [`find`]
//! refuses one whose files have changed since. [`Installed::spec`] describes the box in which the
//! Python adapter says [`Hello`] and then gives an [`Answer`] to each [`Analysis`]; [`Findings`]
//! is what a judge needs of one. Only `python.rs` starts processes.

#![forbid(unsafe_code)]

mod error;
mod files;
mod findings;
mod install;
mod inventory;
mod lines;
mod lock;
mod pin;
mod python;
mod setup;
mod store;

pub use error::Error;
pub use findings::{Findings, stable};
pub use install::{Request, add};
pub use lines::{Analysis, Answer, Hello, Ready};
pub use pin::parse_pin;
pub use setup::{Db, Setup};
pub use store::{Installed, find, list};
