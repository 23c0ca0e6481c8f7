//! One client, from its request to the end of its tunnel.

use std::io;
use std::time::Duration;

use ipc::tunnel::{MAX_HEAD, OPEN, REFUSED, UNREACHABLE};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::proxy::Login;
use crate::request::{self, Target};

const REQUEST_TIME: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(crate) enum Denial {
    Refused(String),
    Unreachable(String),
}

pub(crate) async fn within<T>(
    time: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    timeout(time, work).await?
}

pub(crate) async fn serve<S, F>(
    mut client: impl AsyncRead + AsyncWrite + Unpin,
    idle: Duration,
    dial: impl FnOnce(Target, Option<Login>) -> F,
) where
    S: AsyncRead + AsyncWrite,
    F: Future<Output = Result<S, Denial>>,
{
    let target = within(REQUEST_TIME, read_request(&mut client)).await;
    let name = target.as_ref().ok().map(|(target, _)| target.to_string());
    let server = match target {
        Ok((target, login)) => dial(target, login).await,
        Err(error) => Err(Denial::Refused(error.to_string())),
    };
    let (status, reason) = match &server {
        Ok(_) => (OPEN, "open"),
        Err(Denial::Refused(reason)) => (REFUSED, &**reason),
        Err(Denial::Unreachable(reason)) => (UNREACHABLE, &**reason),
    };
    untrusted::log::event("tunnel", json!({"target": name, "status": status, "reason": reason}));
    let answer = format!(
        "HTTP/1.1 {status} {}\r\n\r\n",
        untrusted::line(reason).replace(|c: char| !c.is_ascii(), "?")
    );
    if let (Ok(()), Ok(server)) = (client.write_all(answer.as_bytes()).await, server) {
        join(client, server, idle).await;
    }
}

async fn read_request(
    client: &mut (impl AsyncRead + Unpin),
) -> io::Result<(Target, Option<Login>)> {
    let mut head = [0; MAX_HEAD];
    let mut length = 0;
    loop {
        match client.read(&mut head[length..]).await? {
            0 => return Err(io::Error::other("the request is too long or was cut short")),
            more => length += more,
        }
        if let Some(target) = request::parse(&head[..length]).map_err(io::Error::other)? {
            return Ok((target, Login::in_request(&head[..length])));
        }
    }
}

/// Copies both ways until either side closes or nothing has moved for `idle`.
async fn join(
    client: impl AsyncRead + AsyncWrite,
    server: impl AsyncRead + AsyncWrite,
    idle: Duration,
) {
    let (from_client, to_client) = tokio::io::split(client);
    let (from_server, to_server) = tokio::io::split(server);
    let moved = Notify::new();
    let outward = async {
        // A server may answer and close before it has read all; its answer must still arrive.
        if copy(from_client, to_server, &moved).await.is_err() {
            tokio::time::sleep(REQUEST_TIME).await;
        }
    };
    tokio::select! {
        () = outward => {}
        _ = copy(from_server, to_client, &moved) => {}
        () = async { while timeout(idle, moved.notified()).await.is_ok() {} } => {}
    }
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    moved: &Notify,
) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(16 * 1024);
    while from.read_buf(&mut buffer).await? > 0 {
        to.write_all(&buffer).await?;
        buffer.clear();
        moved.notify_one();
    }
    Ok(())
}
