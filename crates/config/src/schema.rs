//! JSON Schema validators that are safe to run on hostile values.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

/// Checks `schema` against its meta-schema and compiles it. The validator asserts `format`,
/// matches patterns in linear time and never fetches a `$ref`.
pub fn compile_schema(schema: &Value) -> Result<Validator, String> {
    misspelt(schema, "")?;
    let options = jsonschema::options()
        .offline()
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex());
    options.build(schema).map_err(|error| {
        let place = match error.instance_path().as_str() {
            "" => String::new(),
            pointer => format!(" at {}", inert::line(pointer)),
        };
        let fix = match error.kind() {
            ValidationErrorKind::Referencing(_) => {
                "; nothing is fetched, so `$ref` must point into this schema and `$schema` must \
                 name a standard draft"
            }
            ValidationErrorKind::Format { format } if format == "regex" => {
                "; patterns run in linear time, so write it without look-around and back-references"
            }
            _ => "",
        };
        format!("not a valid JSON Schema{place}: {}{fix}", inert::line(&error.to_string()))
    })
}

const KEYWORDS: &str = "$defs $ref additionalItems additionalProperties allOf anyOf const contains \
    definitions dependencies dependentRequired dependentSchemas else enum exclusiveMaximum exclusiveMinimum \
    format if items maxContains maxItems maxLength maxProperties maximum minContains minItems minLength \
    minProperties minimum multipleOf not oneOf pattern patternProperties prefixItems properties propertyNames \
    required then type unevaluatedItems unevaluatedProperties uniqueItems";

/// JSON Schema ignores a keyword that it does not know, so a slip would drop a check in silence.
fn misspelt(schema: &Value, place: &str) -> Result<(), String> {
    for (key, value) in schema.as_object().into_iter().flatten() {
        let here = inert::line(&format!("{place}/{key}"));
        let fold = |word: &str| word.to_lowercase().replace(['_', '$'], "");
        let is_close = |known: &&str| {
            strsim::osa_distance(&fold(key), &fold(known)) <= usize::from(known.len() > 3)
        };
        match (key.as_str(), value) {
            ("const" | "enum" | "dependentRequired", _) => {}
            (
                "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
                | "dependencies",
                Value::Object(named),
            ) => {
                named
                    .iter()
                    .try_for_each(|(name, inner)| misspelt(inner, &format!("{here}/{name}")))?;
            }
            _ if !KEYWORDS.split(' ').any(|known| known == key) => {
                if let Some(known) = KEYWORDS.split(' ').find(is_close) {
                    return Err(format!("not a keyword at {here}; did you mean `{known}`?"));
                }
            }
            (_, Value::Array(list)) => list.iter().try_for_each(|inner| misspelt(inner, &here))?,
            _ => misspelt(value, &here)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_misspelt_keyword_is_refused_and_other_unknown_words_are_not() {
        let error = compile_schema(&json!({"properties": {"a": {"maxLenght": 1}}})).unwrap_err();
        assert!(error.contains("/properties/a/maxLenght; did you mean `maxLength`"), "{error}");
        let harmless = json!({"$id": "a:b", "title": "t", "x-order": 1, "properties": {"requierd": {"const": {"tpye": 1}}}});
        assert!(compile_schema(&harmless).is_ok());
    }

    #[test]
    fn formats_and_inner_references_are_enforced() {
        let schema =
            json!({"$defs": {"day": {"format": "date"}}, "items": {"$ref": "#/$defs/day"}});
        let validator = compile_schema(&schema).unwrap();
        assert!(validator.is_valid(&json!(["2024-02-29"])));
        assert!(!validator.is_valid(&json!(["2023-02-29"])));
    }

    #[test]
    fn a_reference_to_a_readable_schema_file_is_not_followed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        let uri = format!("file://{}", file.path().display());
        for schema in [json!({"$ref": uri}), json!({"$schema": uri}), json!({"$ref": "b.json"})] {
            let error = compile_schema(&schema).unwrap_err();
            assert!(error.contains("nothing is fetched"), "{error}");
        }
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        let error = compile_schema(&json!({"properties": {"a": {"type": "text"}}})).unwrap_err();
        assert!(error.contains("at /properties/a/type"), "{error}");
        let error = compile_schema(&json!({"pattern": r"(a+)\1"})).unwrap_err();
        assert!(error.contains("linear time"), "{error}");
        assert!(compile_schema(&json!([])).is_err());
    }

    #[test]
    fn nested_repeats_and_circular_references_end() {
        let validator = compile_schema(&json!({"pattern": "^(a+)+$"})).unwrap();
        assert!(!validator.is_valid(&json!("a".repeat(10_000) + "b")));
        let circle = json!({"$defs": {"a": {"allOf": [{"$ref": "#"}]}}, "$ref": "#/$defs/a"});
        if let Ok(validator) = compile_schema(&circle) {
            let _ = validator.validate(&json!(1));
        }
    }
}
