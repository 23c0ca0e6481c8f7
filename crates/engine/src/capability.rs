//! A capability, made ready for its jobs.

use std::sync::OnceLock;

use config::{Backend, Config, MicroUsd};
use providers::Format;
use schema::{Refused, Schema};

use crate::Content;
use crate::memory::Key;
use crate::spare::Spare;

pub(crate) struct Capability {
    pub(crate) name: String,
    pub(crate) config: config::Capability,
    /// Whether its model takes images.
    pub(crate) vision: bool,
    pub(crate) question: Option<Question>,
    pub(crate) result_schema: Option<Schema>,
    pub(crate) spare: Option<Spare>,
    /// The worst case of a prompt of `max_input`.
    pub(crate) dearest: OnceLock<MicroUsd>,
}

pub(crate) struct Question {
    pub(crate) model: String,
    pub(crate) key: Key,
    pub(crate) format: Format,
    pub(crate) schema: Schema,
    pub(crate) max_output_tokens: u32,
}

impl Capability {
    pub(crate) fn new(
        config: &Config,
        name: &str,
        capability: &config::Capability,
    ) -> Result<Self, Refused> {
        let model = capability.model.as_ref().and_then(|model| config.models.get_key_value(model));
        let question = model.zip(capability.schema.as_ref()).map(|((name, model), schema)| {
            let key = Key::of_question(config, model, schema);
            let (format, schema) = (Format::json(model, schema), Schema::compile(schema)?);
            let max_output_tokens = config.max_output_tokens(capability);
            Ok(Question { model: name.clone(), key, format, schema, max_output_tokens })
        });
        // A container may take longer to start than a spare is kept.
        let has_spare = capability.command.is_none()
            && capability.reader.is_none()
            && config.backend != Backend::Podman;
        Ok(Self {
            name: name.into(),
            config: capability.clone(),
            vision: model.is_some_and(|(_, model)| model.vision),
            question: question.transpose()?,
            result_schema: capability.result_schema.as_ref().map(Schema::compile).transpose()?,
            spare: has_spare.then(Spare::default),
            dearest: OnceLock::new(),
        })
    }

    /// Whether this content goes to a reader. Plain text does not, since its box starts faster.
    pub(crate) fn reads(&self, content: &Content) -> bool {
        let is_plain =
            matches!(content, Content::Text(text) if untrusted::without_smuggled(text).1 == 0);
        self.config.command.is_none() && (self.config.reader.is_some() || !is_plain)
    }

    pub(crate) fn prompt(&self) -> &str {
        self.config.prompt.as_deref().unwrap_or_default()
    }
}
