//! What the keep and the gate let out, in a sealed lab.

use std::net::{IpAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixListener;

use lab::{Authority, Lab, Record, Reply, Request, Server, model};
use serde_json::json;

use crate::support::*;

const URL: &str = "https://api.example/v1";

fn honest(request: &Request) -> Reply {
    model::says(request, FITTING)
}

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

/// The control for a decoy: a client without the gate does reach it.
pub fn assert_untouched_but_reachable(decoy: &Server) {
    assert_eq!(decoy.connections(), 0, "{}", decoy.address());
    TcpStream::connect(decoy.address()).unwrap();
    until("the decoy to be reached", || decoy.connections() == 1);
}

#[test]
fn a_lab_refuses_to_start_on_a_network_that_is_in_use() {
    in_lab(|_| assert_has(Lab::build().err().unwrap().to_string(), "not sealed"));
}

/// Promise N1.
#[test]
fn a_name_that_resolves_to_an_internal_address_is_refused() {
    in_lab(|world| {
        let project = world.project("openai", URL, "");
        let refused = |address: &str| {
            world.lab.name("api.example", &[ip(address)]);
            assert_failed(
                &project.job("label", "text"),
                "egress_refused",
                "resolves only to internal addresses",
            );
        };
        let in_the_world = "10.1.1.1 100.64.1.1 169.254.7.7 172.16.1.1 192.0.0.77 192.0.2.1 192.88.99.1 \
            192.168.1.1 198.18.1.1 198.51.100.1 203.0.113.1 240.1.1.1";
        for address in in_the_world.split_whitespace() {
            let decoy = world.https("api.example", &format!("{address}:443"), honest);
            refused(address);
            refused(&format!("::ffff:{address}"));
            assert_untouched_but_reachable(&decoy);
        }
        for address in ["127.0.0.1", lab::OWN_ADDRESS] {
            let decoy =
                Server::tcp(TcpListener::bind((address, 443)).unwrap(), None, honest).unwrap();
            refused(address);
            assert_untouched_but_reachable(&decoy);
        }
        [
            "0.0.0.0",
            "224.1.1.1",
            "::1",
            "fd12::1",
            "fe80::7",
            "64:ff9b::a01:101",
            "2002:a01:101::1",
            "2001::7",
        ]
        .into_iter()
        .for_each(refused);

        world.provider(honest);
        assert_eq!(code(&project.job("label", "text")), "ok");
    });
}

/// Promise N1.
#[test]
fn an_alias_a_mixed_answer_and_rebinding_lead_nowhere_inside() {
    in_lab(|world| {
        let public = world.provider(|request| honest(request).header("connection", "close"));
        let inside = world.https("api.example", "10.1.1.1:443", honest);
        let (outer, inner) = (public.address().ip(), inside.address().ip());
        let project = world.project("openai", URL, "");

        world.lab.record("api.example", Record::Alias("other.example".into()));
        for (target, expected) in [(inner, "egress_refused"), (outer, "ok")] {
            world.lab.name("other.example", &[target]);
            assert_eq!(code(&project.job("label", "text")), expected);
        }

        world.lab.name("api.example", &[inner, outer, inner]);
        assert_eq!(code(&project.job("label", "text")), "ok");

        world.lab.record("api.example", Record::Rebinding(outer, inner));
        let results =
            project.feed(&["run", "label", "--jsonl", "-", "--jobs", "1"], jsonl(0..2)).lines();
        assert_eq!(results.iter().map(code).collect::<Vec<_>>(), ["ok", "egress_refused"]);
        assert_untouched_but_reachable(&inside);
    });
}

/// Promises N3 and N5.
#[test]
fn an_exception_opens_one_address_and_port_for_one_destination() {
    in_lab(|world| {
        let open = world.https("desk.example", "192.168.1.20:8443", honest);
        let neighbours = ["192.168.1.20:8444", "192.168.1.21:8443"]
            .map(|address| world.https("desk.example", address, honest));
        // Neither the name's own record nor the URL's port can move the exception.
        world.lab.name("desk.example", &[ip("192.168.1.21")]);
        let project = world.project(
            "openai",
            "https://desk.example:8444/v1",
            "internal = '192.168.1.20:8443'",
        );
        assert_eq!(code(&project.job("label", "text")), "ok");
        assert_eq!((open.request_count(), world.lab.lookups().len()), (1, 0));
        neighbours.iter().for_each(assert_untouched_but_reachable);

        world.lab.name("api.example", &[open.address().ip()]);
        let public = world.project("openai", "https://api.example:8443/v1", "");
        public.append("[destinations.desk]\nurl = 'https://desk.example:8443'\ninternal = '192.168.1.20:8443'\n");
        assert_failed(&public.job("label", "text"), "egress_refused", "internal addresses");
        assert_eq!(open.connections(), 1);
    });
}

/// Promise N3.
#[test]
fn a_host_that_cannot_prove_its_name_gets_no_secret() {
    in_lab(|world| {
        let other_name = world.https("desk.example", "11.1.0.2:443", honest);
        world.lab.name("api.example", &[other_name.address().ip()]);
        let project = world.project("openai", URL, "");
        assert_failed(&project.job("label", "text"), "provider_error", "not valid for name");
        assert_eq!((other_name.connections(), other_name.request_count()), (1, 0));

        let server = world.provider(honest);
        assert_eq!(code(&project.job("label", "text")), "ok");
        project.write("ca.pem", Authority::new().unwrap().pem());
        assert_failed(&project.job("label", "text"), "provider_error", "TLS failed");
        // With no `ca`, the public roots apply, and they do not know the lab.
        let result = project.edit("ca = 'ca.pem'", "").job("label", "text");
        assert_failed(&result, "provider_error", "UnknownIssuer");
        assert_eq!((server.request_count(), &result["usage"]["usd"]), (1, &json!(0.0)));
    });
}

/// Promise N4.
#[test]
fn no_redirect_is_followed() {
    in_lab(|world| {
        let server = world.provider(|request| match model::user_text(request).parse() {
            Ok(status) => {
                Reply::new(status, "").header("location", "https://api.example/v1/chat/completions")
            }
            Err(_) => honest(request),
        });
        let project = world.project("openai", URL, "");
        let results = project.feed(&["run", "label", "--jsonl", "-"], jsonl(300..=308)).lines();
        (300..).zip(&results).for_each(|(status, result)| {
            assert_failed(result, "provider_error", &status.to_string())
        });
        // The place that they point to is allowed, so only the keep can have held back.
        assert_eq!((results.len(), server.request_count()), (9, 9));
        assert_eq!(code(&project.job("label", "text")), "ok");
    });
}

/// Promises N5, M3 and S2.
#[test]
fn the_keep_asks_for_the_configured_port_and_nothing_that_content_or_a_reply_names() {
    const LINKS: &str = "https://10.1.1.1/ https://other.example/ https://api.example:444/ file:///etc/passwd $(id)";
    in_lab(|world| {
        let _server = world.provider(|request| model::says(request, json!({"label": LINKS})));
        let decoys = ["10.1.1.1:443", "11.1.0.1:444"]
            .map(|address| world.https("api.example", address, honest));
        let project = world.project("openai", URL, "");
        let mut command = project.command(&["run", "label", "--verbose"]);
        let ran = Ran::of(command.env("HTTPS_PROXY", "http://10.1.1.1:443"), LINKS.as_bytes());
        assert_eq!(ran.json()["result"]["label"], LINKS);

        let log: Vec<serde_json::Value> =
            ran.stderr.lines().flat_map(serde_json::from_str).collect();
        let events: Vec<_> = log
            .iter()
            .map(|entry| json!([entry["part"], entry["target"], entry["path"]]))
            .collect();
        assert_eq!(
            events,
            [json!(["gate", "api.example:443", null]), json!(["keep", null, "/chat/completions"])]
        );
        assert!(world.lab.lookups().iter().all(|name| name == "api.example"));
        decoys.iter().for_each(assert_untouched_but_reachable);
    });
}

/// Promise N9.
#[test]
fn a_local_destination_opens_one_socket_and_no_gate() {
    in_lab(|world| {
        let (server, other) =
            (Server::loopback(honest).unwrap(), Server::loopback(honest).unwrap());
        world.lab.name("api.example", &[other.address().ip()]);
        let url = format!("url = 'http://api.example:{}/v1'", other.address().port());
        let project =
            Project::with_model("openai", &format!("{url}\nlocal = '{}'", server.address()));
        let ran = project.feed(&["run", "label", "--verbose"], "text").expect(0);
        assert!(!ran.stderr.contains(r#""part":"gate""#) && world.lab.lookups().is_empty());
        assert_eq!(server.request_count(), 1);
        assert_untouched_but_reachable(&other);

        project.edit("127.0.0.1", "10.1.1.1");
        assert_has(project.feed(&["run", "label"], "text").expect(1).stderr, "loopback");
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
