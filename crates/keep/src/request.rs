//! From a call to an HTTP request. The method, the path and every header come from the table.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST, HeaderValue, USER_AGENT};
use hyper::{Method, Request};
use protocol::keep::{Call, Failure, FailureKind};
use protocol::tunnel::authority;
use zeroize::Zeroizing;

use crate::Keep;
use crate::link::Tls;
use crate::pool::Pool;
use crate::secret::Secret;
use crate::table::{Api, Destination};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const AGENT: &str = concat!("sandcastle/", env!("CARGO_PKG_VERSION"));

/// A destination, ready to be called.
pub(crate) struct Peer {
    pub(crate) destination: Destination,
    pub(crate) secret: Option<Secret>,
    pub(crate) tls: Option<Tls>,
    pub(crate) pool: Pool,
}

impl Peer {
    pub(crate) fn new(destination: Destination, secret: Option<Secret>) -> Result<Self, String> {
        let tls = destination.tls.then(|| Tls::new(&destination)).transpose()?;
        Ok(Self { pool: Pool::new(destination.way), destination, secret, tls })
    }
}

pub(crate) struct Route<'a> {
    pub(crate) destination: &'a str,
    pub(crate) peer: &'a Peer,
    pub(crate) method: Method,
    /// Follows the destination's own path.
    pub(crate) path: String,
    pub(crate) timeout: Duration,
    pub(crate) max_answer: usize,
    api: Option<Api>,
}

fn refused(message: impl ToString) -> Failure {
    Failure { kind: FailureKind::Refused, message: message.to_string() }
}

impl<'a> Route<'a> {
    pub(crate) fn find(keep: &'a Keep, call: &Call) -> Result<Self, Failure> {
        let unlisted = || refused("the keep's table has no such entry");
        let Call::Model(name) = call;
        let model = keep.models.get(name).ok_or_else(unlisted)?;
        let path = match model.api {
            Api::Anthropic => "/messages",
            Api::Openai => "/chat/completions",
        };
        Ok(Self {
            destination: &model.destination,
            peer: keep.peers.get(&model.destination).ok_or_else(unlisted)?,
            method: Method::POST,
            path: path.into(),
            timeout: model.timeout,
            max_answer: model.max_answer,
            api: Some(model.api),
        })
    }

    pub(crate) fn request(&self, body: Bytes) -> Result<Request<Full<Bytes>>, Failure> {
        let Destination { tls, host, port, base_path, .. } = &self.peer.destination;
        let host = authority(host, *port);
        let mut request = Request::builder()
            .method(&self.method)
            .uri(format!("{base_path}{}", self.path))
            .header(HOST, host.strip_suffix(if *tls { ":443" } else { ":80" }).unwrap_or(&host))
            .header(USER_AGENT, AGENT)
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json");
        if self.api == Some(Api::Anthropic) {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        if let Some(secret) = &self.peer.secret {
            let bearer = Zeroizing::new(["Bearer ", secret.expose()].concat());
            let mut value = HeaderValue::from_str(&bearer).map_err(refused)?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        request.body(Full::new(body)).map_err(refused)
    }
}
