//! JSON Schema validators that are safe to run on hostile values.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

/// Checks `schema` against its meta-schema and compiles it. The validator asserts `format`,
/// matches patterns in linear time and never fetches a `$ref`.
pub fn compile_schema(schema: &Value) -> Result<Validator, String> {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
