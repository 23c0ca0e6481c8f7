//! How a reply is asked for, and how its text becomes a value.

use config::{Model, SchemaMode};
use serde_json::Value;
use untrusted::json::{self, MAX_DEPTH};

use crate::reply::Fault;
use crate::schema::{Subset, Unenforced};

/// Prepared once per capability. Without a schema the reply is the text, as [`Value::String`].
#[derive(Clone, Debug)]
pub struct Format(Option<Json>);

#[derive(Clone, Debug)]
struct Json {
    whole: Value,
    subset: Result<Subset, Unenforced>,
    mode: SchemaMode,
}

/// What a request tells the server of the reply's form.
pub(crate) enum Demand<'a> {
    Schema(&'a Value),
    AnyObject,
    Nothing,
}

impl Format {
    pub fn json(model: &Model, schema: &Value) -> Format {
        let subset = Subset::derive(model.quirks.dialect, schema);
        Format(Some(Json { whole: schema.clone(), subset, mode: model.schema_mode }))
    }

    pub fn text() -> Format {
        Format(None)
    }

    /// Why the server will not hold the reply to the schema, if it will not.
    pub fn unenforced(&self) -> Option<String> {
        let Json { subset, mode, .. } = self.0.as_ref()?;
        match mode {
            SchemaMode::Json => Some("the server has JSON mode only".into()),
            SchemaMode::Prompt => Some("the model's schema_mode is \"prompt\"".into()),
            _ => subset.as_ref().err().map(Unenforced::to_string),
        }
    }

    pub(crate) fn schema(&self) -> Option<&Value> {
        self.0.as_ref().map(|it| it.subset.as_ref().map_or(&it.whole, |subset| &subset.schema))
    }

    pub(crate) fn demand(&self) -> Demand<'_> {
        match self.0.as_ref().zip(self.schema()) {
            None | Some((Json { mode: SchemaMode::Prompt, .. }, _)) => Demand::Nothing,
            Some((_, schema)) if self.unenforced().is_none() => Demand::Schema(schema),
            // JSON mode yields nothing but objects.
            Some((_, schema)) if schema["type"] == "object" => Demand::AnyObject,
            Some(_) => Demand::Nothing,
        }
    }

    /// `system` with the schema, which the model reads in one way or another.
    pub fn with_schema(&self, system: &str) -> String {
        self.schema().map_or_else(|| system.into(), |schema| format!("{system}\n\n{schema}"))
    }

    /// `system`, followed by the schema unless the server shows that to the model.
    pub(crate) fn explain(&self, system: &str) -> String {
        let is_shown = matches!(self.0, Some(Json { mode: SchemaMode::Strict, subset: Ok(_), .. }));
        let Some(schema) = self.schema().filter(|_| !is_shown) else { return system.into() };
        let gap = if system.is_empty() { "" } else { "\n\n" };
        format!("{system}{gap}Reply with nothing but JSON that fits this JSON Schema:\n{schema}")
    }

    pub(crate) fn read(&self, text: &str) -> Result<Value, Fault> {
        let Some(Json { subset, .. }) = &self.0 else { return Ok(text.into()) };
        // The subset's wrapper does not count, but a model may leave it out.
        let parse = |text| parse(text, usize::from(subset.is_ok()));
        let value = parse(text).or_else(|fault| {
            crate::thinking::ends(text).find_map(|rest| parse(rest).ok()).ok_or(fault)
        })?;
        let value = if let Ok(subset) = subset { subset.restore(value) } else { value };
        if json::depth(&value) > MAX_DEPTH {
            return Err(Fault::invalid("the reply nests deeper than 128 levels"));
        }
        Ok(value)
    }
}

fn parse(text: &str, wrappers: usize) -> Result<Value, Fault> {
    json::parse_wrapped(fenced(text).unwrap_or(text).as_bytes(), wrappers).map_err(|error| {
        let message = match error.is_data() {
            true => "the reply has a duplicate or reserved key, nests deeper than 128 levels, or has a number out of range",
            false => "the reply is not valid JSON",
        };
        Fault::invalid(message).because(error)
    })
}

/// The inside of a text that is wholly a Markdown code fence. Two fences need no check of their
/// own: what lies between the outer marks is then not JSON.
fn fenced(text: &str) -> Option<&str> {
    let text = text.trim();
    let fence = &text[..text.len() - text.trim_start_matches('`').len()];
    let (language, inside) = text.strip_prefix(fence)?.strip_suffix(fence)?.split_once('\n')?;
    let language = language.trim();
    (fence.len() >= 3 && (language.is_empty() || language.eq_ignore_ascii_case("json")))
        .then_some(inside)
}
