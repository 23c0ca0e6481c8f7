//! The words of JSON Schema, by what they do.

use serde_json::Value;

/// For each type, the keywords that pass a value of any other type.
const TYPED: [(&str, &str); 4] = [
    (
        "object",
        "properties patternProperties additionalProperties unevaluatedProperties required \
         propertyNames minProperties maxProperties dependencies dependentRequired dependentSchemas",
    ),
    (
        "array",
        "items prefixItems additionalItems unevaluatedItems contains minContains maxContains \
         minItems maxItems uniqueItems",
    ),
    ("string", "pattern minLength maxLength"),
    ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
];

/// Keywords that say which types a value may have.
pub const TYPING: &str = "type enum const";
pub const REFERENCES: &str = "$ref $dynamicRef $recursiveRef";
pub const COMBINING: &str = "allOf anyOf oneOf not if then else";
pub const DEFINITIONS: &str = "$defs definitions";
/// Words that describe and check nothing: the standard's, OpenAPI's and editors'.
const ANNOTATIONS: &str = "id title description default examples deprecated readOnly writeOnly \
    contentEncoding contentMediaType contentSchema example nullable discriminator externalDocs xml \
    markdownDescription";

/// The formats that every draft's validator knows.
const EARLY_FORMATS: &str = "date date-time time email idn-email hostname ipv4 ipv6 regex uri";
pub const LATER_FORMATS: &str = "duration idn-hostname iri iri-reference json-pointer \
    relative-json-pointer uri-reference uri-template uuid";

/// Other names that generators and people write, each with the format that checks it.
pub const FORMAT_ALIASES: [(&str, &str); 8] = [
    ("url", "uri"),
    ("uuid1", "uuid"),
    ("uuid3", "uuid"),
    ("uuid4", "uuid"),
    ("uuid5", "uuid"),
    ("uuid6", "uuid"),
    ("uuid7", "uuid"),
    ("guid", "uuid"),
];
/// Other libraries' words for a check, after the keyword that makes it.
pub const SYNONYMS: [(&str, &str); 4] = [
    ("enum", "choices options values allowed allowedValues"),
    ("pattern", "regex regexp matches"),
    ("minimum", "min minValue"),
    ("maximum", "max maxValue"),
];

pub fn words(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split(' ')
}

pub fn is_in(list: &'static str, word: &str) -> bool {
    words(list).any(|listed| listed == word)
}

pub fn has_any(schema: &Value, list: &'static str) -> bool {
    words(list).any(|keyword| schema.get(keyword).is_some())
}

pub fn formats() -> impl Iterator<Item = &'static str> {
    words(EARLY_FORMATS).chain(words(LATER_FORMATS))
}

/// Every keyword that takes part in a check.
pub fn checking() -> impl Iterator<Item = &'static str> {
    let typed = TYPED.into_iter().map(|(_, list)| list);
    typed.chain([TYPING, REFERENCES, COMBINING, "format"]).flat_map(words)
}

/// Whether `key` is neither a keyword nor marked as an extension.
pub fn is_stray(key: &str) -> bool {
    !(key.starts_with('$')
        || key.starts_with("x-")
        || is_in(ANNOTATIONS, key)
        || is_in(DEFINITIONS, key)
        || checking().any(|keyword| keyword == key))
}

/// The types that the keywords of `schema` speak of.
pub fn implied_types(schema: &Value) -> Vec<&'static str> {
    let has_format = formats().any(|format| schema["format"] == format);
    let speaks = |(name, list): &(&str, &'static str)| {
        has_any(schema, list) || (*name == "string" && has_format)
    };
    TYPED.into_iter().filter(speaks).map(|(name, _)| name).collect()
}

/// A keyword of `schema` that checks only a type which its `type` rules out, with that type.
pub fn beside_the_type(schema: &Value) -> Option<(&'static str, &'static str)> {
    let named = schema.get("type")?;
    let named = named.as_array().map_or(std::slice::from_ref(named), Vec::as_slice);
    let is_ruled_out =
        |name: &str| !named.iter().any(|it| it == name || name == "number" && it == "integer");
    // Tools that close a schema put these everywhere.
    let says_something = |keyword: &&str| {
        schema
            .get(keyword)
            .is_some_and(|it| !it.is_boolean() && it.as_array().is_none_or(|it| !it.is_empty()))
    };
    let mut others = TYPED.into_iter().filter(|(name, _)| is_ruled_out(name) && named != ["null"]);
    others.find_map(|(name, list)| Some((words(list).find(says_something)?, name)))
}

pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
