//! `--fields`: shorthand for a schema.

use serde_json::{Value, json};

use crate::{DERIVED, MARK, Refused};

const TYPES: &str = "text, number, integer, bool, date, time, quote, handle, a choice such as a|b, or a list such as text[]";
/// Between a list's name and a field of its items.
const IN_LIST: &str = "[].";
const MAX_LISTS: usize = 8;

/// `vendor, total:number, lines[].item` as an object. A field that the content lacks is null.
pub fn from_fields(list: &str) -> Result<Value, Refused> {
    let mut root = object();
    for field in list.split([',', '\n']).map(str::trim).filter(|field| !field.is_empty()) {
        add(&mut root, field)
            .map_err(|why| Refused(format!("the field `{}` {why}", untrusted::line(field))))?;
    }
    if root == object() {
        return Err(Refused("it names no field; write them as in 'vendor, total:number'".into()));
    }
    Ok(root)
}

fn object() -> Value {
    json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false})
}

fn add(root: &mut Value, field: &str) -> Result<(), String> {
    let (path, kind) = field.split_once(':').unwrap_or((field, "text"));
    let names = Vec::from_iter(path.split(IN_LIST).map(str::trim));
    if names.iter().any(|name| name.is_empty()) {
        return Err("has no name".into());
    } else if names.iter().any(|name| name.contains("[]")) {
        return Err("has `[]` in its name; write tags:text[] for a list of values, or lines[].amount for a list of objects".into());
    } else if names.len() > MAX_LISTS + 1 {
        return Err(format!("lies in more than {MAX_LISTS} lists"));
    }
    let (name, lists) = names.split_last().expect("a split gives at least one piece");
    let mut parent = root;
    for list in lists {
        // A cap on the items would have a server cut a long invoice short, in silence.
        declare(parent, list, json!({"type": "array", "items": object()}));
        let items = parent["properties"][list].get_mut("items");
        parent = items.filter(|items| items["type"] == "object").ok_or_else(|| {
            format!("is in `{}`, which is no list of objects", untrusted::line(list))
        })?;
    }
    if declare(parent, name, of_field(kind.trim())?) {
        Ok(())
    } else {
        Err("is named twice".into())
    }
}

/// Says whether the name was new.
fn declare(object: &mut Value, name: &str, schema: Value) -> bool {
    let is_new = object["properties"].get(name).is_none();
    if let Some(required) = object["required"].as_array_mut().filter(|_| is_new) {
        required.push(name.into());
        object["properties"][name] = schema;
    }
    is_new
}

fn of_field(kind: &str) -> Result<Value, String> {
    let (rest, last) = kind.rsplit_once([':', ' ']).unwrap_or(("text", kind));
    let is_derived = last.eq_ignore_ascii_case(DERIVED) && !rest.trim_end().ends_with('|');
    let schema = of_type(if is_derived { rest.trim() } else { kind })
        .ok_or_else(|| format!("has no known type; use {TYPES}, and `:derived` after any"))?;
    let mut schema = if schema["type"] == "array" {
        schema
    } else {
        json!({"anyOf": [schema, {"type": "null"}]})
    };
    if is_derived {
        schema[MARK] = DERIVED.into();
    }
    Ok(schema)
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
        mark @ ("quote" | "handle") => json!({"type": "string", MARK: mark}),
        _ => return None,
    })
}
