//! The core's side of its door to the keep.

use std::io::{self, BufReader, Read, Write};
use std::time::{Duration, Instant};

use ipc::Door;
use ipc::keep::{Call, Event, Failure, FailureKind, frame, frame_length};

use crate::stop::Stop;

/// The keep enforces a call's time limit. This much later, the keep itself counts as stuck.
const KEEP_MARGIN: Duration = Duration::from_secs(90);

/// The one way to a model or a source.
pub trait Keep: Sync {
    fn call(
        &self,
        call: &Call,
        body: &[u8],
        timeout: Duration,
        stop: &Stop,
    ) -> Result<Answer, NoAnswer>;
}

pub struct KeepDoor(pub Door);

pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub should_retry: Option<bool>,
    pub rate_limits: Vec<(String, String)>,
    /// Or why it did not arrive whole.
    pub body: Result<Vec<u8>, String>,
    pub redacted: bool,
}

pub struct NoAnswer {
    pub failure: Failure,
    /// Whether the request may have reached its destination.
    pub left: bool,
}

impl Keep for KeepDoor {
    fn call(
        &self,
        call: &Call,
        body: &[u8],
        timeout: Duration,
        stop: &Stop,
    ) -> Result<Answer, NoAnswer> {
        let mut left = false;
        let outcome =
            self.converse(call, body, Instant::now() + timeout + KEEP_MARGIN, stop, &mut left);
        let outcome = outcome.unwrap_or_else(|error| {
            Err(Failure {
                kind: FailureKind::Network,
                message: format!("the keep gave no answer: {error}"),
            })
        });
        outcome.map_err(|failure| NoAnswer { failure, left })
    }
}

impl KeepDoor {
    fn converse(
        &self,
        call: &Call,
        body: &[u8],
        deadline: Instant,
        stop: &Stop,
        left: &mut bool,
    ) -> io::Result<Result<Answer, Failure>> {
        let mut stream = self.0.connect()?;
        stream.set_nonblocking(true)?;
        let mut unsent = &[frame(&serde_json::to_vec(call)?), frame(body)].concat()[..];
        while !unsent.is_empty() {
            match stream.write(unsent) {
                Ok(written) => unsent = &unsent[written..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    stop.until_writable(&stream, deadline)?
                }
                Err(error) => return Err(error),
            }
        }
        let mut events = BufReader::new(stop.guard(&stream, Some(deadline)));
        loop {
            let event = match read_frame(&mut events) {
                Ok(event) => serde_json::from_slice(&event)?,
                Err(error) => {
                    // Once this side is shut the keep cannot announce a request, and so sends
                    // none. What it announced before that is still here to be read.
                    stream.shutdown(std::net::Shutdown::Both)?;
                    *left |= (&stream).read(&mut [0]).is_ok_and(|count| count > 0);
                    return Err(error);
                }
            };
            match event {
                Event::Leaving => *left = true,
                Event::Stayed => *left = false,
                Event::Failed(failure) => return Ok(Err(failure)),
                Event::Answer {
                    status,
                    retry_after_ms,
                    should_retry,
                    rate_limits,
                    cut,
                    redacted,
                } => {
                    let body = read_frame(&mut events)?;
                    let retry_after = retry_after_ms.map(Duration::from_millis);
                    return Ok(Ok(Answer {
                        status,
                        retry_after,
                        should_retry,
                        rate_limits,
                        body: cut.map_or(Ok(body), Err),
                        redacted,
                    }));
                }
            }
        }
    }
}

fn read_frame(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut prefix = [0; 4];
    stream.read_exact(&mut prefix)?;
    let mut bytes = vec![0; frame_length(prefix)?];
    stream.read_exact(&mut bytes)?;
    Ok(bytes)
}
