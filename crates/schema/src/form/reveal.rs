//! A released value with each handle's text in its place again.

use serde_json::Value;

use super::{Form, Kind};
use crate::graph::Graph;

/// `form` is `None` where the schema says nothing of the value.
pub fn reveal<'t>(
    graph: &Graph,
    form: Option<&Form>,
    value: &mut Value,
    text_of: &dyn Fn(&str) -> Option<&'t str>,
) {
    let kind = |value: &Value| Some(&form?.shape_of(graph, value)?.kind);
    let own = kind(value);
    match value {
        Value::String(handle) => {
            let Some(text) = text_of(handle) else { return };
            *value = text.into();
            // What is no string is hidden as its JSON.
            if matches!(kind(value), None | Some(Kind::Unknown))
                && let Ok(parsed) = untrusted::json::parse(text.as_bytes())
            {
                *value = parsed;
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                reveal(graph, own.and_then(|kind| kind.of_field(name)), field, text_of);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                reveal(graph, own.and_then(|kind| kind.of_item(index)), item, text_of);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
