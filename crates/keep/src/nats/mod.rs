//! NATS sources: one connection for each, through the gate, made when it is first needed.

mod subjects;
pub(crate) mod wire;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use ipc::keep::{Failure, FailureKind, MAX_FRAME, MOST_CLAIMED, SOURCE_TIME};
use ipc::nats::Operation;
use serde_json::json;
use tokio::time::timeout;

use self::wire::{Connection, MAX_MESSAGE};
use crate::link::{Link, network};
use crate::peers::Peer;
use crate::secret::Secret;
use crate::table::Nats;
use crate::tls::random;

/// How long the server holds a fetch open. A dead connection shows after this and [`SOURCE_TIME`].
const FETCH_WAIT: Duration = Duration::from_secs(10);
const NO_RESPONDER: u16 = 503;

/// One call, ready to be made.
pub(crate) struct Exchange<'a> {
    peer: &'a Peer,
    nats: &'a Nats,
    request: subjects::Request,
    fetches: Option<usize>,
}

impl<'a> Exchange<'a> {
    pub(crate) fn new(peer: &'a Peer, nats: &'a Nats, operation: &Operation) -> Option<Self> {
        let salt =
            if let Operation::Create(_) = operation { random().ok()? } else { String::new() };
        let fitting = ((MAX_FRAME - MAX_MESSAGE) / (nats.max_job + 1024)).min(MOST_CLAIMED);
        let fetches = if let Operation::Fetch { max } = operation {
            Some(fitting.min(*max).max(1))
        } else {
            None
        };
        Some(Self { peer, nats, request: nats.request(operation, &salt)?, fetches })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.request.name
    }

    /// A status and a body, as [`Operation`] describes them.
    pub(crate) async fn run(&self, link: &Link, body: &[u8]) -> Result<(u16, Vec<u8>), Failure> {
        let connected = timeout(SOURCE_TIME, self.connection(link)).await;
        let connection = connected
            .map_err(|_| network(format_args!("no connection within {SOURCE_TIME:?}")))??;
        let subjects::Request { subject, header, body: own, .. } = &self.request;
        let body = own.as_ref().map_or(body, String::as_bytes);
        let ask = async {
            if let Some(max) = self.fetches {
                return self.fetch(&connection, max).await;
            } else if body.len() + 128 > connection.max_payload {
                return Ok((413, Vec::new()));
            }
            let answer = connection.request(subject, header, body)?.next().await?;
            Ok((answer.status.unwrap_or(200), answer.body))
        };
        let time = SOURCE_TIME + self.fetches.map_or(Duration::ZERO, |_| FETCH_WAIT);
        timeout(time, ask).await.map_or_else(
            |_| {
                let cause = format!("no answer from NATS within {time:?}");
                connection.close(&cause);
                Err(network(cause))
            },
            |answer: io::Result<_>| answer.map_err(network),
        )
    }

    /// Takes what is there, or else waits for one job. A waiting batch would keep jobs from other workers.
    async fn fetch(&self, connection: &Connection, max: usize) -> io::Result<(u16, Vec<u8>)> {
        let mut lines = Vec::new();
        // Without an end of its own, the first pull would hang if another worker took the last job.
        let wait = FETCH_WAIT.as_nanos() as u64;
        for (count, pull) in [
            (max, json!({"batch": max, "no_wait": true, "expires": wait / 100})),
            (1, json!({"batch": 1, "expires": wait})),
        ] {
            let mut answers =
                connection.request(&self.request.subject, "", pull.to_string().as_bytes())?;
            for _ in 0..count {
                let mut message = answers.next().await?;
                // A source can write any status into its job's headers, but not take this subject away.
                if message.reply.is_empty() && message.status == Some(NO_RESPONDER) {
                    return Ok((NO_RESPONDER, Vec::new()));
                } else if message.reply.is_empty()
                    || lines.len() + message.body.len() > MAX_FRAME - MAX_MESSAGE
                {
                    break;
                }
                // To JSON, the two are alike wherever they stand.
                message
                    .body
                    .iter_mut()
                    .filter(|byte| **byte == b'\n')
                    .for_each(|byte| *byte = b'\r');
                lines.extend([message.reply.as_bytes(), b"\n", &message.body, b"\n"].concat());
            }
            if !lines.is_empty() {
                break;
            }
        }
        Ok((200, lines))
    }

    async fn connection(&self, link: &Link) -> Result<Arc<Connection>, Failure> {
        let mut place = self.peer.nats.lock().await;
        if let Some(connection) = place.as_ref().filter(|connection| connection.is_open()) {
            return Ok(Arc::clone(connection));
        }
        let mut stream = link.tunnel(&self.peer.destination).await?;
        let info = wire::greeting(&mut stream).await.map_err(network)?;
        // The greeting is not authenticated, so it can refuse a connection but never spare it TLS.
        let refuse =
            |message: &str| Err(Failure { kind: FailureKind::Tls, message: message.into() });
        let requires_tls = info["tls_required"] == true;
        let stream = match &self.peer.tls {
            Some(tls) if requires_tls || info["tls_available"] == true => {
                tls.secure(stream).await?
            }
            Some(_) => return refuse("TLS failed: the server offers none"),
            None if requires_tls => {
                return refuse("the server requires TLS; write its url as tls://");
            }
            None => stream,
        };
        let secret = self.peer.secret.as_ref().map(Secret::expose);
        let connection = Connection::log_in(stream, &info, self.nats.user.as_deref(), secret).await;
        Ok(Arc::clone(place.insert(connection.map_err(network)?.into())))
    }
}
