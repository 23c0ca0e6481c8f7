//! The only way out.
//!
//! The gate opens tunnels to a fixed list of `name:port`, the same for every client. It resolves
//! a name itself, once, and dials only addresses that are public. It sees TLS records, never a key.
//!
//! The [`relay`] speaks the same protocol for `local` destinations, in a process of its own, so
//! that no loopback address is ever among the gate's rules.

#![forbid(unsafe_code)]

mod dial;
pub mod relay;
mod request;
mod rules;
mod tunnel;

use std::sync::Arc;

use protocol::{Door, accept};
pub use rules::{Rule, Rules};

pub fn run(rules: Rules, door: Door, control: Door) -> std::io::Result<()> {
    let rules = Arc::new(rules);
    accept::block_on(accept::serve(door, control, |client| {
        let rules = Arc::clone(&rules);
        async move { tunnel::serve(client, rules.idle, |target| dial::dial(&rules, target)).await }
    }))
}
