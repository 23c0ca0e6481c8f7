//! What a rule between fields can know of a value before there is one.

use serde_json::Value;

use super::{Form, Kind, Shape};
use crate::graph::Graph;
use crate::keywords::has_any;

/// Any of these may also be null.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Number,
    Date,
    Text,
    Bool,
    List(Box<Type>),
    Record(Vec<(String, Type)>),
    /// The schema leaves it open.
    Any,
}

pub fn of(graph: &Graph, form: &Form) -> Type {
    let types = form.0.iter().filter_map(|shape| of_shape(graph, shape));
    types.reduce(either).unwrap_or(Type::Any)
}

/// `None` for null.
fn of_shape(graph: &Graph, shape: &Shape) -> Option<Type> {
    let is_date =
        |&node: &usize| matches!(graph.schema(node)["format"].as_str(), Some("date" | "date-time"));
    Some(match &shape.kind {
        Kind::Listed(values) => return values.iter().filter_map(of_value).reduce(either),
        Kind::Number { .. } => Type::Number,
        Kind::Text(..) if shape.nodes.iter().any(is_date) => Type::Date,
        // A pattern may describe an amount or a date.
        Kind::Text(..)
            if shape.nodes.iter().any(|&node| has_any(graph.schema(node), "pattern")) =>
        {
            Type::Any
        }
        Kind::Text(..) => Type::Text,
        Kind::Object { fields, .. } if !fields.is_empty() => Type::Record(
            fields.iter().map(|field| (field.name.clone(), of(graph, &field.form))).collect(),
        ),
        Kind::Array { prefix, rest, .. } if prefix.is_empty() => Type::List(of(graph, rest).into()),
        Kind::Array { .. } => Type::List(Type::Any.into()),
        Kind::Object { .. } | Kind::Unknown => Type::Any,
    })
}

fn of_value(value: &Value) -> Option<Type> {
    match value {
        Value::Null => None,
        Value::Bool(_) => Some(Type::Bool),
        Value::Number(_) => Some(Type::Number),
        Value::String(_) => Some(Type::Text),
        Value::Array(_) | Value::Object(_) => Some(Type::Any),
    }
}

fn either(one: Type, other: Type) -> Type {
    match (one, other) {
        (Type::List(one), Type::List(other)) => Type::List(either(*one, *other).into()),
        (Type::Record(mut fields), Type::Record(more)) => {
            for (name, new) in more {
                match fields.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, old)) => *old = either(old.clone(), new),
                    None => fields.push((name, new)),
                }
            }
            Type::Record(fields)
        }
        (one, other) if one == other => one,
        _ => Type::Any,
    }
}
