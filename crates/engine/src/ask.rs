//! One question of a job: the stored reply if there is one, and else the model's, checked.

use std::sync::atomic::Ordering;

use ipc::job::{Code, Done, JobError};
use providers::Prompt;
use serde_json::Value;

use crate::Stop;
use crate::failure::Failed;
use crate::job::Job;
use crate::memory::{Answer, Key};
use crate::question::Question;
use crate::release::with_quotes;

/// What fits the question's schema.
pub struct Reply {
    pub value: Value,
    pub is_reused: bool,
}

impl Job<'_> {
    /// What ends the job from here on.
    pub(crate) fn stop(&self) -> &Stop {
        if self.has_asked.get() { self.context.abort } else { self.context.stop }
    }

    pub(crate) fn note_asking(&self) {
        self.asking.fetch_add((!self.has_asked.replace(true)).into(), Ordering::SeqCst);
    }

    /// With a `result_key`, the job's whole result will be stored under that. Without one, only the
    /// reply is stored, under a key of the prompt.
    pub(crate) fn ask(
        &self,
        question: &Question,
        prompt: Prompt<'_>,
        result_key: Option<Key>,
    ) -> Result<Reply, Failed> {
        let model = self.model.expect("only a capability with a model asks");
        let key = result_key.unwrap_or_else(|| question.key_of(&prompt));
        if result_key.is_none()
            && let Some(stored) = self.recall(key)
        {
            return Ok(Reply { value: stored.result, is_reused: true });
        }

        self.note_asking();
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
                question: self.capability.question_key().unwrap_or(question.key),
                charge: asked.charge.unwrap_or_default(),
                model: model.config().name.clone(),
                author: model.loaded.author_of(&asked.body, self.keep, self.stop()),
                bytes: prompt.size(),
            });
        }
        Ok(Reply { value, is_reused: false })
    }

    pub(crate) fn recall(&self, key: Key) -> Option<Done> {
        self.memory.recall(key, &|author| self.has_loaded(author))
    }

    /// Whether the server still has the model that gave a stored answer.
    pub(crate) fn has_loaded(&self, author: Option<&str>) -> bool {
        self.model.is_some_and(|model| model.loaded.is(author, self.keep, self.context.stop))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.asking.fetch_sub(self.has_asked.get().into(), Ordering::SeqCst);
    }
}
