use serde_json::{Value, json};

use super::*;

const DRAFTS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

fn parse(text: &str) -> Value {
    untrusted::json::parse(text.as_bytes()).unwrap()
}

fn refusal(schema: &Value) -> String {
    Schema::compile(unwrapped(schema)).err().unwrap_or_else(|| panic!("{schema} passes")).into()
}

/// Each row is a schema, a list of values that fit and a list of values that do not.
fn assert_rows(drafts: &[&str], rows: &[[&str; 3]]) {
    for (draft, [text, fitting, unfitting]) in
        drafts.iter().flat_map(|d| rows.iter().map(move |r| (d, r)))
    {
        let mut schema = parse(text);
        schema["$schema"] = (*draft).into();
        let compiled = Schema::compile(&schema).unwrap_or_else(|why| panic!("{schema}: {why}"));
        for value in parse(fitting).as_array().unwrap() {
            compiled.check(value).unwrap_or_else(|why| panic!("{value} {why} of {schema}"));
        }
        for value in parse(unfitting).as_array().unwrap() {
            let misfit = compiled.check(value).expect_err(&format!("{value} under {schema}"));
            assert!(!misfit.to_string().contains("exfil"), "{misfit}");
        }
    }
}

#[test]
fn an_object_is_closed_unless_its_schema_opens_it() {
    assert_rows(
        &DRAFTS,
        &[
            [
                r#"{"type":"object","properties":{"a":{}}}"#,
                r#"[{},{"a":{"any":1}}]"#,
                r#"[{"a":1,"exfil":1}]"#,
            ],
            [r#"{"properties":{"a":{}},"additionalProperties":true}"#, r#"[{"b":1}]"#, "[1]"],
            [r#"{"properties":{"a":{}},"unevaluatedProperties":true}"#, r#"[{"b":1}]"#, "[1]"],
            [
                r#"{"properties":{"a":{}},"unevaluatedProperties":false}"#,
                r#"[{"a":1}]"#,
                r#"[{"exfil":1}]"#,
            ],
            [
                r#"{"properties":{"a":{}},"patternProperties":{"^x-":{}}}"#,
                r#"[{"x-b":1}]"#,
                r#"[{"exfil":1}]"#,
            ],
            [
                r#"{"properties":{"a":{}},"required":["b"]}"#,
                r#"[{"b":1}]"#,
                r#"[{"b":1,"exfil":1}]"#,
            ],
            [
                r#"{"additionalProperties":{"properties":{"a":{}}}}"#,
                r#"[{"k":{"a":1}}]"#,
                r#"[{"exfil":{"exfil":1}}]"#,
            ],
            [r#"{"type":"object"}"#, r#"[{"any":{"thing":1}}]"#, "[1]"],
            [
                r##"{"definitions":{"a/ é":{"anyOf":[{"properties":{"a":{"$ref":"#"}}}]}},"items":{"$ref":"#/definitions/a~1%20%C3%A9"}}"##,
                r#"[[{"a":[{}]}]]"#,
                r#"[[{"a":[{"exfil":1}]}]]"#,
            ],
        ],
    );
}

#[test]
fn only_the_branches_that_hold_declare_fields() {
    assert_rows(
        &DRAFTS,
        &[
            [
                r#"{"allOf":[{"properties":{"a":{"properties":{"x":{}}}}},{"properties":{"a":{"properties":{"y":{}}},"b":{}}}]}"#,
                r#"[{"a":{"x":1,"y":1},"b":1}]"#,
                r#"[{"exfil":1},{"a":{"exfil":1}}]"#,
            ],
            [
                r#"{"anyOf":[{"properties":{"a":{}}},{"properties":{"b":{"type":"integer"}}},{"type":"null"}]}"#,
                r#"[{"a":1,"b":1},null]"#,
                r#"[{"a":1,"b":"text"},"text"]"#,
            ],
            [r#"{"anyOf":[{"properties":{"a":{}}},{"type":"object"}]}"#, r#"[{"b":1}]"#, "[1]"],
            [
                r#"{"properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"type":"object"}]}"#,
                r#"[{"a":1}]"#,
                r#"[{"a":1,"exfil":1}]"#,
            ],
            [
                r#"{"oneOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{},"c":{}},"required":["b"]}]}"#,
                r#"[{"a":1},{"b":1,"c":1}]"#,
                r#"[{"a":1,"b":1},{"a":1,"c":1}]"#,
            ],
            [
                r#"{"properties":{"a":{},"b":{}},"not":{"properties":{"a":{"enum":[1]},"c":{}}}}"#,
                r#"[{"a":2,"b":1}]"#,
                r#"[{"a":1,"b":1},{"a":2,"c":1}]"#,
            ],
            [
                r#"{"properties":{"a":{}},"dependencies":{"a":{"properties":{"b":{}}}}}"#,
                r#"[{"a":1,"b":1}]"#,
                r#"[{"b":1}]"#,
            ],
        ],
    );
    assert_rows(
        &DRAFTS[2..],
        &[
            [
                r#"{"properties":{"k":{}},"if":{"properties":{"k":{"const":1}}},"then":{"properties":{"a":{}}},"else":{"properties":{"b":{}}}}"#,
                r#"[{"k":1,"a":1},{"k":2,"b":1}]"#,
                r#"[{"k":1,"b":1},{"k":2,"a":1}]"#,
            ],
            [
                r#"{"type":"object","if":{"properties":{"k":{"const":1}}},"then":{"required":["a"]}}"#,
                r#"[{"k":1,"a":1,"free":1}]"#,
                r#"[{"k":1}]"#,
            ],
        ],
    );
    assert_rows(
        &DRAFTS[..4],
        &[[
            r#"{"items":[{"properties":{"a":{}}}],"additionalItems":{"properties":{"b":{}}}}"#,
            r#"[[{"a":1},{"b":1}]]"#,
            r#"[[{"b":1}],[{},{"a":1}]]"#,
        ]],
    );
    assert_rows(
        &DRAFTS[4..],
        &[
            [
                r#"{"prefixItems":[{"properties":{"a":{}}}],"unevaluatedItems":{"properties":{"b":{}}}}"#,
                r#"[[{"a":1},{"b":1}]]"#,
                r#"[[{"b":1}],[{},{"a":1}]]"#,
            ],
            [
                r##"{"$id":"https://a.example/r","$ref":"in#p","properties":{"b":{}},"$defs":{"i":{"$id":"in","$defs":{"p":{"$anchor":"p","oneOf":[{"$ref":"#/$defs/q"}]},"q":{"properties":{"a":{}}}}}}}"##,
                r#"[{"a":1,"b":1}]"#,
                r#"[{"exfil":1}]"#,
            ],
            [
                r##"{"$dynamicAnchor":"n","properties":{"a":{"$dynamicRef":"#n"}}}"##,
                r#"[{"a":{"a":{}}}]"#,
                r#"[{"a":{"exfil":1}}]"#,
            ],
        ],
    );
}

#[test]
fn keywords_imply_their_type_where_none_is_named() {
    assert_rows(
        &DRAFTS,
        &[
            [
                r#"{"properties":{"a":{"maxLength":3}}}"#,
                r#"[{"a":"abc"}]"#,
                r#"["text",[],null,{"a":["long text"]}]"#,
            ],
            [r#"{"items":{"minimum":1}}"#, "[[1]]", r#"["text",["text"]]"#],
            [
                r#"{"type":["object","null"],"allOf":[{"properties":{}}]}"#,
                "[null,{}]",
                r#"["text"]"#,
            ],
        ],
    );
}

#[test]
fn numbers_are_compared_exactly() {
    assert_rows(
        &DRAFTS[1..],
        &[
            [
                r#"{"enum":[89014103211118510721,1.5]}"#,
                "[89014103211118510721,1.50,15e-1]",
                "[89014103211118510720,1.5000000000000000001]",
            ],
            [
                r#"{"const":1234567890123456.78}"#,
                "[1234567890123456.780]",
                "[1234567890123456.77,1234567890123456.75]",
            ],
            [
                r#"{"minimum":89014103211118510721}"#,
                "[89014103211118510721,1e400]",
                "[89014103211118510720,89014103211118510720.9]",
            ],
            [r#"{"maximum":100}"#, "[100.0,1e-400]", "[100.00000000000000000001,1e400]"],
            [r#"{"exclusiveMinimum":0}"#, "[1e-400]", "[0.0,-1e-400]"],
            [r#"{"maximum":0.1}"#, "[0.1]", "[0.10000000000000000001]"],
            [
                r#"{"multipleOf":0.01}"#,
                "[1234567890123456.78,19.99]",
                "[1234567890123456.781,1e-400]",
            ],
            [
                r#"{"multipleOf":2}"#,
                "[89014103211118510722]",
                "[89014103211118510721,2.00000000000000000001]",
            ],
            [
                r#"{"type":"integer"}"#,
                "[89014103211118510721,1.0,1e400]",
                "[9007199254740993.5,1.00000000000000000001,1e-400]",
            ],
            [
                r#"{"uniqueItems":true}"#,
                "[[89014103211118510721,89014103211118510720]]",
                "[[1.5,1.50]]",
            ],
        ],
    );
}

#[test]
fn each_bound_orders_every_pair_of_numbers() {
    let rising = parse(
        "[-1e400, -89014103211118510721, -89014103211118510720.9, -1.5, -1e-400, 0, 1e-400, 0.01, \
         0.1, 0.10000000000000000001, 99.99999999999999999999, 1e2, 18446744073709551615.5, \
         18446744073709551616, 99999999999999991611392, 1e23]",
    );
    let rising = || rising.as_array().unwrap().iter().enumerate();
    for (place, limit) in rising() {
        for (schema, fits) in [
            (json!({"minimum": limit}), usize::ge as fn(&usize, &usize) -> bool),
            (json!({"maximum": limit}), usize::le),
            (json!({"exclusiveMinimum": limit}), usize::gt),
            (json!({"exclusiveMaximum": limit}), usize::lt),
            (json!({"$schema": DRAFTS[0], "maximum": limit, "exclusiveMaximum": true}), usize::lt),
        ] {
            let compiled = Schema::compile(&schema).unwrap();
            for (index, value) in rising() {
                assert_eq!(compiled.is_valid(value), fits(&index, &place), "{value} {schema}");
            }
        }
    }
}

#[test]
fn every_known_format_is_checked_under_every_draft() {
    let samples = json!({
        "date": ["2024-02-29", "2023-02-29"], "date-time": ["2024-02-29T10:00:00Z", "2024-02-29"],
        "time": ["10:00:00Z", "25:00:00Z"], "duration": ["P1D", "1 day"],
        "email": ["a@b.example", "a"], "idn-email": ["ü@bücher.example", "ü"],
        "hostname": ["a.example", "a b"], "idn-hostname": ["bücher.example", "-ü b"],
        "ipv4": ["192.0.2.1", "192.0.2"], "ipv6": ["::1", ":1"], "regex": ["a+", "("],
        "uri": ["a:b", "b"], "uri-reference": ["b", "\\b"], "uri-template": ["/{a}", "/{a"],
        "iri": ["a:ü", "ü"], "iri-reference": ["ü", "\\ü"],
        "json-pointer": ["/a", "a"], "relative-json-pointer": ["0/a", "/a"],
        "uuid": ["00000000-0000-4000-8000-000000000000", "0"],
    });
    let mut known: Vec<_> = keywords::formats().collect();
    known.sort_unstable();
    assert_eq!(known, jsonschema::options().known_formats(jsonschema::Draft::Draft202012));
    for format in known {
        let [good, bad] = [0, 1].map(|index| format!("[{}]", samples[format][index]));
        assert_rows(&DRAFTS, &[[&json!({"format": format}).to_string(), &good, &bad]]);
    }
}

#[test]
fn a_providers_wrapper_comes_off() {
    let schema = json!({"type": "object", "properties": {"schema": {"type": "string"}}});
    let named = json!({"name": "x", "strict": true, "schema": schema});
    let typed = json!({"type": "json_schema", "schema": schema});
    let function = json!({"name": "x", "description": "d", "parameters": schema});
    for document in [
        json!({"type": "json_schema", "json_schema": named}),
        json!({"response_format": {"type": "json_schema", "json_schema": named}}),
        json!({"text": {"format": typed}}),
        json!({"output_config": {"effort": "low", "format": typed}}),
        json!({"type": "function", "function": function}),
        json!({"name": "x", "input_schema": schema}),
        named,
        typed,
        function,
        schema.clone(),
    ] {
        assert_eq!(unwrapped(&document), &schema, "{document}");
    }
}

#[test]
fn a_schema_that_would_drop_a_check_is_refused_with_the_cause() {
    let old = DRAFTS[2];
    let text = json!({"type": "string"});
    for (schema, cause) in [
        (json!({"label": text}), "/label is not a keyword here, so this map of fields"),
        (json!({"label": "string"}), "map of fields"),
        (json!({"title": text, "type": text}), "map of fields"),
        (json!({"schema": text}), "map of fields"),
        (json!({"text": text}), "/text"),
        (json!({"name": "x", "schema": text, "parameters": text}), "checks nothing"),
        (json!({"name": "x", "parameters": {}}), "checks nothing"),
        (json!({"name": "x", "schema": {"label": text}}), "/label"),
        (json!({"label": "billing", "minimum": 3}), "looks like an example"),
        (json!({"type": "object", "label": text}), "/label"),
        (json!({"type": "object", "fields": {"label": text}}), "/fields"),
        (json!({"properties": {"a": {"street": text}}}), "/properties/a/street"),
        (json!({"type": "array", "items": {"street": "Main"}}), "/items/street"),
        (json!({"title": "t", "description": "d"}), "it checks nothing"),
        (json!({"$defs": {"a": text}}), "it checks nothing"),
        (json!({"anyOf": [text, {}]}), "it checks nothing"),
        (json!({"format": "pdf"}), "it checks nothing"),
        (json!({"$ref": "#"}), "break the circle"),
        (json!({"$defs": {"a": {"allOf": [{"$ref": "#"}]}}, "$ref": "#/$defs/a"}), "the circle"),
        (json!({"properties": {"a": {"$ref": "#/properties/a"}}}), "from #/properties/a back"),
        (
            json!({"properties": {"a": {"maxLenght": 1}}}),
            "/properties/a/maxLenght; did you mean `maxLength`",
        ),
        (json!({"type": "string", "format": "datetime"}), "did you mean `date-time`"),
        (json!({"type": "string", "then": text}), "no `if`"),
        (json!({"$schema": old, "prefixItems": [text]}), "draft lacks"),
        (json!({"$schema": old, "items": {"$ref": "#", "maxItems": 1}}), "beside `$ref`"),
        (json!({"properties": {"a": {"type": "text"}}}), "at /properties/a/type"),
        (json!({"pattern": "(a"}), "at /pattern"),
        (json!({"type": "string", "max_length": 1}), "did you mean `maxLength`"),
        (json!({"type": "string", "fromat": "date"}), "did you mean `format`"),
        (json!({"type": "object", "_id": text}), "/_id"),
        (json!([]), "not a valid JSON Schema"),
        ((0..MAX_DEPTH).fold(text.clone(), |inner, _| json!({"items": inner})), "deeper than 100"),
    ] {
        let error = refusal(&schema);
        assert!(error.contains(cause), "{schema}: {error}");
    }
}

#[test]
fn what_is_meant_or_harmless_is_not_refused() {
    for schema in [
        json!(true),
        json!({}),
        json!({"type": "integer", "format": "int32", "unit": "kg"}),
        json!({"$id": "a:b", "x-order": 1, "properties": {"requierd": {"const": {"tpye": 1}}}}),
        json!({"properties": {"any": {"title": "Any"}, "type": {"type": "string"}}}),
        json!({"$ref": "#/parts/a", "parts": {"a": {"type": "string"}}}),
        json!({"$ref": DRAFTS[4]}),
        json!({"type": "string", "_format": "decimal", "_type": "x", "href": "/a", "cost": 1}),
        json!({"properties": {"any": {"_format": "free"}}, "when": "weekly", "num": 2}),
    ] {
        assert!(Schema::compile(&schema).map_err(|why| panic!("{schema}: {why}")).is_ok());
    }
}

#[test]
fn a_reference_to_a_readable_schema_file_is_not_followed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    let uri = format!("file://{}", file.path().display());
    for schema in [json!({"$ref": uri}), json!({"$schema": uri}), json!({"$ref": "b.json"})] {
        assert!(refusal(&schema).contains("nothing is fetched"), "{schema}");
    }
}

#[test]
fn nested_repeats_and_deep_unions_end() {
    let repeats = Schema::compile(&json!({"pattern": "^(a+)+$"})).unwrap();
    assert!(!repeats.is_valid(&json!("a".repeat(10_000) + "b")));
    let branch = json!({"properties": {"a": {"$ref": "#"}}});
    let union = Schema::compile(&json!({"anyOf": [branch, branch]})).unwrap();
    let nest = |core| (1..untrusted::json::MAX_DEPTH).fold(core, |inner, _| json!({"a": inner}));
    assert!(union.is_valid(&nest(json!({}))));
    assert!(!union.is_valid(&nest(json!({"b": 1}))));
}

#[test]
fn a_check_for_another_type_or_in_another_librarys_words_is_refused_or_made() {
    for (schema, cause) in [
        (json!({"type": "array", "properties": {"label": {"type": "string"}}}), "type `object`"),
        (json!({"type": "object", "items": {"type": "string"}}), "type `array`"),
        (json!({"type": ["array", "null"], "maxLength": 1}), "type `string`"),
        (json!({"type": "string", "choices": ["x"]}), "`enum`"),
        (json!({"type": "string", "regex": "^a$"}), "`pattern`"),
    ] {
        let refused = Schema::compile(&schema).err().unwrap().to_string();
        assert!(refused.contains(cause), "{refused}");
    }
    for (format, good) in
        [("url", "https://a.example/"), ("uuid4", "6fa459ea-ee8a-4ca4-894e-db77e160355e")]
    {
        let schema = json!({"type": "string", "format": format, "additionalProperties": false});
        let schema = Schema::compile(&schema).unwrap();
        assert!(schema.is_valid(&good.into()) && !schema.is_valid(&"not one".into()));
    }
}

#[test]
fn look_around_works_and_gives_up_at_the_step_limit() {
    let decimal = r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$";
    let host = r"^(?=.{1,253}\.?$)[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?(?:\.[a-z0-9]+)*\.?$";
    for (pattern, good, bad) in [(decimal, "-12.50", "-."), (host, "a.example", "a..example")] {
        let schema = Schema::compile(&json!({"pattern": pattern})).unwrap();
        assert!(schema.is_valid(&good.into()) && !schema.is_valid(&bad.into()), "{pattern}");
    }
    let endless = json!({"pattern": r"^(a*)*\1(?=b)"});
    for schema in [endless.clone(), json!({"type": "string", "not": endless})] {
        assert!(!Schema::compile(&schema).unwrap().is_valid(&"a".repeat(99).into()), "{schema}");
    }
}

/// Promise M5.
#[test]
fn a_misfit_names_the_declared_field_and_its_rule_and_nothing_of_the_value() {
    let schema = json!({
        "$defs": {"line": {"properties": {"price": {"type": "number", "minimum": 0}}}},
        "required": ["kind"],
        "properties": {
            "kind": {"enum": ["a", "b"]},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
            "note": {"anyOf": [{"type": "string", "maxLength": 2}, {"type": "null"}]},
            "counts": {"additionalProperties": {"type": "integer"}},
        },
    });
    let schema = Schema::compile(&schema).unwrap();
    for (mut value, expected) in [
        (json!({"kind": "c"}), r#"`kind` must be one of ["a","b"] (enum)"#),
        (json!({"lines": [{}, {"price": -1}]}), "`lines[].price` must be at least 0 (minimum)"),
        (json!({"lines": [{"x": 1}]}), "`lines[]` has a field that the schema does not declare"),
        (json!({"note": "long"}), "`note` must have at most 2 characters (maxLength)"),
        (json!({"note": 1}), "`note` fits none of its choices (anyOf)"),
        (json!({"counts": {"kind": "x"}}), "`counts.*` must be of type integer (type)"),
    ] {
        value.as_object_mut().unwrap().entry("kind").or_insert("a".into());
        let misfit = schema.check(&value).unwrap_err().to_string();
        assert_eq!(misfit, format!("does not fit the schema: {expected}"));
    }
    let misfit = schema.check(&json!({})).unwrap_err().to_string();
    assert!(misfit.ends_with("it lacks the field `kind` (required)"), "{misfit}");
}

#[test]
fn only_an_object_of_declared_fields_is_spread_over_columns() {
    let schema = json!({
        "$defs": {"place": {"properties": {"city": {"type": "string"}}}},
        "properties": {
            "to": {"anyOf": [{"$ref": "#/$defs/place"}, {"type": "null"}]},
            "or": {"anyOf": [{"$ref": "#/$defs/place"}, {"type": "string"}]},
            "open": {"properties": {"a": {"type": "string"}}, "additionalProperties": true},
            "tags": {"type": "array"},
        },
    });
    let columns = Schema::compile(&schema).unwrap().columns();
    assert_eq!(
        Vec::from_iter(columns.iter().map(|it| it.join("."))),
        ["to.city", "or", "open", "tags"]
    );
}
