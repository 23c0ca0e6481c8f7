//! Removes the nulls that stand for fields left out, and gives an enum's values their own spelling.
//!
//! The walk carries every shape that a value may have, instead of trying one branch after another:
//! a deep reply to a recursive union must not take exponential time.

use config::Api;
use serde_json::{Map, Value};

use super::{Field, Kind, Shape, dialect};

pub fn restore(api: Api, value: &mut Value, shapes: &[&Shape], definitions: &[Shape]) {
    let shapes = alternatives(shapes, definitions);
    match value {
        Value::Array(items) => {
            let inner = shapes.iter().filter_map(|shape| match &shape.kind {
                Kind::Array(inner) => Some(&**inner),
                _ => None,
            });
            let inner: Vec<_> = inner.collect();
            items.iter_mut().for_each(|item| restore(api, item, &inner, definitions));
        }
        Value::Object(object) => {
            let candidates = candidates(object, &shapes, definitions);
            object.retain(|name, value| {
                let fields: Vec<_> =
                    candidates.iter().copied().flatten().filter(|f| f.name == *name).collect();
                if value.is_null() {
                    // One reading in which the null is meant is enough to keep it.
                    return fields.is_empty() || fields.iter().any(|f| !f.null_means_absent);
                }
                let inner: Vec<_> = fields.iter().map(|field| &field.shape).collect();
                restore(api, value, &inner, definitions);
                true
            });
        }
        Value::String(text) => {
            if let Some(literal) = literal_meant(api, text, &shapes) {
                literal.clone_into(text);
            }
        }
        _ => {}
    }
}

/// The one value that `text` can stand for. Anthropic may change a value's capitals.
fn literal_meant<'a>(api: Api, text: &str, shapes: &[&'a Shape]) -> Option<&'a str> {
    let mut literals = Vec::new();
    for Shape { keywords, .. } in shapes {
        if keywords.get("type").is_some_and(|name| name == "string") {
            literals.extend(keywords.get("enum")?.as_array()?.iter().filter_map(Value::as_str));
        }
    }
    if literals.contains(&text) {
        return None;
    }
    let only = |fold: fn(&str) -> String| {
        let text = fold(text);
        let mut alike = literals.iter().filter(|it| fold(&dialect::spelling(api, it)) == text);
        alike.next().filter(|first| alike.all(|other| other == *first)).copied()
    };
    only(str::to_owned).or_else(|| only(str::to_lowercase))
}

/// `shapes` with unions and references opened, each definition once.
fn alternatives<'a>(shapes: &[&'a Shape], definitions: &'a [Shape]) -> Vec<&'a Shape> {
    let mut pending = shapes.to_vec();
    let mut opened = Vec::new();
    let mut found = Vec::new();
    while let Some(shape) = pending.pop() {
        match &shape.kind {
            Kind::Union(branches) => pending.extend(branches),
            Kind::Reference(index) if opened.contains(index) => {}
            Kind::Reference(index) => {
                opened.push(*index);
                pending.extend(definitions.get(*index));
            }
            _ => found.push(shape),
        }
    }
    found
}

/// The objects among `shapes` that `object` resembles, or all of them if it resembles none.
fn candidates<'a>(
    object: &Map<String, Value>,
    shapes: &[&'a Shape],
    definitions: &[Shape],
) -> Vec<&'a [Field]> {
    let objects = shapes.iter().filter_map(|shape| match &shape.kind {
        Kind::Object(fields) => Some(fields.as_slice()),
        _ => None,
    });
    let (alike, unlike): (Vec<_>, Vec<_>) = objects.partition(|fields| {
        object.len() == fields.len()
            && fields.iter().all(|field| {
                object.get(&field.name).is_some_and(|value| resembles(value, field, definitions))
            })
    });
    if alike.is_empty() { unlike } else { alike }
}

/// Compares types and literals, without looking inside `value`.
fn resembles(value: &Value, field: &Field, definitions: &[Shape]) -> bool {
    let names: &[&str] = match value {
        Value::Null if field.optional => return true,
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["integer", "number"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    };
    // Numbers keep their spelling, so 1.50 and 1.5 differ as values.
    let is_like = |it: &Value| it == value || (it.is_number() && it.as_f64() == value.as_f64());
    alternatives(&[&field.shape], definitions).iter().any(|Shape { keywords, .. }| {
        keywords.get("type").and_then(Value::as_str).is_some_and(|name| names.contains(&name))
            && keywords
                .get("enum")
                .and_then(Value::as_array)
                .is_none_or(|all| all.iter().any(is_like))
    })
}
