//! What is known of a job's cost before it runs.

use config::{Kind, MicroUsd};
use document::Document;
use ipc::reader::MAX_IMAGES;
use providers::Prompt;
use serde_json::json;

use crate::capability::Capability;
use crate::content::is_blank;
use crate::memory::{Key, Recognitions};
use crate::read::Detail;
use crate::{Content, Engine, Stop};

#[derive(Default)]
pub struct Forecast {
    /// The prompt's size. `None` if only a program of the operator's could tell.
    pub bytes: Option<u64>,
    pub worst: MicroUsd,
    /// Under which its result may be stored.
    pub key: Option<Key>,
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
        self.reservation(capability, Prompt { system, ..Prompt::default() }, false)
    }

    /// It reads a document, in a box. A job that would fail unasked costs nothing.
    pub fn forecast(
        &self,
        name: &str,
        content: Content,
        stored: &dyn Recognitions,
        stop: &Stop,
    ) -> Forecast {
        let capability = &self.capabilities[name];
        let max_input = capability.config.max_input;
        let worst = |prompt: Prompt| self.reservation(capability, prompt, true).unwrap_or_default();
        if capability.config.kind.is_program() {
            let dearest = capability.dearest.get_or_init(|| {
                let images = &vec![String::new(); if capability.vision { MAX_IMAGES } else { 0 }];
                worst(Prompt {
                    system: &"x".repeat(max_input as usize),
                    images,
                    ..Prompt::default()
                })
            });
            return Forecast { bytes: None, worst: *dearest, key: None };
        }
        let Document { text, images, .. } = match content {
            _ if capability.reads(&content) => {
                self.read_for(name, content, Detail::Pages, stored, stop).unwrap_or_default()
            }
            Content::Text(text) => Document::plain(text),
            Content::Bytes(_) => Document::default(),
        };
        let prompt = Prompt {
            system: capability.prompt(),
            user: &text,
            images: &images,
            ..Prompt::default()
        };
        let is_sent = !is_blank(&text) && (prompt.system.len() + text.len()) as u64 <= max_input;
        Forecast {
            bytes: Some(prompt.size()),
            worst: if is_sent { worst(prompt) } else { MicroUsd::ZERO },
            key: capability.key(&text, &images).filter(|_| !text.is_empty()),
        }
    }

    fn reservation(
        &self,
        capability: &Capability,
        prompt: Prompt,
        may_cache: bool,
    ) -> Option<MicroUsd> {
        let question = capability.question.as_ref()?;
        let model = &self.models[&question.model];
        let is_cached =
            may_cache && providers::can_cache(model.config(), &question.format, prompt.system);
        let prompt = Prompt { max_output_tokens: question.max_output_tokens, is_cached, ..prompt };
        Some(model.reservation(model.prepare(&question.format, &prompt).1))
    }
}
