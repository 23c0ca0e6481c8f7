//! The core: the journal, the meter and the life of one job.
//!
//! The core has no network and no secret. It reaches boxes through [`Supervisor`] and models
//! through [`Keep`]. [`Engine`] takes one job from its content to its result, [`batch`] feeds it
//! the inputs of `sandcastle run`, and [`serve`] the jobs of sources. Each job has a thread, and every wait also watches a [`Stop`].

#![forbid(unsafe_code)]

pub mod batch;
mod engine;
mod fleet;
mod inputs;
mod job;
pub mod journal;
mod keep;
pub mod meter;
pub mod model;
mod probe;
mod raw;
pub mod serve;
mod session;
mod spare;
mod stop;
mod supervisor;

pub use engine::Engine;
pub use inputs::Inputs;
pub use job::{Content, Job};
pub use keep::Keep;
pub use session::{Break, Session};
pub use stop::Stop;
pub use supervisor::Supervisor;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic ends the whole process, so a poisoned lock guards nothing that is half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
