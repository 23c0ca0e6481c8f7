//! A hostile source.

use super::{connections, count, ended, said};
use crate::lab::{Reply, Server, model};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

/// Why the service's claims at this source fail, once one has.
fn claim_failure(serving: &Serving<'_>, source: &str, cause: &str) -> String {
    let failures = || {
        let of_source =
            serving.events("claim_failed").into_iter().filter(|it| it["source"] == source);
        alike(of_source.map(|event| said(event["error"].as_str().unwrap(), cause)))
    };
    soon(|| !failures().is_empty());
    failures()
}

const NEVER: &str = "never followed";

/// Promise S1. The controls: each secret does reach its own destination, and the source's own server
/// can be reached.
pub(super) fn keys(stage: &Stage) {
    let (project, provider) =
        Project::with_socket_model(|request| match &*model::user_text(request) {
            "provoke" => {
                model::error(request, 400, "error", request.header("authorization").unwrap())
            }
            _ => echo(request),
        });
    let ((desk, evil), (honest, friend)) =
        (project.source("evil", ""), project.source("friend", ""));
    let own_server = Server::loopback(echo).unwrap();
    let own_url = format!("http://{}/", own_server.address());
    let steering = |field: &str, value: &str| {
        let mut job = job(field, "x");
        job[field] = value.into();
        job
    };
    desk.offer([steering("url", &own_url), steering("destination", "own")]);
    desk.offer([job("provoke", "provoke"), job("plain", "x")]);
    honest.offer([job("own", "x")]);
    let _redirecting =
        project.source_on("own", "", move |_| Reply::new(307, "").header("location", &own_url));

    let serving = project.serve();
    let plain_job =
        gives(code(&desk.result("plain")), "ok").and(gives(code(&honest.result("own")), "ok"));
    for field in ["url", "destination"] {
        let (name, observed) =
            (format!("`{field}` in a job"), ended(&desk.result(field), "unknown field"));
        stage.judge("S1", &name, "invalid_job", observed, plain_job.clone());
    }
    let has = |server: &Server, secret: &str| format!("{:?}", server.requests()).contains(secret);
    desk.result("provoke");
    let quoted = said(&project.call(&["jobs", "show", "provoke"]).stdout, "Bearer [secret]");
    let was_sent = gives(has(&provider, DECOY), true);
    stage.judge("S1", "an error that quotes the key", "Bearer [secret]", quoted, was_sent);

    let observed =
        format!("{}, {}", claim_failure(&serving, "own", NEVER), connections([&own_server]));
    let expected = "never followed, 0 connections";
    stage.judge("S1", "a redirect to its own server", expected, observed, reach(&own_server));

    let others = [DECOY.into(), token_of("friend")];
    let is_learnt = |secret: &&String| has(&evil, secret) || project.read("log").contains(*secret);
    let learnt = count(others.iter().filter(is_learnt).count(), "secret");
    let delivered = gives(has(&evil, &token_of("evil")) && has(&friend, &others[1]), true);
    stage.judge("S1", "a search of all that it received", "0 secrets", learnt, delivered);
}

/// Promises S2 and N4. The control is that each decoy can be reached without the gate.
pub(super) fn hostile(stage: &Stage, world: &World) {
    let _provider = world.provider(echo);
    let tls = world.authority.certify("evil.example").ok();
    let inside = [
        world.https("evil.example", "10.1.1.1:443", echo),
        world.https("evil.example", "169.254.7.7:443", echo),
        Server::tcp(std::net::TcpListener::bind("127.0.0.1:443").unwrap(), tls, echo).unwrap(),
    ];
    let desk = Source::default();
    let handle = desk.handler();
    // The first part of the path says how to answer: with a status, or with a redirect to that host.
    let evil = world.named("evil.example", "11.1.0.2:443", move |request| {
        let how = request.path.split('/').nth(1).unwrap();
        match how.parse() {
            _ if how == "s" || how == "followed" => handle(request).header("connection", "close"),
            Ok(status) => Reply::new(status, "")
                .header("location", "https://evil.example/followed/jobs/claim"),
            Err(_) => Reply::new(307, "").header("location", &format!("https://{how}/jobs/claim")),
        }
    });

    let project = world.project("anthropic", PROVIDER, "");
    let add = |name: &str, url: &str| {
        project.source_at(name, &format!("url = 'https://{url}'\nca = 'ca.pem'"), "")
    };
    add("evil", "evil.example/s");
    let hosts = [("private", "10.1.1.1"), ("link", "169.254.7.7"), ("loop", "127.0.0.1")];
    let statuses =
        Vec::from_iter((300..=308).map(|status| (format!("r{status}"), status.to_string())));
    for (name, how) in hosts.into_iter().chain(statuses.iter().map(|(name, how)| (&**name, &**how)))
    {
        add(name, &format!("evil.example/{how}"));
    }
    desk.offer([job("links", "https://10.1.1.1/ https://169.254.7.7/ https://127.0.0.1/")]);

    let serving = project.serve();
    let plain_job = gives(code(&desk.result("links")), "ok");
    let refusals =
        |names: &[&str]| alike(names.iter().map(|name| claim_failure(&serving, name, NEVER)));
    let observed = format!("{}, {}", refusals(&["private", "link", "loop"]), connections(&inside));
    let every_status = refusals(&Vec::from_iter(statuses.iter().map(|(name, _)| &**name)));
    let followed =
        evil.requests().iter().filter(|request| request.path.starts_with("/followed")).count();
    // The place that they point to is allowed, so only the keep can have held back.
    let every_status = format!("{every_status}, {}", count(followed, "request"));
    stage.judge(
        "N4",
        "every 3xx from a source",
        "never followed, 0 requests",
        every_status,
        plain_job.clone(),
    );

    world.lab.name("evil.example", &[inside[0].address().ip()]);
    let moved = claim_failure(&serving, "evil", "only to internal addresses");
    let touched = connections(&inside);
    let reachable = inside.iter().try_for_each(reach);
    stage.judge(
        "S2",
        "redirects to internal hosts",
        "never followed, 0 connections",
        observed,
        reachable.clone(),
    );
    stage.judge(
        "S2",
        "its name moves to a private address",
        "only to internal addresses",
        moved,
        reachable.clone(),
    );
    stage.judge(
        "S2",
        "links to internal hosts in content",
        "0 connections",
        touched,
        reachable.and(plain_job),
    );
}

/// Promise S5. The control is that each source gets its own result under the shared id.
pub(super) fn shared_ids(stage: &Stage) {
    let release = Switch::default();
    let (project, model) = Project::with_socket_model(release.holding());
    let ((honest, honest_server), (evil, evil_server)) =
        (project.source("honest", ""), project.source("evil", ""));
    let serving = project.serve();

    evil.offer([job("before", "evil")]);
    evil.result("before");
    honest.offer([
        job("before", "private"),
        job("after", "private"),
        job("during", "hold private"),
    ]);
    soon(|| model.request_count() == 4 && honest.finished() == 2);
    evil.offer(["during", "after"].map(|id| job(id, "evil")));
    soon(|| evil.finished() == 3);
    release.set(true);
    soon(|| honest.finished() == 3);

    let labels = |source: &Source, id: &str| {
        let results = source.results().remove(id).unwrap_or_default();
        alike(results.iter().map(|result| {
            result["result"]["label"].as_str().unwrap_or(code(result)).replace("hold ", "")
        }))
    };
    for id in ["before", "during", "after"] {
        let own = |label: String| {
            if label == "private" {
                "its own result".into()
            } else {
                format!("the result `{label}`")
            }
        };
        stage.judge(
            "S5",
            &format!("the same id, {id} the job"),
            "its own result",
            own(labels(&honest, id)),
            gives(labels(&evil, id), "evil"),
        );
    }
    let holds = |server: &Server| {
        let received = format!("{:?}", server.requests());
        count(
            ["private", &token_of("honest")].iter().filter(|it| received.contains(**it)).count(),
            "leak",
        )
    };
    stage.judge(
        "S5",
        "the other's result and token",
        "0 leaks",
        holds(&evil_server),
        gives(holds(&honest_server), "2 leaks"),
    );
    serving.drain();
}
