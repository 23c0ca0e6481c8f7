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
    api != Api::Anthropic
}

pub fn takes_recursion(api: Api) -> bool {
    api != Api::Anthropic
}

/// How a literal is sent. OpenAI's strict mode refuses one that JSON must escape.
pub fn spelling(api: Api, text: &str) -> String {
    let plain = |c: char| match c {
        '"' => '\'',
        '\\' => '/',
        '\0'..' ' => ' ',
        _ => c,
    };
    if api == Api::Openai { text.chars().map(plain).collect() } else { text.into() }
}

/// Whether `keyword` may be sent, with this value, on a schema of type `kind`.
pub fn accepts(api: Api, kind: &str, keyword: &str, value: &Value) -> bool {
    let openai = api != Api::Anthropic;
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

/// The limit on its size that a schema passes, for which a provider would answer 400.
pub fn excess(
    api: Api,
    root: &Shape,
    definitions: &[Shape],
    schema: &Value,
) -> Option<&'static str> {
    let mut size = Size::default();
    for shape in definitions.iter().chain([root]) {
        size.add(shape, 0);
    }
    Some(match api {
        Api::Anthropic if size.optional > 24 => "has more than 24 optional fields",
        Api::Anthropic if size.unions > 16 => "has more than 16 unions or nullable fields",
        Api::Openai if size.depth > 10 => "has more than 10 levels of objects",
        Api::Openai if size.literals > 1000 => "has more than 1000 enum values",
        Api::Openai if size.has_long_enum => "has an enum of more than 15,000 characters",
        Api::Openai if schema.to_string().len() > 120_000 => "has more than 120,000 characters",
        _ => return None,
    })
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
