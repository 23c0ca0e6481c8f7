//! `--fields`: shorthand for a schema.

use serde_json::{Map, Value, json};

use crate::Refused;

const TYPES: &str = "text, number, integer, bool, date, time, quote, handle, a choice such as a|b, or a list such as text[]";

/// `vendor, total:number, kind:invoice|receipt` as an object. A field that the content lacks is null.
pub fn from_fields(list: &str) -> Result<Value, Refused> {
    let mut properties = Map::new();
    for field in list.split([',', '\n']).map(str::trim).filter(|field| !field.is_empty()) {
        let (name, kind) = field.split_once(':').unwrap_or((field, "text"));
        let refuse = |why: &str| Refused(format!("the field `{}` {why}", untrusted::line(field)));
        let schema = of_type(kind.trim())
            .ok_or_else(|| refuse(&format!("has no known type; use {TYPES}")))?;
        let schema = if schema["type"] == "array" {
            schema
        } else {
            json!({"anyOf": [schema, {"type": "null"}]})
        };
        if name.trim().is_empty() {
            return Err(refuse("has no name"));
        } else if properties.insert(name.trim().into(), schema).is_some() {
            return Err(refuse("is named twice"));
        }
    }
    if properties.is_empty() {
        return Err(Refused("it names no field; write them as in 'vendor, total:number'".into()));
    }
    let required = Vec::from_iter(properties.keys());
    Ok(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

fn of_type(kind: &str) -> Option<Value> {
    if let Some(item) = kind.strip_suffix("[]").filter(|item| !item.ends_with("[]")) {
        return Some(json!({"type": "array", "items": of_type(item.trim())?, "maxItems": 100}));
    } else if kind.contains('|') {
        let mut values = Vec::new();
        for value in kind.split('|').map(str::trim).filter(|value| !value.is_empty()) {
            values.extend((!values.contains(&value)).then_some(value));
        }
        return (!values.is_empty()).then(|| json!({"type": "string", "enum": values}));
    }
    Some(match &*kind.to_lowercase() {
        "text" | "string" | "str" => json!({"type": "string"}),
        "number" | "float" => json!({"type": "number"}),
        "integer" | "int" => json!({"type": "integer"}),
        "bool" | "boolean" => json!({"type": "boolean"}),
        "date" => json!({"type": "string", "format": "date"}),
        "time" => json!({"type": "string", "pattern": "^([01][0-9]|2[0-3]):[0-5][0-9]$"}),
        mark @ ("quote" | "handle") => json!({"type": "string", crate::MARK: mark}),
        _ => return None,
    })
}
