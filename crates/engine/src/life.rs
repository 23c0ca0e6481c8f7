//! One job's life: content into a fresh box, at most one question to the model, a checked result out.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering;

use document::{Document, Span};
use ipc::boxed::Ask;
use ipc::job::{Code, Done, JobError};
use providers::Prompt;
use serde_json::{Map, Value};

use crate::capability::{Capability, Question};
use crate::failure::{Failed, check_ask};
use crate::memory::{Answer, Key, Memory};
use crate::model::Context;
use crate::{Content, Engine, Stop, read};

/// What a job works on. It outlasts a turn, so a document is read once however often it is refused.
pub enum Input {
    Content(Content),
    Read { ask: Ask, spans: Vec<Span>, notes: Map<String, Value> },
}

pub(crate) struct Job<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) capability: &'a Capability,
    context: Context<'a>,
    memory: &'a dyn Memory,
    /// Set if the whole result can be stored, and not only the reply.
    key: Option<Key>,
    has_asked: Cell<bool>,
    is_reused: Cell<bool>,
    /// What was read, if the result quotes it.
    text: RefCell<String>,
}

impl Engine {
    pub fn run(
        &self,
        capability: &Capability,
        input: &mut Input,
        context: Context<'_>,
        memory: &dyn Memory,
    ) -> Result<Done, Failed> {
        // A reader's box has ended before the model is asked.
        if let Input::Content(content) = input
            && capability.reads(content)
        {
            let document = self.read(capability, content, read::Detail::Pages, context.stop)?;
            let notes = read::notes(&document).into_iter().collect();
            let system = capability.prompt().into();
            let ask = Ask { system, user: document.text, images: document.images };
            *input = Input::Read { ask, spans: document.spans, notes };
        }

        let (key, notes) = match &*input {
            Input::Content(content) => (capability.key_of_content(content), Map::new()),
            Input::Read { ask, notes, .. } => {
                (capability.key(&ask.user, &ask.images), notes.clone())
            }
        };
        let mut done = Done { notes, ..Done::default() };
        let (has_asked, is_reused, text) = Default::default();
        let job =
            Job { engine: self, capability, context, memory, key, has_asked, is_reused, text };
        if let Some(stored) = key.and_then(|key| job.recall(key)) {
            done.result = stored.result;
            done.notes.extend(stored.notes);
            return Ok(done.reused());
        }

        done.result = match &*input {
            Input::Content(content) => {
                if let Content::Text(text) = content {
                    job.keep_for_quotes(text);
                }
                job.converse(content)?
            }
            Input::Read { ask, .. } => {
                let question = capability.question.as_ref();
                job.ask(question.expect("a capability without a program has a model"), ask)?
            }
        };
        let mut quoted = Document::plain(job.text.take());
        if let Input::Read { spans, .. } = input {
            quoted.spans.clone_from(spans);
        }
        let done = capability.release(done, &quoted)?;
        Ok(if job.is_reused.get() { done.reused() } else { done })
    }
}

impl Job<'_> {
    /// What ends the job from here on.
    pub(crate) fn stop(&self) -> &Stop {
        if self.has_asked.get() { self.context.abort } else { self.context.stop }
    }

    /// The model's reply, checked.
    pub(crate) fn ask(&self, question: &Question, ask: &Ask) -> Result<Value, Failed> {
        let Engine { keep, models, asking, .. } = self.engine;
        let model = &models[&question.model];
        check_ask(&self.capability.config, model.config(), ask)?;
        self.keep_for_quotes(&ask.user);
        let parts = [&ask.system, &ask.user].into_iter().chain(&ask.images);
        let key = self.key.unwrap_or_else(|| parts.fold(question.key, Key::and));
        if let Some(stored) = self.key.is_none().then(|| self.recall(key)).flatten() {
            self.is_reused.set(true);
            return Ok(stored.result);
        }

        let Ask { system, user, images } = ask;
        let max_output_tokens = question.max_output_tokens;
        let prompt = Prompt { system, user, images, max_output_tokens, ..Prompt::default() };
        asking.fetch_add(1, Ordering::SeqCst);
        self.has_asked.set(true);
        let asked = model.ask(keep, &question.format, &prompt, self.context);
        let (reply, schema) = (asked.reply?, &question.schema);
        let checked = schema.check(&reply).and_then(|()| schema.quote(reply, user));
        let (reply, _) = checked.map_err(|cause| {
            JobError::transient(Code::ReplyInvalid, format!("the reply {cause}"))
                .rejecting(asked.text)
        })?;
        if self.memory.keeps_answers() {
            self.memory.remember(Answer {
                key,
                reply: self.key.is_none().then(|| reply.clone()),
                model: model.config().name.clone(),
                author: model.loaded.author_of(&asked.body, keep, self.stop()),
                bytes: prompt.size(),
            });
        }
        Ok(reply)
    }

    fn recall(&self, key: Key) -> Option<Done> {
        let Self { engine, capability, context, .. } = self;
        self.memory.recall(key, &|author| engine.has_loaded(capability, author, context.stop))
    }

    fn keep_for_quotes(&self, text: &str) {
        if self.capability.result_schema.has_quotes() {
            self.text.replace(text.into());
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.engine.asking.fetch_sub(self.has_asked.get().into(), Ordering::SeqCst);
    }
}
