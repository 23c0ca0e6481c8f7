//! JSON Schemas that check what their author meant, and are safe to run on hostile values.
//!
//! JSON Schema passes whatever a schema does not mention. So around the standard validator:
//!
//! - [`unwrapped`] takes a schema out of a provider's wrapper;
//! - `lint` refuses a schema that would drop a check in silence;
//! - `closed` refuses a value with fields, or of a type, that the schema does not foresee.

#![forbid(unsafe_code)]

mod bounds;
mod closed;
mod columns;
mod fields;
mod graph;
mod keywords;
mod lint;
mod misfit;
#[cfg(test)]
mod tests;
mod validator;
mod wrapper;

use jsonschema::Validator;
use serde_json::Value;

pub use fields::from_fields;
use graph::Graph;
use misfit::Breach;
pub use misfit::Misfit;
pub use wrapper::unwrapped;

/// A schema travels between the parts inside their configuration, which has a depth limit too.
const MAX_DEPTH: usize = 100;

/// Why a schema is refused, with the fix. The text is inert.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(String);

impl From<Refused> for String {
    fn from(refused: Refused) -> Self {
        refused.0
    }
}

pub struct Schema {
    validator: Validator,
    graph: Graph,
}

impl Schema {
    pub fn compile(document: &Value) -> Result<Self, Refused> {
        if untrusted::json::depth(document) > MAX_DEPTH {
            return Err(Refused(format!(
                "it nests deeper than {MAX_DEPTH} levels; move inner parts to `$defs`"
            )));
        }
        // A map of fields often breaks the meta-schema too, but that is not its cause.
        lint::fields_in_place_of_keywords(document, "", &|_| true)?;
        let validator = validator::build(document)?;
        let graph = Graph::new(document)?;
        lint::check(&graph)?;
        Ok(Self { validator, graph })
    }

    pub fn check(&self, value: &Value) -> Result<(), Misfit> {
        let standard = self.validator.validate(value).map_err(|error| Breach::of(&error));
        let closed = standard.and_then(|()| closed::check(&self.graph, value));
        closed.map_err(|breach| breach.named(&self.graph, value))
    }

    /// The path of each field that a table gives a column. The empty path is the whole value.
    pub fn columns(&self) -> Vec<Vec<String>> {
        columns::of(&self.graph)
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.check(value).is_ok()
    }
}
