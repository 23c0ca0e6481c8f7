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
fn on_a_full_disk_every_paid_answer_is_stored_and_prune_still_works() {
    in_lab(|_| {
        let release = Switch::default();
        let (project, server) = Project::with_socket_model(release.holding());
        mount(&project, "size=8m,mode=700");
        let script =
            r#"printf '{"result": "'; yes private | head -c 900000 | tr '\n' ' '; echo '"}' "#;
        assert_eq!(code(&project.script("long", script, "").job("long", "x")), "ok");
        project.write("jobs", jsonl((0..40).map(|id| format!("hold private {id}"))));
        let run = project.start(&["run", "label", "--jsonl", "jobs", "--jobs", "13"]);
        until("the requests", || server.request_count() == 13);
        fill(&project);
        release.set(true);
        let ran = run.finish().expect(1);
        assert_has(&ran.stderr, "disk is full");
        let printed = ran.lines().iter().filter(|result| code(result) == "ok").count();
        assert_eq!(printed, server.request_count());

        // The advice is to free some of the disk, and erasing is no part of it.
        assert!(ran.stderr.contains("free some of it") && !ran.stderr.contains("prune"));
        std::fs::remove_file(project.path("data/filler")).unwrap();
        project.call(&["run", "label", "--jsonl", "jobs"]).expect(0);
        assert_eq!(server.request_count(), 40);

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
fn a_batch_stops_before_it_fills_the_disk_and_goes_on_from_a_larger_one() {
    in_lab(|_| {
        let (project, server) = Project::with_socket_model(echo);
        mount(&project, "size=2m,mode=700");
        project.write("schema.json", SCHEMA.replace(r#", "maxLength": 200"#, ""));
        project.write("jobs", jsonl((0..200).map(|n| format!("{n} {}", "x".repeat(10_000)))));
        let run = || project.call(&["run", "label", "--jsonl", "jobs", "--jobs", "4"]);
        let ran = run();
        assert_has(&ran.stderr, "move the data folder to a larger disk and set `data_dir`");
        assert_eq!(ran.expect(1).lines().len(), server.request_count());
        assert_eq!(project.listed(&["--status", "ok"]).len(), server.request_count());
        Ran::of(project.program("cp").args(["-a", "data", "larger"]), b"").expect(0);
        project.top("data_dir = 'larger'");
        assert_eq!((run().expect(0).lines().len(), server.request_count()), (200, 200));
    });
}

/// Promise O4. The table's draft takes the room that the journal has counted on.
#[test]
fn running_again_while_the_disk_is_still_full_loses_no_answer() {
    in_lab(|_| {
        let (project, server) = Project::with_socket_model(echo);
        mount(&project, "size=16m,mode=700");
        project.write("schema.json", SCHEMA.replace(r#", "maxLength": 200"#, ""));
        project.write("jobs", jsonl((0..300).map(|n| format!("{n} {}", "x".repeat(6000)))));
        project.write("data/filler", vec![0; 11 << 20]);
        let run = || {
            project.call(&[
                "run", "label", "--jsonl", "jobs", "--column", "content", "--out", "out.csv",
            ])
        };
        for _ in 0..3 {
            assert_has(run().expect(1).stderr, "free some of it");
        }
        std::fs::remove_file(project.path("data/filler")).unwrap();
        run().expect(0);
        assert_eq!((server.request_count(), project.micro_usd_spent()), (300, 300 * 126));
    });
}

#[test]
fn only_a_sources_content_is_stored() {
    in_lab(|_| {
        let has_refused = Switch::default();
        let (project, server) = Project::with_socket_model(move |request| {
            if has_refused.is_on() {
                return model::says(request, FITTING);
            }
            has_refused.set(true);
            model::error(request, 429, "rate_limit_error", "slow down")
        });
        mount(&project, "size=2m,mode=700");
        let large = |number| format!("private-word {number} {}", "x".repeat(900_000));
        project.feed(&["run", "label", "--jsonl", "-"], jsonl((0..3).map(large))).expect(0);
        let mut child = project.talk(&["serve", "--stdio"]);
        for number in 3..6 {
            assert_eq!(code(&child.ask(job(number, large(number)))), "ok");
        }
        child.finish().expect(0);
        // The refused job was sent again, whole.
        assert!(server.requests().iter().all(|request| request.body.len() > 900_000));
        assert_eq!(server.request_count(), 7);
        let stored = |id| project.call(&["jobs", "show", id, "--content", "--json"]).json();
        assert!(stored("0")["content"].is_null() && stored("0")["content_sha256"].is_string());

        let (source, _server) = project.source("a", "");
        let serving = project.serve();
        source.offer([job("from-source", "kept")]);
        source.result("from-source");
        serving.drain();
        assert_eq!(stored("from-source")["content"], "kept");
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

#[test]
fn a_journal_of_format_2_opens_whole_and_its_answers_are_reused() {
    let project = Project::new(include_str!("../fixtures/journal-2.toml"));
    project.write("data/journal.sqlite", include_bytes!("../fixtures/journal-2.sqlite"));
    let expected: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/journal-2.json")).unwrap();
    // An estimate finds the answer, and neither sends nor migrates anything.
    let reused = || project.feed(&["run", "label", "--estimate"], "first").json()["reused"].take();
    let journal = || std::fs::read(project.path("data/journal.sqlite")).unwrap();
    let before = journal();
    assert!(reused() == 1 && journal() == before);
    let jobs = expected["jobs"].as_array().unwrap();
    assert_eq!(project.listed(&[]).len(), jobs.len());
    for job in jobs {
        let number = job["number"].to_string();
        let shown = project.call(&["jobs", "show", "--content", "--json", "--number", &number]);
        assert_eq!(shown.json(), *job);
    }
    assert_eq!(project.call(&["spend", "--json"]).json(), expected["spend"]);
    let handle = expected["handle"].as_str().unwrap();
    assert_eq!(project.call(&["reveal", handle]).stdout, "behind a handle\n");
    assert_eq!(reused(), 1);
    let mut child = project.talk(&["serve", "--stdio", "--max-usd", "0", "--budget", "b"]);
    assert_eq!(code(&child.ask(job(1, "new"))), "over_limit");
}

#[test]
fn a_journal_of_format_3_or_4_opens_whole_and_its_answers_are_reused() {
    // The second job's process died while its request was under way.
    let to_4 = "DROP TABLE parts; DROP TABLE reservations;
        ALTER TABLE jobs DROP COLUMN question; ALTER TABLE jobs DROP COLUMN unconfirmed;
        CREATE TABLE reservations (job INTEGER PRIMARY KEY, owner, day, source, model, amount);
        INSERT INTO owners (number) VALUES (9);
        INSERT INTO jobs (number, id, capability, state, owner, asked, received) VALUES (2, 'lost', 'label', 'running', 9, 1, 0);
        INSERT INTO reservations VALUES (2, 9, '2026-01-01', '', 'm', 700); PRAGMA user_version = 4;";
    let to_3 = "DROP INDEX jobs_by_recognition; ALTER TABLE jobs DROP COLUMN recognition; PRAGMA user_version = 3";
    for (old, back) in [(4, to_4.into()), (3, [to_4, to_3].concat())] {
        let (project, server) = Project::with_socket_model(echo);
        let first = project.job("label", "first");
        let journal = rusqlite::Connection::open(project.path("data/journal.sqlite")).unwrap();
        journal.execute_batch(&back).unwrap();
        assert_eq!(project.feed(&["run", "label", "--estimate"], "first").json()["reused"], 1);
        let format = || journal.query_row("PRAGMA user_version", [], |row| row.get(0));
        assert_eq!(format(), Ok(old));
        assert_eq!(project.feed(&["run", "label"], "first").json()["result"], first["result"]);
        assert_eq!((server.request_count(), format()), (1, Ok(5)));
        let lost = project.call(&["jobs", "show", "--json", "lost"]).json();
        assert_eq!(
            (&lost["usage"]["usd"], &lost["usage"]["unconfirmed"]),
            (&json!(0.0007), &json!(true))
        );
    }
}
