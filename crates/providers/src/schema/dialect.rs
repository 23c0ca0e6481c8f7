//! What each API accepts in a schema. For the OpenAI API that is what both OpenAI and llama.cpp do.

use config::Api;
use serde_json::Value;

use super::{Kind, Shape};

const FORMATS: &[&str] =
    &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// llama.cpp refuses a grammar with 2000 repetitions.
const REPETITIONS: u64 = 2000;

/// Whether an optional field must be sent as a required one that may be null.
pub fn requires_every_field(api: Api) -> bool {
    api == Api::Openai
}

/// Whether `keyword` may be sent, with this value, on a schema of type `kind`.
pub fn accepts(api: Api, kind: &str, keyword: &str, value: &Value) -> bool {
    let openai = api == Api::Openai;
    match (kind, keyword) {
        ("string", "format") => {
            value.as_str().is_some_and(|name| FORMATS.contains(&name) || (!openai && name == "uri"))
        }
        ("string", "pattern") => value.as_str().is_some_and(is_plain_pattern),
        ("array", "minItems") if !openai => value.as_u64().is_some_and(|count| count <= 1),
        ("string", "minLength" | "maxLength") | ("array", "minItems" | "maxItems") => {
            openai && value.as_u64().is_some_and(|count| count < REPETITIONS)
        }
        (
            "integer" | "number",
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf",
        ) => openai && value.is_number(),
        _ => false,
    }
}

/// Servers fail the whole request on a pattern that they cannot compile, and each has its own
/// gaps. All take an anchored one of literals, classes, groups and short repetitions.
fn is_plain_pattern(pattern: &str) -> bool {
    let Some(inner) = pattern.strip_prefix('^').and_then(|rest| rest.strip_suffix('$')) else {
        return false;
    };
    let counts = inner.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    inner.chars().all(|c| c.is_ascii_alphanumeric() || "[]()|{},*+?-_:/@# ".contains(c))
        && !["(?", "[:", "*?", "+?", "??", "}?"].iter().any(|mark| inner.contains(mark))
        && counts.flat_map(|range| range.split(',')).all(|count| count.len() <= 2)
}

/// The limits on a schema's size, above which a provider answers 400.
pub fn within_limits(api: Api, root: &Shape, definitions: &[Shape], schema: &Value) -> bool {
    let mut size = Size::default();
    for shape in definitions.iter().chain([root]) {
        size.add(shape, 0);
    }
    match api {
        Api::Anthropic => definitions.is_empty() && size.optional <= 24 && size.unions <= 16,
        Api::Openai => {
            size.depth <= 10
                && size.literals <= 1000
                && !size.has_long_enum
                && schema.to_string().len() <= 120_000
        }
    }
}

#[derive(Default)]
struct Size {
    optional: usize,
    unions: usize,
    depth: usize,
    literals: usize,
    has_long_enum: bool,
}

impl Size {
    fn add(&mut self, shape: &Shape, depth: usize) {
        if let Some(Value::Array(values)) = shape.keywords.get("enum") {
            let length: usize = values.iter().filter_map(Value::as_str).map(str::len).sum();
            self.literals += values.len();
            self.has_long_enum |= values.len() > 250 && length > 15_000;
        }
        match &shape.kind {
            Kind::Scalar | Kind::Reference(_) => {}
            Kind::Array(items) => self.add(items, depth),
            Kind::Object(fields) => {
                self.depth = self.depth.max(depth + 1);
                self.optional += fields.iter().filter(|field| field.optional).count();
                fields.iter().for_each(|field| self.add(&field.shape, depth + 1));
            }
            Kind::Union(branches) => {
                self.unions += 1;
                branches.iter().for_each(|branch| self.add(branch, depth));
            }
        }
    }
}
