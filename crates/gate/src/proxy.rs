//! Asking an HTTP proxy for a tunnel. Of its answer, only the status reaches a message.

use std::io;
use std::time::Duration;

use ipc::tunnel::PROXY_LOGIN;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::request::Target;
use crate::tunnel::{Denial, within};

/// Less than the keep waits, so that the message names the proxy.
const ANSWER_TIME: Duration = Duration::from_secs(20);
const MAX_ANSWER: usize = 16 * 1024;
const MOST_HEADERS: usize = 100;

/// `user:password` in base64. It comes with one request, and the gate does not keep it.
pub(crate) struct Login(String);

impl Login {
    pub(crate) fn in_request(bytes: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(bytes).ok()?;
        let header = request.headers.iter().find(|header| header.name == PROXY_LOGIN)?;
        let text = str::from_utf8(header.value).ok()?.strip_prefix("Basic ")?;
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        text.bytes().all(is_base64).then(|| Self(text.into()))
    }
}

struct Answer {
    status: u16,
    /// It offers ways to log in, and Basic is not among them.
    lacks_basic: bool,
}

/// After this, `proxy` is the tunnel to `target`.
pub(crate) async fn ask(
    proxy: &mut (impl AsyncRead + AsyncWrite + Unpin),
    target: &Target,
    login: Option<Login>,
) -> Result<(), Denial> {
    let header = login.as_ref().map(|Login(text)| format!("{PROXY_LOGIN}: Basic {text}\r\n"));
    let request = format!(
        "CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n",
        header.unwrap_or_default()
    );
    let exchange = async {
        proxy.write_all(request.as_bytes()).await?;
        read_answer(proxy).await
    };
    let Answer { status, lacks_basic } = within(ANSWER_TIME, exchange)
        .await
        .map_err(|error| Denial::Unreachable(format!("it gave no HTTP answer: {error}")))?;
    let refused =
        |what: &str, fix: &str| Err(Denial::Refused(format!("{what} (HTTP {status}); {fix}")));
    match status {
        200..=299 => Ok(()),
        // tinyproxy answers a wrong password with 401.
        401 | 407 if lacks_basic => refused(
            "it takes no Basic login",
            "for NTLM or Kerberos, name a local proxy such as Cntlm or Px",
        ),
        401 | 407 if login.is_some() => {
            refused("it rejects the login", "check `user` and `secret` of `proxy`")
        }
        401 | 407 => refused("it wants a login", "give `proxy` a `user` and a `secret`"),
        408 | 429 | 500.. => {
            Err(Denial::Unreachable(format!("it could not reach {target} (HTTP {status})")))
        }
        _ => refused(&format!("it does not allow {target}"), "ask its operator to"),
    }
}

/// Byte by byte, since a NATS server speaks first and its words may follow at once.
async fn read_answer(proxy: &mut (impl AsyncRead + Unpin)) -> io::Result<Answer> {
    let mut head = Vec::new();
    while head.len() < MAX_ANSWER {
        head.push(proxy.read_u8().await?);
        if !head.ends_with(b"\n") {
            continue;
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut answer = httparse::Response::new(&mut headers);
        let parsed = answer.parse(&head).map_err(io::Error::other)?;
        if let Some(status) = answer.code.filter(|_| parsed.is_complete()) {
            let offers = answer.headers.iter().filter_map(|header| {
                let is_offer = header.name.eq_ignore_ascii_case("proxy-authenticate");
                is_offer.then(|| String::from_utf8_lossy(header.value).to_lowercase())
            });
            let offers = String::from_iter(offers);
            return Ok(Answer {
                status,
                lacks_basic: !offers.is_empty() && !offers.contains("basic"),
            });
        }
    }
    Err(io::Error::other("its headers are longer than 16 KiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How asking ends, and what is left of the answer for the tunnel.
    fn asked(answer: &str) -> (String, String) {
        let (mut outcome, mut left) = Default::default();
        ipc::accept::block_on(async {
            let (mut ours, mut theirs) = tokio::io::duplex(2 * MAX_ANSWER);
            theirs.write_all(answer.as_bytes()).await?;
            theirs.shutdown().await?;
            let target = Target { host: "api.example".into(), port: 443 };
            outcome = format!("{:?}", ask(&mut ours, &target, None).await);
            ours.read_to_string(&mut left).await.map(drop)
        })
        .unwrap();
        (outcome, left)
    }

    #[test]
    fn the_tunnel_starts_right_behind_the_answer() {
        for head in ["HTTP/1.0 200 Connection established\r\nVia: a\r\n\r\n", "HTTP/1.1 200\n\n"] {
            assert_eq!(asked(&format!("{head}INFO {{}}")), ("Ok(())".into(), "INFO {}".into()));
        }
    }

    #[test]
    fn a_refusal_is_told_from_an_outage_and_neither_quotes_the_proxy() {
        let offers = "HTTP/1.1 407 hush\r\nProxy-Authenticate: NTLM\r\n";
        for (answer, expected) in [
            (&*format!("{offers}\r\n"), "Refused(\"it takes no Basic login"),
            (
                &format!("{offers}proxy-authenticate: Basic realm=hush\r\n\r\n"),
                "Refused(\"it wants a",
            ),
            ("HTTP/1.1 302 hush\r\nLocation: /hush\r\n\r\n", "Refused(\"it does not allow"),
            ("HTTP/1.1 503 hush\r\n\r\n", "Unreachable(\"it could not reach api.example:443"),
            ("SSH-2.0-hush\r\n", "Unreachable(\"it gave no HTTP answer"),
            ("HTTP/1.1 200 hush\r\n", "Unreachable(\"it gave no HTTP answer"),
            (&format!("HTTP/1.1 200 OK\r\nA: {}", "a".repeat(MAX_ANSWER)), "longer than 16 KiB"),
        ] {
            let (outcome, _) = asked(answer);
            assert!(outcome.contains(expected) && !outcome.contains("hush"), "{outcome}");
        }
    }
}
