//! Questions about the schema as its author wrote it.

use serde_json::{Map, Value};

/// Following references can loop or multiply, so every walk of a schema has a budget.
const STEPS: usize = 20_000;
const DEPTH: usize = 64;

pub struct Original<'a> {
    root: &'a Value,
    steps: usize,
}

impl<'a> Original<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, steps: 0 }
    }

    /// Takes one step from the budget.
    pub fn step(&mut self, depth: usize) -> Option<()> {
        self.steps += 1;
        (self.steps <= STEPS && depth <= DEPTH).then_some(())
    }

    /// The target of a `$ref` that is a JSON pointer into this document.
    pub fn resolve(&self, reference: &Value) -> Option<&'a Value> {
        self.root.pointer(reference.as_str()?.strip_prefix('#')?)
    }

    /// Whether null is valid under `schema`; `None` if that cannot be told.
    pub fn allows_null(&mut self, schema: &Value, depth: usize) -> Option<bool> {
        self.step(depth)?;
        let Value::Object(keywords) = schema else { return schema.as_bool() };
        let depth = depth + 1;
        for (keyword, value) in keywords {
            let holds = match keyword.as_str() {
                "type" => one_or_many(value).iter().any(|name| name == "null"),
                "const" => value.is_null(),
                "enum" => value.as_array()?.contains(&Value::Null),
                "$ref" => self.allows_null(self.resolve(value)?, depth)?,
                "not" => !self.allows_null(value, depth)?,
                "allOf" => self.count_nullable(value, depth)? == value.as_array()?.len(),
                "anyOf" => self.count_nullable(value, depth)? > 0,
                "oneOf" => self.count_nullable(value, depth)? == 1,
                "if" => {
                    let branch = if self.allows_null(value, depth)? { "then" } else { "else" };
                    self.allows_null(keywords.get(branch).unwrap_or(&Value::Bool(true)), depth)?
                }
                _ => true,
            };
            if !holds {
                return Some(false);
            }
        }
        Some(true)
    }

    fn count_nullable(&mut self, schemas: &Value, depth: usize) -> Option<usize> {
        schemas.as_array()?.iter().map(|one| self.allows_null(one, depth).map(usize::from)).sum()
    }
}

pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Whether the conditions in `schema` can demand a field that is not `declared`. Closing such an
/// object would leave the model no valid reply.
pub fn demands_more(schema: &Value, declared: &Map<String, Value>) -> bool {
    let undeclared = |name: &Value| name.as_str().is_some_and(|name| !declared.contains_key(name));
    let demands = |rule: &Value| undeclared(rule) || demands_more(rule, declared);
    schema.as_object().into_iter().flatten().any(|(keyword, value)| match keyword.as_str() {
        "required" | "then" | "else" | "allOf" | "anyOf" | "oneOf" => {
            one_or_many(value).iter().any(demands)
        }
        "dependentRequired" | "dependentSchemas" | "dependencies" => {
            value.as_object().into_iter().flat_map(Map::values).flat_map(one_or_many).any(demands)
        }
        "minProperties" => value.as_u64().is_some_and(|count| count > declared.len() as u64),
        "$ref" => true,
        _ => false,
    })
}
