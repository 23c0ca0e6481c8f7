//! The only way out.
//!
//! The gate opens tunnels to a fixed list of `name:port`, the same for every client. It resolves
//! a name itself, once, and dials only addresses that are public. It sees TLS records, never a key.
//! With a [`Proxy`], it asks that for the same list's public names.
//!
//! The [`relay`] speaks the same protocol for `local` destinations, in a process of its own, so
//! that no destination among the gate's rules is ever on loopback.

#![forbid(unsafe_code)]

mod dial;
mod proxy;
pub mod relay;
mod request;
mod rules;
mod tunnel;

use std::sync::Arc;

use ipc::{Door, accept};
pub use rules::{Proxy, Rule, Rules};

pub fn run(rules: Rules, door: Door, control: Door) -> std::io::Result<()> {
    let rules = Arc::new(rules);
    accept::block_on(accept::serve(door, control, |client| {
        let rules = Arc::clone(&rules);
        async move {
            tunnel::serve(client, rules.idle, |target, login| dial::dial(&rules, target, login))
                .await
        }
    }))
}

/// Installed: serves the keep on the link network, for as long as the process lives.
pub fn listen(rules: Rules, listener: std::net::TcpListener) -> std::io::Result<()> {
    let rules = Arc::new(rules);
    listener.set_nonblocking(true)?;
    accept::block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let Ok((client, _)) = listener.accept().await else {
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                continue;
            };
            let (rules, _) = (Arc::clone(&rules), client.set_nodelay(true));
            tokio::spawn(async move {
                tunnel::serve(client, rules.idle, |target, login| dial::dial(&rules, target, login))
                    .await
            });
        }
    })
}
