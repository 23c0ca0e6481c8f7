//! A destination's one connection, and the turn to its next server when that fails.

use std::sync::Arc;

use ipc::keep::{Failure, SOURCE_TIME};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::greeting::greet;
use super::wire::Connection;
use crate::link::{Link, network};
use crate::peers::Peer;
use crate::table::{Destination, Nats};

/// So many silent servers fit in the time of one call. The next call goes on with the others.
const MOST_SILENT: usize = 3;

#[derive(Default)]
pub(crate) struct Servers(Mutex<State>);

#[derive(Default)]
struct State {
    connection: Option<Arc<Connection>>,
    /// How many were tried, so that the one which failed last is tried last.
    turn: usize,
}

impl Servers {
    pub(super) async fn connection(
        &self,
        link: &Link,
        peer: &Peer,
        nats: &Nats,
    ) -> Result<Arc<Connection>, Failure> {
        let mut state = self.0.lock().await;
        if let Some(connection) = state.connection.as_ref().filter(|it| it.is_open()) {
            return Ok(Arc::clone(connection));
        }
        let (count, mut causes) = (1 + nats.spares.len(), Vec::new());
        let time = SOURCE_TIME / count.min(MOST_SILENT) as u32;
        loop {
            let index = state.turn % count;
            state.turn += 1;
            let mut server = peer.destination.clone();
            if let Some(spare) = index.checked_sub(1).map(|at| nats.spares[at]) {
                (server.host, server.port) = (spare.ip().to_string(), spare.port());
            }
            let failure = match timeout(time, connect(link, peer, nats, &server)).await {
                Ok(Ok(made)) => return Ok(Arc::clone(state.connection.insert(made.into()))),
                Ok(Err(failure)) => failure,
                Err(_) => network(format_args!("no connection within {time:?}")),
            };
            if count == 1 {
                return Err(failure);
            }
            causes.push(format!("server {}: {}", index + 1, failure.message));
            if causes.len() == count {
                return Err(Failure { message: causes.join("; "), ..failure });
            }
        }
    }

    /// Later calls go to the next server. Those under way still get their answers.
    pub(super) fn pass_over(&self, connection: &Arc<Connection>) {
        // Whoever holds the lock for long is already making another.
        if let Ok(mut state) = self.0.try_lock() {
            state.connection.take_if(|present| Arc::ptr_eq(present, connection));
        }
    }
}

/// Whichever server it is, it must prove the name in the destination's URL.
async fn connect(
    link: &Link,
    peer: &Peer,
    nats: &Nats,
    server: &Destination,
) -> Result<Connection, Failure> {
    let (stream, info) = greet(link.tunnel(server).await?, peer.tls.as_ref()).await?;
    let (user, secret) = (nats.user.as_deref(), peer.secret.as_ref());
    Connection::log_in(stream, &info, user, secret).await.map_err(network)
}
