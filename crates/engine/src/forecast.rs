//! What is known of a job's cost before it runs.

use config::{Kind, MicroUsd};
use document::Document;
use ipc::reader::MAX_IMAGES;
use providers::Prompt;
use serde_json::json;

use crate::capability::Capability;
use crate::memory::{Key, Recognitions};
use crate::model::Model;
use crate::parts::plan::{Part, Plan, Planner};
use crate::question::Question;
use crate::read::Detail;
use crate::{Content, Engine, Scope, Stop};

#[derive(Default)]
pub struct Forecast {
    /// Under which its whole result may be stored.
    pub key: Option<Key>,
    /// None for a job that would fail unasked.
    pub requests: Vec<Foreseen>,
}

/// One request of a job.
#[derive(Default)]
pub struct Foreseen {
    /// The prompt's size. `None` if only a program of the operator's could tell.
    pub bytes: Option<u64>,
    /// A high guess at what the lists of its reply take.
    pub list_tokens: u64,
    pub worst: MicroUsd,
    /// For a part of a long document: under which its reply may be stored.
    pub part_key: Option<Key>,
}

impl Capability {
    /// The key of the result for this text, as the model gets it. With a program or a reader of the
    /// operator's there is none, since that may have changed: only its question is looked up.
    pub(crate) fn key(&self, text: &str, images: &[String]) -> Option<Key> {
        let Self { config, question, .. } = self;
        let question = question.as_ref().filter(|_| config.kind == Kind::BuiltIn)?;
        // Stored answers have this very list in their keys.
        let setting =
            json!([self.result_schema.without_derived(), config.prompt, config.is_sealed, null]);
        Some(images.iter().fold(question.key.and(setting.to_string()).and(text), Key::and))
    }

    /// The key of plain text. A document has one only once it is read, and a result that is to be
    /// reviewed must go the whole way.
    pub fn key_of_content(&self, content: &Content) -> Option<Key> {
        let is_reviewed = self.wants_evidence(content) || !self.rules.is_empty();
        match content {
            Content::Text(text) if !self.reads(content) && !is_reviewed => self.key(text, &[]),
            _ => None,
        }
    }
}

impl Engine {
    /// The smallest reservation that any job of this capability needs, if it has a model.
    pub fn least_reservation(&self, name: &str) -> Option<MicroUsd> {
        let capability = self.capabilities.get(name)?;
        let system = if capability.config.kind.is_program() { "" } else { capability.prompt() };
        let (question, model) = capability.question.as_ref().zip(self.model_of(capability))?;
        let max_output_tokens = question.cap_for(0);
        let prompt = Prompt { system, max_output_tokens, ..Prompt::default() };
        Some(model.reservation(model.prepare(&question.format, &prompt).1))
    }

    /// It reads a document, in a box.
    pub fn forecast(
        &self,
        name: &str,
        (content, scope): (Content, Scope),
        stored: &dyn Recognitions,
        stop: &Stop,
    ) -> Forecast {
        let capability = &self.capabilities[name];
        let Some((question, model)) = capability.question.as_ref().zip(self.model_of(capability))
        else {
            return Forecast::default();
        };
        if capability.config.kind.is_program() {
            let worst = *capability.dearest.get_or_init(|| dearest(capability, question, model));
            return Forecast {
                key: None,
                requests: vec![Foreseen { worst, ..Foreseen::default() }],
            };
        }
        let max_parts = scope.max_parts(capability);
        let is_plain = !capability.reads(&content) && scope.pages.is_none();
        let document = &match content {
            Content::Text(text) if is_plain => Document::plain(text),
            _ => {
                let read = self.read_for(name, content, (scope.pages, Detail::Pages), stored, stop);
                read.unwrap_or_default()
            }
        };
        let foresee = |question: &Question, part: &Part| Foreseen {
            bytes: Some(part.prompt().size()),
            list_tokens: part.list_tokens,
            worst: model.worst_case(question, part.prompt()),
            part_key: None,
        };
        let planner = Planner { capability, model, document, max_parts };
        let requests = match planner.plan(|need| model.context(need, &self.keep, stop)) {
            Ok(Plan::Whole(whole)) => vec![foresee(question, &whole)],
            Ok(Plan::Parts(parts)) => {
                let question = capability.part_question(model).expect("the plan rests on it");
                let part_key = |part: &Part| Some(question.key_of(&part.prompt()));
                let of_part =
                    |part| Foreseen { part_key: part_key(part), ..foresee(question, part) };
                parts.iter().map(of_part).collect()
            }
            Err(_) => Vec::new(),
        };
        let Document { text, images, .. } = document;
        Forecast { key: capability.key(text, images).filter(|_| !text.is_empty()), requests }
    }
}

/// The worst case of all that a program may ask.
fn dearest(capability: &Capability, question: &Question, model: &Model) -> MicroUsd {
    let prompt = Prompt {
        system: &"x".repeat(capability.config.max_input as usize),
        images: &vec![String::new(); if capability.vision { MAX_IMAGES } else { 0 }],
        max_output_tokens: question.cap_for(u64::MAX),
        ..Prompt::default()
    };
    model.worst_case(question, prompt)
}
