//! A capability, made ready for its jobs.

use std::sync::OnceLock;

use config::{Backend, Config, MicroUsd};
use providers::Format;
use schema::{Refused, Schema};
use serde_json::Value;

use crate::Content;
use crate::memory::Key;
use crate::spare::Spares;

pub struct Capability {
    pub(crate) name: String,
    pub config: config::Capability,
    /// Its prompt and schema are a job's own, and its boxes another capability's.
    pub(crate) is_derived: bool,
    /// Whether its model takes images.
    pub(crate) vision: bool,
    pub(crate) question: Option<Question>,
    pub result_schema: Schema,
    pub(crate) spares: Option<Spares>,
    pub(crate) spare_readers: Option<Spares>,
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
            let schema = Schema::compile(schema)?;
            let format = Format::json(model, &schema.for_model());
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
            result_schema: capability.compile_result()?,
            is_derived: false,
            spares: has_spare.then(Spares::default),
            spare_readers: has_spare.then(Spares::default),
            dearest: OnceLock::new(),
        })
    }

    /// This built-in capability, with another prompt and schema.
    pub fn derive(&self, config: &Config, prompt: String, schema: Value) -> Result<Self, Refused> {
        let (prompt, result_schema, schema) = (Some(prompt), Some(schema.clone()), Some(schema));
        let own = config::Capability { prompt, schema, result_schema, ..self.config.clone() };
        let spares = self.spares.clone();
        Ok(Self { is_derived: true, spares, ..Self::new(config, &self.name, &own)? })
    }

    /// Whether this content goes to a reader. Plain text does not, since its box starts faster.
    pub(crate) fn reads(&self, content: &Content) -> bool {
        let is_plain =
            matches!(content, Content::Text(text) if untrusted::smuggled(text).next().is_none());
        self.config.command.is_none() && (self.config.reader.is_some() || !is_plain)
    }

    pub(crate) fn prompt(&self) -> &str {
        self.config.prompt.as_deref().unwrap_or_default()
    }
}
