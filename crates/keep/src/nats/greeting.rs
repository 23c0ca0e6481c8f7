//! From a tunnel to the server's first `INFO`, with TLS where the destination has it.
//!
//! A server sends that line before its handshake or, with `handshake_first`, after it. The keep
//! starts TLS at once and sets aside a line that comes in the clear, which suits both.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use ipc::keep::{Failure, FailureKind};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt, BufReader, ReadBuf};

use super::wire::MAX_LINE;
use crate::link::{Stream, network};
use crate::tls::Tls;

/// A greeting in the clear is not authenticated, so it can refuse a connection but never spare it TLS.
pub(super) async fn greet(
    mut tunnel: Box<dyn Stream>,
    tls: Option<&Tls>,
) -> Result<(Box<dyn Stream>, Value), Failure> {
    let refuse = |message: &str| Err(Failure { kind: FailureKind::Tls, message: message.into() });
    let Some(tls) = tls else {
        let line = read_line(&mut tunnel).await.map_err(|error| {
            network(format_args!(
                "no greeting ({error}); for a server that starts with TLS, write its url as tls://"
            ))
        })?;
        let info = parse(&line)?;
        return match info["tls_required"] == true {
            true => refuse("the server requires TLS; write its url as tls://"),
            false => Ok((tunnel, info)),
        };
    };
    let ((from, to), early) = (tokio::io::split(tunnel), Arc::new(OnceLock::new()));
    let from = PastGreeting { from: BufReader::new(from), line: Vec::new(), whole: early.clone() };
    let secured = tls.secure(Box::new(tokio::io::join(from, to))).await;
    match early.get().filter(|line| !line.is_empty()) {
        Some(line) => {
            let info = parse(line)?;
            if info["tls_required"] != true && info["tls_available"] != true {
                return refuse("TLS failed: the server offers none");
            }
            Ok((secured?, info))
        }
        None => {
            let mut stream = secured?;
            let line = read_line(&mut stream).await.map_err(network)?;
            Ok((stream, parse(&line)?))
        }
    }
}

/// Byte by byte, so that nothing after it is taken.
async fn read_line(stream: &mut Box<dyn Stream>) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") && line.len() < MAX_LINE {
        line.push(stream.read_u8().await?);
    }
    Ok(line)
}

fn parse(line: &[u8]) -> Result<Value, Failure> {
    let info = line.strip_prefix(b"INFO ").and_then(|json| untrusted::json::read(json).ok());
    info.ok_or_else(|| network("the server does not speak NATS"))
}

/// Reads what follows a greeting in the clear.
struct PastGreeting<R> {
    from: BufReader<R>,
    line: Vec<u8>,
    /// Empty if the server began with TLS, none of whose records starts with an `I`.
    whole: Arc<OnceLock<Vec<u8>>>,
}

impl<R: AsyncRead + Unpin> AsyncRead for PastGreeting<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { from, line, whole } = self.get_mut();
        let mut from = Pin::new(from);
        while whole.get().is_none() {
            let next = ready!(from.as_mut().poll_fill_buf(context))?.first().copied();
            let next = next.filter(|&byte| byte == b'I' || !line.is_empty());
            line.extend(next);
            from.as_mut().consume(usize::from(next.is_some()));
            if matches!(next, None | Some(b'\n')) || line.len() == MAX_LINE {
                let _ = whole.set(std::mem::take(line));
            }
        }
        from.poll_read(context, buffer)
    }
}
