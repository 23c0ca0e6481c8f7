//! The box protocol: one JSON object per line on a program's stdin and stdout.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use untrusted::Untrusted;

/// The variable in which a capability's `prompt` reaches its program.
pub const PROMPT_VARIABLE: &str = "SANDCASTLE_PROMPT";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToBox<S = String> {
    Content(S),
    ContentBase64(S),
    Reply(Value),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromBox {
    Ask(Ask),
    Result(Value),
    Error(Untrusted),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    #[serde(default)]
    pub system: String,
    pub user: String,
    /// PNG, JPEG or WebP, in base64.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
}

impl FromBox {
    /// Reads one line. The error is inert.
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        let refuse = |cause: &str| {
            let start = String::from_utf8_lossy(&line[..line.len().min(80)]);
            untrusted::line(&format!("{cause}; the line starts: {start}"))
        };
        // Parsed as a plain value first, because serde would also take an array for an `ask`.
        match untrusted::json::parse_wrapped(line, 1).map_err(|error| refuse(&error.to_string()))? {
            Value::Object(fields) if fields.len() != 1 => {
                Err(refuse(&format!("it has {} fields", fields.len())))
            }
            Value::Object(fields) if fields.get("ask").is_none_or(Value::is_object) => {
                untrusted::json::read(line).map_err(|error| refuse(&error.to_string()))
            }
            _ => Err(refuse("it is not an object")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise B2.
    #[test]
    fn a_box_cannot_name_a_destination_a_model_or_a_header() {
        for (line, cause) in [
            (r#"{"ask": {"user": "u", "model": "big"}}"#, "unknown field `model`"),
            (r#"{"ask": {"user": "u", "headers": {}}}"#, "unknown field `headers`"),
            (r#"{"ask": {"user": "u"}, "destination": "x"}"#, "2 fields"),
            (r#"{"url": "http://x.example"}"#, "unknown variant `url`"),
            (r#"{"ask": ["s", "u"]}"#, "not an object"),
            (r#"{"result": 1, "result": 2}"#, "duplicate key"),
            (r#""result""#, "not an object"),
        ] {
            let error = FromBox::parse(line.as_bytes()).unwrap_err();
            assert!(error.contains(cause), "{line}: {error}");
        }
        let ask = FromBox::parse(br#"{"ask": {"system": "s", "user": "u"}}"#);
        assert_eq!(
            ask,
            Ok(FromBox::Ask(Ask { system: "s".into(), user: "u".into(), images: Vec::new() }))
        );
    }

    /// Fails if any crate in the build turns on serde_json's `raw_value`.
    #[test]
    fn no_key_turns_a_string_into_structure() {
        let line = br#"{"result": {"$serde_json::private::RawValue": "[[1]]"}}"#;
        let result = serde_json::json!({"$serde_json::private::RawValue": "[[1]]"});
        assert_eq!(FromBox::parse(line), Ok(FromBox::Result(result)));
    }

    #[test]
    fn deep_nesting_is_refused_not_followed() {
        let line = format!("{{\"result\": {}", "[".repeat(100_000));
        assert!(FromBox::parse(line.as_bytes()).unwrap_err().contains("deeper than 128"));
    }
}
