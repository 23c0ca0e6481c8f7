//! The values of a result that the model should have copied from its document.

use serde_json::Value;

use super::{Form, Kind, Shape, inside};
use crate::graph::Graph;

/// A text or a number that is neither `derived` nor one of the schema's own choices.
#[derive(Clone, Debug)]
pub struct Copied<'v> {
    pub pointer: String,
    pub value: &'v Value,
    /// The name of its field, or of the list that holds it.
    pub name: &'v str,
    /// The JSON pointer of the innermost item of a list that it belongs to.
    pub item: Option<String>,
}

fn is_passed_over(shape: &Shape) -> bool {
    shape.is_derived || matches!(shape.kind, Kind::Listed(_))
}

pub fn can_be_in(form: &Form) -> bool {
    form.0.iter().filter(|shape| !is_passed_over(shape)).any(|shape| match &shape.kind {
        Kind::Object { fields, rest } => {
            fields.iter().map(|field| &field.form).chain(rest).any(can_be_in)
        }
        Kind::Array { prefix, rest, .. } => prefix.iter().chain([rest]).any(can_be_in),
        _ => true,
    })
}

/// `form` is `None` where the schema says nothing of the value.
pub fn collect<'v>(graph: &Graph, form: Option<&Form>, at: Copied<'v>, all: &mut Vec<Copied<'v>>) {
    let shape = form.and_then(|form| form.shape_of(graph, at.value));
    if shape.is_some_and(is_passed_over) {
        return;
    }
    let kind = shape.map(|shape| &shape.kind);
    match at.value {
        Value::Object(object) => {
            for (name, value) in object {
                let form = kind.and_then(|kind| kind.of_field(name));
                let pointer = inside(&at.pointer, name);
                collect(graph, form, Copied { pointer, value, name, item: at.item.clone() }, all);
            }
        }
        Value::Array(items) => {
            for (index, value) in items.iter().enumerate() {
                let form = kind.and_then(|kind| kind.of_item(index));
                let pointer = format!("{}/{index}", at.pointer);
                let item = Some(pointer.clone());
                collect(graph, form, Copied { pointer, value, name: at.name, item }, all);
            }
        }
        Value::String(text) if text.trim().is_empty() => {}
        Value::String(_) | Value::Number(_) => all.push(at),
        Value::Null | Value::Bool(_) => {}
    }
}
