//! A job's talk with a program of the operator's, in its box.

use std::borrow::Cow;
use std::time::Duration;

use base64::Engine as _;
use ipc::boxed::{Ask, FromBox, ToBox};
use ipc::job::{Code, JobError};
use ipc::reader::MAX_IMAGE_BYTES;
use ipc::supervisor::BoxEnd;
use providers::Prompt;
use serde_json::Value;

use crate::ask::Reply;
use crate::content::{BASE64, Content, json_limit};
use crate::failure::{Failed, broken, check_prompt, reported};
use crate::job::Job;
use crate::session::{Break, KILLED, Session};

/// How long a program may take to exit after its result, before it is killed and the result stands.
const EXIT_GRACE: Duration = Duration::from_secs(1);

/// What came of a program.
pub(crate) struct Talk {
    /// Not yet checked.
    pub(crate) result: Value,
    /// What the result's quotes and values are looked for in: what the program asked about, or else its content.
    pub(crate) text: String,
    /// Whether its question got a stored reply.
    pub(crate) is_reused: bool,
}

impl Job<'_> {
    pub(crate) fn converse(&self, content: &Content) -> Result<Talk, Failed> {
        let (capability, config) = (self.capability, &self.capability.config);
        // `max_input` bounds an ask, and the token cap a reply. Neither counts towards `output`.
        let for_images = if capability.vision { 2 * MAX_IMAGE_BYTES as u64 } else { 0 };
        let for_the_ask =
            capability.question.as_ref().map_or(0, |_| json_limit(config.max_input) + for_images);
        let output = config.settings.output + for_the_ask;
        let started = self.boxes.start_program(capability, output);
        let mut session = started.map_err(|error| broken(&config.settings, error.into(), ""))?;
        session.send(&match content {
            Content::Text(text) => ToBox::Content(Cow::from(text)),
            Content::Bytes(bytes) => ToBox::ContentBase64(BASE64.encode(bytes).into()),
        });

        let is_searched =
            capability.result_schema.has_quotes() || capability.wants_evidence(content);
        let mut text = match content {
            Content::Text(text) if is_searched => text.clone(),
            _ => String::new(),
        };
        let (mut may_ask, mut is_reused) = (capability.question.is_some(), false);
        loop {
            // With no question left, nothing more will be sent, so a program may read to the end.
            let line = session.line(!may_ask, self.stop());
            let line =
                line.map_err(|reason| broken(&config.settings, reason, &session.stderr()))?;
            let error = match FromBox::parse(&line) {
                Ok(FromBox::Result(_)) if may_ask && session.output_left < for_the_ask => {
                    broken(&config.settings, Break::Output, "").error
                }
                Ok(FromBox::Result(result)) => {
                    return self.await_end(session).map(|()| Talk { result, text, is_reused });
                }
                Ok(FromBox::Ask(Ask { system, user, images })) if may_ask => {
                    let prompt = Prompt {
                        system: &system,
                        user: &user,
                        images: &images,
                        ..Prompt::default()
                    };
                    let reply = self.ask_for_program(prompt)?;
                    (may_ask, is_reused, text) = (false, reply.is_reused, user);
                    session.output_left = session.output_left.min(config.settings.output)
                        + json_limit(reply.value.to_string().len() as u64);
                    session.send(&ToBox::<&str>::Reply(reply.value));
                    continue;
                }
                Ok(FromBox::Ask(_)) if config.model.is_some() => {
                    JobError::permanent(Code::BoxProtocol, "a box may ask only once")
                }
                Ok(FromBox::Ask(_)) => JobError::permanent(
                    Code::BoxProtocol,
                    "the box asked, but its capability has no model",
                ),
                Ok(FromBox::Error(text)) => reported(config, &text),
                Err(cause) => JobError::permanent(
                    Code::BoxProtocol,
                    "expected one of the fields ask, result or error on a line of JSON",
                )
                .because(cause),
            };
            return Err(match session.kill() {
                BoxEnd::OutOfMemory => {
                    broken(&config.settings, Break::Ended(BoxEnd::OutOfMemory), "")
                }
                _ => error.into(),
            });
        }
    }

    fn ask_for_program(&self, prompt: Prompt<'_>) -> Result<Reply, Failed> {
        let asked = self.capability.question.as_ref().zip(self.model);
        let (question, model) = asked.expect("only a capability with a model asks");
        check_prompt(&self.capability.config, model.config(), &prompt)?;
        let max_output_tokens = question.cap_for(prompt.size());
        self.ask(question, Prompt { max_output_tokens, ..prompt }, None)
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
            Err(reason) => Err(broken(&self.capability.config.settings, reason, &session.stderr())),
            Ok(_) => {
                Err(JobError::permanent(Code::BoxProtocol, "the box wrote on after its result")
                    .into())
            }
        }
    }
}
