//! A box that stays up and answers one line with one line.

use std::time::Duration;

use config::units::format_duration;
use engine::{Break, Session, Stop, Supervisor};
use ipc::supervisor::BoxEnd;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Halt;

/// The cap on one answer, with all that the box wrote to stderr meanwhile.
const MAX_ANSWER: u64 = 16 << 20;

/// The inner error says how the request broke the box, which must not be used again.
pub(crate) type Answered<T> = Result<Result<T, String>, Halt>;

pub(crate) struct Warm(Session);

impl Warm {
    pub(crate) fn start(supervisor: &Supervisor, name: &str) -> Result<Self, Halt> {
        Ok(Self(Session::start(supervisor, name, Duration::ZERO, 0)?))
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        time: Duration,
        stop: &Stop,
    ) -> Answered<T> {
        self.0.send(request);
        self.hear(time, stop)
    }

    pub(crate) fn hear<T: DeserializeOwned>(&mut self, time: Duration, stop: &Stop) -> Answered<T> {
        (self.0.time_left, self.0.output_left) = (time, MAX_ANSWER);
        Ok(Err(match self.0.line(false, stop) {
            Ok(line) => {
                return Ok(untrusted::json::read_rounded(&line)
                    .map_err(|error| format!("gave a malformed answer: {error}")));
            }
            Err(Break::Stopped) => return Err(Halt::Stopped),
            Err(Break::Time | Break::Ended(BoxEnd::OutOfTime)) => {
                format!("passed its time limit of {}", format_duration(time))
            }
            Err(Break::Output) => "passed its output limit".into(),
            Err(Break::Ended(BoxEnd::OutOfMemory)) => "passed its memory limit".into(),
            Err(Break::Ended(BoxEnd::Exited(status))) => format!("ended with status {status}"),
            Err(Break::Ended(
                BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause) | BoxEnd::NotLocked(cause),
            )) => {
                return Err(Halt::Fault(cause));
            }
        }))
    }

    pub(crate) fn stderr(&self) -> String {
        self.0.stderr()
    }
}
