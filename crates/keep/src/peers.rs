//! The table's destinations, ready to be called.

use std::collections::BTreeMap;
use std::fs::File;

use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use ipc::keep::Failure;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::link::{Link, network};
use crate::nats::Servers;
use crate::pool::{Connection, Pool};
use crate::secret::Secret;
use crate::table::{Destination, Model, Source, Table};
use crate::tls::{self, Roots, Tls};

/// The cap on an answer's status line and headers.
const MAX_HEADERS: usize = 64 * 1024;

/// A keep whose secrets and certificates have been read and found usable.
pub struct Keep {
    pub(crate) peers: BTreeMap<String, Peer>,
    pub(crate) models: BTreeMap<String, Model>,
    pub(crate) sources: BTreeMap<String, Source>,
    pub(crate) proxy_login: Option<Secret>,
}

impl Keep {
    /// `secrets` are the files that the table's slots point to. No error quotes one.
    pub fn new(table: Table, secrets: &[File]) -> Result<Self, String> {
        let roots = tls::common_roots(table.ca_pem.as_deref())?;
        let login = table.proxy_login.map(|login| Secret::read_login(&login, secrets));
        let proxy_login = login.transpose().map_err(|cause| format!("proxy: {cause}"))?;
        let mut peers = BTreeMap::new();
        for (name, destination) in table.destinations {
            let secret = destination.secret.as_ref().map(|slot| Secret::read(slot, secrets));
            let peer = secret.transpose().and_then(|secret| Peer::new(destination, secret, &roots));
            peers.insert(
                name.clone(),
                peer.map_err(|cause| format!("destinations.{name}: {cause}"))?,
            );
        }
        Ok(Self { peers, models: table.models, sources: table.sources, proxy_login })
    }
}

pub(crate) struct Peer {
    pub(crate) destination: Destination,
    pub(crate) secret: Option<Secret>,
    pub(crate) tls: Option<Tls>,
    pub(crate) pool: Pool,
    pub(crate) nats: Servers,
}

impl Peer {
    pub(crate) fn new(
        destination: Destination,
        secret: Option<Secret>,
        roots: &Roots,
    ) -> Result<Self, String> {
        let tls = destination.tls.then(|| Tls::new(&destination, roots)).transpose()?;
        Ok(Self {
            pool: Pool::new(destination.way),
            destination,
            secret,
            tls,
            nats: Default::default(),
        })
    }

    pub(crate) async fn connect(&self, link: &Link) -> Result<Connection, Failure> {
        let tunnel = link.tunnel(&self.destination).await?;
        match &self.tls {
            Some(tls) => speak_http(tls.secure(tunnel).await?).await,
            None => speak_http(tunnel).await,
        }
    }
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<Connection, Failure> {
    let handshake = http1::Builder::new().max_buf_size(MAX_HEADERS).handshake(TokioIo::new(stream));
    let (sender, driver) = handshake.await.map_err(network)?;
    Ok(Connection::new(sender, tokio::spawn(driver).abort_handle()))
}
