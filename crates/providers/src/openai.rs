//! OpenAI's Chat Completions API, which llama.cpp, Ollama and vLLM also speak.

use config::{Model, TokenCap};
use serde_json::{Value, json};

use crate::format::{Format, Mode};
use crate::json::words;
use crate::price::{Tokens, Usage};
use crate::reply::{Fault, Turn, count};
use crate::request::Prompt;

pub fn request(model: &Model, format: &Format, prompt: &Prompt) -> Value {
    // llama.cpp turns `response_format` into a grammar and never shows it to the model.
    let system = format.explain(prompt.system);
    let mut messages = Vec::new();
    if !system.trim().is_empty() {
        messages.push(json!({"role": "system", "content": system}));
    }
    messages.push(json!({"role": "user", "content": prompt.user}));

    let mut body = json!({"model": model.name, "messages": messages});
    if model.token_cap != TokenCap::MaxTokens {
        body["max_completion_tokens"] = prompt.max_output_tokens.into();
    }
    if model.token_cap != TokenCap::MaxCompletionTokens {
        body["max_tokens"] = prompt.max_output_tokens.into();
    }
    if let Some(temperature) = model.temperature {
        body["temperature"] = temperature.into();
    }
    if let Some(store) = model.store {
        body["store"] = store.into();
    }
    if let Some(tier) = &model.service_tier {
        body["service_tier"] = tier.as_str().into();
    }
    match &format.0 {
        Mode::Enforced(subset) => {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": subset.schema},
            });
        }
        // JSON mode yields nothing but objects.
        Mode::Described(schema) if schema["type"] == "object" => {
            body["response_format"] = json!({"type": "json_object"});
        }
        Mode::Described(_) | Mode::Text => {}
    }
    body
}

pub fn usage(answer: &Value) -> Option<Usage> {
    let usage = &answer["usage"];
    let (input, details) = (usage["prompt_tokens"].as_u64()?, &usage["prompt_tokens_details"]);
    // Gemini and xAI count thinking in the total alone.
    let beyond_input = count(&usage["total_tokens"])?.saturating_sub(input);
    let completion = usage["completion_tokens"].as_u64()?;
    // Most servers count thinking within the completion, which it then cannot exceed.
    let thinking = count(&usage["completion_tokens_details"]["reasoning_tokens"])?;
    let output =
        if thinking > completion { thinking.saturating_add(completion) } else { completion };
    Some(Usage {
        tokens: Tokens { input, output: output.max(beyond_input) },
        cache_read: count(&details["cached_tokens"])?,
        cache_write: count(&details["cache_write_tokens"])?,
        cache_write_for_an_hour: 0,
        is_priority: answer["service_tier"] == "priority",
    })
}

/// `None` if `answer` is not a completion with one choice.
pub fn turn(answer: &Value) -> Option<Turn> {
    let [choice] = answer["choices"].as_array()?.as_slice() else { return None };
    let message = choice.get("message").filter(|message| message.is_object())?;
    let content = text_or_nothing(&message["content"])?;
    let refusal = text_or_nothing(&message["refusal"])?;
    // vLLM writes an empty list where OpenAI writes nothing.
    let calls_tool = [&message["tool_calls"], &message["function_call"]]
        .iter()
        .any(|calls| !calls.is_null() && !calls.as_array().is_some_and(Vec::is_empty));
    let end = match choice["finish_reason"].as_str() {
        _ if calls_tool => Err(Fault::tool_call()),
        _ if !refusal.is_empty() => Err(Fault::refused(Some(refusal))),
        Some("stop") => Ok(()),
        Some("length" | "model_length") => Err(Fault::truncated()),
        Some("content_filter") => Err(Fault::refused(Some("the provider's content filter"))),
        Some("tool_calls" | "function_call") => Err(Fault::tool_call()),
        _ => Err(Fault::unknown_stop(&choice["finish_reason"])),
    };
    let reasoning = words(&message["reasoning_content"]).or(words(&message["reasoning"]));
    Some(Turn {
        reasoning: reasoning.unwrap_or_default().to_owned(),
        text: content.to_owned(),
        end,
    })
}

fn text_or_nothing(field: &Value) -> Option<&str> {
    if field.is_null() { Some("") } else { field.as_str() }
}
