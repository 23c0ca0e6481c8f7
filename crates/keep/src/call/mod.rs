//! One call from the core: at most one request leaves, and the core learns whether it did.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::Response;
use hyper::body::Incoming;
use hyper::header::CONTENT_ENCODING;
use ipc::keep::{Call, Event, Failure, frame, frame_length};
use ipc::nats::{Operation, Stream};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::net::unix::{ReadHalf, WriteHalf};
use tokio::time::{timeout, timeout_at};

use crate::headers::Pacing;
use crate::link::{Link, network};
use crate::request::Route;
use crate::{Keep, nats, redact};

/// For the core to state its call, and to take the answer.
const CORE_TIME: Duration = Duration::from_secs(30);
/// For the gate's lookup and connection, and the TLS handshake.
const CONNECT_TIME: Duration = Duration::from_secs(30);

/// A larger answer is searched on another thread, so that its sender delays no other call.
const LARGE_ANSWER: usize = 256 * 1024;

struct Answer {
    status: u16,
    pacing: Pacing,
    body: Result<Bytes, String>,
}

enum Course<'a> {
    Http(Route<'a>),
    /// With its destination's name.
    Nats(&'a str, nats::Exchange<'a>),
}

impl<'a> Course<'a> {
    fn find(keep: &'a Keep, call: &Call) -> Result<Self, Failure> {
        let (source, operation) = match call {
            Call::Nats { source, operation } => (keep.sources.get(source), operation),
            Call::Probe(name) => (
                keep.sources.values().find(|it| it.destination == *name),
                &Operation::Describe(Stream::Jobs),
            ),
            _ => return Route::find(keep, call).map(Self::Http),
        };
        let course = source.and_then(|source| {
            let exchange = nats::Exchange::new(
                keep.peers.get(&source.destination)?,
                source.nats.as_ref()?,
                operation,
            )?;
            Some(Self::Nats(&source.destination, exchange))
        });
        course.map_or_else(|| Route::find(keep, call).map(Self::Http), Ok)
    }

    /// For the log: a destination, a method and a path.
    fn describe(&self) -> [&str; 3] {
        match self {
            Self::Http(route) => [route.destination, route.method.as_str(), &route.path],
            Self::Nats(destination, exchange) => [destination, "NATS", exchange.name()],
        }
    }

    async fn follow(
        &self,
        link: &Link,
        body: Bytes,
        core: &mut WriteHalf<'_>,
    ) -> Result<Answer, Failure> {
        match self {
            Self::Http(route) => exchange(link, route, body, core).await,
            Self::Nats(_, exchange) => {
                let (status, body) = exchange.run(link, &body).await?;
                Ok(Answer { status, pacing: Pacing::default(), body: Ok(body.into()) })
            }
        }
    }
}

pub(crate) async fn serve(keep: &Arc<Keep>, link: &Link, mut core: UnixStream) {
    let (mut from_core, mut to_core) = core.split();
    let Ok(Ok((call, body))) = timeout(CORE_TIME, read_call(&mut from_core)).await else { return };
    let course = match Course::find(keep, &call) {
        Ok(course) => course,
        Err(failure) => return drop(tell(&mut to_core, &Event::Failed(failure)).await),
    };
    let (started, sent) = (Instant::now(), body.len());
    let outcome = tokio::select! {
        biased;
        _ = from_core.read_u8() => Err(network("the core gave the call up")),
        outcome = course.follow(link, body.clone(), &mut to_core) => outcome,
    };
    let [name, method, path] = course.describe();
    let (owner, destination) = (Arc::clone(keep), name.to_owned());
    let question = matches!(course, Course::Http(Route { terms: Some(_), .. })).then_some(body);
    let is_large =
        matches!(&outcome, Ok(Answer { body: Ok(body), .. }) if sent + body.len() > LARGE_ANSWER);
    let work = move || redact(&owner, &destination, question.as_deref(), outcome);
    let Ok((event, body)) =
        (if is_large { tokio::task::spawn_blocking(work).await } else { Ok(work()) })
    else {
        return;
    };
    let (status, error) = match &event {
        Event::Answer { status, cut, .. } => (Some(status), cut.as_ref()),
        Event::Failed(failure) => (None, Some(&failure.message)),
        Event::Leaving | Event::Stayed => (None, None),
    };
    untrusted::log::event(
        "request",
        json!({
            "destination": name, "method": method, "path": path,
            "status": status, "error": error, "bytes_out": sent, "bytes_in": body.len(),
            "ms": started.elapsed().as_millis(),
        }),
    );
    let answer = async {
        tell(&mut to_core, &event).await?;
        to_core.write_all(&frame(&body)).await
    };
    let _ = timeout(CORE_TIME, answer).await;
}

/// The only way from a peer's bytes to the core's. `question` is the body of a request to a model.
fn redact(
    keep: &Keep,
    destination: &str,
    question: Option<&[u8]>,
    outcome: Result<Answer, Failure>,
) -> (Event, Vec<u8>) {
    let own = keep.peers[destination].secret.as_ref();
    let all = || keep.peers.values().filter_map(|peer| peer.secret.as_ref());
    let clean = |text: &str| {
        untrusted::line(&String::from_utf8_lossy(&redact::error(text.as_bytes(), all(), None)))
    };
    match outcome {
        Err(Failure { kind, message }) => {
            (Event::Failed(Failure { kind, message: clean(&message) }), Vec::new())
        }
        Ok(Answer {
            status,
            pacing: Pacing { retry_after_ms, should_retry, rate_limits },
            body,
        }) => {
            let cut = body.as_ref().err().map(|cause| clean(cause));
            let body = body.unwrap_or_default();
            // A source's jobs are never rewritten: a mark would tell it that a guess was right.
            let changed = match status {
                200..=299 => {
                    question.zip(own).and_then(|(asked, key)| redact::reply(&body, key, asked))
                }
                401 | 403 => Some(redact::error(&body, all(), own)),
                _ => Some(redact::error(&body, all(), None)),
            };
            let redacted = changed.as_ref().is_some_and(|changed| *changed != body);
            (
                Event::Answer { status, retry_after_ms, should_retry, rate_limits, cut, redacted },
                changed.unwrap_or_else(|| body.into()),
            )
        }
    }
}

async fn exchange(
    link: &Link,
    route: &Route<'_>,
    body: Bytes,
    core: &mut WriteHalf<'_>,
) -> Result<Answer, Failure> {
    let mut request = route.request(body)?;
    let too_late = |time: Duration| format!("no whole answer within {time:?}");
    loop {
        let pooled = route.peer.pool.take();
        let was_pooled = pooled.is_some();
        let mut connection = match pooled {
            Some(connection) => connection,
            None => {
                let time = CONNECT_TIME.min(route.timeout);
                let connected = timeout(time, route.peer.connect(link)).await;
                connected.map_err(|_| network(format_args!("no connection within {time:?}")))??
            }
        };
        let deadline = (Instant::now() + route.timeout).into();
        // If this fails, so does sending, and the request comes back unsent.
        let _ = timeout_at(deadline, connection.sender.ready()).await;
        tell(core, &Event::Leaving).await.map_err(network)?;
        let sent = timeout_at(deadline, connection.sender.try_send_request(request)).await;
        match sent.map_err(|_| network(too_late(route.timeout)))? {
            Ok(response) => {
                let (status, pacing) = (response.status().as_u16(), Pacing::of(response.headers()));
                let body = timeout_at(deadline, read_body(response, route.max_answer)).await;
                let body = body.unwrap_or_else(|_| Err(too_late(route.timeout)));
                if body.is_ok() {
                    route.peer.pool.put(connection);
                }
                return Ok(Answer { status, pacing, body });
            }
            Err(mut error) => {
                let unsent = error.take_message();
                if unsent.is_some() {
                    tell(core, &Event::Stayed).await.map_err(network)?;
                }
                request =
                    unsent.filter(|_| was_pooled).ok_or_else(|| network(causes(error.error())))?;
            }
        }
    }
}

async fn read_body(response: Response<Incoming>, limit: usize) -> Result<Bytes, String> {
    // None was asked for, and a secret inside one could not be found.
    if response.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err("the answer is compressed".into());
    }
    match Limited::new(response.into_body(), limit).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<http_body_util::LengthLimitError>() => {
            Err(format!("the answer is larger than {limit} bytes"))
        }
        Err(error) => Err(causes(&*error)),
    }
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

async fn read_call(core: &mut ReadHalf<'_>) -> io::Result<(Call, Bytes)> {
    let call = serde_json::from_slice(&read_frame(core).await?)?;
    Ok((call, read_frame(core).await?.into()))
}

async fn read_frame(core: &mut ReadHalf<'_>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; frame_length(core.read_u32().await?.to_be_bytes())?];
    core.read_exact(&mut bytes).await?;
    Ok(bytes)
}

async fn tell(core: &mut WriteHalf<'_>, event: &Event) -> io::Result<()> {
    core.write_all(&frame(&serde_json::to_vec(event)?)).await
}

#[cfg(test)]
mod tests;
