//! The journal on a disk that is full or read-only, and one that an earlier release wrote.

use serde_json::json;
use testkit::lab::model;
use testkit::*;

fn mount(project: &Project, options: &str) {
    std::fs::create_dir_all(project.path("data")).unwrap();
    Ran::of(project.program("mount").args(["-t", "tmpfs", "-o", options, "none", "data"]), b"")
        .expect(0);
}

fn fill(project: &Project) {
    assert!(std::fs::write(project.path("data/filler"), vec![0; 16 << 20]).is_err());
}

/// Promise O4.
#[test]
fn on_a_full_disk_every_paid_answer_is_printed_and_prune_makes_room() {
    in_lab(|_| {
        let release = Switch::default();
        let (project, server) = Project::with_socket_model(release.holding());
        mount(project.append("max_content = '2MiB'\n"), "size=8m,mode=700");
        project.job("label", "private ".repeat(200_000));
        project.write("jobs", jsonl((0..40).map(|id| format!("hold private {id}"))));
        let run = project.start(&["run", "label", "--jsonl", "jobs", "--jobs", "13"]);
        until("the requests", || server.request_count() == 13);
        fill(&project);
        release.set(true);
        let ran = run.finish().expect(1);
        assert_has(&ran.stderr, "disk is full");
        let printed = ran.lines().iter().filter(|result| code(result) == "ok").count();
        assert_eq!(printed, server.request_count());

        for reader in [&["spend"][..], &["jobs", "prune"]] {
            fill(&project);
            project.call(reader).expect(0);
        }
        fill(&project);
        let pruned = project.call(&["jobs", "prune", "--older-than", "0s", "--json"]).expect(0);
        assert!(pruned.json()["erased"].as_u64().unwrap() >= 1, "{pruned:?}");
        let journal = std::fs::read(project.path("data/journal.sqlite")).unwrap();
        assert!(
            journal.len() < 1 << 20
                && !String::from_utf8_lossy(&journal).contains("private private")
        );
        assert_eq!(code(&project.job("label", "text")), "ok");
    });
}

#[test]
fn a_batch_stops_before_it_fills_the_disk() {
    in_lab(|_| {
        let (project, server) = Project::with_socket_model(|request| model::says(request, FITTING));
        mount(&project, "size=2m,mode=700");
        let ran = project.feed(
            &["run", "label", "--jsonl", "-"],
            jsonl((0..60).map(|n| "x".repeat(50_000 + n))),
        );
        assert_has(&ran.stderr, "jobs prune");
        assert_eq!(ran.expect(1).lines().len(), server.request_count());
        assert_eq!(project.listed(&["--status", "ok"]).len(), server.request_count());
    });
}

#[test]
fn a_read_only_data_dir_is_named_by_run_and_by_doctor() {
    in_lab(|_| {
        let (project, _server) = Project::with_socket_model(echo);
        mount(&project, "ro,mode=700");
        assert_has(project.feed(&["run", "label"], "x").expect(1).stderr, "make it writable");
        assert_has(project.call(&["doctor"]).expect(1).stdout, "Read-only file system");
    });
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let (project, _model) = Project::with_socket_model(echo);
    project.write("data/journal.sqlite", include_bytes!("../fixtures/journal-1.sqlite"));
    let expected: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/journal-1.json")).unwrap();
    let jobs = expected["jobs"].as_array().unwrap();
    assert_eq!(project.listed(&[]).len(), jobs.len());
    for job in jobs {
        let number = job["number"].to_string();
        assert_eq!(
            project.call(&["jobs", "show", "--content", "--json", "--number", &number]).json(),
            *job
        );
    }
    let mut spend = expected["spend"].clone();
    spend.as_array_mut().unwrap().iter_mut().for_each(|row| row["unconfirmed_usd"] = json!(0.0));
    assert_eq!(project.call(&["spend", "--json"]).json(), spend);

    let (source, _server) = project.top("retention = '36500d'").source("a", "");
    let serving = project.serve();
    assert_eq!(source.result("undelivered")["result"]["label"], "not taken");
    serving.drain();
}
