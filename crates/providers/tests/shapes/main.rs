//! The crate through its public functions: bodies in, bodies out.

mod prices;
mod rejections;
mod replies;
mod requests;
mod round_trip;
mod schemas;

use config::{Api, Config, MicroUsd, Model, Price, TokenCap};
use sandcastle_providers::{Fault, Format, Prompt, reply, request};
use serde_json::{Value, json};

const APIS: [Api; 2] = [Api::Anthropic, Api::Openai];

fn model(api: Api) -> Model {
    let text = format!(
        "destinations.d.url = 'https://api.example/v1'
         models.m = {{ api = {}, destination = 'd', name = 'm', omit = ['store'], price = {{ input = 0.000001, output = 0.000005 }} }}",
        json!(api)
    );
    Config::parse(&text, "/sandcastle.toml".as_ref()).expect("it is valid").models["m"].clone()
}

fn format(api: Api, schema: &Value) -> Format {
    Format::json(&model(api), schema)
}

fn body(model: &Model, format: &Format) -> Value {
    let prompt =
        Prompt { system: "Sort.", user: "a ticket", max_output_tokens: 9, ..Prompt::default() };
    serde_json::from_slice(&request(model, format, &prompt)).expect("a request is JSON")
}

/// The schema that `api` is asked to enforce, or null.
fn sent(api: Api, schema: &Value) -> Value {
    let body = body(&model(api), &format(api, schema));
    match api {
        Api::Anthropic => body["output_config"]["format"]["schema"].clone(),
        _ => body["response_format"]["json_schema"]["schema"].clone(),
    }
}

/// A complete answer that holds `text`.
fn answer(api: Api, text: &str) -> Value {
    match api {
        Api::Anthropic => json!({
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 4, "output_tokens": 2},
        }),
        _ => json!({
            "choices": [{"message": {"content": text, "refusal": null}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 4, "completion_tokens": 2},
        }),
    }
}

fn read(api: Api, schema: &Value, text: &str) -> Result<Value, Fault> {
    reply(api, &format(api, schema), answer(api, text).to_string().as_bytes()).value
}
