//! Sources that are broken, or that reuse an id.

use std::time::Duration;

use super::*;

#[test]
fn a_known_job_is_answered_from_the_journal_and_a_reused_or_malformed_id_gets_nothing() {
    let (project, model) = with_model(echo);
    let (source, _server) = project.source("a", "");
    let serving = project.serve();
    source.offer([job("1", "first")]);
    let first = source.result("1");
    until("the delivery to be recorded", || {
        project.listed(&["--delivery", "delivered"]).len() == 1
    });

    source.offer([job("1", "other"), job("../1", "x")]);
    serving.logs("job_ignored", "known, with other content");
    serving.logs("job_ignored", "does not match");
    source.offer([job("1", "first")]);
    until("the second delivery", || source.results()["1"].len() == 2);
    assert_eq!(
        (source.results(), model.request_count()),
        ([("1".into(), vec![first; 2])].into(), 1)
    );

    until("the job to be erased", || {
        project.call(&["jobs", "prune", "--older-than", "0s", "--json"]).json()["erased"] == 1
    });
    source.offer([job("1", "first")]);
    until("the third delivery", || source.results()["1"].len() == 3);
    assert_eq!((code(&source.results()["1"][2]), model.request_count()), ("result_erased", 1));
}

#[test]
#[ignore = "slow"]
fn a_broken_source_harms_only_itself_and_the_log_names_the_cause() {
    let (project, _model) = with_model(echo);
    let stream = |pause: u64, chunk: usize, count: usize| {
        Reply::raw(move |out| {
            out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            (0..count).try_for_each(|_| {
                std::thread::sleep(Duration::from_millis(pause));
                out.write_all(&vec![b' '; chunk])
            })
        })
    };
    project.source_on("malformed", "", |_| Reply::new(200, r#"{"jobs": [{"content": "private"#));
    project.source_on("shape", "", |_| Reply::new(200, r#"{"jobs": "private"}"#));
    project.source_on("endless", "", move |_| stream(0, 1 << 20, 64));
    project.source_on("drip", "", move |_| stream(500, 1, 120));
    project.source_on("locked", "", |_| Reply::new(401, "private"));
    project.source_at("down", "url = 'http://localhost/s'\nlocal = 'unix:absent'", "");
    let tls = lab::Authority::new().unwrap().certify("localhost").unwrap();
    let stranger =
        Server::tcp(std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Some(tls), echo).unwrap();
    project.source_at(
        "stranger",
        &format!("url = 'https://localhost/s'\nlocal = '{}'", stranger.address()),
        "",
    );
    let (honest, _server) = project.source("honest", "");

    let serving = project.serve();
    honest.offer((0..20).map(|id| job(id, "private")));
    until("the honest jobs", || honest.finished() == 20);
    for (source, cause) in [
        ("malformed", "the answer is malformed JSON"),
        ("shape", "the answer is not of the form"),
        ("endless", "the answer is larger than"),
        ("locked", "the source answered HTTP 401"),
        ("down", "cannot connect"),
        ("stranger", "TLS failed"),
        ("drip", "no whole answer within 40s"),
    ] {
        serving.logs("claim_failed", &format!(r#""source":"{source}","error":"{cause}"#));
    }
    assert!(!project.read("log").contains("private") && serving.events("part_died").is_empty());
    assert!(serving.events("claim_failed").len() < 60, "each source backs off");
}
