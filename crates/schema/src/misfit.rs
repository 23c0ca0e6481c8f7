//! Saying which field breaks which rule, in the schema's words alone. Any part of the value, even a
//! key or an index, would carry what the schema refused.

use std::collections::BTreeSet;

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use serde_json::Value;

use crate::graph::{Graph, Key};

/// A longer rule, such as a list of a hundred values, is not spelt out.
const LONGEST_RULE: usize = 160;

#[derive(Debug, thiserror::Error)]
#[error("does not fit the schema: {field} {rule}")]
pub struct Misfit {
    field: String,
    rule: String,
}

/// A broken rule, at a place that is still in the value's own words.
pub struct Breach {
    path: Vec<String>,
    rule: String,
}

impl Breach {
    pub fn new(rule: impl Into<String>) -> Self {
        Self { path: Vec::new(), rule: rule.into() }
    }

    pub fn inside(mut self, key: impl ToString) -> Self {
        self.path.insert(0, key.to_string());
        self
    }

    pub fn of(error: &ValidationError<'_>) -> Self {
        if let Some(inner) = only_branch_of_its_type(error) {
            return Self::of(inner);
        }
        let steps = error.instance_path().as_str().split('/').skip(1);
        let path = steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        let keyword = error.kind().keyword();
        let rule = match demand(error.kind()).filter(|words| words.len() <= LONGEST_RULE) {
            Some(words) => format!("{words} ({keyword})"),
            None => format!("breaks its `{keyword}`"),
        };
        Self { path, rule }
    }

    /// An item is written `[]`, and a field that is not declared by name `*`.
    pub fn named(self, graph: &Graph, mut value: &Value) -> Misfit {
        let (mut field, mut nodes) = (String::new(), BTreeSet::from([0]));
        for step in &self.path {
            let here = graph.in_place(nodes);
            let edges = || here.iter().flat_map(|&node| &graph.nodes[node].edges);
            let is_named = |key: &Key| matches!(key, Key::Name(name) if name == step);
            let is_declared = edges().any(|it| it.keyword == "properties" && is_named(&it.key));
            let dot = if field.is_empty() { "" } else { "." };
            (field, value) = match value {
                Value::Array(_) => (field + "[]", &value[step.parse().unwrap_or(0)]),
                _ if is_declared => (field + dot + step, &value[step]),
                _ => (field + dot + "*", &value[step]),
            };
            let leads_on = |key: &Key| is_named(key) || !matches!(key, Key::Name(_));
            let inner = edges().filter(|edge| edge.descends() && leads_on(&edge.key));
            nodes = inner.map(|edge| edge.to).collect();
        }
        let field = if self.path.is_empty() { "it".into() } else { format!("`{field}`") };
        Misfit { field, rule: self.rule }
    }
}

/// An optional field is a choice between its type and null, and the fault lies in the former.
fn only_branch_of_its_type<'a>(error: &'a ValidationError<'_>) -> Option<&'a ValidationError<'a>> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return None;
    };
    let is_other_type = |inner: &ValidationError<'_>| {
        matches!(inner.kind(), Kind::Type { .. })
            && inner.instance_path().as_str() == error.instance_path().as_str()
    };
    let mut branches = context.iter().filter(|errors| !errors.iter().any(is_other_type));
    branches.next().filter(|_| branches.next().is_none())?.first()
}

pub const UNDECLARED: &str = "has a field that the schema does not declare";

fn demand(kind: &Kind) -> Option<String> {
    Some(match kind {
        Kind::Required { property } => format!("lacks the field `{}`", property.as_str()?),
        Kind::AdditionalProperties { .. } | Kind::UnevaluatedProperties { .. } => UNDECLARED.into(),
        Kind::Type { kind: TypeKind::Single(name) } => format!("must be of type {name}"),
        Kind::Type { kind: TypeKind::Multiple(names) } => {
            let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
            format!("must be of type {}", names.join(" or "))
        }
        Kind::Enum { options } => format!("must be one of {options}"),
        Kind::Constant { expected_value } => format!("must be {expected_value}"),
        Kind::MaxLength { limit } => format!("must have at most {limit} characters"),
        Kind::MinLength { limit } => format!("must have at least {limit} characters"),
        Kind::MaxItems { limit } => format!("must have at most {limit} items"),
        Kind::MinItems { limit } => format!("must have at least {limit} items"),
        Kind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        Kind::Format { format } => format!("must be a valid {format}"),
        Kind::Pattern { pattern } => format!("must match {pattern}"),
        Kind::BacktrackLimitExceeded { .. } => "takes too many steps to match".into(),
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => "fits none of its choices".into(),
        Kind::UniqueItems => "must not repeat an item".into(),
        Kind::Custom { message, .. } => message.clone(),
        _ => return None,
    })
}
