use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A schema, a value that fits it, and that value as OpenAI's strict mode writes it.
#[derive(Clone, Debug)]
struct Case {
    schema: Value,
    value: Value,
    strict: Value,
}

fn object(fields: Vec<(Case, bool, bool)>) -> Case {
    let schema = json!({"type": "object", "required": [], "additionalProperties": false});
    let mut case = Case { schema, value: json!({}), strict: json!({}) };
    let mut required = Vec::new();
    for (name, (field, optional, absent)) in ["not", "value", "$ref"].into_iter().zip(fields) {
        required.extend((!optional).then_some(name));
        if !(optional && absent) {
            case.value[name] = field.value;
            case.strict[name] = field.strict;
        } else {
            case.strict[name] = Value::Null;
            if jsonschema::is_valid(&field.schema, &Value::Null) {
                case.value[name] = Value::Null;
            }
        }
        case.schema["properties"][name] = field.schema;
    }
    case.schema["required"] = required.into();
    case
}

fn cases() -> impl Strategy<Value = Case> {
    let leaves = [
        (json!({"type": "string", "maxLength": 3}), json!("abc")),
        (json!({"type": ["integer", "null"], "minimum": 1}), json!(null)),
        (json!({"type": ["string", "null"], "enum": ["a"]}), json!("a")),
        (json!({"enum": [1, "b", null], "not": {"type": "null"}}), json!(1)),
    ];
    let leaves = leaves.map(|(schema, value)| Case { schema, strict: value.clone(), value });
    prop::sample::select(leaves.to_vec()).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            3 => prop::collection::vec((inner.clone(), any::<bool>(), any::<bool>()), 0..=3)
                .prop_map(object),
            1 => inner.clone().prop_map(|item| Case {
                schema: json!({"type": "array", "items": item.schema, "uniqueItems": true}),
                value: json!([item.value]),
                strict: json!([item.strict]),
            }),
            1 => inner.prop_map(|case| Case {
                schema: json!({"anyOf": [{"type": "boolean"}, {"allOf": [case.schema]}]}),
                ..case
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    /// Promise M1.
    #[test]
    fn a_valid_value_fits_the_subset_and_comes_back_unchanged(case in cases()) {
        prop_assert!(jsonschema::is_valid(&case.schema, &case.value));
        for (api, written) in APIS.into_iter().zip([&case.value, &case.strict]) {
            let wrapped = case.schema["type"] != "object";
            let written = if wrapped { json!({"value": written}) } else { written.clone() };
            let subset = sent(api, &case.schema);
            prop_assume!(api == Api::Openai || !subset.is_null());
            prop_assert!(jsonschema::is_valid(&subset, &written), "{subset} {written}");
            prop_assert_eq!(read(api, &case.schema, &written.to_string()), Ok(case.value.clone()));
        }
    }
}
