//! A capability, made ready for its jobs.

use std::sync::OnceLock;

use config::{Backend, Config, MicroUsd};
use providers::Format;
use schema::{Refused, Schema};

use crate::memory::Key;
use crate::spare::Spare;

pub(crate) struct Capability {
    pub(crate) config: config::Capability,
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
    pub(crate) fn new(config: &Config, capability: &config::Capability) -> Result<Self, Refused> {
        let model = capability.model.as_ref().and_then(|model| config.models.get_key_value(model));
        let question = model.zip(capability.schema.as_ref()).map(|((name, model), schema)| {
            let key = Key::of_question(config, model, schema);
            let (format, schema) = (Format::json(model, schema), Schema::compile(schema)?);
            let max_output_tokens = config.max_output_tokens(capability);
            Ok(Question { model: name.clone(), key, format, schema, max_output_tokens })
        });
        // A container may take longer to start than a spare is kept.
        let has_spare = capability.command.is_none() && config.backend != Backend::Podman;
        Ok(Self {
            config: capability.clone(),
            question: question.transpose()?,
            result_schema: capability.result_schema.as_ref().map(Schema::compile).transpose()?,
            spare: has_spare.then(Spare::default),
            dearest: OnceLock::new(),
        })
    }

    pub(crate) fn prompt(&self) -> &str {
        self.config.prompt.as_deref().unwrap_or_default()
    }
}
