//! A source that misuses its subjects.

use super::*;

/// Promises S5 and M4. The control is the job itself, which is answered once.
#[test]
#[ignore = "needs nats-server"]
fn a_repeated_changed_or_malformed_job_buys_nothing_and_changes_no_result() {
    with_fleet(|world, fleet| {
        let release = Switch::default();
        let model = world.provider(release.holding());
        let workers =
            [(); 2].map(|()| fleet.worker("ack_wait = '10s'\nlimits = { max_content = 100 }"));
        let serving = workers.each_ref().map(Project::serve);
        fleet.submit([job("1", "hold")]);
        until("the request", || model.request_count() == 1);
        let again =
            [job("1", "hold"), job("1", "other"), job("1", "hold"), job("*", "x"), job("a.b", "x")];
        fleet.submit(&again);
        fleet.submit([
            "",
            "not json",
            "{\n\"id\": \"lines\",\n\"capability\": \"label\", \"content\": \"x\"}",
        ]);
        fleet.submit([
            job("large", "x".repeat(101)),
            json!({"id": "url", "capability": "label", "content": "x", "url": "y"}),
        ]);
        assert_eq!(
            ["lines", "large", "url"].map(|id| code(&fleet.result(id)).to_owned()),
            ["ok", "content_too_large", "invalid_job"]
        );
        release.set(true);
        let first = fleet.result("1");
        fleet.submit(&again);

        until("the stream to empty", || fleet.count("JOBS") == 0);
        assert_eq!(
            (fleet.result("1"), fleet.count("RESULTS"), model.request_count()),
            (first, 4, 2)
        );
        let ignored = String::from_iter(
            serving.iter().flat_map(|it| it.events("job_ignored")).map(|it| it.to_string()),
        );
        assert_eq!(
            [
                ignored.matches("with other content").count(),
                ignored.matches("does not match").count()
            ],
            [2, 6]
        );
    });
}

/// Promises S4 and S5. The control is that an answer which is sent to a known subject does get stored.
#[test]
#[ignore = "needs nats-server"]
fn a_source_cannot_reach_the_ledger_even_by_naming_where_an_answer_goes() {
    with_fleet(|world, fleet| {
        let (_model, worker) = (world.provider(echo), fleet.worker("limits = { usd_per_day = 1 }"));
        let _serving = worker.serve();
        fleet.submit([job("1", "x")]);
        fleet.result("1");
        let ledger = || {
            fleet.auditor().request("$JS.API.STREAM.INFO.sandcastle_desk_LEDGER", "").unwrap()["state"].take()
        };
        until("the acknowledgement", || fleet.count("JOBS") == 0);
        let before = ledger();

        for subject in [
            "sandcastle.desk.ledger.x.book.source",
            "$JS.API.STREAM.INFO.sandcastle_desk_LEDGER",
            "sandcastle.desk.results.1",
        ] {
            assert_has(
                fleet.desk().request(subject, "").unwrap_err().to_string(),
                "Permissions Violation",
            );
        }
        let mut desk = fleet.desk();
        let streams = ["PURGE", "DELETE", "UPDATE"]
            .map(|verb| format!("$JS.API.STREAM.{verb}.sandcastle_desk_LEDGER"));
        let entries = [
            "sandcastle.desk.ledger.book.source",
            "sandcastle.desk.ledger.0.claim.1",
            "sandcastle.desk.results.own",
        ];
        // The answer to a job, `{"seq": N}`, reads as a request to delete message N.
        for _ in 0..before["last_seq"].as_u64().unwrap() {
            desk.publish(JOBS_SUBJECT, "$JS.API.STREAM.MSG.DELETE.sandcastle_desk_LEDGER", b"")
                .unwrap();
        }
        for reply in streams.iter().map(String::as_str).chain(entries) {
            desk.publish(JOBS_SUBJECT, reply, b"").and_then(|()| desk.flush()).unwrap();
        }
        assert_eq!(fleet.result("own")["stream"], "sandcastle_desk_JOBS");
        assert_eq!((ledger(), &before["messages"]), (before.clone(), &json!(2)));
    });
}
