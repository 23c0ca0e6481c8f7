//! Kills, outages and a full disk: nothing is lost, and nothing is paid for twice.

use std::collections::BTreeSet;
use std::time::Duration;

use rustix::process::Signal;

use super::*;

fn kill(supervisor: u32, part: &str) {
    let pid = find(supervisor, &format!("sandcastle-{part}"));
    signal(pid, Signal::KILL);
    until("the part to die", || !is_alive(pid));
}

/// Promise O4.
#[test]
#[ignore = "slow"]
fn two_thousand_jobs_each_get_one_result_through_a_hundred_kills() {
    const JOBS: usize = 2000;
    in_lab(|world| {
        let model = world.provider(|request| {
            std::thread::sleep(Duration::from_millis(10));
            echo(request)
        });
        let project = world.project("anthropic", "https://api.example/v1", "");
        let sources = ["a", "b", "c"].map(|name| (name, Source::default()));
        for ((name, source), host) in sources.iter().zip(2..) {
            let server = world.https(
                &format!("{name}.example"),
                &format!("11.1.0.{host}:443"),
                source.handler(),
            );
            world.lab.name(&format!("{name}.example"), &[server.address().ip()]);
            project.source_at(
                name,
                &format!("url = 'https://{name}.example/s'\nca = 'ca.pem'"),
                "",
            );
            source.impatient(Duration::from_secs(3));
        }
        let serving = project.serve();
        let finished = || sources.iter().map(|(_, source)| source.finished()).sum::<usize>();

        let mut seed: u64 = 0x5eed;
        let mut random = |below: u64| {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) % below
        };
        // The jobs come in a hundred waves, and each kill falls into one. The sources share ids.
        for wave in 0..100 {
            let before = model.request_count();
            for number in wave * JOBS / 100..(wave + 1) * JOBS / 100 {
                let (name, source) = &sources[number % 3];
                source.offer([job(number / 3, format!("{name} {}", number / 3))]);
            }
            until("the wave to start", || model.request_count() > before);
            std::thread::sleep(Duration::from_micros(random(80_000)));
            kill(serving.pid(), ["core", "keep", "gate"][random(3) as usize]);
        }
        until("every result", || finished() == JOBS);
        // A part that is killed before it is ready counts as a failed restart.
        until("every kill to be logged", || {
            serving.events("part_died").len() + serving.events("restart_failed").len() == 100
        });
        serving.drain();

        let asked: Vec<_> = model.requests().iter().map(model::user_text).collect();
        assert_eq!(
            asked.iter().collect::<BTreeSet<_>>().len(),
            asked.len(),
            "a job was billed twice"
        );
        assert!(project.micro_usd_spent() >= 126 * asked.len() as u64);
        let mut outcomes = std::collections::BTreeMap::<String, usize>::new();
        for (name, source) in &sources {
            for (id, deliveries) in source.results() {
                let result = &deliveries[0];
                assert!(
                    deliveries.iter().all(|again| again == result) && result["id"] == id,
                    "{deliveries:?}"
                );
                assert!(
                    code(result) != "ok" || result["result"]["label"] == format!("{name} {id}"),
                    "{result}"
                );
                *outcomes.entry(code(result).into()).or_default() += 1;
            }
        }
        // Both kinds of loss must have happened, or the kills missed the requests.
        assert_eq!(outcomes.keys().collect::<Vec<_>>(), ["interrupted", "ok", "provider_error"]);
        assert!(
            outcomes["ok"] > JOBS / 2 && project.listed(&["--delivery", "delivered"]).len() == JOBS,
            "{outcomes:?}"
        );
    });
}

/// Promise O4. The control is the job that had not asked: it does run again.
#[test]
fn after_a_crash_only_a_job_that_never_asked_runs_again_and_three_times_at_most() {
    let release = Switch::default();
    let (project, model) = with_model(release.holding());
    let script = r#"read -r job; case $job in *sleep*) exec sleep 600;; esac; echo '{"ask": {"user": "hold"}}'; read -r _"#;
    project.append(&format!("command = ['sh', '-c', '''{script}''']\n"));
    let (source, _server) = project.source("a", "");
    source.offer([job("asks", "x"), job("sleeps", "sleep")]);

    let serving = project.serve();
    for start in 1..=3 {
        let sleeper = find(serving.pid(), "sleep");
        until("the request", || model.request_count() == 1);
        assert_eq!(project.call(&["jobs", "show", "sleeps", "--json"]).json()["starts"], start);
        kill(serving.pid(), "core");
        until("the box to die", || !is_alive(sleeper));
    }
    assert_failed(&source.result("asks"), "interrupted", "may have left");
    assert_failed(&source.result("sleeps"), "interrupted", "three starts");
    assert_eq!(
        (model.request_count(), project.micro_usd_spent()),
        (1, model.requests()[0].body.len() as u64 + 1524)
    );
    release.set(true);
}

/// Promise O4.
#[test]
fn a_killed_supervisor_takes_its_parts_along_and_the_next_takes_up_its_jobs() {
    let release = Switch::default();
    let (project, model) = with_model(release.holding());
    let (source, _server) = project.top("concurrency = 1").source("a", "jobs_at_once = 2");
    source.offer([job("asked", "hold"), job("queued", "x")]);
    let serving = project.serve();
    until("the request", || model.request_count() == 1);
    let parts = descendants(serving.pid());
    drop(serving);
    until("every part to die", || !parts.iter().any(|&pid| is_alive(pid)));

    let _serving = project.serve();
    // The core may see the keep die in the moment before it dies itself.
    let asked = source.result("asked");
    assert!(["interrupted", "provider_error"].contains(&code(&asked)), "{asked}");
    assert_eq!(asked["usage"]["unconfirmed"], true);
    assert_eq!((code(&source.result("queued")), model.request_count()), ("ok", 2));
    release.set(true);
}

/// Promise O4.
#[test]
fn a_full_disk_stops_claiming_and_keeps_the_reply_that_was_paid_for() {
    in_lab(|_| {
        let release = Switch::default();
        let (project, model) = with_model(release.holding());
        let (source, _server) = project.source("a", "");
        let sh = |script| Ran::of(project.program("sh").args(["-c", script]), b"");
        sh("mkdir data && mount -t tmpfs -o size=2m,mode=700 none data").expect(0);
        let serving = project.serve();
        source.offer([job("paid", "hold")]);
        until("the request", || model.request_count() == 1);

        assert_has(sh("cat /dev/zero > data/filler").stderr, "No space left");
        release.set(true);
        serving.logs("journal_stalled", "disk is full");
        serving.logs("source_held", "the journal cannot be written");
        source.offer([job("later", "x")]);
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!((source.waiting(), source.finished()), (1, 0));
        // It borrows the ballast's room, in which the stalled write may succeed.
        until("the reason", || project.call(&["status"]).stdout.contains("disk is full"));

        sh("rm data/filler").expect(0);
        assert_eq!(
            [source.result("paid"), source.result("later")]
                .map(|result| result["result"]["label"].clone()),
            ["hold", "x"]
        );
        assert_eq!((model.request_count(), project.micro_usd_spent()), (2, 252));
        serving.drain();
        sh("umount -l data").expect(0);
    });
}

#[test]
fn an_expired_key_holds_the_jobs_until_a_new_one_is_loaded() {
    let (project, model) = with_model(|request| match request.header("authorization") {
        Some("Bearer decoy-renewed-key") => echo(request),
        _ => model::error(request, 401, "authentication_error", "the key has expired"),
    });
    project
        .edit("env = 'MODEL_KEY'", "file = 'key'")
        .write("secrets/key", DECOY)
        .chmod("secrets/key", 0o600);
    let (source, _server) = project.source("a", "jobs_at_once = 3");
    source.offer((0..10).map(|id| job(id, "x")));
    let serving = project.serve();
    until("the outage to show", || {
        project.call(&["status"]).stdout.contains("answers HTTP 401; check its key")
    });
    until("several tries", || model.request_count() >= 5);
    assert_eq!((source.waiting(), source.finished()), (7, 0));

    project.write("secrets/new", "decoy-renewed-key\n");
    std::fs::rename(project.path("secrets/new"), project.path("secrets/key")).unwrap();
    signal(serving.pid(), Signal::HUP);
    serving.logs("reload_failed", "open to others");
    project.chmod("secrets/key", 0o600);
    signal(serving.pid(), Signal::HUP);
    until("the jobs", || source.finished() == 10);
    assert!(project.listed(&[]).iter().all(|job| job["status"] == "ok" && job["starts"] == 1));
    assert_eq!((project.micro_usd_spent(), serving.events("part_died").len()), (1260, 0));
}

#[test]
#[ignore = "slow"]
fn a_403_for_one_jobs_content_is_that_jobs_failure_and_no_outage() {
    for lists_models in [200, 404] {
        let (project, _model) = with_model(move |request| match &*model::user_text(request) {
            "private" => model::error(request, 403, "error", "the input `private` was flagged"),
            "" => Reply::new(lists_models, "{}"),
            _ => echo(request),
        });
        let (source, _server) = project.source("a", "jobs_at_once = 1");
        source.offer([job("1", "private"), job("2", "x")]);
        let _serving = project.serve();
        assert_failed(&source.result("1"), "provider_error", "HTTP 403");
        assert_eq!(code(&source.result("2")), "ok");
        assert!(!project.read("log").contains("private"));
    }
}

#[test]
fn a_capability_that_cannot_start_holds_only_its_own_sources_jobs() {
    let (project, _model) = with_model(echo);
    project.write("code/file", "").chmod("code", 0o755).script(
        "own",
        r#"echo '{"result": 1}' "#,
        "directory = 'code'",
    );
    let (source, _a) = project.source("a", "");
    let (other, _b) = project.edit("['label']", "['own']").source("b", "");
    let serving = project.serve();
    std::fs::rename(project.path("code"), project.path("moved")).unwrap();
    source.offer([json!({"id": "1", "capability": "own", "content": ""})]);
    serving.logs("job_postponed", "code");
    other.offer([job("1", "x")]);
    assert_eq!(
        (code(&other.result("1")), source.finished(), project.listed(&[]).len()),
        ("ok", 0, 2)
    );

    std::fs::rename(project.path("moved"), project.path("code")).unwrap();
    assert_eq!(code(&source.result("1")), "ok");
    project.append("[sources.twin]\ndestination = 'b'\ncapabilities = ['label']\n");
    assert_has(project.call(&["config", "check"]).expect(1).stderr, "the same destination");
}

#[test]
fn a_result_is_sent_until_it_is_taken_and_a_lasting_refusal_is_parked() {
    let (project, model) = with_model(echo);
    let (source, mended) = (Source::default(), Switch::default());
    let (handle, is_mended) = (source.handler(), mended.clone());
    project.source_on("a", "", move |request| match request.path.split('/').nth(3) {
        Some(status @ ("422" | "503")) if !is_mended.is_on() => {
            Reply::new(status.parse().unwrap(), "")
        }
        _ => handle(request),
    });
    source.offer(["422", "503", "fine"].map(|id| job(id, "x")));
    let serving = project.serve();
    until("the result to be parked", || project.listed(&["--delivery", "parked"]).len() == 1);
    assert_has(
        project.listed(&["--delivery", "parked"])[0]["delivery_error"].to_string(),
        "HTTP 422",
    );
    until("the others", || {
        ["delivered", "pending"].map(|state| project.listed(&["--delivery", state]).len()) == [1, 1]
    });
    let status = project.call(&["status", "--json"]).json();
    assert_eq!([&status["sources"][0]["parked"], &status["sources"][0]["undelivered"]], [1, 1]);
    assert_eq!(
        project.call(&["jobs", "prune", "--older-than", "0s", "--json"]).json()["erased"],
        1
    );
    serving.drain();

    mended.set(true);
    let _serving = project.serve();
    assert_eq!((code(&source.result("503")), source.finished()), ("ok", 2));
    assert_eq!(project.call(&["jobs", "resend", "--json"]).json()["queued"], 1);
    assert_eq!((code(&source.result("422")), model.request_count()), ("ok", 3));
}
