//! Reading a provider's JSON.

use serde_json::Value;
pub use untrusted::json::parse;

/// The text in `value`, if it is a string that holds any.
pub fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
