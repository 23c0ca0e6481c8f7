//! Claims that expire. The operator has cut their time from weeks to seconds.

use std::time::Duration;

use super::*;

fn set_max_age(fleet: &Fleet<'_>, stream: &str, seconds: u64) {
    let mut config = fleet.describe(stream)["config"].take();
    config["max_age"] = json!(seconds * 1_000_000_000);
    config["duplicate_window"] = config["max_age"].clone();
    let update = format!("$JS.API.STREAM.UPDATE.sandcastle_desk_{stream}");
    let answer = fleet.auditor().request(&update, config.to_string()).unwrap();
    assert!(answer["error"].is_null(), "{answer}");
}

/// Promise O4. The control is the job that waited as long without being handed out: it runs.
#[test]
#[ignore = "needs nats-server"]
fn a_job_whose_claim_expired_while_it_was_open_is_not_paid_for_again() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let workers =
            [(); 2].map(|()| fleet.worker("ack_wait = '2s'\nlimits = { jobs_at_once = 1 }"));
        let lost = workers[0].serve();
        fleet.submit([job("done", "x")]);
        fleet.result("done");
        fleet.submit([job("asked", "hold")]);
        until("its request", || model.request_count() == 2);
        drop(lost);
        release.set(true);
        let age = fleet.describe("LEDGER")["config"]["max_age"].as_u64().unwrap();
        assert_eq!(Duration::from_nanos(age).as_secs(), (7 + 30) * 24 * 3600);

        fleet.submit([job("waiting", "x")]);
        ["RESULTS", "LEDGER"].into_iter().for_each(|stream| set_max_age(&fleet, stream, 6));
        until("the claims to expire", || fleet.count("LEDGER") == 0 && fleet.count("RESULTS") == 0);
        let serving = workers[1].serve();
        until("both acknowledgements", || fleet.count("JOBS") == 0);
        assert_eq!(fleet.entry("claim.asked")["state"], "done");
        assert_failed(&fleet.result("asked"), "interrupted", "may have expired");
        assert_eq!((code(&fleet.result("waiting")), model.request_count()), ("ok", 3));

        // Once its claim is gone, this worker's journal still knows the job.
        until("the claims to expire", || fleet.count("LEDGER") == 0 && fleet.count("RESULTS") == 0);
        fleet.submit([job("waiting", "x")]);
        assert_eq!((code(&fleet.result("waiting")), model.request_count()), ("ok", 3));
        until("its acknowledgement", || fleet.count("JOBS") == 0);
        serving.drain();

        for (limit, results, cause) in
            [("jobs_per_hour = 9", 6, "2 days"), ("", 60, "before their results")]
        {
            set_max_age(&fleet, "RESULTS", results);
            let worker = fleet.worker(&format!("limits = {{ {limit} }}"));
            let _serving = worker.serve();
            until(cause, || worker.read("log").contains(cause));
        }
    });
}
