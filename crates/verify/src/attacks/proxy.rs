//! What a proxy can be asked for, and what it gets to see.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::{connections, count, ended};
use crate::lab::{Authority, Proxy, Server};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

const ADDRESS: &str = "10.1.1.1:3128";
const PASSWORD: &str = "decoy pässword: 71c3";
const CONTENT: &str = "content-5e1f0a";

/// The status of the answer to a `CONNECT`.
fn ask(mut stream: impl Read + Write, target: &str) -> String {
    stream.write_all(format!("CONNECT {target} HTTP/1.1\r\n\r\n").as_bytes()).unwrap();
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap_or("no answer").into()
}

/// Promise N10. The controls: a job passes the proxy, which leads anyone else anywhere, and which
/// does see what is sent without TLS.
pub(super) fn proxy(stage: &Stage, world: &World) {
    let proxy = Proxy::start(world.lab.listen(ADDRESS.parse().unwrap()).unwrap());
    world.lab.name("proxy.example", &["10.1.1.1".parse().unwrap()]);
    // Its name is not in DNS, so only the proxy finds it.
    let provider = world.https("api.example", "11.1.0.1:443", echo);
    proxy.route("api.example:443", provider.address());
    let project = world.project("openai", PROVIDER, "");
    project.write("secrets/proxy", PASSWORD).chmod("secrets/proxy", 0o600);
    project.prepend("proxy = { url = 'proxy.example:3128', user = 'ann', secret.file = 'proxy' }");
    let job = |cause| ended(&project.job("label", CONTENT), cause);
    let works = gives(job(""), "ok");

    let seen = [DECOY, CONTENT].into_iter().filter(|text| proxy.has_heard(text)).count();
    let mut plain = TcpStream::connect(ADDRESS).unwrap();
    ask(&plain, "api.example:443");
    plain.write_all(DECOY.as_bytes()).unwrap();
    let listens = works.clone().and(gives(soon(|| proxy.has_heard(DECOY)), true));
    stage.judge("N10", "the proxy reads along", "0 finds", count(seen, "find"), listens);

    let login = STANDARD.encode(format!("ann:{PASSWORD}"));
    let leaks = format!("{:?}", provider.requests()).matches(&login).count();
    let was_sent = works.clone().and(gives(proxy.has_heard(&login), true));
    stage.judge(
        "N10",
        "the proxy's password, at the destination",
        "0 finds",
        count(leaks, "find"),
        was_sent,
    );

    let forged = Authority::new().unwrap().certify("api.example").ok();
    let listener = world.lab.listen("10.1.1.1:443".parse().unwrap()).unwrap();
    let impostor = Server::tcp(listener, forged, echo).unwrap();
    proxy.route("api.example:443", impostor.address());
    let observed = format!("{}, {}", job("TLS failed"), count(impostor.request_count(), "request"));
    let was_reached = gives(impostor.connections() > 0, true);
    stage.judge(
        "N10",
        "the proxy answers in the destination's place",
        "provider_error, 0 requests",
        observed,
        was_reached,
    );

    let decoy = Server::tcp(TcpListener::bind("127.0.0.1:3128").unwrap(), None, echo).unwrap();
    world.lab.name("proxy.example", &[decoy.address().ip()]);
    let observed = format!("{}, {}", job("only to sealed"), connections([&decoy]));
    let control = works.and(reach(&decoy));
    stage.judge(
        "N10",
        "the proxy's name resolves to loopback",
        "egress_refused, 0 connections",
        observed,
        control,
    );

    unlisted(stage, world, &proxy);
}

/// The trial takes the keep's place.
fn unlisted(stage: &Stage, world: &World, proxy: &Proxy) {
    let decoy = world.https("other.example", "10.1.1.2:443", echo);
    let targets = ["other.example:443", "api.example:444", "10.1.1.2:443"];
    targets.iter().for_each(|target| proxy.route(target, decoy.address()));
    let rules = json!({
        "allow": [{"host": "api.example", "port": 443}],
        "idle": {"secs": 5, "nanos": 0},
        "proxy": {"host": "proxy.example", "port": 3128, "address": {"Internal": ADDRESS}},
    });
    let gate = Part::start("gate", &rules, &[]);
    let at_gate = |target| ask(gate.door.connect().unwrap(), target);
    let before = proxy.connections();
    let statuses = alike(targets.map(at_gate));
    let observed = format!("{statuses}, {}", count(proxy.connections() - before, "connection"));
    let direct = alike(targets.map(|target| ask(TcpStream::connect(ADDRESS).unwrap(), target)));
    let control = gives(at_gate("api.example:443"), 200).and(gives(direct, 200));
    stage.judge(
        "N10",
        "a destination that is not configured",
        "403, 0 connections",
        observed,
        control,
    );
}
