//! One job's life: content into a fresh box, at most one question to the model, a checked result out.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use config::Config;
use ipc::boxed::{Ask, FromBox, ToBox};
use ipc::job::{Code, Done, JobError};
use ipc::supervisor::BoxEnd;
use providers::Prompt;
use serde_json::Value;
use untrusted::Untrusted;

use crate::capability::{Capability, Question};
use crate::content::{BASE64, Content, json_limit};
use crate::failure::{Failed, broken, check_input, check_text, reported};
use crate::keep::Keep;
use crate::memory::{Answer, Memory};
use crate::model::{Context, Model};
use crate::session::{Break, Session};
use crate::spare::Spare;
use crate::stop::Stop;
use crate::supervisor::Supervisor;

/// How long a program may take to exit after its result, before it is killed and the result stands.
const EXIT_GRACE: Duration = Duration::from_secs(1);

const KILLED: i32 = 137;

pub struct Engine {
    pub supervisor: Supervisor,
    pub keep: Keep,
    pub(crate) capabilities: BTreeMap<String, Capability>,
    pub(crate) models: BTreeMap<String, Model>,
}

impl Engine {
    pub fn new(
        config: &Config,
        supervisor: Supervisor,
        keep: Keep,
    ) -> Result<Self, schema::Refused> {
        let capabilities = config
            .capabilities
            .iter()
            .map(|(name, capability)| Ok((name.clone(), Capability::new(config, capability)?)))
            .collect::<Result<_, _>>()?;
        let models = config
            .models
            .iter()
            .map(|(name, model)| (name.clone(), Model::new(name, model)))
            .collect();
        Ok(Self { supervisor, keep, capabilities, models })
    }

    /// Starts a box for a capability's first job, if it is one whose boxes may wait.
    pub fn start_ahead(&self, name: &str) {
        if let Some(Capability { config, spare: Some(spare), .. }) = self.capabilities.get(name) {
            let config::BoxSettings { time, output, .. } = config.settings;
            spare.expect_job(|| Session::start(&self.supervisor, name, time, output).ok());
        }
    }

    /// More than one job is coming, so even the first may have the capability's prompt cached.
    pub fn expect_batch(&self, name: &str) {
        if let Some(Capability { config, question: Some(it), .. }) = self.capabilities.get(name) {
            self.models[&it.model].repeats(&it.format, config.prompt.as_deref().unwrap_or(""));
        }
    }

    pub fn paused_models(&self) -> impl Iterator<Item = &String> {
        self.models.iter().filter(|(_, model)| model.is_paused()).map(|(name, _)| name)
    }

    pub fn resume_models(&self) {
        self.models.values().for_each(Model::resume);
    }

    /// The paths of the result's fields, as the columns of a table.
    pub fn columns(&self, name: &str) -> Vec<Vec<String>> {
        let schema = self.capabilities.get(name).and_then(|it| it.result_schema.as_ref());
        schema.map_or_else(|| vec![Vec::new()], schema::Schema::columns)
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

    pub fn run(
        &self,
        name: &str,
        content: Content,
        context: Context<'_>,
        memory: &dyn Memory,
    ) -> Result<Done, Failed> {
        let capability = self.prepared(name)?;
        let key = self.key(name, &content);
        if let Some(done) = key.and_then(|key| memory.recall(key)) {
            return Ok(done.reused());
        }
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

        let (mut question, mut is_reused) = (capability.question.as_ref(), false);
        loop {
            // With no question left, nothing more will be sent, so a program may read to the end.
            let line = session.line(question.is_none(), context.stop);
            let line = line.map_err(|reason| broken(config, reason, &session.stderr()))?;
            let error = match FromBox::parse(&line) {
                Ok(FromBox::Result(_))
                    if question.is_some() && session.output_left < for_the_ask =>
                {
                    broken(config, Break::Output, "").error
                }
                Ok(FromBox::Result(result)) => {
                    let outcome = self.conclude(capability, session, result, context.stop);
                    capability.spare.iter().for_each(|spare| spare.refill(|| start().ok()));
                    return outcome
                        .map(Done::from)
                        .map(|it| if is_reused { it.reused() } else { it });
                }
                Ok(FromBox::Ask(ask)) => match question.take() {
                    Some(question) => {
                        let asked = question.key.and(&ask.system).and(&ask.user);
                        let stored = key.is_none().then(|| memory.recall(asked)).flatten();
                        is_reused = stored.is_some();
                        let reply = match stored {
                            Some(done) => done.result,
                            None => {
                                let reply = self.ask(config, question, &ask, context)?;
                                memory.remember(Answer {
                                    key: key.unwrap_or(asked),
                                    reply: key.is_none().then(|| reply.clone()),
                                    model: self.models[&question.model].config().name.clone(),
                                    bytes: (ask.system.len() + ask.user.len()) as u64,
                                });
                                reply
                            }
                        };
                        let bytes = reply.to_string().len() as u64;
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

    fn ask(
        &self,
        config: &config::Capability,
        question: &Question,
        ask: &Ask,
        context: Context<'_>,
    ) -> Result<Value, Failed> {
        check_input(config, ask.system.len() + ask.user.len())?;
        check_text(&ask.user)?;
        let prompt = Prompt {
            system: &ask.system,
            user: &ask.user,
            max_output_tokens: question.max_output_tokens,
            ..Prompt::default()
        };
        let asked =
            self.models[&question.model].ask(&self.keep, &question.format, &prompt, context);
        let reply = asked.reply?;
        match question.schema.check(&reply).err() {
            Some(cause) => {
                Err(JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"))
                    .rejecting(asked.text)
                    .into())
            }
            None => Ok(reply),
        }
    }

    fn conclude(
        &self,
        capability: &Capability,
        mut session: Session,
        result: Value,
        stop: &Stop,
    ) -> Result<Value, Failed> {
        session.time_left = EXIT_GRACE;
        // The program may have ended while its container was still being taken down.
        let end = session.line(true, stop).map_err(|reason| match (reason, session.kill()) {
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
