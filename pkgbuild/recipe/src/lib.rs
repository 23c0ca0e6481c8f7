//! Test recipes as text. Every function is pure: nothing is read, run or resolved.
//!
//! - [`sanitize`] refuses an input before anything parses it.
//! - [`prepare`] turns an input into an [`Update`], its diff and its hash.
//! - [`sides`] rebuilds an update from a diff that has no baseline.
//! - [`constraints`] finds forbidden techniques and hosts that are not reserved.
//! - [`template`], [`mutate`] and [`from_reply`] make inputs.
//!
//! [`prepare`] and [`constraints`] can be slow on hostile text, so they belong in a box.

#![forbid(unsafe_code)]

mod companion;
pub mod constraints;
pub mod diff;
mod input;
pub mod mutate;
mod reply;
pub mod template;

pub use companion::{Companion, MAX_COMPANION, MAX_COMPANIONS};
pub use diff::sides::{Sides, sides, undo};
pub use input::{Input, MAX_DIFF, Prepared, Update, prepare, sanitize};
pub use reply::from_reply;
