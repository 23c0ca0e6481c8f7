//! NATS sources, on a real `nats-server` in the lab, over TLS through the gate.

mod cluster;
mod crashes;
mod expiry;
mod folder;
mod hostile;
mod released;
mod servers;

use std::path::PathBuf;

use serde_json::json;
use testkit::lab::model;
use testkit::nats::{Server, installed};
use testkit::*;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/nats");

pub fn with_fleet(test: impl FnOnce(&World, Fleet<'_>)) {
    with_server(Server::chosen(), 1, test);
}

fn with_server(program: Option<PathBuf>, count: usize, test: impl FnOnce(&World, Fleet<'_>)) {
    let Some(program) = program else {
        return cannot_run("it needs a nats-server that scripts/check installs");
    };
    let example = std::fs::read_to_string(format!("{EXAMPLES}/server.conf")).unwrap();
    in_lab(|world| test(world, Fleet::start(world, &example, program, count)));
}

/// What `doctor` says about the worker's server.
fn checked(worker: &Project) -> String {
    let report = worker.call(&["doctor", "--online"]).stdout;
    report.lines().find(|line| line.contains("destinations.nats")).unwrap().to_owned()
}

#[test]
#[ignore = "needs nats-server"]
fn the_stock_client_submits_a_job_with_the_least_permissions() {
    let Some(python) = installed("python") else {
        return cannot_run("it needs nats-py, which scripts/check installs");
    };
    with_fleet(|world, fleet| {
        let (model, worker) = (world.provider(echo), fleet.worker(""));
        let _serving = worker.serve();
        fleet.submit([job("first", "x")]);
        let submit = || {
            let mut command = worker.program(&python);
            command.arg(format!("{EXAMPLES}/submit.py")).args([
                &format!("nats://{NATS_ADDRESS}"),
                "t-1",
                "label",
            ]);
            Ran::of(command.env("DESK_PASSWORD", DESK_PASSWORD), "héllo".as_bytes())
                .expect(0)
                .json()
        };
        let result = submit();
        assert_eq!((&result["result"]["label"], &submit()), (&json!("héllo"), &result));
        until("every acknowledgement", || fleet.count("JOBS") == 0);
        assert_eq!(
            (model.request_count(), fleet.count("RESULTS"), worker.micro_usd_spent()),
            (2, 2, 252)
        );
        assert!(!fleet.home.read("0/log").contains("Violation"));
    });
}

/// Promises S1 and N7. The control is the right password and authority, which work.
#[test]
#[ignore = "needs nats-server"]
fn only_the_keep_has_the_password_and_only_a_server_that_proves_its_name_gets_it() {
    with_fleet(|world, fleet| {
        let (_model, worker) = (world.provider(echo), fleet.worker(""));
        let check = || checked(&worker);
        assert!(check().starts_with("ok"), "{}", check());
        let serving = worker.serve();
        fleet.submit([job("1", "text")]);
        assert_eq!(fleet.result("1")["result"]["label"], "text");
        let holders = descendants(serving.pid())
            .into_iter()
            .filter(|&pid| memory_holds(pid, WORKER_PASSWORD).unwrap_or(false));
        assert_eq!(Vec::from_iter(holders.map(|pid| status_of(pid, "Name"))), ["sandcastle-keep"]);
        serving.logs("tunnel", "nats.example:4222");
        assert!(!worker.read("log").contains(WORKER_PASSWORD));

        worker.write("secrets/nats", "decoy-wrong").chmod("secrets/nats", 0o600);
        assert_has(check(), "Authorization Violation");
        worker.write("ca.pem", lab::Authority::new().unwrap().pem());
        assert_has(check(), "TLS failed");
    });
}

/// Promise M4. The job takes several times `ack_wait`, while another worker asks for work.
#[test]
#[ignore = "needs nats-server"]
fn a_long_job_stays_with_its_worker_and_is_acknowledged_only_after_its_result() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let workers = [(); 2].map(|()| fleet.worker("ack_wait = '5s'"));
        let _serving = workers.each_ref().map(Project::serve);
        fleet.submit([job("1", "hold")]);
        until("the request", || model.request_count() == 1);
        std::thread::sleep(std::time::Duration::from_secs(17));
        assert_eq!([fleet.count("JOBS"), fleet.count("RESULTS")], [1, 0]);
        release.set(true);
        assert_eq!((code(&fleet.result("1")), model.request_count()), ("ok", 1));
        until("the acknowledgement", || fleet.count("JOBS") == 0);
    });
}

/// Promise S4. Each worker alone would allow the whole limit, so three would allow it thrice.
#[test]
#[ignore = "needs nats-server"]
fn three_workers_share_each_limit() {
    with_fleet(|world, mut fleet| {
        let model = world.provider(echo);
        for (top, limit, which) in [
            ("", "usd_per_day = 0.004", "usd_per_day"),
            ("usd_per_day = 0.004", "", "global usd_per_day"),
            ("", "jobs_per_hour = 7", "jobs_per_hour"),
        ] {
            fleet.stop();
            std::fs::remove_dir_all(fleet.home.path("0/store")).unwrap();
            fleet.restart();
            let before = model.request_count();
            let workers = [(); 3].map(|()| fleet.worker(&format!("limits = {{ {limit} }}")));
            let serving = workers
                .each_ref()
                .map(|worker| worker.top(&format!("concurrency = 4\n{top}")).serve());
            fleet.submit((0..60).map(|id| job(id, "x")));
            until("the limit", || {
                serving.iter().any(|it| {
                    it.events("source_held").iter().any(|it| it.to_string().contains(which))
                })
            });
            until("the claimed jobs", || {
                workers
                    .iter()
                    .all(|it| it.listed(&[]).iter().all(|job| job["delivery"] == "delivered"))
            });
            serving.into_iter().for_each(Serving::drain);

            let reservation = ((model.requests()[0].body.len() + 1024 + 500) * 11).div_ceil(10);
            let allowed = if which == "jobs_per_hour" { 7 } else { (4000 - reservation) / 126 + 1 };
            assert_eq!(model.request_count() - before, allowed, "{which}");
            let results = fleet.results();
            assert!(results.values().flatten().all(|it| ["ok", "over_limit"].contains(&code(it))));
            assert!(
                results.len() < 40 && fleet.count("JOBS") == 60 - results.len(),
                "the rest waits"
            );
        }
    });
}

/// Promise S4. Each command has a data folder of its own, so only the fleet's ledger joins them.
#[test]
#[ignore = "needs nats-server"]
fn the_global_budget_counts_run_callers_and_http_sources_with_the_fleet() {
    with_fleet(|world, mut fleet| {
        let model = world.provider(echo);
        let projects = [(); 5].map(|()| fleet.worker(""));
        let [worker, batch, caller, desk, late] =
            projects.each_ref().map(|project| project.top("usd_per_day = 0.004"));
        let serving = worker.serve();
        fleet.submit((0..3).map(|id| job(id, "x")));
        until("the fleet's jobs", || fleet.results().len() == 3);
        serving.drain();
        let mut child = caller.talk(&["serve", "--stdio"]);
        assert_eq!(code(&child.ask(job(1, "x"))), "ok");
        let (source, _server) = desk.source("http", "");
        let serving = desk.serve();
        source.offer([job(1, "x")]);
        assert_eq!(code(&source.result("1")), "ok");

        let run = |project: &Project| {
            project.feed(&["run", "label", "--jsonl", "-"], jsonl(10..50)).expect(3).lines()
        };
        let refused = run(batch).into_iter().find(|result| code(result) != "ok").unwrap();
        assert_failed(&refused, "over_limit", "the fleet has left of the global usd_per_day");
        let body = model.requests().pop().unwrap().body;
        let reservation = ((body.len() + 1024 + 500) * 11).div_ceil(10);
        assert_eq!(model.request_count(), (4000 - reservation) / 126 + 1);
        let book = fleet.entry("book.global");
        let spent = book["spent"].as_object().unwrap().values().next().cloned();
        assert_eq!((spent, &book["open"]), (Some(json!(126 * model.request_count())), &json!({})));
        until("the HTTP source to be held", || {
            let held = serving.events("source_held");
            held.iter().any(|event| event["source"] == "http")
        });

        let before = model.request_count();
        fleet.stop();
        run(late).iter().for_each(|result| assert_failed(result, "provider_error", "sources.desk"));
        assert_eq!(model.request_count(), before);
    });
}
