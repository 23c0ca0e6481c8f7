//! Named providers: against stand-ins at their own addresses, and against the real local servers.

mod bedrock;
mod dialects;
mod images;
mod money;
mod real;
mod rejections;
mod standins;

use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use standins::{PROVIDERS, Provider};
use testkit::lab::{Reply, Request, Server, model};
use testkit::*;

const CAPABILITY: &str = "[capabilities.label]\nprompt = 'Label it.'\nschema = 'schema.json'\n";

/// The model `m` of this provider, at a server on this machine.
fn behind(server: &Server, provider: &str, name: &str) -> Project {
    Project::new(&format!(
        "[destinations.d]\nurl = 'http://localhost/v1'\nlocal = '{}'
         [models.m]\nprovider = '{provider}'\nname = '{name}'\ndestination = 'd'\n{CAPABILITY}model = 'm'\n",
        server.address()
    ))
}

/// The same, for a model at 1 and 5 USD per million tokens.
fn priced(server: &Server, provider: &str, name: &str) -> Project {
    let project = behind(server, provider, name);
    project.edit("[models.m]", "[models.m]\nprice = { input = 1, output = 5 }");
    project
}

#[test]
fn each_preset_needs_only_its_name_and_its_key() {
    assert_eq!(PROVIDERS.each_ref().map(|it| it.name), config::PRESETS.map(|it| it.name));
    in_lab(|world| {
        for (number, it) in (1..).zip(&PROVIDERS) {
            let answer = move |request: &Request| it.answer(request);
            let server = match it.host {
                "" => {
                    Server::tcp(TcpListener::bind(("127.0.0.1", it.port())).unwrap(), None, answer)
                        .unwrap()
                }
                host => world.named(host, &format!("11.1.0.{number}:443"), answer),
            };
            let Provider { name, model, .. } = it;
            let project = Project::empty();
            let table =
                format!("[models.m]\nprovider = '{name}'\nname = '{model}'\neffort = 'high'");
            project.write(
                "c.toml",
                format!("ca = 'ca.pem'\ndefault_model = 'm'\n{CAPABILITY}{table}"),
            );
            project.write("ca.pem", world.authority.pem()).write(
                "schema.json",
                r#"{"properties": {"label": {"enum": ["billing", "5\" disk"]}, "more": {"type": "string"}}}"#,
            );
            for more in [&[][..], &["--model", &format!("{name}/{model}")]] {
                let mut command = project.command(&["--config", "c.toml", "run", "label"]);
                command.args(more);
                command.env("AZURE_OPENAI_ENDPOINT", "https://own.azure.example/");
                command.env("AWS_REGION", "eu-west-1");
                command.envs((!it.variable.is_empty()).then_some((it.variable, DECOY)));
                let result = Ran::of(&mut command, format!("text {}", more.len()).as_bytes());
                let result = result.expect(0).json();
                assert_eq!(result["result"], json!({"label": "billing"}), "{name}");
                let usd = it.micro_usd as f64 / 1e6;
                let usage = json!({"input_tokens": 1000, "output_tokens": 100, "usd": usd});
                assert_eq!(result["usage"], usage, "{name}");
            }
            let [by_table, by_option] = &questions(&server)[..] else { panic!("{name}") };
            assert_eq!(by_table.json().pointer(it.effort), Some(&json!("high")), "{name}");
            assert_eq!(by_option.json().pointer(it.effort), None, "{name}");
            assert_eq!(!by_table.body.contains("this JSON Schema"), it.shows_schema, "{name}");
        }
    });
}

/// Without the requests that ask a local server which model it has.
fn questions(server: &Server) -> Vec<Request> {
    let asks = |request: &Request| request.method == "POST" && request.path != "/api/show";
    server.requests().into_iter().filter(asks).collect()
}

#[test]
fn a_model_that_cannot_work_is_refused_with_the_fix() {
    let project = Project::new(CAPABILITY);
    for (model, cause) in [
        ("antropic/claude-haiku-5-5", "did you mean `anthropic`?"),
        ("anthropic/claude-haiku-5-5", "ANTHROPIC_API_KEY is not set"),
        ("anthropic/claude-haiku-55", "did you mean the model claude-haiku-5-5?"),
        ("openai/unheard-of", "pass --price"),
        ("azure/gpt-6-luna", "set AZURE_OPENAI_ENDPOINT"),
        ("ollama", "such as ollama/llama3.2"),
    ] {
        assert_has(project.call(&["run", "label", "--model", model]).expect(1).stderr, cause);
    }
    for command in [&["run", "label"][..], &["config", "check"]] {
        assert_has(project.call(command).expect(1).stderr, "set `default_model`");
    }
    let unpriced = Project::new("default_model = 'openai/unheard-of'").call(&["config", "check"]);
    assert_has(unpriced.expect(1).stderr, "missing; name a [models] table");
}

#[test]
fn an_address_in_a_variable_may_be_a_whole_requests() {
    let project = Project::new(CAPABILITY);
    let azure = "/openai/deployments/d/chat/completions?api-version=1";
    for (provider, variable, given, asked) in [
        ("openai", "OPENAI_BASE_URL", "/v1/chat/completions/", "/v1/chat/completions"),
        ("vllm", "VLLM_BASE_URL", "/chat/completions", "/chat/completions"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/v1/messages", "/v1/messages"),
        ("ollama", "OLLAMA_HOST", "/api/chat", "/api/chat"),
        ("azure", "AZURE_OPENAI_ENDPOINT", azure, azure),
        ("azure", "AZURE_OPENAI_ENDPOINT", "/openai/deployments/d?api-version=1", azure),
        ("azure", "AZURE_OPENAI_ENDPOINT", "/openai?a=1", "/openai/v1/chat/completions?a=1"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "/openai/responses?api-version=1", ""),
    ] {
        let server = Server::loopback(|_| Reply::new(400, "{}")).unwrap();
        let model = format!("{provider}/m");
        let mut command = project.command(&["run", "label", "--model", &model, "--price", "1,1"]);
        command.env(variable, format!("http://{}{given}", server.address()));
        let ran = Ran::of(&mut command, b"text");
        let paths = String::from_iter(server.requests().into_iter().map(|it| it.path));
        assert_eq!(paths, asked, "{}", ran.stderr);
        assert_eq!(ran.stderr.contains("it ends in /responses"), asked.is_empty());
    }
}

/// Promise C1.
#[test]
fn a_preset_is_a_grant_with_its_key() {
    let project = Project::new("default_model = 'openai/gpt-6-luna'");
    let ran = Ran::of(project.unapproved(binary()).args(["config", "check"]), b"").expect(1);
    assert_has(ran.stderr, "https://api.openai.com:443/v1, gets the variable OPENAI_API_KEY");
}

#[test]
fn a_long_prompt_is_cached_in_a_batch_and_not_for_one_job() {
    for (provider, name, mark) in [
        ("anthropic", "claude-haiku-5-5", "cache_control"),
        ("openai", "gpt-6-luna", "prompt_cache_breakpoint"),
    ] {
        let server = Server::loopback(echo).unwrap();
        let project = behind(&server, provider, name);
        project.feed(&["run", "label", "--jsonl", "-"], jsonl(0..2)).expect(0);
        project.edit("Label it.", &"Label it with care. ".repeat(200)).job("label", "alone");
        project.feed(&["run", "label", "--jsonl", "-"], jsonl(2..4)).expect(0);
        let marks = server.requests().into_iter().map(|it| it.body.matches(mark).count());
        assert_eq!(Vec::from_iter(marks), [0, 0, 0, 1, 1]);
    }
}

#[test]
fn ollama_gets_one_request_at_a_time_and_a_context_that_only_grows() {
    static AT_ONCE: AtomicUsize = AtomicUsize::new(0);
    let server = Server::loopback(|request| {
        if request.method == "GET" {
            return Reply::new(404, "");
        }
        let others = AT_ONCE.fetch_add(1, SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(50));
        AT_ONCE.fetch_sub(1, SeqCst);
        let message = json!({"content": FITTING});
        Reply::new(
            200 + 200 * others.min(1) as u16,
            json!({"message": message, "done_reason": "stop"}),
        )
    })
    .unwrap();
    let contents = ["a".into(), "word ".repeat(8000), "b".into(), "c".into()];
    behind(&server, "ollama", "m")
        .feed(&["run", "label", "--jsonl", "-"], jsonl(contents))
        .expect(0);
    let sizes = questions(&server).into_iter().map(|it| it.json()["options"]["num_ctx"].clone());
    assert_eq!(Vec::from_iter(sizes), [8192, 32768, 32768, 32768]);
}

#[test]
fn a_refusal_fails_its_job_or_stops_the_run_or_is_tried_again_as_the_server_says() {
    let refusal = |status, code: &'static str, should_retry: &'static str| {
        let count = AtomicUsize::new(0);
        let server = Server::loopback(move |request| match count.fetch_add(1, SeqCst) {
            0 => model::error(request, status, code, "no").header("x-should-retry", should_retry),
            _ => echo(request),
        })
        .unwrap();
        let project = Project::with_local_model(&server);
        let results = project.feed(&["run", "label", "--jsonl", "-", "-j1"], jsonl(0..2)).lines();
        (
            format!("{} {}", testkit::code(&results[0]), testkit::code(&results[1])),
            server.request_count(),
        )
    };
    for (status, code, should_retry, codes, requests) in [
        (400, "content_filter", "", "reply_refused ok", 2),
        (400, "inference_geo_required", "", "provider_error provider_error", 1),
        (409, "conflict", "true", "ok ok", 3),
        (429, "rate_limit_exceeded", "false", "provider_error ok", 2),
        (500, "server_error", "true", "provider_error ok", 2),
    ] {
        assert_eq!(refusal(status, code, should_retry), (codes.into(), requests), "{code}");
    }
}

#[test]
fn doctor_fails_on_an_answer_that_would_fail_every_job() {
    let list = |id: &str| json!({"object": "list", "data": [{"id": id}]});
    let error = |code: &str| json!({"error": {"code": code, "message": "no"}});
    for (to_get, to_post, finding) in [
        ((200, list("gpt-6-luna")), 0, None),
        ((404, Value::Null), 400, None),
        ((200, list("gpt-6-lunar")), 0, Some("did you mean gpt-6-lunar?")),
        ((404, Value::Null), 404, Some("check its url")),
        ((400, error("inference_geo_required")), 0, Some("check its account")),
        ((429, error("insufficient_quota")), 0, Some("check its account")),
    ] {
        let server = Server::loopback(move |request| match &*request.method {
            "GET" => Reply::new(to_get.0, &to_get.1),
            _ => Reply::new(if request.body == "{}" { to_post } else { 500 }, "{}"),
        })
        .unwrap();
        let ran = behind(&server, "openai", "gpt-6-luna").call(&["doctor", "--online"]);
        assert_has(ran.expect(finding.is_some().into()).stdout, finding.unwrap_or("it answers"));
    }
}

/// A host that is not told otherwise may train on the content, ignore the schema, or cost more.
#[test]
fn openrouter_is_held_to_hosts_that_keep_no_data_and_take_the_schema() {
    let server = Server::loopback(echo).unwrap();
    let project = behind(&server, "openrouter", "openai/gpt-6-luna");
    let routing = |options: &[&str]| {
        project.feed(&[&["run", "label", "--fresh"], options].concat(), "text").expect(0);
        server.requests().pop().unwrap().json()["provider"].take()
    };
    let mut terms = json!({
        "data_collection": "deny",
        "require_parameters": true,
        "max_price": {"prompt": 0.15, "completion": 0.75},
    });
    assert_eq!(routing(&[]), terms);
    terms["max_price"] = json!({"prompt": 1.5, "completion": 4.5});
    assert_eq!(routing(&["--price", "1,3"]), terms);

    project.edit("provider = 'openrouter'", "api = 'openai'\nprice = { input = 1, output = 3 }");
    assert_eq!(routing(&[]), Value::Null);
    project.edit("http://localhost/v1", "http://eu.openrouter.ai/api/v1");
    assert_eq!(routing(&[]), terms);
    project.edit("[models.m]", "[models.m]\nomit = ['data_collection']");
    terms.as_object_mut().unwrap().remove("data_collection");
    assert_eq!(routing(&[]), terms);
}

#[test]
fn config_check_names_the_field_that_turns_enforcement_off() {
    let project = Project::with_model("openai", "url = 'https://api.example/v1'");
    assert_has(project.call(&["config", "check"]).stdout, "label: the provider enforces");
    let tags = r#"{"properties": {"tags": {"type": "object", "additionalProperties": {"type": "string"}}}}"#;
    project.write("schema.json", tags);
    assert_has(project.call(&["config", "check"]).expect(0).stdout, "`tags` has free keys");
    let report = project.call(&["config", "check", "--json"]).json();
    assert_eq!(report["schemas"]["label"]["enforced"], false);
}

#[test]
fn content_that_is_cut_inside_an_emoji_runs() {
    let (project, _server) = Project::with_socket_model(echo);
    let ran = project.feed(&["run", "label", "--jsonl", "-"], r#"{"content": "late \ud83d"}"#);
    assert_eq!(ran.expect(0).json()["result"]["label"], "late \u{fffd}");
}
