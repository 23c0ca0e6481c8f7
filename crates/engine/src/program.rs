//! A job's talk with a program in its box: the operator's, or the built-in one for plain text.

use std::borrow::Cow;
use std::time::Duration;

use base64::Engine as _;
use ipc::boxed::{FromBox, ToBox};
use ipc::job::{Code, JobError};
use ipc::reader::MAX_IMAGE_BYTES;
use ipc::supervisor::BoxEnd;
use serde_json::Value;

use crate::content::{BASE64, Content, json_limit};
use crate::failure::{Failed, broken, check_input, reported};
use crate::life::Job;
use crate::session::{Break, Session};
use crate::spare::Spares;

/// How long a program may take to exit after its result, before it is killed and the result stands.
const EXIT_GRACE: Duration = Duration::from_secs(1);

const KILLED: i32 = 137;

impl Job<'_> {
    /// The program's result, not yet checked.
    pub(crate) fn converse(&self, content: &Content) -> Result<Value, Failed> {
        let Self { engine, capability, .. } = *self;
        let config = &capability.config;
        if config.command.is_none() {
            // The built-in program only passes the content on, so its `ask` is judged here and now.
            check_input(config, content.bytes().len() + capability.prompt().len())?;
        }
        // `max_input` bounds an ask, and the token cap a reply. Neither counts towards `output`.
        let for_images = if capability.vision { 2 * MAX_IMAGE_BYTES as u64 } else { 0 };
        let for_the_ask =
            capability.question.as_ref().map_or(0, |_| json_limit(config.max_input) + for_images);
        let output = config.settings.output + for_the_ask;
        let start =
            || Session::start(&engine.supervisor, &capability.name, config.settings.time, output);
        let spare = capability.spares.as_ref().and_then(Spares::take);
        let mut session =
            spare.map_or_else(start, Ok).map_err(|error| broken(config, error.into(), ""))?;
        session.output_left = output;
        session.send(&match content {
            Content::Text(text) => ToBox::Content(Cow::from(text)),
            Content::Bytes(bytes) => ToBox::ContentBase64(BASE64.encode(bytes).into()),
        });

        let mut question = capability.question.as_ref();
        loop {
            // With no question left, nothing more will be sent, so a program may read to the end.
            let line = session.line(question.is_none(), self.stop());
            let line = line.map_err(|reason| broken(config, reason, &session.stderr()))?;
            let error = match FromBox::parse(&line) {
                Ok(FromBox::Result(_))
                    if question.is_some() && session.output_left < for_the_ask =>
                {
                    broken(config, Break::Output, "").error
                }
                Ok(FromBox::Result(result)) => {
                    let Some(spares) = &capability.spares else {
                        return self.await_end(session).map(|()| result);
                    };
                    spares.retire(session);
                    return Ok(result);
                }
                Ok(FromBox::Ask(mut ask)) => match question.take() {
                    Some(question) => {
                        if capability.is_derived {
                            ask.system = capability.prompt().into();
                        }
                        capability.spares.iter().for_each(|it| it.refill(|| start().ok()));
                        let reply = self.ask(question, &ask)?;
                        session.output_left = session.output_left.min(config.settings.output)
                            + json_limit(reply.to_string().len() as u64);
                        session.send(&ToBox::<&str>::Reply(reply));
                        continue;
                    }
                    None if config.model.is_some() => {
                        JobError::permanent(Code::BoxProtocol, "a box may ask only once")
                    }
                    None => JobError::permanent(
                        Code::BoxProtocol,
                        "the box asked, but its capability has no model",
                    ),
                },
                Ok(FromBox::Error(text)) => reported(config, &text),
                Err(cause) => JobError::permanent(
                    Code::BoxProtocol,
                    "expected one of the fields ask, result or error on a line of JSON",
                )
                .because(cause),
            };
            return Err(match session.kill() {
                BoxEnd::OutOfMemory => broken(config, Break::Ended(BoxEnd::OutOfMemory), ""),
                _ => error.into(),
            });
        }
    }

    fn await_end(&self, mut session: Session) -> Result<(), Failed> {
        session.time_left = EXIT_GRACE;
        // The program may have ended while its container was still being taken down.
        let end = session.line(true, self.stop());
        match end.map_err(|reason| match (reason, session.kill()) {
            (Break::Time, end) if end != BoxEnd::Exited(KILLED) => Break::Ended(end),
            (reason, _) => reason,
        }) {
            Err(Break::Ended(BoxEnd::Exited(0)) | Break::Time | Break::Stopped) => Ok(()),
            Err(reason) => Err(broken(&self.capability.config, reason, &session.stderr())),
            Ok(_) => {
                Err(JobError::permanent(Code::BoxProtocol, "the box wrote on after its result")
                    .into())
            }
        }
    }
}
