//! The streams of a worker of release 0.1.0. It finished the job `done` for 140 micro-USD, and was
//! killed while it asked for the job `asked`. The fixture is never regenerated.

use std::time::UNIX_EPOCH;

use serde_json::{Value, json};
use testkit::*;

use super::with_fleet;

const STREAMS: &str = include_str!("../../fixtures/nats-1.json");

/// A book forgets what is old, so its days and minutes become the present ones.
fn as_of_now(mut book: Value) -> Value {
    let minute = UNIX_EPOCH.elapsed().unwrap().as_secs() / 60;
    for (field, now) in [("spent", minute / (24 * 60)), ("jobs", minute)] {
        let sum: u64 = book[field].as_object().unwrap().values().flat_map(Value::as_u64).sum();
        book[field] = json!({now.to_string(): sum});
    }
    book["open"].as_object_mut().unwrap().values_mut().for_each(|open| open[0] = minute.into());
    book
}

fn load(fleet: &Fleet<'_>) {
    let mut auditor = fleet.auditor();
    for stream in serde_json::from_str::<Vec<Value>>(STREAMS).unwrap() {
        let name = stream["config"]["name"].as_str().unwrap();
        let create = format!("$JS.API.STREAM.CREATE.{name}");
        let made = auditor.request(&create, stream["config"].to_string()).unwrap();
        assert_eq!(made["config"]["name"], name, "{made}");
        if name.ends_with("JOBS") {
            // Sent again, which also gives `asked` the place in the stream that its claim names.
            fleet.submit([job("done", "text")]);
        }
        for message in stream["messages"].as_array().unwrap() {
            let [subject, data] = ["subject", "data"].map(|key| message[key].as_str().unwrap());
            let data = match subject.contains(".book.") {
                true => as_of_now(serde_json::from_str(data).unwrap()).to_string(),
                false => data.into(),
            };
            assert!(auditor.request(subject, data).unwrap()["seq"].is_u64());
        }
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_ledger_of_format_1_opens_whole() {
    with_fleet(|world, fleet| {
        let model = world.provider(echo);
        let worker =
            fleet.worker("ack_wait = '3s'\nlimits = { jobs_per_hour = 100, usd_per_day = 1.0 }");
        worker.top("usd_per_day = 2.0");
        load(&fleet);
        let book = fleet.entry("book.source");
        let reserved =
            book["open"].as_object().unwrap().values().next().unwrap()[1].as_u64().unwrap();

        let _serving = worker.serve();
        fleet.submit([job("new", "text")]);
        assert_eq!(code(&fleet.result("new")), "ok");
        assert_eq!(code(&fleet.result("asked")), "interrupted");
        assert_eq!(fleet.result("done")["result"]["label"], "billing");
        until("every acknowledgement", || fleet.count("JOBS") == 0);
        assert_eq!(model.request_count(), 1);

        let sum =
            |map: &Value| map.as_object().unwrap().values().flat_map(Value::as_u64).sum::<u64>();
        for book in ["book.source", "book.global"] {
            until("the reservations to close", || fleet.entry(book)["open"] == json!({}));
            assert_eq!(sum(&fleet.entry(book)["spent"]), 140 + reserved + 126, "{book}");
        }
        assert_eq!(sum(&fleet.entry("book.source")["jobs"]), 3);
    });
}
