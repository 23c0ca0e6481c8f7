//! Answers in the formats that Anthropic and OpenAI document. A request's path picks the format.

use serde_json::{Value, json};

use super::{Reply, Request};

/// What every answer bills, unless it is changed.
pub const INPUT_TOKENS: u64 = 41;
pub const OUTPUT_TOKENS: u64 = 17;

#[derive(Clone, Copy)]
pub enum Stop {
    Complete,
    Length,
    Refusal,
    Tool,
}

pub fn is_anthropic(request: &Request) -> bool {
    request.path.split('?').next().is_some_and(|path| path.ends_with("/messages"))
}

/// The text of the request's user message.
pub fn user_text(request: &Request) -> String {
    let body = request.json();
    let last = body["messages"].as_array().and_then(|messages| messages.last());
    last.and_then(|message| message["content"].as_str()).unwrap_or_default().into()
}

/// A complete reply with this text.
pub fn says(request: &Request, text: impl ToString) -> Reply {
    Reply::new(200, body(request, &text.to_string(), Stop::Complete))
}

pub fn body(request: &Request, text: &str, stop: Stop) -> Value {
    if is_anthropic(request) {
        let mut content = vec![json!({"type": "text", "text": text})];
        if let Stop::Tool = stop {
            content
                .push(json!({"type": "tool_use", "id": "toolu_1", "name": "fetch", "input": {}}));
        }
        let reason = ["end_turn", "max_tokens", "refusal", "tool_use"][stop as usize];
        return json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": request.json()["model"],
            "content": content, "stop_reason": reason, "stop_sequence": null,
            "usage": {"input_tokens": INPUT_TOKENS - 1, "cache_read_input_tokens": 1, "output_tokens": OUTPUT_TOKENS},
        });
    }
    let call = json!({"id": "call_1", "type": "function", "function": {"name": "fetch", "arguments": "{}"}});
    let (message, reason) = match stop {
        Stop::Complete => (json!({"role": "assistant", "content": text, "refusal": null}), "stop"),
        Stop::Length => (json!({"role": "assistant", "content": text, "refusal": null}), "length"),
        Stop::Refusal => (json!({"role": "assistant", "content": null, "refusal": text}), "stop"),
        Stop::Tool => {
            (json!({"role": "assistant", "content": text, "tool_calls": [call]}), "tool_calls")
        }
    };
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": request.json()["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
    })
}

pub fn error(request: &Request, status: u16, kind: &str, message: &str) -> Reply {
    let body = if is_anthropic(request) {
        json!({"type": "error", "error": {"type": kind, "message": message}})
    } else {
        json!({"error": {"message": message, "type": kind, "param": null, "code": kind}})
    };
    Reply::new(status, body)
}
