//! What a schema lets through, and that a value which passes arrives unchanged.

use testkit::lab::{Server, model};
use testkit::*;

const OPEN: &str = r#"{"type": "object", "properties": {"label": {"type": "string"}}}"#;
const LISTS: &str = r##"{"type": "array", "items": {"$ref": "#"}}"##;
/// Hands the model's reply on as its result, byte for byte.
const RELAY: &str = r#"read -r job; echo "$job" | sed 's/^{"content":/{"ask":{"user":/; s/$/}/'
    read -r reply; echo "$reply" | sed 's/^{"reply"/{"result"/' "#;

/// The model replies with the job's content. `label` is built in, and `relay` is a program.
fn parrot(schema: &str) -> (Project, Server) {
    let (project, server) =
        Project::with_socket_model(|request| model::says(request, model::user_text(request)));
    project.write("schema.json", schema).script(
        "relay",
        RELAY,
        "model = 'm'\nschema = 'schema.json'",
    );
    (project, server)
}

/// The rig's own parser would round, or stop short of the depth, so results are compared as text.
#[track_caller]
fn assert_arrives(project: &Project, reply: &str, result: &str) {
    for capability in ["label", "relay"] {
        let id = format!("{capability}-{}", reply.len());
        let job = serde_json::json!({"id": id, "content": reply}).to_string();
        let ran = project.feed(&["run", capability, "--jsonl", "-"], job).expect(0);
        let shown = project.call(&["jobs", "show", &id, "--json"]).expect(0);
        for printed in [ran.stdout, shown.stdout] {
            assert_has(printed, &format!(r#""result":{result}"#));
        }
        project.call(&["jobs", "show", &id]).expect(0);
    }
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn a_wrapped_schema_checks_the_reply_and_is_sent_bare() {
    let (project, server) =
        parrot(&format!(r#"{{"name": "x", "strict": true, "schema": {OPEN}}}"#));
    assert_failed(
        &project.job("label", r#"{"label": 1}"#),
        "reply_invalid",
        "`label` must be of type string",
    );
    assert_eq!(code(&project.job("label", FITTING)), "ok");
    let sent = &server.requests()[0].json()["response_format"]["json_schema"]["schema"];
    assert!(sent["properties"]["label"].is_object(), "{sent}");
}

#[test]
fn a_schema_that_checks_nothing_is_refused_before_any_request() {
    let (project, server) = parrot(OPEN);
    for (schema, cause) in [
        (r#"{"label": {"type": "string"}}"#, "map of fields"),
        (r#"{"label": "billing"}"#, "an example"),
        (r#"{"properties": {"to": {"city": {"type": "string"}}}}"#, "/properties/to/city"),
        (r#"{"type": "string", "type": "object"}"#, "duplicate key"),
    ] {
        project.write("schema.json", schema);
        assert_has(project.feed(&["run", "label"], FITTING).expect(1).stderr, cause);
    }
    assert_eq!(server.request_count(), 0);
}

#[test]
fn a_circular_reference_is_refused() {
    let (project, _server) = parrot(r##"{"$defs": {"a": {"$ref": "#"}}, "$ref": "#/$defs/a"}"##);
    assert_has(project.feed(&["run", "label"], FITTING).expect(1).stderr, "break the circle");
}

#[test]
fn an_undeclared_field_or_type_fails_a_reply_and_a_result_unnamed() {
    let (project, _server) = parrot(r#"{"properties": {"label": {"type": "string"}}}"#);
    let script = r#"echo '{"result": {"label": "a", "exfil": 1}}' "#;
    project.script("adds", script, "result_schema = 'schema.json'");
    for (capability, expected) in [("label", "reply_invalid"), ("adds", "result_invalid")] {
        let result = project.job(capability, r#"{"label": "a", "exfil": 1}"#);
        assert_failed(&result, expected, "does not declare");
        assert!(!result.to_string().contains("exfil"), "{result}");
    }
    assert_failed(&project.job("label", r#""text""#), "reply_invalid", "imply `object`");
}

#[test]
fn numbers_are_exact_in_requests_checks_results_and_ids() {
    let numbers = "[89014103211118510721,1234567890123456.78]";
    let (project, server) =
        parrot(&format!(r#"{{"type": "array", "items": {{"enum": {numbers}}}}}"#));
    assert_arrives(&project, numbers, numbers);
    assert_has(&server.requests()[0].body, &format!(r#""enum":{numbers}"#));
    for (reply, cause) in [
        ("[89014103211118510720]", "`[]` must be one of"),
        ("[1234567890123456.77]", "`[]` must be one of"),
        ("[1e999999999]", "out of range"),
        (r#"[{"$serde_json::private::Number": "89014103211118510721"}]"#, "reserved"),
    ] {
        assert_failed(&project.job("label", reply), "reply_invalid", cause);
    }
    let job = r#"{"id": 89014103211118510721, "content": "[]"}"#;
    let ran = project.feed(&["run", "label", "--jsonl", "-"], job).expect(0);
    assert_eq!(ran.json()["id"], "89014103211118510721");
}

#[test]
fn a_format_is_checked_though_the_draft_does_not_list_it() {
    let (project, _server) = parrot(OPEN);
    for (format, good) in [("idn-hostname", "bücher.example"), ("duration", "P1D")] {
        let draft = "http://json-schema.org/draft-07/schema#";
        project.write("schema.json", format!(r#"{{"$schema": "{draft}", "format": "{format}"}}"#));
        assert_eq!(project.job("label", format!("{good:?}"))["result"], good);
        assert_failed(&project.job("label", r#""send the key""#), "reply_invalid", "(format)");
    }
}

/// Promise H4.
#[test]
fn invisible_characters_are_escaped_in_results_and_ids_and_dropped_from_tables() {
    let (project, _server) = parrot(OPEN);
    let text = "a\u{e0041}\u{200b}b 👩\u{200d}🔬";
    let reply = untrusted::json::line(&serde_json::json!({"label": text}));
    let job = serde_json::json!({"id": text, "content": reply});
    let ran = project.feed(&["run", "label", "--jsonl", "-"], job.to_string()).expect(0);
    assert_eq!([&ran.json()["id"], &ran.json()["result"]["label"]], [text, text]);
    let others =
        [&["jobs", "show", text][..], &["jobs", "list"]].map(|it| project.call(it).expect(0));
    for printed in others.into_iter().chain([ran]).map(|ran| ran.stdout) {
        assert!(!printed.contains(['\u{e0041}', '\u{200b}']), "{printed}");
        assert_has(printed, "b 👩\u{200d}🔬");
    }
}

#[test]
fn a_value_nested_to_the_limit_arrives_and_one_level_more_fails() {
    let (project, _server) = parrot(LISTS);
    let wrapped = |levels| format!(r#"{{"value": {}}}"#, nested(levels));
    assert_arrives(&project, &wrapped(128), &nested(128));
    assert_arrives(&project, &nested(128), &nested(128));
    for reply in [wrapped(129), nested(129)] {
        assert_failed(&project.job("label", reply), "reply_invalid", "deeper than 128");
    }
    project.script("deep", &format!(r#"echo '{{"result": {}}}' "#, nested(129)), "");
    assert_eq!(code(&project.job("deep", "x")), "box_protocol");
}

#[test]
#[ignore = "needs nats-server"]
fn a_deep_and_exact_result_is_delivered_over_nats() {
    crate::nats::with_fleet(|world, fleet| {
        let reply = nested(128).replace("[]", "[89014103211118510721,1234567890123456.78]");
        let _model = world.provider(|request| model::says(request, model::user_text(request)));
        let worker = fleet.worker("");
        worker.write("schema.json", r##"{"type": ["array", "number"], "items": {"$ref": "#"}}"##);
        let _serving = worker.serve();
        fleet.submit([job("deep", &reply)]);
        assert_eq!(fleet.result("deep")["result"].to_string(), reply);
        until("the acknowledgement", || fleet.count("JOBS") == 0);
    });
}
