//! `run --table` as the table grows, and once more with every answer stored. Each job takes a box,
//! the keep and a model that answers at once.

use std::time::{Duration, Instant};

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::{at_least, at_most};

pub fn run(_: &World) -> bool {
    let [(small, _), (large, again)] = [10_000, 100_000].map(|rows| {
        let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
        let project = Project::with_local_model(&server);
        let row =
            |n| format!("{n:07},\"Order {n} came late, and I was charged twice for it.\",web\n");
        project.write(
            "in.csv",
            format!("id,message,channel\n{}", String::from_iter((0..rows).map(row))),
        );
        let both = (measure(&project, rows), measure(&project, rows));
        assert_eq!(server.request_count(), rows);
        both
    });
    at_most("time a row, 100,000 / 10,000", large.millis / small.millis, 1.2)
        & at_most("memory, 100,000 / 10,000", large.mib / small.mib, 1.5)
        & at_least("first run / rerun", large.millis / again.millis, 3.0)
}

struct Figures {
    /// For each row.
    millis: f64,
    /// The sum of the peak resident sizes of the supervisor and its parts.
    mib: f64,
}

fn measure(project: &Project, rows: usize) -> Figures {
    let command = "run label --table in.csv --column message --id-column id --out out.csv";
    let started = Instant::now();
    let mut run = project.command(&Vec::from_iter(command.split(' '))).spawn().unwrap();
    let parts = ["core", "keep", "relay"].map(|part| find(run.id(), &format!("sandcastle-{part}")));
    let mut peaks: Vec<_> = parts.into_iter().chain([run.id()]).map(|pid| (pid, 0.0)).collect();
    while run.try_wait().unwrap().is_none() {
        for (pid, peak) in &mut peaks {
            *peak = status_of(*pid, "VmHWM").trim_end_matches(" kB").parse().unwrap_or(*peak);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let millis = started.elapsed().as_secs_f64() * 1000.0 / rows as f64;
    assert!(run.wait().unwrap().success() && project.read("out.csv").lines().count() == rows + 1);
    let mib = peaks.iter().map(|(_, peak)| peak).sum::<f64>() / 1024.0;
    println!("  {rows} rows: {millis:.3} ms a row, {mib:.1} MiB");
    Figures { millis, mib }
}
