//! Reading a provider's JSON.

pub use inert::json::parse;
use serde_json::Value;

/// The text in `value`, if it is a string that holds any.
pub fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
