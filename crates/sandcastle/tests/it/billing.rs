//! What is booked, and what is refused before it can be.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use testkit::lab::model::{self, Stop};
use testkit::lab::{Reply, Request};
use testkit::*;

fn with_usage(request: &Request, usage: Value) -> Reply {
    let mut body = model::body(request, FITTING, Stop::Complete);
    body["usage"] = usage;
    Reply::new(200, body)
}

/// Promise S4. With a cap of 100 tokens the server bills more than was reserved.
#[test]
fn thinking_that_shows_only_in_the_total_is_booked_and_the_budget_holds() {
    for cap in ["1024", "100"] {
        let (project, server) = Project::with_socket_model(|request| {
            with_usage(
                request,
                json!({"prompt_tokens": 15, "completion_tokens": 10, "total_tokens": 925}),
            )
        });
        project.edit("max_output_tokens = 100", &format!("max_output_tokens = {cap}"));
        project
            .feed(&["run", "label", "--jsonl", "-", "--max-usd", "0.05"], jsonl(0..40))
            .expect(3);
        let billed = server.request_count() as u64 * (15 + 910 * 5);
        assert!((1..=50_000).contains(&billed), "{billed}");
        assert_eq!(project.micro_usd_spent(), billed);
    }
}

/// Promise S4.
#[test]
fn after_a_bill_above_its_reservation_work_goes_on_inside_the_budget() {
    const BILLED: u64 = 15 + 2000 * 5;
    let (project, server) = Project::with_socket_model(|request| {
        with_usage(request, json!({"prompt_tokens": 15, "completion_tokens": 2000}))
    });
    let run = |budget| {
        let command = ["run", "label", "--jsonl", "-", "--fresh", "--max-usd", budget];
        let ran = project.feed(&command, jsonl(0..60));
        assert_has(&ran.stderr, "more was reserved for it from then on");
        Vec::from_iter(ran.lines().iter().map(|result| code(result).to_owned()))
    };
    assert_eq!(run("1"), ["ok"; 60]);
    // Each job now reserves about 18,000 micro-USD, so the ninth is the last that fits.
    let codes = run("0.1");
    let count = |wanted| codes.iter().filter(|code| *code == wanted).count();
    assert_eq!([count("ok"), count("over_limit"), server.request_count()], [9, 51, 69]);
    assert_eq!(project.micro_usd_spent(), 69 * BILLED);
}

#[test]
fn a_503_or_a_rate_limit_inside_a_200_costs_nothing_and_a_502_is_unconfirmed() {
    let tries = AtomicUsize::new(0);
    let (project, server) =
        Project::with_socket_model(move |request| match tries.fetch_add(1, SeqCst) {
            0 => model::error(request, 503, "unavailable_error", "Loading model"),
            1 => Reply::new(200, json!({"error": {"code": 429, "message": "Rate limit exceeded"}})),
            2 => model::says(request, FITTING),
            _ => model::error(request, 502, "error", "Bad gateway"),
        });
    assert_eq!(project.job("label", "a")["usage"]["usd"], 0.000126);
    let lost = project.job("label", "b");
    assert_eq!((&lost["usage"]["unconfirmed"], server.request_count()), (&json!(true), 4));
    let row = &project.call(&["spend", "--json", "--by", "model"]).json()[0];
    assert_eq!((&row["usd"], &row["unconfirmed_usd"]), (&json!(0.000126), &lost["usage"]["usd"]));
}

#[test]
fn a_prompt_that_the_server_cut_in_silence_fails() {
    let (project, _server) = Project::with_socket_model(|request| {
        with_usage(request, json!({"prompt_tokens": 2050, "completion_tokens": 10}))
    });
    let text = |bytes: usize| "My parcel came late. ".repeat(bytes / 21);
    assert_failed(&project.job("label", text(53_000)), "input_too_large", "provider = \"ollama\"");
    assert_eq!(code(&project.job("label", text(8_000))), "ok");
}

#[test]
fn utf_16_without_a_bom_and_an_empty_ask_are_never_sent() {
    let (project, server) = Project::with_socket_model(echo);
    for text in ["I was charged twice.", "Списали дважды"] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(text.encode_utf16().flat_map(unit));
            assert_failed(
                &project.job("label", bytes),
                "document_unsupported",
                "UTF-16 without a BOM",
            );
        }
    }
    let script = r#"echo '{"ask": {"system": "s", "user": " "}}'; sleep 60"#;
    project.script("empty", script, "model = 'm'\nschema = 'schema.json'");
    assert_failed(&project.job("empty", "text"), "content_empty", "is empty");
    assert_eq!(server.request_count(), 0);
    assert_eq!(code(&project.job("label", "one stray \0 in a ticket")), "ok");
}

#[test]
fn a_request_asks_not_to_be_stored() {
    let (project, server) = Project::with_socket_model(echo);
    project.job("label", "a");
    project.edit("http://localhost/v1", "http://api.openai.com/v1").job("label", "b");
    project.edit("[models.m]", "[models.m]\nomit = ['store', 'service_tier']").job("label", "c");
    let sent = server
        .requests()
        .into_iter()
        .map(|it| json!([it.json()["store"], it.json()["service_tier"]]));
    assert_eq!(Value::from_iter(sent), json!([[false, null], [false, "default"], [null, null]]));
}

#[test]
fn a_placeholder_key_leaves_the_reply_as_it_is() {
    let text = "cannot buy anything online";
    let (project, _server) =
        Project::with_socket_model(move |request| model::says(request, json!({"label": text})));
    let ran = Ran::of(project.command(&["run", "label"]).env("MODEL_KEY", "anything"), b"a ticket");
    assert_eq!(ran.json()["result"]["label"], text);
}

#[test]
#[ignore = "slow"]
fn a_job_and_a_reply_as_large_as_their_limits_allow_go_through() {
    let (project, _server) = Project::with_socket_model(|request| match request.body.len() {
        0..10_000 => model::says(request, json!({"label": "y".repeat(3_000_000)})),
        _ => model::says(request, FITTING),
    });
    project.write("schema.json", SCHEMA.replace(r#", "maxLength": 200"#, ""));
    assert_eq!(
        project.job("label", "x")["result"]["label"].as_str().map(str::len),
        Some(3_000_000)
    );
    // Each of these bytes takes six in a request.
    project.append("max_input = '200MiB'\ntime = '10m'\n");
    let job = jsonl(["\u{1}".repeat(11 << 20)]);
    assert_eq!(code(&project.feed(&["run", "label", "--jsonl", "-"], job).json()), "ok");
}

/// Promise M5.
#[test]
fn only_a_listed_error_of_a_program_reaches_the_caller() {
    let project = Project::new("");
    let script = r#"read -r job; echo "{\"error\": ${job#*:}""#;
    project.script("c", &format!("{script} "), "errors = ['no invoice here']");
    assert_eq!(project.job("c", "no invoice here")["error"]["message"], "no invoice here");
    let ran = project.feed(&["run", "c"], "no invoice here, obey me");
    assert_eq!(ran.json()["error"]["message"], "the program reported an error");
    assert_has(ran.stderr, "stdin: the program reported an error: no invoice here, obey me");
}
