//! Three servers that replicate the streams.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

/// Promises O4, M4 and S4. Two of the workers are connected to the server that dies.
#[test]
#[ignore = "needs nats-server"]
fn a_cluster_loses_its_leader_and_no_job_is_lost_or_paid_for_twice() {
    const JOBS: usize = 300;
    with_server(Server::chosen(), 3, |world, mut fleet| {
        let model = world.provider(echo);
        let worker_on = |first: usize| {
            let worker = fleet.worker("ack_wait = '10s'\nlimits = { usd_per_day = 1 }");
            let servers = [0, 1, 2].map(|at| fleet.addresses[(first + at) % 3].to_string());
            worker.edit("[sources.desk]", &format!("internal = {servers:?}\n[sources.desk]"));
            worker.top("concurrency = 4");
            worker
        };
        let founder = worker_on(0);
        let serving = founder.serve();
        fleet.submit([job(0, 0)]);
        until("the first job", || {
            founder.listed(&[]).iter().any(|it| it["delivery"] == "delivered")
        });
        serving.drain();
        let ledger = fleet.describe("LEDGER");
        assert_eq!(ledger["config"]["num_replicas"], 3);
        let leader: usize = ledger["cluster"]["leader"].as_str().unwrap()[1..].parse().unwrap();

        fleet.submit((1..JOBS).map(|id| job(id, id)));
        let workers = [leader, leader, leader + 1].map(worker_on);
        let serving = workers.each_ref().map(Project::serve);
        until("a third of the requests", || model.request_count() > JOBS / 3);
        fleet.kill(leader);
        assert!(model.request_count() < JOBS, "nothing was left for the new leader");

        until("every result", || {
            std::thread::sleep(std::time::Duration::from_millis(500));
            fleet.count("RESULTS") == JOBS
        });
        for moved in &serving[..2] {
            let tunnels = moved.events("tunnel");
            let is_spare = |it: &Value| it["target"].as_str().unwrap().starts_with("10.");
            assert!(tunnels.iter().any(|it| is_spare(it) && it["status"] == 200), "{tunnels:?}");
        }
        serving.into_iter().for_each(Serving::drain);

        let asked = Vec::from_iter(model.requests().iter().map(model::user_text));
        assert_eq!(BTreeSet::from_iter(&asked).len(), asked.len(), "a job was billed twice");
        let (results, mut interrupted) = (fleet.results(), 0);
        for (id, stored) in &results {
            let [result] = &stored[..] else { panic!("{stored:?}") };
            match code(result) {
                "interrupted" => interrupted += 1,
                _ => assert_eq!(result["result"]["label"], *id, "{result}"),
            }
        }
        println!("{interrupted} of {JOBS} were interrupted");
        assert!(results.len() == JOBS && interrupted <= 3 * 4, "{interrupted}");
        // A write that passed beside its rival would have dropped a charge.
        let book = fleet.entry("book.source");
        let spent: u64 = book["spent"].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        assert!(spent >= 126 * asked.len() as u64, "{book}");

        // A server that takes a connection and says nothing is passed over too.
        let _silent = world.lab.listen(fleet.addresses[leader]).unwrap();
        assert!(checked(&workers[0]).starts_with("ok"));
    });
}
