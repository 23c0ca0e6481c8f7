//! A request's body. The keep adds the path and the headers.

use config::{Api, Model};

use crate::{Format, anthropic, openai};

#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub user: &'a str,
    pub max_output_tokens: u32,
}

/// `format` must have been prepared for `model.api`.
pub fn request(model: &Model, format: &Format, prompt: &Prompt) -> Vec<u8> {
    let body = match model.api {
        Api::Anthropic => anthropic::request(model, format, prompt),
        Api::Openai => openai::request(model, format, prompt),
    };
    body.to_string().into_bytes()
}
