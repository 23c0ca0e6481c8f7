//! The wrappers in which providers' APIs and SDKs carry a schema.

use serde_json::{Map, Value};

use crate::keywords::is_in;

/// Keys that only a wrapper has.
const SURE: &str = "json_schema input_schema inputSchema parametersJsonSchema response_format \
    output_config output_format";
/// Keys that could as well name a field.
const DOUBTFUL: &str = "schema parameters function format text";
const TYPES: &str = "json_schema json_object function custom";

/// The schema inside `document` if that is surely a wrapper, or else `document`.
pub fn unwrapped(document: &Value) -> &Value {
    let (mut inner, mut is_sure) = (document, false);
    while let Some((next, is_marked)) = inner.as_object().and_then(peel) {
        (inner, is_sure) = (next, is_sure || is_marked);
    }
    // A tool without parameters has an empty schema, which nobody chose as "anything".
    let is_empty = inner.as_object().is_some_and(Map::is_empty);
    if is_sure && !is_empty { inner } else { document }
}

/// The one thing inside `layer`, and whether `layer` can be nothing but a wrapper.
fn peel(layer: &Map<String, Value>) -> Option<(&Value, bool)> {
    let (mut inside, mut is_marked) = (None, false);
    for (key, value) in layer {
        match (key.as_str(), value) {
            (_, Value::Object(_))
                if inside.is_none() && (is_in(SURE, key) || is_in(DOUBTFUL, key)) =>
            {
                inside = Some(value);
                is_marked |= is_in(SURE, key);
            }
            ("name", Value::String(_)) | ("strict", Value::Bool(_) | Value::Null) => {
                is_marked = true
            }
            ("type", Value::String(name)) if is_in(TYPES, name) => is_marked = true,
            ("description" | "title" | "effort" | "verbosity", Value::String(_) | Value::Null) => {}
            ("cache_control", _) if value["type"] == "ephemeral" => {}
            _ => return None,
        }
    }
    Some((inside?, is_marked))
}
