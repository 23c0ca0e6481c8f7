//! As much of the NATS client protocol as requests take, on one connection.
//!
//! The stock client dials its own sockets and the servers that it is told of. The keep has no
//! socket but the gate's tunnel, and must go nowhere else.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{self, Receiver, Sender, UnboundedSender};
use tokio::task::AbortHandle;
use zeroize::Zeroizing;

use crate::link::Stream;
use crate::secret::Secret;
use crate::tls::random;

pub(super) const MAX_LINE: usize = 16 * 1024;
/// Room for the largest job, and for a ledger's entry in base64.
pub(super) const MAX_MESSAGE: usize = 9 << 20;
/// How many answers one request may have waiting.
const MOST_ANSWERS: usize = ipc::keep::MOST_CLAIMED + 2;

pub(super) struct Message {
    /// Empty unless it is a stream's message, to be acknowledged there.
    pub(super) reply: String,
    pub(super) status: Option<u16>,
    pub(super) body: Vec<u8>,
}

#[derive(Default)]
struct Inboxes {
    open: HashMap<u64, Sender<Message>>,
    opened: u64,
    /// Why the connection ended.
    end: Option<String>,
    max_payload: usize,
}

pub(super) struct Connection {
    inboxes: Arc<Mutex<Inboxes>>,
    out: UnboundedSender<Vec<u8>>,
    driver: AbortHandle,
    /// Early 2.9 clusters compare a revision only before they replicate, so two writes can both pass.
    pub(super) lets_rivals_pass: bool,
}

fn lock(inboxes: &Mutex<Inboxes>) -> MutexGuard<'_, Inboxes> {
    inboxes.lock().unwrap_or_else(PoisonError::into_inner)
}

fn fault(cause: impl ToString) -> io::Error {
    io::Error::other(cause.to_string())
}

/// What an `INFO` line allows. It is -1 for no limit.
fn max_payload(info: &Value) -> Option<usize> {
    info["max_payload"].as_i64().map(|most| usize::try_from(most).unwrap_or(usize::MAX))
}

/// An account's or a user's own limit comes only in an `INFO` after the greeting.
fn later_max_payload(line: &str) -> Option<usize> {
    max_payload(&untrusted::json::read(line.strip_prefix("INFO ")?.as_bytes()).ok()?)
}

impl Connection {
    /// A secret that is no NKey is a password if there is a user, and otherwise a token.
    pub(super) async fn log_in(
        stream: Box<dyn Stream>,
        info: &Value,
        user: Option<&str>,
        secret: Option<&Secret>,
    ) -> io::Result<Self> {
        let mut stream = BufReader::new(stream);
        let mut hello = Zeroizing::new(Vec::with_capacity(32 * 1024));
        hello.extend(
            br#"CONNECT {"verbose":false,"protocol":1,"headers":true,"no_responders":true,"name":"sandcastle""#,
        );
        let (nkey, word) = (secret.and_then(Secret::nkey), secret.map(Secret::expose));
        let signature = nkey.map(|key| key.sign(info["nonce"].as_str())).transpose()?;
        let fields = match nkey.map(|key| &key.identity) {
            Some((field, who)) => [(*field, Some(who.as_str())), ("sig", signature.as_deref())],
            None => [("user", user), (if user.is_some() { "pass" } else { "auth_token" }, word)],
        };
        for (field, value) in fields {
            if let Some(value) = value {
                hello.extend(format!(",{}:", json!(field)).bytes());
                serde_json::to_writer(&mut *hello, value)?;
            }
        }
        // That `INFO` follows the first `PONG`, so it has come by the second.
        hello.extend(b"}\r\nPING\r\nPING\r\n");
        stream.write_all(&hello).await?;
        stream.flush().await?;
        let (mut most, mut pongs) = (max_payload(info).unwrap_or(MAX_MESSAGE), 0);
        while pongs < 2 {
            let line = read_line(&mut stream).await?;
            most = later_max_payload(&line).unwrap_or(most);
            pongs += usize::from(line == "PONG");
        }

        let inboxes = Arc::new(Mutex::new(Inboxes { max_payload: most, ..Inboxes::default() }));
        let (out, mut unsent) = mpsc::unbounded_channel::<Vec<u8>>();
        let (shared, pongs) = (Arc::clone(&inboxes), out.clone());
        let driver = tokio::spawn(async move {
            let (from, mut to) = tokio::io::split(stream);
            let write = async {
                while let Some(mut bytes) = unsent.recv().await {
                    std::iter::from_fn(|| unsent.try_recv().ok())
                        .for_each(|more| bytes.extend(more));
                    to.write_all(&bytes).await?;
                    to.flush().await?;
                }
                Ok(())
            };
            let end = tokio::select! { end = write => end, end = read_all(BufReader::new(from), &shared, &pongs) => end };
            let mut inboxes = lock(&shared);
            inboxes.end = Some(end.err().map_or(String::new(), |error| error.to_string()));
            inboxes.open.clear();
        });
        let lets_rivals_pass = info["cluster"].is_string()
            && info["version"].as_str().is_some_and(|version| version.starts_with("2.9."));
        Ok(Self { inboxes, out, driver: driver.abort_handle(), lets_rivals_pass })
    }

    /// For a message's headers and body together.
    pub(super) fn max_payload(&self) -> usize {
        lock(&self.inboxes).max_payload
    }

    pub(super) fn is_open(&self) -> bool {
        lock(&self.inboxes).end.is_none()
    }

    /// For a server that has gone silent.
    pub(super) fn close(&self, cause: &str) {
        self.driver.abort();
        let mut inboxes = lock(&self.inboxes);
        inboxes.end.get_or_insert(cause.into());
        inboxes.open.clear();
    }

    /// The answers come to a new inbox below `prefix`. `head` is the whole block of headers, or empty.
    pub(super) fn request(
        &self,
        subject: &str,
        prefix: &str,
        head: &str,
        body: &[u8],
    ) -> io::Result<Answers<'_>> {
        // A source sees where its results are answered, and must learn nothing of any other inbox.
        let inbox = format!("{prefix}.{}", random()?);
        let ((sender, receiver), mut inboxes) = (mpsc::channel(MOST_ANSWERS), lock(&self.inboxes));
        inboxes.opened += 1;
        let number = inboxes.opened;
        if inboxes.end.is_none() {
            inboxes.open.insert(number, sender);
        }
        let start = if head.is_empty() {
            format!("PUB {subject} {inbox} {}\r\n", body.len())
        } else {
            format!("HPUB {subject} {inbox} {} {}\r\n{head}", head.len(), head.len() + body.len())
        };
        let start = format!("SUB {inbox} {number}\r\n{start}");
        let _ = self.out.send([start.as_bytes(), body, b"\r\n"].concat());
        Ok(Answers { connection: self, number, receiver })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

/// Dropping it tells the server to send no more.
pub(super) struct Answers<'a> {
    connection: &'a Connection,
    number: u64,
    receiver: Receiver<Message>,
}

impl Answers<'_> {
    pub(super) async fn next(&mut self) -> io::Result<Message> {
        let ended = || fault(lock(&self.connection.inboxes).end.clone().unwrap_or_default());
        self.receiver.recv().await.ok_or_else(ended)
    }
}

impl Drop for Answers<'_> {
    fn drop(&mut self) {
        lock(&self.connection.inboxes).open.remove(&self.number);
        let _ = self.connection.out.send(format!("UNSUB {}\r\n", self.number).into_bytes());
    }
}

/// An error from the server is an error here, so that a missing permission is named at once.
async fn read_line(from: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut line = Vec::new();
    from.take(MAX_LINE as u64).read_until(b'\n', &mut line).await?;
    let text = String::from_utf8_lossy(line.trim_ascii_end());
    match text.strip_prefix("-ERR ") {
        _ if line.is_empty() => Err(fault("NATS closed the connection")),
        _ if !line.ends_with(b"\n") => Err(fault("NATS sent a line that is too long or cut short")),
        Some(error) => Err(fault(format!("NATS says {error}"))),
        None => Ok(text.into_owned()),
    }
}

/// The other servers that an `INFO` line names are ignored.
async fn read_all(
    mut from: BufReader<impl AsyncRead + Unpin>,
    inboxes: &Mutex<Inboxes>,
    out: &UnboundedSender<Vec<u8>>,
) -> io::Result<()> {
    let mut last_pong = None::<std::time::Instant>;
    loop {
        let line = read_line(&mut from).await?;
        // A server that asks without ever reading must not fill the keep with answers.
        if line == "PING" && last_pong.is_none_or(|when| when.elapsed().as_millis() >= 100) {
            last_pong = Some(std::time::Instant::now());
            let _ = out.send(b"PONG\r\n".into());
        }
        if let Some(most) = later_max_payload(&line) {
            lock(inboxes).max_payload = most;
        }
        let Some(Heading { number, reply, head, total }) = heading(&line).map_err(fault)? else {
            continue;
        };
        let mut bytes = vec![0; total + 2];
        from.read_exact(&mut bytes).await?;
        let status = bytes[..head]
            .strip_prefix(b"NATS/1.0 ")
            .and_then(|rest| std::str::from_utf8(rest.get(..3)?).ok()?.parse().ok());
        let message = Message { reply: reply.into(), status, body: bytes[head..total].into() };
        if let Some(inbox) = lock(inboxes).open.get(&number) {
            let _ = inbox.try_send(message);
        }
    }
}

#[derive(Debug, PartialEq)]
struct Heading<'a> {
    number: u64,
    reply: &'a str,
    /// The length of its headers, and of those with its body.
    head: usize,
    total: usize,
}

/// `None` for a line that no message follows.
fn heading(line: &str) -> Result<Option<Heading<'_>>, &'static str> {
    let (number, reply, head, total) = match Vec::from_iter(line.split_ascii_whitespace())[..] {
        ["MSG", _, number, total] => (number, "", "0", total),
        ["MSG", _, number, reply, total] => (number, reply, "0", total),
        ["HMSG", _, number, head, total] => (number, "", head, total),
        ["HMSG", _, number, reply, head, total] => (number, reply, head, total),
        ["PING" | "PONG" | "+OK" | "INFO", ..] => return Ok(None),
        _ => return Err("NATS sent a line that is not in its protocol"),
    };
    match (number.parse(), head.parse(), total.parse()) {
        (Ok(number), Ok(head), Ok(total)) if head <= total && total <= MAX_MESSAGE => {
            Ok(Some(Heading { number, reply, head, total }))
        }
        _ => Err("NATS sent a message that is malformed or over 9 MiB"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_is_read_whole_or_refused_before_its_message() {
        let whole = Heading { number: 7, reply: "$JS.ACK.a", head: 12, total: 20 };
        assert_eq!(heading("HMSG a.b 7 $JS.ACK.a 12 20"), Ok(Some(whole)));
        assert_eq!(
            heading("MSG a 1  0"),
            Ok(Some(Heading { number: 1, reply: "", head: 0, total: 0 }))
        );
        assert_eq!(heading(r#"INFO {"connect_urls": ["10.1.1.1:4222"]}"#), Ok(None));
        for line in [
            "",
            "MSG a 1",
            "MSG a x 1",
            "MSG a 1 -1",
            "HMSG a 1 9 8",
            "MSG a 1 9437185",
            "HTTP/1.1 200 OK",
        ] {
            assert!(heading(line).is_err(), "{line}");
        }
    }
}
