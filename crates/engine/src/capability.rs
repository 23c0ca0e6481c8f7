//! A capability, made ready for its jobs.

use std::sync::OnceLock;

use config::{Config, Kind, MicroUsd, Ocr};
use evidence::Rule;
use providers::Format;
use schema::{Refused, Schema};

use crate::Content;
use crate::memory::Key;

pub struct Capability {
    pub(crate) name: String,
    pub config: config::Capability,
    /// Whether its model takes images.
    pub(crate) vision: bool,
    /// Which pages OCR reads here, where it may not be installed.
    pub(crate) ocr: Ocr,
    pub(crate) ocr_build: String,
    pub(crate) question: Option<Question>,
    pub result_schema: Schema,
    pub(crate) rules: Vec<Rule>,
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
            let schema = Schema::compile(schema)?;
            let key = Key::of_question(config, model, &schema.without_derived());
            let format = Format::json(model, &schema.for_model());
            let max_output_tokens = config.max_output_tokens(capability);
            Ok(Question { model: name.clone(), key, format, schema, max_output_tokens })
        });
        let result_schema = capability.compile_result()?;
        Ok(Self {
            name: name.into(),
            config: capability.clone(),
            vision: model.is_some_and(|(_, model)| model.vision),
            ocr: if config.has_ocr() { capability.ocr } else { Ocr::Never },
            ocr_build: config.ocr_build.clone().unwrap_or_default(),
            question: question.transpose()?,
            rules: capability.rules(&result_schema).map_err(Refused::new)?,
            result_schema,
            dearest: OnceLock::new(),
        })
    }

    /// This built-in capability, with a question of its caller's.
    pub fn derive(&self, config: &Config, own: &config::Capability) -> Result<Self, Refused> {
        Self::new(config, &self.name, own)
    }

    /// Whether this content goes to a reader. A string needs the built-in ones only if it hides text.
    pub(crate) fn reads(&self, content: &Content) -> bool {
        match (&self.config.kind, content) {
            (Kind::BuiltIn, Content::Text(text)) => untrusted::smuggled(text).next().is_some(),
            (Kind::BuiltIn | Kind::Filter(_), _) => true,
            (Kind::Program(_), _) => false,
        }
    }

    pub(crate) fn prompt(&self) -> &str {
        self.config.prompt.as_deref().unwrap_or_default()
    }
}
