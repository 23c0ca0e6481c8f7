//! Three workers on one NATS stream against one, each with the same concurrency and a slow model.

use std::time::Duration;

use testkit::*;

use crate::figures::{at_least, median, seconds};

const SERVER: &str = include_str!("../../../examples/nats/server.conf");
const MODEL_TIME: Duration = Duration::from_millis(400);
const SLOW_MODEL_TIME: Duration = Duration::from_secs(1);
const JOBS_PER_WORKER: usize = 120;
const ROUNDS: usize = 3;

pub fn run(world: &World) -> bool {
    let fleet =
        Fleet::start(world, SERVER, nats::Server::chosen().expect("it needs nats-server"), 1);
    world.provider(|request| {
        std::thread::sleep(MODEL_TIME);
        echo(request)
    });
    let mut rates = [(1, Vec::new()), (3, Vec::new())];
    for _ in 0..ROUNDS {
        for (count, rates) in &mut rates {
            let workers =
                Vec::from_iter((0..*count).map(|_| fleet.worker("limits = { usd_per_day = 100 }")));
            let serving =
                Vec::from_iter(workers.iter().map(|it| it.top("concurrency = 8").serve()));
            let (before, jobs) = (fleet.count("RESULTS"), *count * JOBS_PER_WORKER);
            let time = seconds(|| {
                fleet.submit((before..before + jobs).map(|id| job(id, "x")));
                until("the results", || {
                    std::thread::sleep(Duration::from_millis(20));
                    fleet.count("RESULTS") == before + jobs
                });
            });
            rates.push(jobs as f64 / time);
            serving.into_iter().for_each(Serving::drain);
        }
    }
    assert!(fleet.results().values().flatten().all(|result| code(result) == "ok"));
    let [one, three] =
        rates.map(|(count, rates)| median(&format!("{count} of the workers"), "jobs/s", &rates));
    at_least("three workers / one", three / one, 2.7)
}

/// The same with `extract --fleet` over one folder of PDFs, from the command's start to its table.
pub fn folder(world: &World) -> bool {
    let fleet =
        Fleet::start(world, SERVER, nats::Server::chosen().expect("it needs nats-server"), 1);
    world.provider(|request| {
        std::thread::sleep(SLOW_MODEL_TIME);
        echo(request)
    });
    let submitter = fleet.submitter("");
    for number in 0..3 * JOBS_PER_WORKER {
        let page = format!("BT /F 12 Tf 60 700 Td (Invoice {number}) Tj ET\n");
        submitter.write(&format!("inbox/{number}.pdf"), statement::pdf_of([page].into_iter()));
    }
    let time = |count: usize| {
        let workers = (0..count).map(|_| fleet.open_worker("limits = { usd_per_day = 100 }"));
        let workers = Vec::from_iter(workers);
        let serving = Vec::from_iter(workers.iter().map(|it| it.top("concurrency = 8").serve()));
        let extract = ["extract", "--fields", "label", "inbox", "--out", "table.csv", "--fresh"];
        let time = seconds(|| {
            drop(submitter.call(&[&extract[..], &["--fleet", "desk"]].concat()).expect(0))
        });
        serving.into_iter().for_each(Serving::drain);
        time
    };
    let (one, three): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (time(1), time(3))).unzip();
    let one = median("one worker", "s", &one);
    at_least("three workers / one", one / median("three workers", "s", &three), 2.7)
}
