//! How a reply is asked for, and how its text becomes a value.

use config::Api;
use serde_json::Value;
use untrusted::json::{self, MAX_DEPTH};

use crate::reply::Fault;
use crate::schema::Subset;

/// Prepared once per capability.
#[derive(Clone, Debug)]
pub struct Format(pub(crate) Mode);

#[derive(Clone, Debug)]
pub(crate) enum Mode {
    Text,
    /// The API enforces a subset of the schema.
    Enforced(Box<Subset>),
    /// No subset can express the schema, so the model is only told about it.
    Described(Value),
}

impl Format {
    pub fn json(api: Api, schema: &Value) -> Format {
        Format(match Subset::derive(api, schema) {
            Some(subset) => Mode::Enforced(Box::new(subset)),
            None => Mode::Described(schema.clone()),
        })
    }

    /// No schema: the reply is the text, as [`Value::String`].
    pub fn text() -> Format {
        Format(Mode::Text)
    }

    /// `system`, followed by the schema.
    pub(crate) fn explain(&self, system: &str) -> String {
        let schema = match &self.0 {
            Mode::Text => return system.to_owned(),
            Mode::Enforced(subset) => &subset.schema,
            Mode::Described(schema) => schema,
        };
        let gap = if system.is_empty() { "" } else { "\n\n" };
        format!("{system}{gap}Reply with nothing but JSON that fits this JSON Schema:\n{schema}")
    }

    pub(crate) fn read(&self, text: String) -> Result<Value, Fault> {
        if text.trim().is_empty() {
            return Err(Fault::invalid("the reply is empty"));
        }
        match &self.0 {
            Mode::Text => Ok(Value::String(text)),
            Mode::Enforced(subset) => {
                // The subset's wrapper does not count, but a model may leave it out.
                let value = subset.restore(parse(&text, 1)?);
                if json::depth(&value) > MAX_DEPTH {
                    return Err(Fault::invalid("the reply nests deeper than 128 levels"));
                }
                Ok(value)
            }
            Mode::Described(_) => parse(&text, 0),
        }
    }
}

fn parse(text: &str, wrappers: usize) -> Result<Value, Fault> {
    json::parse_wrapped(fenced(text).unwrap_or(text).as_bytes(), wrappers).map_err(|error| {
        let message = match error.is_data() {
            true => "the reply has a duplicate or reserved key, nests deeper than 128 levels, or has a number out of range",
            false => "the reply is not valid JSON",
        };
        Fault::invalid(message).because(error)
    })
}

/// The inside of a text that is wholly a Markdown code fence. Two fences need no check of their
/// own: what lies between the outer marks is then not JSON.
fn fenced(text: &str) -> Option<&str> {
    let text = text.trim();
    let fence = &text[..text.len() - text.trim_start_matches('`').len()];
    let (language, inside) = text.strip_prefix(fence)?.strip_suffix(fence)?.split_once('\n')?;
    let language = language.trim();
    (fence.len() >= 3 && (language.is_empty() || language.eq_ignore_ascii_case("json")))
        .then_some(inside)
}
