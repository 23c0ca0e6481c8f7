//! A job's one question: the stored reply if there is one, and else the model's, checked.

use std::sync::atomic::Ordering;

use ipc::job::{Code, Done, JobError};
use providers::Prompt;
use serde_json::Value;

use crate::Stop;
use crate::failure::{Failed, check_prompt};
use crate::job::Job;
use crate::memory::{Answer, Key};
use crate::release::with_quotes;

/// What fits the capability's `schema`.
pub(crate) struct Reply {
    pub(crate) value: Value,
    pub(crate) is_reused: bool,
}

impl Job<'_> {
    /// What ends the job from here on.
    pub(crate) fn stop(&self) -> &Stop {
        if self.has_asked.get() { self.context.abort } else { self.context.stop }
    }

    /// With a `result_key`, the job's whole result will be stored under that. Without one, only the
    /// reply is stored, under a key of the prompt.
    pub(crate) fn ask(&self, prompt: Prompt<'_>, result_key: Option<Key>) -> Result<Reply, Failed> {
        let asked = self.capability.question.as_ref().zip(self.model);
        let (question, model) = asked.expect("only a capability with a model asks");
        check_prompt(&self.capability.config, model.config(), &prompt)?;
        let key = result_key.unwrap_or_else(|| {
            prompt.images.iter().fold(question.key.and(prompt.system).and(prompt.user), Key::and)
        });
        if result_key.is_none()
            && let Some(stored) = self.recall(key)
        {
            return Ok(Reply { value: stored.result, is_reused: true });
        }

        let prompt = Prompt { max_output_tokens: question.max_output_tokens, ..prompt };
        self.asking.fetch_add(1, Ordering::SeqCst);
        self.has_asked.set(true);
        let asked = model.ask(self.keep, &question.format, &prompt, self.context);
        let (reply, schema) = (asked.reply?, &question.schema);
        let checked = schema.check(&reply).and_then(|()| with_quotes(schema, reply, prompt.user));
        let (value, _) = checked.map_err(|cause| {
            JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"))
                .rejecting(asked.text)
        })?;
        if self.memory.keeps_answers() {
            self.memory.remember(Answer {
                key,
                reply: result_key.is_none().then(|| value.clone()),
                model: model.config().name.clone(),
                author: model.loaded.author_of(&asked.body, self.keep, self.stop()),
                bytes: prompt.size(),
            });
        }
        Ok(Reply { value, is_reused: false })
    }

    pub(crate) fn recall(&self, key: Key) -> Option<Done> {
        let is_current = |author: Option<&str>| {
            self.model.is_some_and(|model| model.loaded.is(author, self.keep, self.context.stop))
        };
        self.memory.recall(key, &is_current)
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.asking.fetch_sub(self.has_asked.get().into(), Ordering::SeqCst);
    }
}
