//! Ollama's own chat API. Its OpenAI-compatible one cannot set the context's size, and cuts a
//! prompt that does not fit.

use config::Model;
use serde_json::{Value, json};

use crate::format::{Demand, Format};
use crate::price::{Tokens, Usage};
use crate::reply::{Fault, Turn, count};
use crate::request::{Prompt, chat};

pub fn request(model: &Model, format: &Format, prompt: &Prompt) -> Value {
    let mut body = chat(model, format, prompt);
    body["options"] = json!({"num_ctx": prompt.context, "num_predict": prompt.max_output_tokens});
    if let Some(temperature) = model.temperature {
        body["options"]["temperature"] = temperature.into();
    }
    match format.demand() {
        Demand::Schema(schema) => body["format"] = schema.clone(),
        Demand::AnyObject => body["format"] = "json".into(),
        Demand::Nothing => {}
    }
    body
}

pub fn usage(answer: &Value) -> Option<Usage> {
    let (input, output) = (count(&answer["prompt_eval_count"])?, count(&answer["eval_count"])?);
    Some(Usage { tokens: Tokens { input, output }, ..Usage::default() })
}

/// `None` if `answer` is not a chat's.
pub fn turn(answer: &Value) -> Option<Turn> {
    let message = &answer["message"];
    let end = match answer["done_reason"].as_str() {
        _ if crate::openai::calls_tool(message) => Err(Fault::tool_call()),
        Some("stop") => Ok(()),
        Some("length") => Err(Fault::truncated()),
        _ => Err(Fault::unknown_stop(&answer["done_reason"])),
    };
    let reasoning = message["thinking"].as_str().unwrap_or_default().into();
    Some(Turn { reasoning, text: message["content"].as_str()?.into(), end })
}
