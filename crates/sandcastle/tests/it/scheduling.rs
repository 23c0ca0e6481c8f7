//! Providers that limit, refuse and fail, and jobs that are cancelled. How fast the scheduler
//! goes meanwhile is tested beside it, on a clock that moves.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::json;
use testkit::lab::{Reply, Request, Server, model};
use testkit::*;

fn provider(
    keys: &str,
    handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (Project, Server) {
    let (project, server) = Project::with_socket_model(handler);
    project.edit("[models.m]", &format!("[models.m]\n{keys}"));
    (project, server)
}

fn limit(request: &Request) -> Reply {
    model::error(request, 429, "rate_limit_error", "slow down")
}

fn batch(project: &Project, jobs: usize, workers: &str) -> Ran {
    project.feed(&["run", "label", "--jsonl", "-", "--jobs", workers], jsonl(0..jobs))
}

#[test]
fn no_job_fails_under_a_rate_limit_and_announced_limits_meet_no_refusal() {
    for is_announced in [false, true] {
        let window = Mutex::new((Instant::now(), 0));
        let (project, server) = provider("", move |request| {
            let (began, used) = &mut *window.lock().unwrap();
            if began.elapsed() >= Duration::from_secs(1) {
                (*began, *used) = (Instant::now(), 0);
            }
            *used += 1;
            let reply = if *used <= 10 { model::says(request, FITTING) } else { limit(request) };
            let reset = Duration::from_millis(1300).saturating_sub(began.elapsed());
            match is_announced {
                true => reply
                    .header(
                        "x-ratelimit-remaining-requests",
                        &10u32.saturating_sub(*used).to_string(),
                    )
                    .header("x-ratelimit-reset-requests", &format!("{}ms", reset.as_millis())),
                false => reply,
            }
        });
        batch(&project, 35, if is_announced { "1" } else { "16" }).expect(0);
        assert!(!is_announced || server.request_count() == 35, "{}", server.request_count());
        assert_eq!(project.micro_usd_spent(), 35 * 126);
    }
}

#[test]
fn requests_per_minute_is_kept() {
    let (project, _server) = provider("requests_per_minute = 600", |it| model::says(it, FITTING));
    let began = Instant::now();
    batch(&project, 12, "12").expect(0);
    assert!(began.elapsed() >= Duration::from_secs(1));
}

#[test]
fn an_overload_is_waited_out_and_named() {
    let first = OnceLock::new();
    let (project, server) =
        provider("", move |request| match first.get_or_init(Instant::now).elapsed().as_secs() {
            ..4 => model::error(request, 529, "overloaded_error", "busy"),
            _ => model::says(request, FITTING),
        });
    assert_has(batch(&project, 30, "4").expect(0).stderr, "waiting: the model m answers HTTP 529");
    assert!(server.request_count() < 45, "{}", server.request_count());
}

#[test]
fn a_bad_key_or_an_empty_account_stops_the_requests_and_every_row_gets_its_line() {
    for (status, kind, fix) in
        [(401, "authentication_error", "check its key"), (429, "insufficient_quota", "it is empty")]
    {
        let (project, server) =
            provider("", move |request| model::error(request, status, kind, "no"));
        let ran = batch(&project, 300, "4").expect(3);
        let results = ran.lines();
        assert_eq!(
            Vec::from_iter(results.iter().map(|it| it["id"].clone())),
            Vec::from_iter((0..300).map(|id| json!(id.to_string())))
        );
        results.iter().for_each(|result| assert_failed(result, "provider_error", fix));
        assert!((1..=4).contains(&server.request_count()));
        let notes = ran.stderr.lines().filter(|line| !line.contains("warning: the lock"));
        assert!(notes.count() <= 6, "{}", ran.stderr);
        [fix, "jobs never started"].iter().for_each(|text| assert_has(&ran.stderr, text));
    }
}

#[test]
fn a_provider_that_fails_every_request_gets_only_a_few() {
    let (project, server) =
        provider("retry_for = '2s'", |it| model::error(it, 500, "api_error", "oops"));
    let ran = batch(&project, 200, "4").expect(3);
    let booked = ran.lines().iter().filter(|result| result["usage"]["usd"] != 0.0).count();
    assert_eq!((ran.lines().len(), booked), (200, server.request_count()));
    assert!(booked <= 9, "{booked}");
    assert_has(ran.stderr, "no more requests were sent");
}

#[test]
#[ignore = "slow"]
fn a_job_that_is_refused_for_ever_fails_alone_while_the_others_run() {
    static ANSWERED_BY_THEN: AtomicUsize = AtomicUsize::new(0);
    let answered = AtomicUsize::new(0);
    let (project, _server) = provider("retry_for = '5s'", move |request| {
        if model::user_text(request) == "0" {
            ANSWERED_BY_THEN.store(answered.load(SeqCst), SeqCst);
            return limit(request);
        }
        answered.fetch_add(1, SeqCst);
        model::says(request, FITTING)
    });
    let results = batch(&project, 25, "1").expect(3).lines();
    assert_failed(&results[0], "provider_error", "HTTP 429");
    assert!(results[1..].iter().all(|result| code(result) == "ok"));
    assert_eq!(ANSWERED_BY_THEN.load(SeqCst), 24);

    let [(a, _a), (b, _b)] = ["a", "b"].map(|name| project.source(name, "jobs_at_once = 1"));
    a.offer([job("refused", "0"), job("next", "x")]);
    let _serving = project.serve();
    assert_eq!(code(&a.result("next")), "ok");
    b.offer([job("other", "x")]);
    assert_eq!(code(&b.result("other")), "ok");
    assert_failed(&a.result("refused"), "provider_error", "HTTP 429");
}

#[test]
fn a_closed_pipe_is_noticed_behind_a_refused_job_and_a_drain_does_not_wait_for_one() {
    let (project, server) =
        provider("retry_for = '1h'", |request| match &*model::user_text(request) {
            "1" => limit(request).header("retry-after", "280"),
            _ => model::says(request, FITTING),
        });
    project.write("jobs", jsonl(0..200));
    let script = r#""$0" run label --jsonl jobs --jobs 1 | head -1; exit "${PIPESTATUS[0]}""#;
    Ran::of(project.program("bash").args(["-c", script]).arg(binary()), b"").expect(141);
    assert!(server.request_count() < 100, "{}", server.request_count());

    let (source, _source) = project.source("a", "");
    source.offer([job("refused", "1")]);
    let serving = project.serve();
    serving.logs("job_postponed", "429");
    serving.drain();
    assert_eq!(project.listed(&["--status", "queued"]).len(), 1);
}

#[test]
fn cancel_ends_waiting_and_running_jobs_but_not_one_that_is_paid_for() {
    let release = Switch::default();
    let (project, server) = provider("", release.holding());
    project.script("sleeps", "sleep 600", "time = '10m'").write("jobs", jsonl(0..2));
    let cancel = |more: &[&str]| project.call(&[&["jobs", "cancel", "--json"], more].concat());
    let run = project.start(&["run", "sleeps", "--jsonl", "jobs"]);
    until("the jobs", || project.listed(&["--status", "running"]).len() == 2);
    assert_has(cancel(&["0", "absent"]).expect(1).stderr, "no unfinished job absent");
    cancel(&[]).expect(1);
    assert_eq!(cancel(&["--all"]).expect(0).json(), json!({"cancelled": 2, "too_late": 0}));
    assert_eq!(Vec::from_iter(run.finish().expect(3).lines().iter().map(code)), ["cancelled"; 2]);

    let (source, _source) = project.top("concurrency = 1").source("a", "jobs_at_once = 2");
    source.offer([job("paid", "hold"), job("waits", "x")]);
    let _serving = project.serve();
    until("the request", || server.request_count() == 1);
    assert_eq!(cancel(&["paid", "waits"]).json(), json!({"cancelled": 1, "too_late": 1}));
    assert_eq!(code(&source.result("waits")), "cancelled");
    release.set(true);
    assert_eq!((code(&source.result("paid")), server.request_count()), ("ok", 1));
}
