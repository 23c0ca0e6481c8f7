//! Limits for each source and for all, and how sources share the workers.

use super::*;

/// Promise S4. The control is a second source without the limit.
#[test]
fn jobs_per_hour_holds_across_a_restart_and_the_rest_waits_at_the_source() {
    let (project, model) = with_model(echo);
    let ((limited, server), (free, _b)) =
        (project.source("limited", "jobs_per_hour = 5"), project.source("free", ""));
    limited.offer((0..20).map(|id| job(id, "x")));
    let mut polls = Vec::new();
    for start in 0..2 {
        let serving = project.serve();
        free.offer((0..20).map(|id| job(format!("{start}-{id}"), "x")));
        serving.logs("source_held", "jobs_per_hour");
        until("the jobs", || limited.finished() == 5 && free.waiting() == 0);
        serving.drain();
        polls.push(server.request_count());
    }
    assert_eq!(
        (limited.waiting(), polls[0], model.request_count()),
        (15, polls[1], 5 + free.finished())
    );
    assert!(free.finished() > 20);
}

/// Promise S4. Each job bills 126 micro-USD and reserves over ten times that.
#[test]
fn sixty_four_jobs_racing_for_the_last_cents_never_pass_a_budget() {
    for (top, limit, which) in [
        ("", ", usd_per_day = 0.005", "its usd_per_day"),
        ("usd_per_day = 0.005", "", "the global usd_per_day"),
    ] {
        let (project, model) = with_model(echo);
        let (source, _server) = project
            .top(&format!("concurrency = 64\n{top}"))
            .source("a", &format!("max_content = 1000{limit}"));
        source.offer((0..64).map(|id| job(id, "x")));
        let serving = project.serve();
        until("the jobs", || source.finished() + source.waiting() == 64 && source.finished() > 0);
        serving.logs("source_held", which);
        serving.drain();

        let reservation = model.requests()[0].body.len() as u64 + 1024 + 500;
        let affordable = (5000 - reservation) / 126 + 1;
        assert_eq!(
            (model.request_count() as u64, project.micro_usd_spent()),
            (affordable, affordable * 126)
        );
        let refused: Vec<_> = source
            .results()
            .into_values()
            .flatten()
            .filter(|result| code(result) != "ok")
            .collect();
        assert_eq!(refused.len() as u64, 64 - affordable);
        refused.iter().for_each(|result| assert_failed(result, "over_limit", "usd_per_day"));

        source.offer([job("later", "x")]);
        project.serve().logs("source_held", which);
        assert_eq!(source.waiting(), 1);
    }
}

/// Promise S4.
#[test]
fn a_job_beyond_its_sources_rights_fails_without_a_request() {
    let (project, model) = with_model(echo);
    project.append("max_input = 50\n").script("other", "true", "");
    let (source, _server) = project.source("a", "max_content = 100");
    let mut other = job("other", "x");
    other["capability"] = "other".into();
    source.offer([
        job("content", "x".repeat(101)),
        job("input", "x".repeat(100)),
        other,
        job("fits", "x"),
    ]);
    let _serving = project.serve();
    assert_failed(&source.result("content"), "content_too_large", "100B");
    assert_failed(&source.result("input"), "input_too_large", "50B");
    assert_failed(&source.result("other"), "capability_not_allowed", "may not use");
    assert_eq!((code(&source.result("fits")), model.request_count()), ("ok", 1));
}

/// Promise S4.
#[test]
fn a_source_that_sends_more_than_it_was_asked_for_gains_nothing() {
    let release = Switch::default();
    let (project, model) = with_model(release.holding());
    let server = project.source_on("a", "jobs_at_once = 2", |_| {
        Reply::new(200, json!({"jobs": (0..50).map(|id| job(id, "hold")).collect::<Vec<_>>()}))
    });
    let serving = project.serve();
    serving.logs("job_ignored", "sent 50 jobs when asked for 2");
    until("the jobs", || model.request_count() == 2);
    assert_eq!((project.listed(&[]).len(), server.request_count()), (2, 1));
    release.set(true);
}

#[test]
fn a_flood_of_slow_jobs_and_a_source_that_takes_no_results_delay_no_other() {
    let release = Switch::default();
    let (project, model) = with_model(release.holding());
    let ((flood, _a), (honest, _b)) =
        (project.top("concurrency = 6").source("flood", ""), project.source("honest", ""));
    let (deaf, listens) = (Source::default(), release.clone());
    let handle = deaf.handler();
    project.source_on("deaf", "", move |request| {
        until("the release", || request.method != "PUT" || listens.is_on());
        handle(request)
    });
    flood.offer((0..1000).map(|id| job(id, "hold")));
    deaf.offer((0..20).map(|id| job(id, "x")));
    let _serving = project.serve();
    until("the flood to fill its share", || model.request_count() == 20 + 4);

    honest.offer((0..10).map(|id| job(id, "x")));
    until("the honest jobs", || honest.finished() == 10);
    assert_eq!((flood.finished(), flood.waiting(), deaf.finished()), (0, 1000 - 6, 0));
    release.set(true);
    until("the deaf source's results", || deaf.finished() == 20);
}
