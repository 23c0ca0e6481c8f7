//! Slips that JSON Schema forgives by dropping a check in silence.

use referencing::Draft;
use serde_json::Value;

use crate::Refused;
use crate::graph::{Edge, Graph};
use crate::keywords::{
    COMBINING, DEFINITIONS, REFERENCES, SYNONYMS, TYPING, beside_the_type, checking, formats,
    has_any, is_in, is_stray, words,
};

/// Checking a value takes room on the stack for each.
const LONGEST_CHAIN: usize = 32;
const FIELDS: &str =
    r#"list fields as {"type": "object", "properties": {"name": {"type": "string"}}}"#;

pub fn check(graph: &Graph) -> Result<(), Refused> {
    for (number, node) in graph.nodes.iter().enumerate() {
        let (schema, place) = (graph.schema(number), &node.pointer);
        let is_referred_to = |key: &str| {
            let inside = format!("{place}/{key}/");
            graph.nodes.iter().any(|other| format!("{}/", other.pointer).starts_with(&inside))
        };
        misspelt(schema, place)?;
        fields_in_place_of_keywords(schema, place, &is_referred_to)?;
        ignored(schema, place, node.draft)?;
    }
    let mut checks = vec![Visit::Due; graph.nodes.len()];
    for node in 0..graph.nodes.len() {
        checks_something(graph, node, 0, &mut checks)?;
    }
    // These two are how the standard spells "anything", and no mistaken file looks like them.
    let root = graph.schema(0);
    let is_deliberate = *root == true || root.as_object().is_some_and(|keys| keys.is_empty());
    if matches!(checks[0], Visit::Done(false, _)) && !is_deliberate {
        return Err(Refused(
            "it checks nothing; give it a `type`, or write just `true` to accept any JSON".into(),
        ));
    }
    Ok(())
}

fn at(place: &str, key: &str) -> String {
    untrusted::line(&format!("{place}/{key}"))
}

fn keys(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.as_object().into_iter().flatten()
}

/// The keyword that `key` is a slip for.
fn meant(key: &str, value: &Value) -> Option<&'static str> {
    let known = || checking().chain(words(DEFINITIONS));
    let fold = |word: &str| word.to_lowercase().replace(['_', '$'], "");
    // Ordinary words lie one letter from the short keywords: `href`, `when`, `cost`, `num`.
    let could_stand_for = |known: &str| match known {
        "$ref" => value.as_str().is_some_and(|target| target.starts_with('#')),
        "then" | "else" | "$defs" => value.is_object(),
        "enum" => value.is_array(),
        "const" => key != "cost",
        _ => true,
    };
    let is_close = |known: &&str| match strsim::osa_distance(&fold(key), &fold(known)) {
        0 => true,
        1 => known.len() > 3 && could_stand_for(known),
        _ => false,
    };
    let is_own_word = is_private(key) || known().any(|known| known == key);
    known().find(is_close).filter(|_| !is_own_word)
}

/// Generators mark their own notes in this way.
fn is_private(key: &str) -> bool {
    key.starts_with('_')
}

fn misspelt(schema: &Value, place: &str) -> Result<(), Refused> {
    if let Some((key, known)) = keys(schema).find_map(|(key, it)| Some((key, meant(key, it)?))) {
        return Err(Refused(format!(
            "not a keyword at {}; did you mean `{known}`?",
            at(place, key)
        )));
    }
    let is_check = |key: &str| schema.get(key).is_some_and(|it| !it.is_object());
    for (known, list) in SYNONYMS.into_iter().filter(|(known, _)| schema.get(known).is_none()) {
        if let Some(key) = words(list).find(|key| is_check(key)) {
            return Err(Refused(format!(
                "not a keyword at {}; did you mean `{known}`?",
                at(place, key)
            )));
        }
    }
    let Some(format) = schema["format"].as_str() else { return Ok(()) };
    let fold = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    match formats().find(|known| *known != format && fold(known) == fold(format)) {
        Some(known) => Err(Refused(format!(
            "not a format at {}; did you mean `{known}`?",
            at(place, "format")
        ))),
        None => Ok(()),
    }
}

/// Refuses a map of fields, or an example of a value, where a schema should stand. A key that
/// `is_referred_to` is a place for definitions.
pub fn fields_in_place_of_keywords(
    schema: &Value,
    place: &str,
    is_referred_to: &dyn Fn(&str) -> bool,
) -> Result<(), Refused> {
    let has_fields = schema.get("properties").is_some();
    let has_shape = has_fields
        || [TYPING, REFERENCES, COMBINING].into_iter().any(|list| has_any(schema, list))
            && !schema["type"].is_object();
    let is_field = |value: &Value| {
        is_schema(value)
            || (!has_fields && schema["type"] == "object")
                && (is_type(value)
                    || keys(value).any(|(_, inner)| is_schema(inner) || is_type(inner))
                    || value.as_array().is_some_and(|list| list.iter().any(is_schema)))
    };
    let misplaced = keys(schema).find(|(key, value)| match key.as_str() {
        "type" | "title" | "description" | "format" | "id" => is_schema(value),
        _ if !is_stray(key) => false,
        _ if (is_private(key) || meant(key, value).is_some()) && !is_schema(value) => false,
        _ => !has_shape || (is_field(value) && !is_referred_to(key)),
    });
    let Some((key, value)) = misplaced else { return Ok(()) };
    let here = at(place, key);
    Err(Refused(match meant(key, value) {
        Some(known) => format!("not a keyword at {here}; did you mean `{known}`?"),
        None if keys(schema).any(|(_, value)| is_schema(value)) || is_type(value) => {
            format!("{here} is not a keyword here, so this map of fields checks nothing; {FIELDS}")
        }
        None => format!(
            "{here} is not a keyword, so it checks nothing; this looks like an example or a map \
             of fields, not a schema; {FIELDS}"
        ),
    }))
}

fn is_type(value: &Value) -> bool {
    value.as_str().is_some_and(|name| is_in("string number integer boolean array object", name))
}

fn is_schema(value: &Value) -> bool {
    is_type(&value["type"])
        || value["type"].is_array()
        || has_any(value, "properties enum const $ref allOf anyOf oneOf")
}

/// Refuses a keyword that the schema's draft skips.
fn ignored(schema: &Value, place: &str, draft: Draft) -> Result<(), Refused> {
    if let Some((keyword, name)) = beside_the_type(schema) {
        return Err(Refused(format!(
            "{} checks nothing: it applies to the type `{name}`, which `type` rules out",
            at(place, keyword)
        )));
    }
    let is_behind_reference = draft <= Draft::Draft7 && schema.get("$ref").is_some();
    for (key, value) in keys(schema).filter(|(key, _)| checking().any(|known| known == *key)) {
        let why = match key.as_str() {
            // Closing does the work of these. Generators repeat the target's `type` beside `$ref`.
            "unevaluatedProperties" if value.is_boolean() => continue,
            "$ref" | "type" => continue,
            _ if is_behind_reference => {
                "its draft skips what stands beside `$ref`; put the `$ref` into `allOf`"
            }
            _ if !draft.is_known_keyword(key) => {
                "its draft lacks this keyword; name another draft in `$schema`"
            }
            "then" | "else" if schema.get("if").is_none() => "there is no `if` beside it",
            _ => continue,
        };
        return Err(Refused(format!("{} checks nothing: {why}", at(place, key))));
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Due,
    Open,
    /// Whether it checks something, and its longest chain of subschemas for one value.
    Done(bool, usize),
}

/// Whether any value can fail `node`. Refuses a circle, which a validator passes.
fn checks_something(
    graph: &Graph,
    node: usize,
    depth: usize,
    visits: &mut [Visit],
) -> Result<bool, Refused> {
    let here = &graph.nodes[node];
    let below = |visit| if let Visit::Done(_, chain) = visit { chain } else { 0 };
    if depth + below(visits[node]) > LONGEST_CHAIN {
        return Err(Refused(format!(
            "more than {LONGEST_CHAIN} references and branches lead through #{} for one value",
            untrusted::line(&here.pointer)
        )));
    }
    match visits[node] {
        Visit::Done(checks, _) => return Ok(checks),
        Visit::Open => {
            return Err(Refused(format!(
                "`$ref` leads from #{} back to itself without entering a field or an item, so it \
                 checks nothing; break the circle",
                untrusted::line(&here.pointer)
            )));
        }
        Visit::Due => visits[node] = Visit::Open,
    }
    let schema = graph.schema(node);
    let mut checks = *schema == false
        || here.leads_outside
        || !here.implied_types.is_empty()
        || has_any(schema, TYPING)
        || has_any(schema, "not");
    let stays = |edge: &&Edge| {
        [REFERENCES, COMBINING, "dependentSchemas dependencies"]
            .into_iter()
            .any(|list| is_in(list, &edge.keyword))
    };
    let (mut choice, mut chain) = (None, 0);
    for edge in here.edges.iter().filter(stays) {
        let inner = checks_something(graph, edge.to, depth + 1, visits)?;
        chain = chain.max(below(visits[edge.to]) + 1);
        match edge.keyword.as_str() {
            "anyOf" => *choice.get_or_insert(true) &= inner,
            "if" => {}
            _ => checks |= inner,
        }
    }
    checks |= choice == Some(true);
    visits[node] = Visit::Done(checks, chain);
    Ok(checks)
}
