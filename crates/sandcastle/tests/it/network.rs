//! What the keep and the gate let out, in a sealed lab.

use std::os::unix::net::UnixListener;

use serde_json::json;
use testkit::lab::{Authority, Lab, Reply, Request, Server, model};
use testkit::*;

const URL: &str = "https://api.example/v1";

fn honest(request: &Request) -> Reply {
    model::says(request, FITTING)
}

#[test]
fn a_lab_refuses_to_start_on_a_network_that_is_in_use() {
    in_lab(|_| assert_has(Lab::build().err().unwrap().to_string(), "not sealed"));
}

/// Promise N3.
#[test]
fn a_host_that_cannot_prove_its_name_gets_no_secret() {
    in_lab(|world| {
        let other_name = world.https("desk.example", "11.1.0.2:443", honest);
        world.lab.name("api.example", &[other_name.address().ip()]);
        let project = world.project("openai", URL, "");
        assert_has(project.feed(&["run", "label"], "text").expect(3).stderr, "not valid for name");
        assert_eq!((other_name.connections(), other_name.request_count()), (1, 0));

        let server = world.provider(honest);
        assert_eq!(code(&project.job("label", "other")), "ok");
        project.write("ca.pem", Authority::new().unwrap().pem());
        assert_failed(&project.job("label", "text"), "provider_error", "TLS failed");
        // With no `ca`, the public roots apply, and they do not know the lab.
        let ran = project.edit("ca = 'ca.pem'", "").feed(&["run", "label"], "text").expect(3);
        assert_has(&ran.stderr, "UnknownIssuer");
        let result = ran.json();
        assert_eq!((server.request_count(), &result["usage"]["usd"]), (1, &json!(0.0)));
    });
}

#[test]
fn a_local_destination_may_be_a_unix_socket_and_costs_nothing_while_it_is_down() {
    let project =
        Project::with_model("anthropic", "url = 'http://localhost/v1'\nlocal = 'unix:model.sock'");
    let down = project.job("label", "text");
    assert_failed(&down, "provider_error", "cannot connect");
    assert_eq!((&down["usage"]["usd"], &down["error"]["retryable"]), (&json!(0.0), &json!(true)));

    let _server = Server::unix(UnixListener::bind(project.path("model.sock")).unwrap(), honest);
    assert_eq!(code(&project.job("label", "text")), "ok");
}

#[test]
fn a_url_from_a_portal_works_with_its_query_headers_and_secret_header() {
    let server = Server::loopback(honest).unwrap();
    let project = Project::with_model(
        "openai",
        &format!(
            "url = 'http://localhost/openai/deployments/d/chat/completions?api-version=2024-10-21'
             local = '{}'\nsecret_header = 'Api-Key'\nquery.note = \"a&b=c #+é\\r\\n\"
             headers = {{ X-Team = 'night shift', User-Agent = 'ours' }}",
            server.address()
        ),
    );
    assert_eq!(code(&project.job("label", "text")), "ok");
    let request = &server.requests()[0];
    assert_eq!(
        request.path,
        "/openai/deployments/d/chat/completions?api-version=2024-10-21&note=a%26b%3Dc%20%23%2B%C3%A9%0D%0A"
    );
    assert_eq!(
        ["api-key", "authorization", "x-team", "user-agent"].map(|name| request.header(name)),
        [Some(DECOY), None, Some("night shift"), Some("ours")]
    );
}

/// Promise N7.
#[test]
fn without_namespaces_the_gate_resolves_and_the_parts_log_reaches_a_pipe() {
    in_lab(|world| {
        let provider = world.provider(echo);
        let (project, binary) = (world.project("openai", PROVIDER, ""), binary());
        let mut run = project.probe(&["without_namespaces", binary.to_str().unwrap()]);
        let ran = Ran::of(run.args(["run", "label", "--verbose"]), b"text").expect(0);
        assert_eq!((&ran.json()["result"]["label"], provider.request_count()), (&"text".into(), 1));
        assert_has(&ran.stderr, r#""part":"gate""#);
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    });
}

/// Promise N7. `read` has no file to open, so it needs neither.
#[test]
fn with_neither_namespaces_nor_landlock_only_read_runs() {
    let (project, _model) = Project::with_socket_model(echo);
    let (lab, binary) = (beside_binary(sandbox::Executable::Lab), binary());
    let bare = |arguments: &[&str]| {
        let mut command = project.probe(&["without_landlock"]);
        command.arg(&lab).args(["__probe", "without_namespaces"]).arg(&binary);
        Ran::of(command.args(arguments), b"text")
    };
    assert_eq!(bare(&["read"]).expect(0).stdout, "text\n");
    assert_has(bare(&["run", "label"]).expect(1).stderr, "needs Landlock");
}
