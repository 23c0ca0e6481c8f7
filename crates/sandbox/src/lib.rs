//! Starts locked boxes, and confines the other parts.
//!
//! [`Host::prepare`] picks a back end and finds the locks that this machine gives. [`Host::start`]
//! makes one box from a [`Spec`]. `native.rs` and [`podman`] are the back ends, as seen from outside
//! a box; the crate `box-init` is what runs inside.
//! [`confine`] puts the keep, the gate, the relay and the core under locks of the same kinds.

#![forbid(unsafe_code)]

mod backend;
mod cgroup;
pub mod confine;
mod copies;
mod executable;
mod host;
mod ids;
mod missing;
mod native;
mod out;
mod owner;
pub mod podman;
mod proc;
mod room;
mod running;

pub use box_init::error::Error;
pub use box_init::spec::{Mount, OUT, Spec, System, is_readable_by_others};
pub use cgroup::NO_CPU_CONTROLLER;
pub use executable::{Executable, own_build};
pub use host::{Host, stdio};
pub use ids::{borrow_ids, user_name};
pub use missing::Missing;
pub use out::{Left, Out};
pub use running::{Running, suspend_with};
