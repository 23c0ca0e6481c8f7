//! What a 2xx answer means.

use config::Api;
use inert::Untrusted;
use serde_json::Value;

use crate::{Format, anthropic, json, openai, rejection};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

#[derive(Clone, Debug)]
pub struct Reply {
    /// `None` when the answer reports no usage that can be read.
    pub tokens: Option<Tokens>,
    pub reasoning: Option<Untrusted>,
    /// Not yet checked against the schema.
    pub value: Result<Value, Fault>,
}

/// Every message is one inert line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Truncated,
    Refused(String),
    Invalid(String),
    /// The answer does not have the API's shape.
    Provider(String),
}

impl Fault {
    pub(crate) fn invalid(message: &str) -> Self {
        Self::Invalid(inert::line(message))
    }

    pub(crate) fn refused(reason: Option<&str>) -> Self {
        Self::Refused(match reason {
            Some(reason) => inert::line(&format!("the model refused: {reason}")),
            None => "the model refused".into(),
        })
    }

    pub(crate) fn tool_call() -> Self {
        Self::invalid("the model called a tool, and it has none")
    }

    pub(crate) fn unknown_stop(reason: &Value) -> Self {
        Self::invalid(&format!("the reply ended for an unexpected reason: {reason}"))
    }

    fn provider(message: &str) -> Self {
        Self::Provider(inert::line(message))
    }
}

/// The model's part of an answer, whatever the API.
pub(crate) struct Turn {
    pub reasoning: String,
    /// The text of a complete reply.
    pub text: Result<String, Fault>,
}

/// Reads a 2xx answer.
pub fn reply(api: Api, format: &Format, body: &[u8]) -> Reply {
    let answer = match json::parse(body) {
        Ok(answer) => answer,
        Err(error) => {
            let fault = Fault::provider(&format!("the answer is not valid JSON: {error}"));
            return Reply { tokens: None, reasoning: None, value: Err(fault) };
        }
    };
    let (tokens, turn) = match api {
        Api::Anthropic => (anthropic::tokens(&answer["usage"]), anthropic::turn(&answer)),
        Api::Openai => (openai::tokens(&answer["usage"]), openai::turn(&answer)),
    };
    let Some(Turn { reasoning, text }) = turn.filter(|_| answer["error"].is_null()) else {
        return Reply { tokens, reasoning: None, value: Err(misshapen(api, &answer)) };
    };
    Reply {
        tokens,
        reasoning: (!reasoning.trim().is_empty()).then(|| Untrusted::new(reasoning)),
        value: text.and_then(|text| format.read(text)),
    }
}

fn misshapen(api: Api, answer: &Value) -> Fault {
    let expected = match api {
        Api::Anthropic => "an Anthropic message",
        Api::Openai => "an OpenAI chat completion",
    };
    Fault::provider(&match rejection::message(answer) {
        Some(message) => format!("the answer is not {expected} but an error: {message}"),
        None => {
            format!("the answer is not {expected}; check the model's `api` and its destination")
        }
    })
}
