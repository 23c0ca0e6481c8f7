use super::*;

fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {"a": {"type": "string"}},
        "required": ["a"],
        "additionalProperties": false,
    })
}

/// Promise M4.
#[test]
fn a_request_holds_one_turn_a_cap_and_no_tools() {
    let warm = |api| Model { temperature: Some(0.5), ..model(api) };
    assert_eq!(
        body(&warm(Api::Anthropic), &format(Api::Anthropic, &schema())),
        json!({
            "model": "m",
            "max_tokens": 9,
            "system": "Sort.",
            "messages": [{"role": "user", "content": "a ticket"}],
            "output_config": {"format": {"type": "json_schema", "schema": schema()}},
        })
    );
    let system =
        format!("Sort.\n\nReply with nothing but JSON that fits this JSON Schema:\n{}", schema());
    assert_eq!(
        body(&warm(Api::Openai), &format(Api::Openai, &schema())),
        json!({
            "model": "m",
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": "a ticket"},
            ],
            "max_completion_tokens": 9,
            "temperature": 0.5,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": schema()},
            },
        })
    );
}

#[test]
fn the_cap_goes_into_the_configured_fields() {
    for (token_cap, expected) in [
        (TokenCap::MaxCompletionTokens, json!([9, null])),
        (TokenCap::MaxTokens, json!([null, 9])),
        (TokenCap::Both, json!([9, 9])),
    ] {
        let body = body(&Model { token_cap, ..model(Api::Openai) }, &Format::text());
        assert_eq!(json!([body["max_completion_tokens"], body["max_tokens"]]), expected);
    }
}

#[test]
fn a_text_request_without_a_system_prompt_is_only_the_user_turn() {
    for api in APIS {
        let prompt = Prompt { user: "hi", max_output_tokens: 1, ..Prompt::default() };
        let body: Value =
            serde_json::from_slice(&request(&model(api), &Format::text(), &prompt)).unwrap();
        assert_eq!(body["messages"], json!([{"role": "user", "content": "hi"}]));
        assert_eq!(body.as_object().unwrap().len(), 3, "{body}");
    }
}

#[test]
fn the_schema_is_in_the_prompt_unless_the_server_shows_it() {
    use config::SchemaMode::*;
    for (schema_mode, in_prompt, demand) in [
        (Strict, false, json!("json_schema")),
        (Grammar, true, json!("json_schema")),
        (Json, true, json!("json_object")),
        (Prompt, true, json!(null)),
    ] {
        let model = Model { schema_mode, ..model(Api::Openai) };
        let body = body(&model, &Format::json(&model, &schema()));
        let system = body["messages"][0]["content"].as_str().unwrap();
        assert_eq!(system.ends_with(&schema().to_string()), in_prompt, "{body}");
        assert_eq!(body["response_format"]["type"], demand);
    }
}

#[test]
fn what_turns_enforcement_off_is_named() {
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let lines = json!({"items": {"properties": {"price": {"type": "number"}, "tags": map}}});
    for (schema, cause) in [
        (json!({"properties": {"lines": lines}}), "the field `lines[].tags` has free keys"),
        (json!({"properties": {"a": schema(), "b": {}}}), "the field `b` may hold anything"),
        (json!({"properties": {"next": {"$ref": "#"}}}), "the field `next` holds itself"),
        (json!({"type": "array"}), "the schema is a list of anything"),
    ] {
        let said = format(Api::Anthropic, &schema).unenforced().unwrap();
        assert!(said.starts_with(cause), "{said}");
    }
    assert_eq!(format(Api::Anthropic, &schema()).unenforced(), None);
}

#[test]
fn a_schema_without_a_subset_goes_into_the_system_prompt() {
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    for (schema, mode) in [(map, json!({"type": "json_object"})), (json!(true), json!(null))] {
        let [anthropic, openai] = APIS.map(|api| body(&model(api), &format(api, &schema)));
        for system in [&anthropic["system"], &openai["messages"][0]["content"]] {
            assert!(system.as_str().unwrap().ends_with(&schema.to_string()));
        }
        assert_eq!(anthropic["output_config"], json!(null));
        assert_eq!(openai["response_format"], mode);
    }
}

#[test]
fn a_format_can_be_shared_between_threads() {
    let _: &(dyn Send + Sync) = &Format::text();
}
