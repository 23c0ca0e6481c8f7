//! The only holder of secrets.
//!
//! The core names a model or a source; the keep looks it up in its [`Table`], builds the request with that
//! destination's secret, sends it through the gate, and returns the answer without that
//! secret. A request to a model leaves only if it keeps to that model's [`Terms`].
//! It has no network and no files of its own, and follows no redirect.

#![forbid(unsafe_code)]

mod call;
mod headers;
mod link;
mod nats;
mod peers;
mod pool;
mod redact;
mod request;
mod secret;
mod table;
mod terms;
mod tls;

use std::io;
use std::sync::Arc;

use ipc::{Door, accept};
pub use link::Doors;
pub use peers::Keep;
pub use table::{
    Additions, Api, Destination, Model, Nats, ProxyLogin, SecretSlot, Source, Table, Terms, Way,
};

use crate::link::Link;

impl Keep {
    pub fn run(self, door: Door, control: Door, doors: Doors) -> io::Result<()> {
        let keep = Arc::new(self);
        accept::block_on(async {
            let link = Arc::new(Link::new(doors, keep.proxy_login.clone())?);
            let serving = accept::serve(door, control, |core| {
                let (keep, link) = (Arc::clone(&keep), Arc::clone(&link));
                async move { call::serve(&keep, &link, core).await }
            });
            tokio::select! {
                outcome = serving => outcome,
                never = pool::close_stale(keep.peers.values().map(|peer| &peer.pool)) => never,
            }
        })
    }
}
