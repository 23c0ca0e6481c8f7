//! From a call to an HTTP request. The method, the path and every header come from the table.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{ACCEPT, CONTENT_TYPE, HOST, HeaderValue, USER_AGENT};
use hyper::{Method, Request};
use ipc::job::is_source_id;
use ipc::keep::{CLAIM_WAIT, Call, Failure, FailureKind, Page, SOURCE_TIME};
use ipc::tunnel::authority;
use serde_json::json;
use zeroize::Zeroizing;

use crate::peers::{Keep, Peer};
use crate::table::{Api, Destination, Model, Terms};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// Bedrock takes the newer version only for newer models. Our requests mean the same in both.
const BEDROCK_VERSION: &str = "2023-06-01";
/// The cap on an answer of which only the status counts.
const SMALL_ANSWER: usize = 64 * 1024;
const AGENT: &str = concat!("sandcastle/", env!("CARGO_PKG_VERSION"));

pub(crate) struct Route<'a> {
    pub(crate) destination: &'a str,
    pub(crate) peer: &'a Peer,
    pub(crate) method: Method,
    /// Follows the destination's own path.
    pub(crate) path: String,
    /// Whether a `/v1` at the end of the destination's path is left out.
    is_beside_v1: bool,
    pub(crate) timeout: Duration,
    pub(crate) max_answer: usize,
    api: Option<Api>,
    /// Set for a request to a model.
    pub(crate) terms: Option<&'a Terms>,
    /// Replaces the caller's.
    body: Option<Bytes>,
}

fn refused(message: impl ToString) -> Failure {
    Failure { kind: FailureKind::Refused, message: message.to_string() }
}

impl<'a> Route<'a> {
    pub(crate) fn find(keep: &'a Keep, call: &Call) -> Result<Self, Failure> {
        Self::lookup(keep, call).ok_or_else(|| refused("the keep's table has no such entry"))
    }

    fn lookup(keep: &'a Keep, call: &Call) -> Option<Self> {
        let to = |destination: &str, method, path: String| {
            if keep.sources.values().any(|it| it.destination == destination && it.nats.is_some()) {
                return None;
            }
            let (destination, peer) = keep.peers.get_key_value(destination)?;
            Some(Self {
                destination,
                peer,
                method,
                path,
                is_beside_v1: false,
                timeout: SOURCE_TIME,
                max_answer: SMALL_ANSWER,
                api: None,
                terms: None,
                body: None,
            })
        };
        let claim = |destination, max: usize, wait: Duration| {
            let body = json!({"max": max, "wait_seconds": wait.as_secs()}).to_string();
            Some(Self {
                body: Some(body.into()),
                timeout: wait + SOURCE_TIME,
                ..to(destination, Method::POST, "/jobs/claim".into())?
            })
        };
        match call {
            Call::Model(name) | Call::EmptyRequest(name) => {
                let is_empty = matches!(call, Call::EmptyRequest(_));
                let &Model { ref destination, api, timeout, max_answer, ref terms } =
                    keep.models.get(name)?;
                let path = match api {
                    Api::Anthropic | Api::Bedrock => "/messages",
                    Api::Openai => "/chat/completions",
                    Api::Ollama => "/api/chat",
                };
                Some(Self {
                    timeout,
                    max_answer,
                    api: Some(api),
                    terms: (!is_empty).then_some(terms),
                    body: is_empty.then(|| Bytes::from_static(b"{}")),
                    ..to(destination, Method::POST, path.into())?
                })
            }
            Call::Describe { model, page } => {
                let Model { destination, max_answer, terms, .. } = keep.models.get(model)?;
                let (path, is_beside_v1) = match page {
                    Page::Models => ("/models", false),
                    Page::OllamaTags => ("/api/tags", true),
                    Page::OllamaShow => ("/api/show", true),
                    Page::LlamaCppProps => ("/props", true),
                };
                let (method, body) = match page {
                    Page::OllamaShow => (Method::POST, json!({"model": terms.name}).to_string()),
                    _ => (Method::GET, String::new()),
                };
                Some(Self {
                    is_beside_v1,
                    max_answer: *max_answer,
                    body: Some(body.into()),
                    ..to(destination, method, path.into())?
                })
            }
            Call::Claim { source, max } => {
                let source = keep.sources.get(source)?;
                Some(Self {
                    max_answer: source.max_answer,
                    ..claim(&source.destination, *max, CLAIM_WAIT)?
                })
            }
            // The id is the only part of any URL that comes from outside the table.
            Call::Deliver { source, id } if is_source_id(id) => to(
                &keep.sources.get(source)?.destination,
                Method::PUT,
                format!("/jobs/{id}/result"),
            ),
            Call::Deliver { .. } | Call::Nats { .. } => None,
            Call::Probe(name)
                if keep.sources.values().any(|source| source.destination == *name) =>
            {
                claim(name, 0, Duration::ZERO)
            }
            Call::Probe(name) => {
                let api = keep
                    .models
                    .values()
                    .find(|model| model.destination == *name)
                    .map(|model| model.api);
                let path = if api == Some(Api::Ollama) { "/v1/models" } else { "/models" };
                Some(Self { api, body: Some(Bytes::new()), ..to(name, Method::GET, path.into())? })
            }
        }
    }

    pub(crate) fn request(&self, body: Bytes) -> Result<Request<Full<Bytes>>, Failure> {
        if let Some(Err(what)) = self.terms.map(|terms| terms.check(&body)) {
            return Err(refused(format_args!("the keep refused a request with {what}")));
        }
        let Destination { tls, host, port, base_path, additions, .. } = &self.peer.destination;
        let host = authority(host, *port);
        let beside_v1 = base_path.strip_suffix("/v1").filter(|_| self.is_beside_v1);
        let base_path = beside_v1.unwrap_or(base_path);
        let mut request = Request::builder()
            .method(&self.method)
            .uri(format!("{base_path}{}{}", self.path, additions.query))
            .header(HOST, host.strip_suffix(if *tls { ":443" } else { ":80" }).unwrap_or(&host))
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json");
        request = match self.api {
            Some(Api::Anthropic) => request.header("anthropic-version", ANTHROPIC_VERSION),
            Some(Api::Bedrock) => request.header("anthropic-version", BEDROCK_VERSION),
            _ => request,
        };
        if !additions.headers.contains_key(USER_AGENT.as_str()) {
            request = request.header(USER_AGENT, AGENT);
        }
        for (name, value) in &additions.headers {
            request = request.header(name, value);
        }
        if let Some(secret) = &self.peer.secret {
            let (name, scheme) = match &additions.secret_header {
                Some(name) => (name.as_str(), ""),
                None => ("authorization", "Bearer "),
            };
            let text = Zeroizing::new([scheme, secret.expose()].concat());
            let mut value = HeaderValue::from_str(&text).map_err(refused)?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        request.body(Full::new(self.body.clone().unwrap_or(body))).map_err(refused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Source, Table, Way};

    /// Promises S5 and M2.
    #[test]
    fn a_result_goes_to_its_sources_own_url_and_an_id_cannot_leave_it() {
        let mut table = Table::default();
        for name in ["a", "b"] {
            let host = format!("{name}.example");
            let destination = Destination {
                tls: true,
                host,
                port: 443,
                base_path: "/s".into(),
                way: Way::Public,
                ca_pem: None,
                secret: None,
                additions: Default::default(),
            };
            table.destinations.insert(name.into(), destination);
            table.sources.insert(
                name.into(),
                Source { destination: name.into(), max_answer: 1, nats: None },
            );
        }
        let keep = Keep::new(table, &[]).unwrap();
        let url = |source: &str, id: &str| {
            let request =
                Route::find(&keep, &Call::Deliver { source: source.into(), id: id.into() })
                    .ok()?
                    .request(Bytes::new())
                    .ok()?;
            Some(format!("{}{}", request.headers()[HOST].to_str().ok()?, request.uri()))
        };
        assert_eq!(url("b", "t-1").as_deref(), Some("b.example/s/jobs/t-1/result"));
        assert_eq!(
            [url("c", "t-1"), url("a", "../x"), url("a", "x?y"), url("a", "")],
            [None, None, None, None]
        );
    }
}
