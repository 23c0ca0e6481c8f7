//! One job's life: its document is read in a box, the model is asked once, and only a checked result comes out.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

use document::Document;
use ipc::job::{Done, Notes};
use providers::Prompt;

use crate::boxes::Boxes;
use crate::capability::Capability;
use crate::failure::Failed;
use crate::memory::{Key, Memory};
use crate::model::{Context, Model};
use crate::read::{self, Detail};
use crate::{Content, Engine, Keep};

/// What a job works on. It outlasts a turn, so a document is read once however often it is refused.
pub struct Input {
    form: Form,
    /// Under which its whole result is stored, once that is known.
    key: Option<Key>,
}

enum Form {
    Content(Content),
    Read(Document),
}

impl Input {
    /// `key` is what [`Capability::key_of_content`] gave, if it was asked.
    pub fn new(content: Content, key: Option<Key>) -> Self {
        Self { form: Form::Content(content), key }
    }
}

/// One turn of one job, with all that it may use.
pub(crate) struct Job<'a> {
    pub(crate) capability: &'a Capability,
    pub(crate) model: Option<&'a Model>,
    pub(crate) boxes: &'a dyn Boxes,
    pub(crate) keep: &'a dyn Keep,
    pub(crate) memory: &'a dyn Memory,
    pub(crate) context: Context<'a>,
    /// Counts the jobs that have asked and have not ended.
    pub(crate) asking: &'a AtomicUsize,
    pub(crate) has_asked: Cell<bool>,
}

impl Engine {
    pub fn run(
        &self,
        capability: &Capability,
        input: &mut Input,
        context: Context<'_>,
        memory: &dyn Memory,
    ) -> Result<Done, Failed> {
        let job = Job {
            capability,
            model: self.model_of(capability),
            boxes: &self.boxes(),
            keep: &self.keep,
            memory,
            context,
            asking: &self.asking,
            has_asked: Cell::new(false),
        };
        match &input.form {
            Form::Content(content) if capability.config.kind.is_program() => {
                job.run_program(content)
            }
            _ => job.extract(input),
        }
    }
}

impl Job<'_> {
    /// The way of a document.
    pub(crate) fn extract(&self, input: &mut Input) -> Result<Done, Failed> {
        let (document, key) = self.read(input)?;
        let read = document.summary();
        if let Some(stored) = key.and_then(|key| self.recall(key)) {
            return Ok(Done { notes: Notes { read, reused: true, ..stored.notes }, ..stored });
        }
        let reply = self.ask(self.prompt(document), key)?;
        let checked = self.capability.check(reply.value)?;
        let located = self.capability.locate(checked, document)?;
        let notes = Notes { read, reused: reply.is_reused, ..Notes::default() };
        Ok(self.capability.release(located, notes)?)
    }

    /// The way of content that a program of the operator's works on.
    fn run_program(&self, content: &Content) -> Result<Done, Failed> {
        let talk = self.converse(content)?;
        let checked = self.capability.check(talk.result)?;
        let located = self.capability.locate(checked, &Document::plain(talk.text))?;
        let notes = Notes { reused: talk.is_reused, ..Notes::default() };
        Ok(self.capability.release(located, notes)?)
    }

    /// A reader's box has ended before the model is asked. Plain text needs none.
    fn read<'i>(&self, input: &'i mut Input) -> Result<(&'i Document, Option<Key>), Failed> {
        let Self { capability, model, boxes, context, .. } = *self;
        if let Form::Content(content) = &mut input.form {
            let is_plain = !capability.reads(content);
            let document = match content {
                Content::Text(text) if is_plain => Document::plain(std::mem::take(text)),
                _ => read::read(
                    boxes,
                    capability,
                    model,
                    content,
                    Detail::Pages,
                    self.memory,
                    context.stop,
                )?,
            };
            input.key = input.key.or_else(|| capability.key(&document.text, &document.images));
            input.form = Form::Read(document);
        }
        let Form::Read(document) = &input.form else { unreachable!("it has just been read") };
        Ok((document, input.key))
    }

    fn prompt<'p>(&'p self, document: &'p Document) -> Prompt<'p> {
        let system = self.capability.prompt();
        Prompt { system, user: &document.text, images: &document.images, ..Prompt::default() }
    }
}
