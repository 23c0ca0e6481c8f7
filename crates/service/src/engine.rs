//! One job's life: content into a fresh box, at most one question to the model, a checked result out.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use config::units::{format_duration, format_size};
use config::{Backend, Config, MicroUsd};
use ipc::boxed::{Ask, BUILTIN_ERRORS, FromBox, ToBox};
use ipc::job::{Code, JobError};
use ipc::supervisor::BoxEnd;
use providers::{Format, Prompt};
use schema::Schema;
use serde_json::Value;
use untrusted::Untrusted;

use crate::job::{BASE64, Content, json_limit};
use crate::meter::Meter;
use crate::model::{Model, interrupted};
use crate::session::{Break, Session};
use crate::spare::Spare;
use crate::{Keep, Stop, Supervisor};

/// How long a program may take to exit after its result, before it is killed and the result stands.
const EXIT_GRACE: Duration = Duration::from_secs(1);

const KILLED: i32 = 137;

pub struct Engine {
    pub supervisor: Supervisor,
    pub keep: Keep,
    pub stop: Stop,
    capabilities: BTreeMap<String, Capability>,
    models: BTreeMap<String, Model>,
}

struct Capability {
    config: config::Capability,
    question: Option<Question>,
    result_schema: Option<Schema>,
    spare: Option<Spare>,
}

struct Question {
    model: String,
    format: Format,
    schema: Schema,
}

/// How a job failed.
pub(crate) struct Failed {
    pub(crate) error: JobError,
    pub(crate) blame: Blame,
}

pub(crate) enum Blame {
    Job,
    /// This model is out of service and billed nothing, so the job could wait and run again.
    Model {
        name: String,
        cause: String,
        is_doubtful: bool,
    },
    /// The capability's box could not start, so the job could wait too.
    Box,
    /// The provider failed, and may have billed for it.
    BilledOutage {
        cause: String,
    },
}

impl From<JobError> for Failed {
    fn from(error: JobError) -> Self {
        Self { error, blame: Blame::Job }
    }
}

impl Engine {
    pub fn new(
        config: &Config,
        supervisor: Supervisor,
        keep: Keep,
        stop: Stop,
    ) -> Result<Self, String> {
        let mut capabilities = BTreeMap::new();
        for (name, capability) in &config.capabilities {
            let model =
                capability.model.as_ref().and_then(|model| config.models.get_key_value(model));
            let question = model.zip(capability.schema.as_ref()).map(|((name, model), schema)| {
                let (format, schema) = (Format::json(model.api, schema), Schema::compile(schema)?);
                Ok::<_, String>(Question { model: name.clone(), format, schema })
            });
            let result_schema =
                capability.result_schema.as_ref().map(Schema::compile).transpose()?;
            // A container may take longer to start than a spare is kept.
            let has_spare = capability.command.is_none() && config.backend != Backend::Podman;
            let prepared = Capability {
                spare: has_spare.then(Spare::default),
                config: capability.clone(),
                question: question.transpose()?,
                result_schema,
            };
            capabilities.insert(name.clone(), prepared);
        }
        let models = config
            .models
            .iter()
            .map(|(name, model)| (name.clone(), Model::new(name, model)))
            .collect();
        Ok(Self { supervisor, keep, stop, capabilities, models })
    }

    pub fn paused_models(&self) -> impl Iterator<Item = &String> {
        self.models.iter().filter(|(_, model)| model.is_paused()).map(|(name, _)| name)
    }

    pub(crate) fn resume_models(&self) {
        self.models.values().for_each(Model::resume);
    }

    /// The smallest reservation that any job of this capability needs, if it has a model.
    pub(crate) fn least_reservation(&self, name: &str) -> Option<MicroUsd> {
        let Capability { config, question, .. } = self.capabilities.get(name)?;
        let question = question.as_ref()?;
        let system =
            config.prompt.as_deref().filter(|_| config.command.is_none()).unwrap_or_default();
        let prompt = Prompt { system, user: "", max_output_tokens: config.max_output_tokens };
        Some(self.models[&question.model].prepare(&question.format, &prompt).1)
    }

    pub(crate) fn capability(&self, name: &str) -> Result<&config::Capability, JobError> {
        self.prepared(name).map(|capability| &capability.config)
    }

    fn prepared(&self, name: &str) -> Result<&Capability, JobError> {
        let unknown = || {
            JobError::permanent(
                Code::CapabilityNotAllowed,
                format!("there is no capability {name}"),
            )
        };
        self.capabilities.get(name).ok_or_else(unknown)
    }

    pub(crate) fn run(
        &self,
        name: &str,
        content: Content,
        meter: &impl Meter,
    ) -> Result<Value, Failed> {
        let capability = self.prepared(name)?;
        let config = &capability.config;
        if config.command.is_none() {
            // The built-in program only passes the content on, so its `ask` is judged here and now.
            let least = match &content {
                Content::Text(text) => text.len(),
                Content::Bytes(bytes) if bytes.len() as u64 / 4 > config.max_input => {
                    bytes.len() / 4
                }
                Content::Bytes(_) => 0,
            };
            check_input(config, least + config.prompt.as_ref().map_or(0, String::len))?;
        }
        // `max_input` bounds an ask, and the token cap a reply. Neither counts towards `output`.
        let for_the_ask = capability.question.as_ref().map_or(0, |_| json_limit(config.max_input));
        let output = config.settings.output + for_the_ask;
        let start = || Session::start(&self.supervisor, name, config.settings.time, output);
        let spare = capability.spare.as_ref().and_then(Spare::take);
        let mut session =
            spare.map_or_else(start, Ok).map_err(|error| broken(config, error.into(), ""))?;
        session.output_left = output;
        session.send(&match content {
            Content::Text(text) => ToBox::Content(text),
            Content::Bytes(bytes) => ToBox::ContentBase64(BASE64.encode(bytes)),
        });

        let mut question = capability.question.as_ref();
        loop {
            // With no question left, nothing more will be sent, so a program may read to the end.
            let line = session.line(question.is_none(), &self.stop);
            let line = line.map_err(|reason| broken(config, reason, &session.stderr()))?;
            let error = match FromBox::parse(&line) {
                Ok(FromBox::Result(_))
                    if question.is_some() && session.output_left < for_the_ask =>
                {
                    broken(config, Break::Output, "").error
                }
                Ok(FromBox::Result(result)) => {
                    let outcome = self.conclude(capability, session, result);
                    capability.spare.iter().for_each(|spare| spare.refill(|| start().ok()));
                    return outcome;
                }
                Ok(FromBox::Ask(ask)) => match question.take() {
                    Some(question) => {
                        let (reply, bytes) = self.ask(config, question, &ask, meter)?;
                        session.output_left =
                            session.output_left.min(config.settings.output) + json_limit(bytes);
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

    /// The reply, and its size.
    fn ask(
        &self,
        config: &config::Capability,
        question: &Question,
        ask: &Ask,
        meter: &impl Meter,
    ) -> Result<(Value, u64), Failed> {
        check_input(config, ask.system.len() + ask.user.len())?;
        check_text(&ask.user)?;
        let prompt = Prompt {
            system: &ask.system,
            user: &ask.user,
            max_output_tokens: config.max_output_tokens,
        };
        let asked = self.models[&question.model].ask(
            &self.keep,
            meter,
            &question.format,
            &prompt,
            &self.stop,
        );
        let reply = asked.reply.map_err(|error| {
            // A provider's own words may quote the prompt, and this goes to the log.
            let cause = asked.status.map_or_else(|| error.in_full(), |_| error.message.clone());
            let blame = match error.code {
                _ if asked.outage => Blame::Model {
                    name: question.model.clone(),
                    cause,
                    is_doubtful: asked.status == Some(403),
                },
                Code::ProviderError if asked.charge.is_some() => {
                    Blame::BilledOutage { cause: format!("the model {} fails", question.model) }
                }
                _ => Blame::Job,
            };
            Failed { error, blame }
        })?;
        match question.schema.check(&reply).err() {
            Some(cause) => {
                Err(JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"))
                    .rejecting(asked.text)
                    .into())
            }
            None => Ok((reply, asked.text.raw().len() as u64)),
        }
    }

    fn conclude(
        &self,
        capability: &Capability,
        mut session: Session,
        result: Value,
    ) -> Result<Value, Failed> {
        session.time_left = EXIT_GRACE;
        // The program may have ended while its container was still being taken down.
        let end = session.line(true, &self.stop).map_err(|reason| match (reason, session.kill()) {
            (Break::Time, end) if end != BoxEnd::Exited(KILLED) => Break::Ended(end),
            (reason, _) => reason,
        });
        match end {
            Err(Break::Ended(BoxEnd::Exited(0)) | Break::Time | Break::Stopped) => {}
            Err(reason) => return Err(broken(&capability.config, reason, &session.stderr())),
            Ok(_) => {
                return Err(JobError::permanent(
                    Code::BoxProtocol,
                    "the box wrote on after its result",
                )
                .into());
            }
        }
        match capability.result_schema.as_ref().and_then(|schema| schema.check(&result).err()) {
            Some(cause) => {
                Err(JobError::permanent(Code::ResultInvalid, format!("the result {cause}"))
                    .rejecting(Untrusted::new(result.to_string()))
                    .into())
            }
            None => Ok(result),
        }
    }
}

/// A program's `error` passes only if the operator has listed that very text.
fn reported(config: &config::Capability, text: &Untrusted) -> JobError {
    let own = BUILTIN_ERRORS.iter().copied().filter(|_| config.command.is_none());
    match config.errors.iter().map(String::as_str).chain(own).find(|it| *it == text.raw()) {
        Some(listed) => JobError::permanent(Code::BoxFailed, listed),
        None => JobError::permanent(Code::BoxFailed, "the program reported an error")
            .because(text.raw()),
    }
}

/// Refuses what would be billed and could only get a made-up answer.
fn check_text(user: &str) -> Result<(), JobError> {
    // Every other byte of Latin, Greek, Cyrillic, Hebrew and Arabic in UTF-16.
    let high_bytes = user.bytes().filter(|byte| matches!(byte, 0 | 3..=6)).count();
    if user.trim().is_empty() {
        Err(JobError::permanent(Code::BoxFailed, "the content is empty"))
    } else if high_bytes * 4 >= user.len() {
        let message =
            "the content is not text: it is binary, or UTF-16 without a BOM; save it as UTF-8";
        Err(JobError::permanent(Code::BoxFailed, message))
    } else {
        Ok(())
    }
}

fn check_input(config: &config::Capability, bytes: usize) -> Result<(), JobError> {
    if bytes as u64 <= config.max_input {
        return Ok(());
    }
    let message = format!(
        "the prompt has {bytes} bytes, more than max_input ({})",
        format_size(config.max_input)
    );
    Err(JobError::permanent(Code::InputTooLarge, message))
}

fn broken(config: &config::Capability, reason: Break, stderr: &str) -> Failed {
    let settings = &config.settings;
    let passed = |code, what: &str, limit: String| {
        JobError::permanent(code, format!("the box passed its {what} limit of {limit}"))
    };
    match reason {
        Break::Stopped => interrupted(),
        Break::Time | Break::Ended(BoxEnd::OutOfTime) => {
            passed(Code::BoxTime, "time", format_duration(settings.time))
        }
        Break::Output => passed(Code::BoxOutput, "output", format_size(settings.output)),
        Break::Ended(BoxEnd::OutOfMemory) => {
            passed(Code::BoxMemory, "memory", format_size(settings.memory))
        }
        Break::Ended(BoxEnd::Exited(0)) => {
            JobError::permanent(Code::BoxProtocol, "the program ended without a result")
                .because(stderr)
        }
        Break::Ended(BoxEnd::Exited(status)) => {
            JobError::permanent(Code::BoxFailed, format!("the program ended with status {status}"))
                .because(stderr)
        }
        Break::Ended(BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause)) => {
            return Failed {
                error: JobError::permanent(Code::BoxFailed, cause),
                blame: Blame::Box,
            };
        }
        Break::Ended(BoxEnd::NotLocked(cause)) => {
            return Failed {
                error: JobError::transient(Code::BoxFailed, cause).because(stderr),
                blame: Blame::Box,
            };
        }
    }
    .into()
}
