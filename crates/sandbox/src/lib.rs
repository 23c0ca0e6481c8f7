//! Locked boxes, and the confinement of the other parts.
//!
//! [`Host::prepare`] finds the locks that this machine gives. [`Host::start`] makes one box from
//! a [`Spec`]; `inside.rs` is the list of its locks, in the order in which they close.
//! With the other back end, [`podman`] makes the namespaces and the cgroup instead.
//! [`confine`] puts the keep, the gate, the relay and the core under locks of the same kinds.

#![forbid(unsafe_code)]

mod cgroup;
pub mod confine;
mod error;
mod host;
mod ids;
mod init;
mod inside;
mod landlock;
mod launch;
mod mounts;
mod owner;
pub mod podman;
mod privileges;
mod root;
mod seccomp;
mod spec;

pub use cgroup::NO_CPU_CONTROLLER;
pub use error::Error;
pub use host::{Host, Missing};
pub use ids::borrow_ids;
pub use launch::{Running, pipe};
pub use spec::{Mount, Spec, System, is_readable_by_others};
