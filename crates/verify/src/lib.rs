//! Every promise, attacked on this machine, with a control.
//!
//! [`run`] starts each *trial* of `attacks/` in a process of its own. A trial sets the real binary
//! up in a scratch folder with the [`rig`], attacks it, and prints what it saw; the [`Report`]
//! folds that into one outcome for each promise. The tests run the same trials. The [`probe`] is
//! the hostile program in a box, and the [`lab`] a sealed network of decoys.

#![forbid(unsafe_code)]

#[allow(clippy::unwrap_used, reason = "a step that fails ends its trial, which is then reported")]
mod attacks;
mod catalogue;
pub mod lab;
pub mod probe;
mod report;
#[allow(clippy::unwrap_used, reason = "a step that fails ends its trial or its test")]
pub mod rig;
mod runner;
mod seal;
mod stage;
pub mod takeover;

pub use report::{Attack, Outcome, Promise, Report};
pub use runner::{Stopped, run};
pub use stage::{ARGUMENT, run_trial};
