//! What a 2xx answer means.

use config::Api;
use serde_json::Value;
use untrusted::Untrusted;

use crate::{Format, Prompt, Usage, anthropic, context, json, ollama, openai, rejection, thinking};

#[derive(Clone, Debug)]
pub struct Reply {
    /// `None` when the answer reports no usage that can be read.
    pub usage: Option<Usage>,
    pub reasoning: Option<Untrusted>,
    /// What the model wrote, complete or not.
    pub text: Untrusted,
    /// Not yet checked against the schema.
    pub value: Result<Value, Fault>,
    /// The answer is an error in disguise, and stands for this status.
    pub status: Option<u16>,
    is_ollama: bool,
}

impl Reply {
    /// Whether the server dropped part of the prompt in silence.
    pub fn lacks_part_of(&self, prompt: &Prompt<'_>) -> bool {
        self.usage.is_some_and(|usage| context::was_cut(prompt, usage.tokens.input, self.is_ollama))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// Static, so that nothing of the answer can get into it.
    pub message: &'static str,
    /// The model's or the provider's words.
    pub cause: Untrusted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Truncated,
    Refused,
    Invalid,
    /// The answer does not have the API's shape.
    Provider,
}

impl Fault {
    fn new(kind: FaultKind, message: &'static str) -> Self {
        Self { kind, message, cause: Untrusted::default() }
    }

    pub(crate) fn because(self, cause: impl ToString) -> Self {
        Self { cause: Untrusted::new(cause.to_string()), ..self }
    }

    pub(crate) fn invalid(message: &'static str) -> Self {
        Self::new(FaultKind::Invalid, message)
    }

    pub(crate) fn truncated() -> Self {
        Self::new(FaultKind::Truncated, "the reply was cut off; raise max_output_tokens")
    }

    pub(crate) fn refused(reason: Option<&str>) -> Self {
        Self::new(FaultKind::Refused, "the model refused").because(reason.unwrap_or_default())
    }

    pub(crate) fn tool_call() -> Self {
        Self::invalid("the model called a tool, and it has none")
    }

    fn only_reasoning() -> Self {
        Self::invalid(
            "the reply is empty: all that the model wrote is reasoning (reasoning_content); lower its `effort`, or check the server's reasoning parser",
        )
    }

    pub(crate) fn unknown_stop(reason: &Value) -> Self {
        Self::invalid("the reply ended for an unexpected reason").because(reason)
    }
}

/// The model's part of an answer, whatever the API.
pub(crate) struct Turn {
    pub reasoning: String,
    pub text: String,
    /// Whether the text is a complete reply.
    pub end: Result<(), Fault>,
}

/// A count that may be left out.
pub(crate) fn count(field: &Value) -> Option<u64> {
    if field.is_null() { Some(0) } else { field.as_u64() }
}

/// Reads a 2xx answer.
pub fn reply(api: Api, format: &Format, body: &[u8]) -> Reply {
    let (answer, malformed) = match json::parse(body) {
        Ok(answer) => (answer, None),
        Err(error) => {
            let fault = Fault::new(FaultKind::Provider, "the answer is not valid JSON");
            (Value::Null, Some(fault.because(error)))
        }
    };
    let (usage, turn) = match api {
        Api::Anthropic => (anthropic::usage(&answer), anthropic::turn(&answer)),
        Api::Openai => (openai::usage(&answer), openai::turn(&answer)),
        Api::Ollama => (ollama::usage(&answer), ollama::turn(&answer)),
    };
    let Turn { reasoning, text, end } =
        turn.filter(|_| answer["error"].is_null()).unwrap_or_else(|| Turn {
            reasoning: String::new(),
            text: String::new(),
            end: Err(malformed.unwrap_or_else(|| misshapen(api, &answer))),
        });
    let value = end.and_then(|()| match text.trim().is_empty() {
        true if reasoning.trim().is_empty() => Err(Fault::invalid("the reply is empty")),
        true => Err(Fault::only_reasoning()),
        false => format.read(&text).map_err(|fault| match thinking::is_all_of(&text) {
            true => Fault::only_reasoning(),
            false => fault,
        }),
    });
    Reply {
        // No answer comes from no tokens: the server has not counted.
        usage: usage.filter(|usage| usage.tokens != crate::Tokens::default()),
        reasoning: (!reasoning.trim().is_empty()).then(|| Untrusted::new(reasoning)),
        status: rejection::status_inside(&answer).filter(|_| text.is_empty()),
        value,
        text: Untrusted::new(text),
        is_ollama: api == Api::Ollama || answer["system_fingerprint"] == "fp_ollama",
    }
}

fn misshapen(api: Api, answer: &Value) -> Fault {
    let said = rejection::message(answer);
    let message = match (said, api) {
        (Some(_), _) => "the answer is an error",
        (None, Api::Anthropic) => {
            "the answer is not an Anthropic message; check the model's `api` and its destination"
        }
        (None, Api::Ollama) => "the answer is not one of Ollama's; check the model's destination",
        (None, Api::Openai) => {
            "the answer is not an OpenAI chat completion; check the model's `api` and its destination"
        }
    };
    Fault::new(FaultKind::Provider, message).because(said.unwrap_or_default())
}
