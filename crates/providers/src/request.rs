//! A request's body. The keep adds the path and the headers.

use config::{Api, Caching, Model};
use serde_json::{Value, json};

use crate::{Format, anthropic, image, ollama, openai};

/// In bytes. No provider caches fewer than 512 tokens.
const SHORTEST_CACHED: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub user: &'a str,
    /// In base64.
    pub images: &'a [String],
    pub max_output_tokens: u32,
    /// Other requests will have the same `system`, so it is worth what writing to a cache costs.
    pub is_cached: bool,
    /// For a server that is told the size of its context: see [`crate::context_for`].
    pub context: u32,
    /// About how much of the context it takes with its reply. 0 if that is not known.
    pub tokens: u64,
}

impl Prompt<'_> {
    /// In bytes of text, for estimates.
    pub fn size(&self) -> u64 {
        (self.system.len() + self.user.len() + self.images.len() * image::USUAL_IMAGE) as u64
    }

    pub fn image_bytes(&self) -> usize {
        self.images.iter().map(String::len).sum()
    }
}

/// Whether marking this system prompt for the cache can have an effect.
pub fn can_cache(model: &Model, format: &Format, system: &str) -> bool {
    let schema = || format.schema().map_or(0, |schema| schema.to_string().len());
    model.caching != Caching::Automatic
        && !system.trim().is_empty()
        && system.len() + schema() >= SHORTEST_CACHED
}

/// `format` must have been prepared for `model`.
pub fn request(model: &Model, format: &Format, prompt: &Prompt) -> Vec<u8> {
    let body = match model.api {
        Api::Anthropic => anthropic::request(model, format, prompt),
        Api::Openai => openai::request(model, format, prompt),
        Api::Ollama => ollama::request(model, format, prompt),
    };
    body.to_string().into_bytes()
}

/// The system turn's content, if it has any.
pub(crate) fn system(model: &Model, format: &Format, prompt: &Prompt) -> Option<Value> {
    let text = Some(format.explain(prompt.system)).filter(|text| !text.trim().is_empty())?;
    let (field, mark) = match model.caching {
        Caching::CacheControl if prompt.is_cached => {
            ("cache_control", json!({"type": "ephemeral"}))
        }
        Caching::Breakpoint if prompt.is_cached => {
            ("prompt_cache_breakpoint", json!({"mode": "explicit"}))
        }
        _ => return Some(text.into()),
    };
    Some(json!([{"type": "text", "text": text, field: mark}]))
}

/// A body with the model, both turns and the fixed fields.
pub(crate) fn chat(model: &Model, format: &Format, prompt: &Prompt) -> Value {
    let system = system(model, format, prompt).map(|it| json!({"role": "system", "content": it}));
    let messages = system.into_iter().chain([image::user_turn(model.api, prompt)]);
    let mut body = json!({"model": model.name, "messages": Vec::from_iter(messages)});
    for (field, value) in model.terms() {
        body[field] = value;
    }
    body
}
