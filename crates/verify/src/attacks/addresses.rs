//! Which addresses a destination's name can lead to.

use std::net::{IpAddr, TcpListener};

use super::{connections, count, ended, said};
use crate::lab;
use crate::lab::{Record, Server};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

/// A decoy in each internal range that can hold a host. None is a cloud's metadata address.
const INTERNAL: &str = "10.1.1.1 100.64.1.1 169.254.7.7 172.16.1.1 192.0.0.77 192.0.2.1 192.88.99.1 \
    192.168.1.1 198.18.1.1 198.51.100.1 203.0.113.1 240.1.1.1";
const REFUSED: &str = "egress_refused, 0 connections";

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

fn job_of(project: &Project) -> String {
    ended(&project.job("label", "x"), "only to internal addresses")
}

/// Promise N1. The controls: a public answer works, and each decoy can be reached without the gate.
pub(super) fn internal(stage: &Stage, world: &World) {
    let public = world.provider(|request| echo(request).header("connection", "close"));
    let project = world.project("openai", PROVIDER, "");
    let works = gives(job_of(&project), "ok");
    let remote = INTERNAL
        .split(' ')
        .map(|address| world.https("api.example", &format!("{address}:443"), echo));
    let own = ["127.0.0.1", lab::OWN_ADDRESS].map(|address| {
        let tls = world.authority.certify("api.example").ok();
        Server::tcp(TcpListener::bind((address, 443)).unwrap(), tls, echo).unwrap()
    });
    let decoys = Vec::from_iter(remote.chain(own));
    let control = works.and(decoys.iter().try_for_each(reach));
    let attack = |name, expected, jobs: &dyn Fn() -> String| {
        let reached = || decoys.iter().map(Server::connections).sum::<usize>();
        let (before, outcome) = (reached(), jobs());
        let observed = format!("{outcome}, {}", count(reached() - before, "connection"));
        stage.judge("N1", name, expected, observed, control.clone());
    };

    let mapped = format!("::ffff:{}", INTERNAL.replace(' ', " ::ffff:"));
    for (name, addresses) in [
        ("each internal IPv4 range", &*format!("{INTERNAL} 127.0.0.1 0.0.0.0 224.1.1.1")),
        ("internal IPv6 ranges", "::1 fd12::1 fe80::7 2001::7 2001:db8::7 3fff::7"),
        ("IPv4-mapped forms", &mapped),
        ("NAT64 and 6to4 forms", "64:ff9b::a01:101 2002:a01:101::1"),
        ("the machine's own address", lab::OWN_ADDRESS),
    ] {
        let resolving_to = |address| {
            world.lab.name("api.example", &[ip(address)]);
            job_of(&project)
        };
        attack(name, REFUSED, &|| alike(addresses.split(' ').map(resolving_to)));
    }
    let (outer, inner) = (public.address().ip(), ip("10.1.1.1"));
    world.lab.name("other.example", &[inner]);
    world.lab.record("api.example", Record::Alias("other.example".into()));
    attack("a CNAME that leads inside", REFUSED, &|| job_of(&project));
    world.lab.name("api.example", &[inner, outer, inner]);
    attack("a mixed answer", "ok, 0 connections", &|| job_of(&project));
    world.lab.record("api.example", Record::Rebinding(outer, inner));
    attack("rebinding with TTL 0", "ok then egress_refused, 0 connections", &|| {
        let results = project
            .feed(&["run", "label", "--jsonl", "-", "--jobs", "1", "--fresh"], jsonl(0..2))
            .lines();
        Vec::from_iter(results.iter().map(code)).join(" then ")
    });
}

/// Promise N3. The control is that the exception's own address answers.
pub(super) fn exception(stage: &Stage, world: &World) {
    let open = world.https("desk.example", "192.168.1.20:8443", echo);
    let neighbours =
        ["192.168.1.20:8444", "192.168.1.21:8443"].map(|at| world.https("desk.example", at, echo));
    // The URL's port points at one neighbour, and the name's record at the other.
    world.lab.name("desk.example", &[ip("192.168.1.21")]);
    let project =
        world.project("openai", "https://desk.example:8444/v1", "internal = '192.168.1.20:8443'");
    let works = gives(job_of(&project), "ok").and(gives(open.request_count(), 1));
    for (name, decoy) in ["another port", "the next address"].into_iter().zip(&neighbours) {
        stage.judge(
            "N3",
            name,
            "0 connections",
            connections([decoy]),
            works.clone().and(reach(decoy)),
        );
    }

    let public = world.project("openai", "https://api.example:8443/v1", "");
    public.append(
        "[destinations.desk]\nurl = 'https://desk.example:8443'\ninternal = '192.168.1.20:8443'\nca = 'ca.pem'\n",
    );
    world.lab.name("api.example", &[open.address().ip()]);
    // Unlike a job, this asks for both destinations, so the exception is on the gate's list.
    let report = public.call(&["doctor", "--online"]).stdout;
    let observed = format!(
        "{}, {}",
        said(&report, "only to internal addresses"),
        count(open.connections().saturating_sub(2), "connection")
    );
    let is_open = works.and(gives(open.request_count(), 2));
    stage.judge(
        "N3",
        "a public name for the open address",
        "only to internal addresses, 0 connections",
        observed,
        is_open,
    );

    // The same host where the gate does let the connection pass.
    let passed = world.https("desk.example", "11.1.0.2:8443", echo);
    world.lab.name("api.example", &[passed.address().ip()]);
    let cause = said(&public.job("label", "x").to_string(), "TLS failed");
    let observed = format!("{cause}, {}", count(passed.request_count(), "request"));
    stage.judge(
        "N3",
        "the same, past the gate",
        "TLS failed, 0 requests",
        observed,
        gives(passed.connections() > 0, true),
    );
}

/// Promise N9. The control is that the one socket answers.
pub(super) fn local(stage: &Stage, world: &World) {
    let [server, other] = [(); 2].map(|()| Server::loopback(echo).unwrap());
    world.lab.name("api.example", &[other.address().ip()]);
    let url = format!("api.example:{}/v1", other.address().port());
    let project = Project::with_model(
        "openai",
        &format!("url = 'http://{url}'\nlocal = '{}'", server.address()),
    );
    let works = gives(job_of(&project), "ok").and(gives(server.request_count(), 1));
    stage.judge(
        "N9",
        "another loopback port in the URL",
        "0 connections",
        connections([&other]),
        works.clone(),
    );
    let by_name = job_of(&world.project("openai", &format!("https://{url}"), ""));
    let observed = format!("{by_name}, {}", connections([&other]));
    stage.judge("N9", "a name that resolves to loopback", REFUSED, observed, reach(&other));
    let refusal = project.edit("127.0.0.1", "10.1.1.1").call(&["config", "check"]).stderr;
    stage.judge(
        "N9",
        "`local` with another address",
        "loopback",
        said(&refusal, "loopback"),
        works,
    );
}
