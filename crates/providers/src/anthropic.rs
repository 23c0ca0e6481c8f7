//! Anthropic's Messages API, version 2026-10-21.

use config::{MicroUsd, Model};
use serde_json::{Value, json};

use crate::format::{Format, Mode};
use crate::json::words;
use crate::reply::{Fault, Tokens, Turn};
use crate::request::Prompt;

/// Never holds `temperature`, which this version of the API rejects.
pub fn request(model: &Model, format: &Format, prompt: &Prompt) -> Value {
    let mut body = json!({"model": model.name, "max_tokens": prompt.max_output_tokens});
    let system = match &format.0 {
        // Anthropic shows the schema to the model itself. A free model is on a look-alike
        // server, which may ignore `output_config`.
        Mode::Enforced(_) if model.price.input > MicroUsd::ZERO => prompt.system.to_owned(),
        _ => format.explain(prompt.system),
    };
    if !system.trim().is_empty() {
        body["system"] = system.into();
    }
    body["messages"] = json!([{"role": "user", "content": prompt.user}]);
    if let Mode::Enforced(subset) = &format.0 {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": subset.schema}});
    }
    body
}

pub fn tokens(usage: &Value) -> Option<Tokens> {
    let mut input = usage["input_tokens"].as_u64()?;
    for cached in [&usage["cache_creation_input_tokens"], &usage["cache_read_input_tokens"]] {
        if !cached.is_null() {
            input = input.saturating_add(cached.as_u64()?);
        }
    }
    Some(Tokens { input, output: usage["output_tokens"].as_u64()? })
}

/// `None` if `answer` is not a message.
pub fn turn(answer: &Value) -> Option<Turn> {
    let mut text = String::new();
    let mut thoughts = Vec::new();
    let mut calls_tool = false;
    for block in answer["content"].as_array()? {
        match block["type"].as_str()? {
            "text" => text.push_str(block["text"].as_str()?),
            "thinking" => thoughts.extend(words(&block["thinking"])),
            kind => calls_tool |= kind.ends_with("tool_use") || kind.ends_with("tool_result"),
        }
    }
    let details = &answer["stop_details"];
    let text = match answer["stop_reason"].as_str() {
        _ if calls_tool => Err(Fault::tool_call()),
        Some("end_turn") => Ok(text),
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
            Err(Fault::Truncated)
        }
        Some("refusal") => {
            Err(Fault::refused(words(&details["explanation"]).or(words(&details["category"]))))
        }
        Some("tool_use") => Err(Fault::tool_call()),
        Some("schema_enforcement_failed") => {
            Err(Fault::invalid("the provider reports that the reply does not fit the schema"))
        }
        _ => Err(Fault::unknown_stop(&answer["stop_reason"])),
    };
    Some(Turn { reasoning: thoughts.join("\n\n"), text })
}
