//! Workers that die or freeze, and a server that goes away.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use super::*;

/// Promises O4, M4 and S4. The budget runs out before the last jobs, which must still get a result
/// or wait; a higher one then lets the rest through.
#[test]
#[ignore = "needs nats-server"]
fn three_workers_finish_three_thousand_jobs_through_kills_and_restarts_of_nats() {
    const JOBS: usize = 3000;
    const BUDGET: u64 = 350_000;
    with_fleet(|world, mut fleet| {
        let model = world.provider(echo);
        let limits =
            format!("ack_wait = '2s'\nlimits = {{ usd_per_day = {} }}", BUDGET as f64 / 1e6);
        let workers = [(); 3].map(|()| fleet.worker(&limits));
        let mut serving =
            Vec::from_iter(workers.iter().map(|it| Some(it.top("concurrency = 3").serve())));
        fleet.submit((0..JOBS).map(|id| job(id, id)));

        // A blow after every 100 requests, each in turn at another worker and part.
        for blow in 0..18 {
            until("more requests", || model.request_count() > 100 * (blow + 1));
            let (index, pid) = (blow % 3, serving[blow % 3].as_ref().unwrap().pid());
            match ["worker", "core", "NATS", "keep", "worker"][blow % 5] {
                "NATS" => fleet.restart(),
                "worker" => {
                    serving[index] = None;
                    serving[index] = Some(workers[index].serve());
                }
                part => signal(find(pid, &format!("sandcastle-{part}")), Signal::KILL),
            }
        }
        let is_spent = |it: &Serving<'_>| {
            it.events("source_held").iter().any(|it| it.to_string().contains("fleet has left"))
        };
        let was_spent = within(Duration::from_secs(300), || {
            std::thread::sleep(Duration::from_millis(500));
            serving.iter().flatten().any(is_spent)
        });
        assert!(was_spent, "{} requests; {}", model.request_count(), fleet.entry("book.source"));
        serving.drain(..).flatten().for_each(Serving::drain);
        let billed = 126 * model.request_count() as u64;
        assert!(billed <= BUDGET && fleet.count("RESULTS") < JOBS, "{billed}");

        let serving =
            workers.each_ref().map(|it| it.edit("usd_per_day = 0.35", "usd_per_day = 1").serve());
        // A server that was killed may count acknowledged jobs as open, so the results decide.
        let is_done = within(Duration::from_secs(300), || {
            std::thread::sleep(Duration::from_millis(500));
            fleet.count("RESULTS") == JOBS
        });
        assert!(is_done, "{} results", fleet.count("RESULTS"));
        serving.into_iter().for_each(Serving::drain);
        let asked = Vec::from_iter(model.requests().iter().map(model::user_text));
        assert_eq!(BTreeSet::from_iter(&asked).len(), asked.len(), "a job was billed twice");
        let (results, mut outcomes) = (fleet.results(), BTreeMap::<String, usize>::new());
        for (id, stored) in &results {
            let [result] = &stored[..] else { panic!("{stored:?}") };
            assert!(
                result["id"] == *id && (code(result) != "ok" || result["result"]["label"] == *id),
                "{result}"
            );
            *outcomes.entry(code(result).into()).or_default() += 1;
        }
        println!("{outcomes:?}; {billed} of {BUDGET} micro-USD");
        assert!(results.len() == JOBS && outcomes["ok"] > JOBS - 150, "{outcomes:?}");
        assert!(workers.iter().all(|it| it.micro_usd_spent() > 0));
    });
}

/// Promise S4. The control is the reservation of a request under way, which stays.
#[test]
#[ignore = "needs nats-server"]
fn a_reservation_that_nobody_is_left_to_settle_holds_up_no_job() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let worker = fleet.worker("limits = { usd_per_day = 0.006 }");
        let _serving = worker.top("concurrency = 2").serve();
        fleet.submit([job("done", "x")]);
        until("the acknowledgement", || fleet.count("JOBS") == 0);
        fleet.submit([job("asked", "hold")]);
        until("its request", || model.request_count() == 2);

        // As if a worker that lost a job, and one that woke after a job's end, had reserved and died.
        let mut book = fleet.entry("book.source");
        let live = book["open"].clone();
        let minute = &live.as_object().unwrap().values().next().unwrap()[0];
        let late = fleet.entry("claim.done")["holder"].as_u64().unwrap();
        book["open"][format!("{:016x} asked desk", 0)] = json!([minute, 3000]);
        book["open"][format!("{late:016x} done desk")] = json!([minute, 1000]);
        fleet.auditor().request(&fleet.subject_of("book.source"), book.to_string()).unwrap();

        fleet.submit([job("next", "x")]);
        assert_eq!(code(&fleet.result("next")), "ok");
        let book = fleet.entry("book.source");
        let spent = book["spent"].as_object().unwrap().values().flat_map(Value::as_u64);
        assert_eq!((&book["open"], spent.sum()), (&live, 2 * 126 + 1000_u64));
    });
}

/// Promise O4. The control is the job that had not asked: it does run again, once.
#[test]
#[ignore = "needs nats-server"]
fn a_frozen_workers_jobs_go_to_another_and_it_spends_nothing_when_it_wakes() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let workers = [(); 2].map(|()| {
            fleet.worker("ack_wait = '2s'\nlimits = { jobs_at_once = 2, usd_per_day = 1 }")
        });
        let frozen = workers[0].top("concurrency = 1").serve();
        fleet.submit([job("asked", "hold"), job("queued", "x")]);
        until("both claims", || model.request_count() == 1 && workers[0].listed(&[]).len() == 2);
        let core = find(frozen.pid(), "sandcastle-core");
        signal(core, Signal::STOP);

        let _other = workers[1].serve();
        assert_eq!(code(&fleet.result("queued")), "ok");
        let interrupted = fleet.result("asked");
        assert_failed(&interrupted, "interrupted", "may have left");
        assert!(interrupted["usage"]["usd"].as_f64() > Some(0.0015));

        release.set(true);
        signal(core, Signal::CONT);
        frozen.logs("job_postponed", "another worker");
        frozen.drain();
        assert_eq!(
            (fleet.result("asked"), model.request_count(), fleet.count("JOBS")),
            (interrupted, 2, 0)
        );
    });
}

/// Promises O4 and S4. The control is that the same job runs once the server is back.
#[test]
#[ignore = "needs nats-server"]
fn without_nats_nothing_new_is_spent_and_what_was_paid_for_is_kept() {
    with_fleet(|world, mut fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let worker = fleet.worker("ack_wait = '2s'\nlimits = { jobs_at_once = 2 }");
        let serving = worker.top("concurrency = 1").serve();
        fleet.submit([job("paid", "hold"), job("claimed", "x")]);
        until("both claims", || model.request_count() == 1 && worker.listed(&[]).len() == 2);

        fleet.stop();
        release.set(true);
        serving.logs("delivery_failed", "cannot connect");
        std::thread::sleep(Duration::from_secs(3));
        assert_eq!((model.request_count(), worker.listed(&["--status", "running"]).len()), (1, 1));

        fleet.restart();
        assert_eq!(["paid", "claimed"].map(|id| code(&fleet.result(id)).to_owned()), ["ok", "ok"]);
        until("the acknowledgements", || fleet.count("JOBS") == 0);
        assert_eq!(model.request_count(), 2);
    });
}

/// Promise O4. The worker wakes with a failure that cost nothing, while another is paying for the job.
#[test]
#[ignore = "needs nats-server"]
fn a_stale_workers_failure_does_not_replace_the_result_that_is_being_paid_for() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let workers = [(); 2].map(|()| fleet.worker("ack_wait = '5s'"));
        let stale = workers[0].edit("prompt =", "command = ['sleep', '600']\nprompt =").serve();
        fleet.submit([job("1", "hold")]);
        let (sleeper, core) = (find(stale.pid(), "sleep"), find(stale.pid(), "sandcastle-core"));
        signal(core, Signal::STOP);
        let _other = workers[1].serve();
        until("the other's request", || model.request_count() == 1);

        signal(sleeper, Signal::KILL);
        signal(core, Signal::CONT);
        stale.logs("job", "box_failed");
        stale.drain();
        release.set(true);
        assert_eq!(code(&fleet.result("1")), "ok");
    });
}
