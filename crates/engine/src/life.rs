//! One job's life: content into a fresh box, at most one question to the model, a checked result out.

use std::cell::{Cell, RefCell};

use ipc::boxed::Ask;
use ipc::job::{Code, Done, JobError};
use providers::Prompt;
use serde_json::Value;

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
    /// What was read, if the result quotes it.
    text: RefCell<String>,
}

impl Engine {
    pub fn run(
        &self,
        capability: &Capability,
        content: Content,
        context: Context<'_>,
        memory: &dyn Memory,
    ) -> Result<Done, Failed> {
        let key = capability.key(&content);
        if let Some(done) = key.and_then(|key| memory.recall(key)) {
            return Ok(done.reused());
        }
        let (is_reused, text) = Default::default();
        let job = Job { engine: self, capability, context, memory, key, is_reused, text };
        if let Content::Text(text) = &content {
            job.keep_for_quotes(text);
        }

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
        let done = capability.release(done, &job.text.take())?;
        Ok(if job.is_reused.get() { done.reused() } else { done })
    }
}

impl Job<'_> {
    /// The model's reply, checked.
    pub(crate) fn ask(&self, question: &Question, ask: &Ask) -> Result<Value, Failed> {
        let model = &self.engine.models[&question.model];
        check_ask(&self.capability.config, model.config(), ask)?;
        self.keep_for_quotes(&ask.user);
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
        let (reply, schema) = (asked.reply?, &question.schema);
        let checked = schema.check(&reply).and_then(|()| schema.quote(reply, user));
        let (reply, _) = checked.map_err(|cause| {
            JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"))
                .rejecting(asked.text)
        })?;
        self.memory.remember(Answer {
            key,
            reply: self.key.is_none().then(|| reply.clone()),
            model: model.config().name.clone(),
            bytes: prompt.size(),
        });
        Ok(reply)
    }

    fn keep_for_quotes(&self, text: &str) {
        if self.capability.result_schema.has_quotes() {
            self.text.replace(text.into());
        }
    }
}
