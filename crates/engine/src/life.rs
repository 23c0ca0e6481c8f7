//! One job's life: content into a fresh box, at most one question to the model, a checked result out.

use std::cell::Cell;

use ipc::boxed::Ask;
use ipc::job::{Code, Done, JobError};
use providers::Prompt;
use serde_json::Value;
use untrusted::Untrusted;

use crate::capability::{Capability, Question};
use crate::failure::{Failed, check_ask};
use crate::memory::{Answer, Key, Memory};
use crate::model::Context;
use crate::{Content, Engine, read};

pub(crate) struct Job<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) capability: &'a Capability,
    pub(crate) context: Context<'a>,
    memory: &'a dyn Memory,
    /// Set if the whole result can be stored, and not only the reply.
    key: Option<Key>,
    is_reused: Cell<bool>,
}

impl Engine {
    pub fn run(
        &self,
        name: &str,
        content: Content,
        context: Context<'_>,
        memory: &dyn Memory,
    ) -> Result<Done, Failed> {
        let capability = self.capabilities.get(name).ok_or_else(|| {
            JobError::permanent(
                Code::CapabilityNotAllowed,
                format!("there is no capability {name}"),
            )
        })?;
        let key = self.key(name, &content);
        if let Some(done) = key.and_then(|key| memory.recall(key)) {
            return Ok(done.reused());
        }
        let job = Job { engine: self, capability, context, memory, key, is_reused: false.into() };

        let mut done = Done::default();
        done.result = match capability.question.as_ref().filter(|_| capability.reads(&content)) {
            // A reader's box has ended before the model is asked.
            Some(question) => {
                let document = self.read(capability, content, context.stop)?;
                done.notes.extend(read::notes(&document));
                let system = capability.prompt().into();
                job.ask(question, &Ask { system, user: document.text, images: document.images })?
            }
            None => job.converse(content)?,
        };
        job.check(&done.result)?;
        Ok(if job.is_reused.get() { done.reused() } else { done })
    }
}

impl Job<'_> {
    /// The model's reply, checked.
    pub(crate) fn ask(&self, question: &Question, ask: &Ask) -> Result<Value, Failed> {
        let model = &self.engine.models[&question.model];
        check_ask(&self.capability.config, model.config(), ask)?;
        let parts = [&ask.system, &ask.user].into_iter().chain(&ask.images);
        let key = self.key.unwrap_or_else(|| parts.fold(question.key, Key::and));
        if let Some(stored) = self.key.is_none().then(|| self.memory.recall(key)).flatten() {
            self.is_reused.set(true);
            return Ok(stored.result);
        }

        let Ask { system, user, images } = ask;
        let max_output_tokens = question.max_output_tokens;
        let prompt = Prompt { system, user, images, max_output_tokens, ..Prompt::default() };
        let asked = model.ask(&self.engine.keep, &question.format, &prompt, self.context);
        let reply = asked.reply?;
        if let Some(cause) = question.schema.check(&reply).err() {
            let error = JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"));
            return Err(error.rejecting(asked.text).into());
        }
        self.memory.remember(Answer {
            key,
            reply: self.key.is_none().then(|| reply.clone()),
            model: model.config().name.clone(),
            bytes: prompt.size(),
        });
        Ok(reply)
    }

    fn check(&self, result: &Value) -> Result<(), JobError> {
        let schema = self.capability.result_schema.as_ref();
        schema.map_or(Ok(()), |schema| schema.check(result)).map_err(|cause| {
            JobError::permanent(Code::ResultInvalid, format!("the result {cause}"))
                .rejecting(Untrusted::new(result.to_string()))
        })
    }
}
