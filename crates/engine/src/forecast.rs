//! What is known of a job's cost before it runs.

use config::MicroUsd;
use providers::Prompt;

use crate::memory::Key;
use crate::{Content, Engine};

#[derive(Default)]
pub struct Forecast {
    /// Of the prompt. `None` if only the job's box could tell.
    pub bytes: Option<u64>,
    pub worst: MicroUsd,
}

impl Engine {
    /// Under which a job's result may be stored. A program of the operator's has none, since it
    /// may have changed: it runs again, and only its question is looked up.
    pub fn key(&self, name: &str, content: &Content) -> Option<Key> {
        let capability = self.capabilities.get(name)?;
        let question =
            capability.question.as_ref().filter(|_| capability.config.command.is_none())?;
        let schemas =
            format!("{:?}", capability.config.result_schema.as_ref().map(ToString::to_string));
        Some(question.key.and(schemas).and(capability.prompt()).and(content.bytes()))
    }

    /// The smallest reservation that any job of this capability needs, if it has a model.
    pub fn least_reservation(&self, name: &str) -> Option<MicroUsd> {
        self.reservation(name, "", false)
    }

    pub fn forecast(&self, name: &str, content: &Content) -> Forecast {
        let Some(capability) = self.capabilities.get(name) else { return Forecast::default() };
        let worst = |user: &str| self.reservation(name, user, true).unwrap_or_default();
        match content {
            Content::Text(text) if capability.config.command.is_none() => {
                let bytes = (capability.prompt().len() + text.len()) as u64;
                let is_sent = !text.trim().is_empty() && bytes <= capability.config.max_input;
                Forecast {
                    bytes: Some(bytes),
                    worst: if is_sent { worst(text) } else { MicroUsd::ZERO },
                }
            }
            _ => Forecast {
                bytes: None,
                worst: *capability
                    .dearest
                    .get_or_init(|| worst(&"x".repeat(capability.config.max_input as usize))),
            },
        }
    }

    fn reservation(&self, name: &str, user: &str, may_cache: bool) -> Option<MicroUsd> {
        let capability = self.capabilities.get(name)?;
        let (question, is_builtin) =
            (capability.question.as_ref()?, capability.config.command.is_none());
        let (model, system) =
            (&self.models[&question.model], if is_builtin { capability.prompt() } else { "" });
        let is_cached = may_cache
            && providers::can_cache(
                model.config(),
                &question.format,
                if is_builtin { system } else { user },
            );
        let max_output_tokens = question.max_output_tokens;
        let prompt = Prompt { system, user, max_output_tokens, is_cached, ..Prompt::default() };
        Some(model.prepare(&question.format, &prompt).1)
    }
}
