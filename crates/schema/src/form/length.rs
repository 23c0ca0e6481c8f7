//! How long a reply can be, as far as its schema tells.

use serde_json::Value;

use super::{Form, Kind, Shape};
use crate::graph::Graph;

/// In bytes: what a model that indents its JSON puts around one value.
const LAYOUT: usize = 16;
const NUMBER: usize = 32;
/// A date with a time, a fraction and an offset.
const MOMENT: usize = 40;
/// As UTF-8. A model has no reason to escape a character that is longer.
const CHARACTER: usize = 4;
/// A string that is too short for prose carries at most 128 bits.
const CLOSED_STRING: usize = 128;

/// A list that grows with its document.
pub struct List {
    /// The names of the fields of one item, also those of the objects and lists in it.
    pub names: Vec<String>,
    pub most_items: Option<usize>,
}

/// In bytes of JSON. `None` if the schema sets no end to it.
pub fn longest(graph: &Graph, form: &Form) -> Option<usize> {
    form.0.iter().try_fold(0, |most: usize, shape| Some(most.max(of_shape(graph, shape)?)))
}

fn of_shape(graph: &Graph, shape: &Shape) -> Option<usize> {
    let inner = |form| longest(graph, form);
    let own = match &shape.kind {
        Kind::Listed(values) => values.iter().map(|value| value.to_string().len()).max()?,
        Kind::Number { .. } => NUMBER,
        Kind::Text(strings, _) => {
            let schemas = || shape.nodes.iter().map(|&node| graph.schema(node));
            let is_moment =
                |it: &Value| matches!(it["format"].as_str(), Some("date" | "time" | "date-time"));
            let by_length = schemas().filter_map(|it| it["maxLength"].as_u64()).min();
            let by_length = by_length.map(|most| (most as usize).saturating_mul(CHARACTER));
            let by_format = schemas().any(is_moment).then_some(MOMENT);
            let by_pattern = strings.is_closed.then_some(CLOSED_STRING);
            [by_length, by_format, by_pattern].into_iter().flatten().min()?
        }
        Kind::Object { fields, rest: None } => fields.iter().try_fold(0, |sum: usize, field| {
            sum.checked_add(field.name.len())?.checked_add(inner(&field.form)?)
        })?,
        Kind::Array { prefix, rest, most, .. } => {
            let others = inner(rest)?.checked_mul(most.as_ref()?.saturating_sub(prefix.len()))?;
            prefix.iter().try_fold(others, |sum, form| sum.checked_add(inner(form)?))?
        }
        Kind::Object { .. } | Kind::Unknown => return None,
    };
    own.checked_add(LAYOUT)
}

/// Those that lie in no other list.
pub fn lists(form: &Form) -> Vec<List> {
    let of_shape = |shape: &Shape| match &shape.kind {
        Kind::Array { rest, most, .. } if shape.is_list() => {
            vec![List { names: names(rest), most_items: *most }]
        }
        Kind::Object { fields, .. } => fields.iter().flat_map(|field| lists(&field.form)).collect(),
        _ => Vec::new(),
    };
    form.0.iter().flat_map(of_shape).collect()
}

/// Of the shape that has the most.
fn names(form: &Form) -> Vec<String> {
    let of_shape = |shape: &Shape| match &shape.kind {
        Kind::Object { fields, .. } => {
            let with_inner = |field: &super::Field| [vec![field.name.clone()], names(&field.form)];
            fields.iter().flat_map(with_inner).flatten().collect()
        }
        Kind::Array { rest, .. } => names(rest),
        _ => Vec::new(),
    };
    form.0.iter().map(of_shape).max_by_key(Vec::len).unwrap_or_default()
}
