//! A sealed network of decoys to test sandcastle in.
//!
//! [`Lab`] is two network namespaces with no link to the outside: the *machine*, where sandcastle
//! runs, and the *world*, whose resolver and hosts are decoys. [`Server`] is an HTTP or HTTPS peer
//! that records what it receives; it also works on loopback, without a lab. [`model`] holds the
//! providers' answers in their documented formats.

mod authority;
mod capture;
pub mod model;
mod network;
mod proxy;
mod resolver;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use authority::Authority;
pub use capture::Capture;
pub use network::{Lab, OWN_ADDRESS, RESOLVER, sealed_command};
pub use proxy::Proxy;
pub use resolver::Record;
pub use server::{Reply, Request, Server};

/// A handler that panicked fails its own test; the record that it kept is still good to read.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
