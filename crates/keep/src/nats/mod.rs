//! NATS sources: one connection for each, through the gate, made when it is first needed.

mod greeting;
mod nkey;
mod servers;
mod subjects;
mod wire;

use std::io;
use std::time::Duration;

use ipc::keep::{Failure, MAX_FRAME, MOST_CLAIMED, SOURCE_TIME};
use ipc::nats::Operation;
use serde_json::json;
use tokio::time::timeout;

pub(crate) use self::nkey::Nkey;
pub(crate) use self::servers::Servers;
use self::wire::{Connection, MAX_MESSAGE};
use crate::link::{Link, network};
use crate::peers::Peer;
use crate::table::Nats;
use crate::tls::random;

/// How long the server holds a fetch open. A dead connection shows after this and [`SOURCE_TIME`].
const FETCH_WAIT: Duration = Duration::from_secs(10);
const NO_RESPONDER: u16 = 503;
/// JetStream's error for a server that has no leader, or is cut off from it.
const UNAVAILABLE: &[u8] = br#""err_code":10008"#;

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
        let connected =
            timeout(SOURCE_TIME, self.peer.nats.connection(link, self.peer, self.nats)).await;
        let connection = connected
            .map_err(|_| network(format_args!("no connection within {SOURCE_TIME:?}")))??;
        let subjects::Request { subject, revision, body: own, .. } = &self.request;
        let body = own.as_ref().map_or(body, String::as_bytes);
        let head = revision.map(|it| subjects::expecting(it, connection.lets_rivals_pass));
        let head = head.unwrap_or_default();
        let ask = async {
            if let Some(max) = self.fetches {
                return self.fetch(&connection, max).await;
            } else if head.len() + body.len() > connection.max_payload() {
                return Ok((413, Vec::new()));
            }
            let answer =
                connection.request(subject, self.nats.inbox(), &head, body)?.next().await?;
            Ok((answer.status.unwrap_or(200), answer.body))
        };
        let time = SOURCE_TIME + self.fetches.map_or(Duration::ZERO, |_| FETCH_WAIT);
        let (status, body) = timeout(time, ask).await.map_or_else(
            |_| {
                let cause = format!("no answer from NATS within {time:?}");
                connection.close(&cause);
                Err(network(cause))
            },
            |answer: io::Result<_>| answer.map_err(network),
        )?;
        let is_cut_off = status == NO_RESPONDER
            || self.fetches.is_none() && memchr::memmem::find(&body, UNAVAILABLE).is_some();
        if is_cut_off && !self.nats.spares.is_empty() {
            self.peer.nats.pass_over(&connection);
        }
        Ok((status, body))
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
            let mut answers = connection.request(
                &self.request.subject,
                self.nats.inbox(),
                "",
                pull.to_string().as_bytes(),
            )?;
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
}
