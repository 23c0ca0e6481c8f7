//! A capability, made ready for its jobs.

use std::sync::OnceLock;

use config::{Config, Kind, MicroUsd, Ocr};
use evidence::Rule;
use ipc::job::{Code, JobError};
use schema::{Refused, Schema};

use crate::Content;
use crate::memory::Key;
use crate::model::Model;
use crate::question::Question;

/// Follows the capability's prompt in the request for a part.
const IN_PARTS: &str = "This is one part of a longer document. Give only what this part itself says: null for a value that it lacks, and in a list only its own items.";

pub struct Capability {
    pub(crate) name: String,
    pub config: config::Capability,
    /// Whether its model takes images.
    pub(crate) vision: bool,
    /// Which pages OCR reads here, where it may not be installed.
    pub(crate) ocr: Ocr,
    pub(crate) ocr_build: String,
    pub(crate) question: Option<Question>,
    /// The same for one part of a long document, once there is one.
    part_question: OnceLock<Result<Question, JobError>>,
    pub(crate) part_prompt: String,
    pub result_schema: Schema,
    pub(crate) rules: Vec<Rule>,
    /// The worst case of a prompt of `max_input`.
    pub(crate) dearest: OnceLock<MicroUsd>,
}

impl Capability {
    pub(crate) fn new(
        config: &Config,
        name: &str,
        capability: &config::Capability,
    ) -> Result<Self, Refused> {
        let model = capability.model.as_ref().and_then(|model| config.models.get_key_value(model));
        let question = (model.zip(capability.schema.as_ref()))
            .map(|((name, _), schema)| Question::new(config, name, capability, schema));
        let result_schema = capability.compile_result()?;
        Ok(Self {
            name: name.into(),
            config: capability.clone(),
            vision: model.is_some_and(|(_, model)| model.vision),
            ocr: if config.has_ocr() { capability.ocr } else { Ocr::Never },
            ocr_build: config.ocr_build.clone().unwrap_or_default(),
            question: question.transpose()?,
            part_question: OnceLock::new(),
            part_prompt: format!("{}\n\n{IN_PARTS}", capability.prompt.as_deref().unwrap_or("")),
            rules: capability.rules(&result_schema).map_err(Refused::new)?,
            result_schema,
            dearest: OnceLock::new(),
        })
    }

    /// This built-in capability, with a question of its caller's.
    pub fn derive(&self, config: &Config, own: &config::Capability) -> Result<Self, Refused> {
        Self::new(config, &self.name, own)
    }

    pub(crate) fn part_question(&self, model: &Model) -> Result<&Question, JobError> {
        let whole = self.question.as_ref().expect("only a capability with a model has parts");
        let refused = |why: Refused| {
            let message = format!("the document needs parts, and its schema allows none: {why}");
            JobError::permanent(Code::InputTooLarge, message)
        };
        let derive = || whole.for_parts(model.config(), &self.part_prompt).map_err(refused);
        self.part_question.get_or_init(derive).as_ref().map_err(Clone::clone)
    }

    /// Stands for the model and the question, in the history that estimates rest on.
    pub fn question_key(&self) -> Option<Key> {
        Some(self.question.as_ref()?.key.and(self.prompt()))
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
