//! The only holder of secrets.
//!
//! The core names a model or a source; the keep looks it up in its [`Table`], builds the request with that
//! destination's secret, sends it through the gate, and returns the answer without that
//! secret. A request to a model leaves only if it keeps to that model's [`Terms`].
//! It has no network and no files of its own, and follows no redirect.

#![forbid(unsafe_code)]

mod call;
mod link;
mod nats;
mod pool;
mod redact;
mod request;
mod secret;
mod table;
mod terms;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::Arc;

use ipc::{Door, accept};
pub use link::Doors;
pub use table::{Api, Destination, Model, Nats, SecretSlot, Source, Table, Terms, Way};

use crate::link::Link;
use crate::request::Peer;
use crate::secret::Secret;

/// A keep whose secrets and certificates have been read and found usable.
pub struct Keep {
    peers: BTreeMap<String, Peer>,
    models: BTreeMap<String, Model>,
    sources: BTreeMap<String, Source>,
}

impl Keep {
    /// `secrets` are the files that the table's [`SecretSlot`]s point to. No error quotes one.
    pub fn new(table: Table, secrets: &[File]) -> Result<Self, String> {
        let mut peers = BTreeMap::new();
        for (name, destination) in table.destinations {
            let secret = destination.secret.as_ref().map(|slot| Secret::read(slot, secrets));
            let peer = secret.transpose().and_then(|secret| Peer::new(destination, secret));
            peers.insert(
                name.clone(),
                peer.map_err(|cause| format!("destinations.{name}: {cause}"))?,
            );
        }
        Ok(Self { peers, models: table.models, sources: table.sources })
    }

    pub fn run(self, door: Door, control: Door, doors: Doors) -> io::Result<()> {
        let keep = Arc::new(self);
        accept::block_on(async {
            let link = Arc::new(Link::new(doors)?);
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
