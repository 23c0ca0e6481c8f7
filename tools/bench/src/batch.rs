//! The memory of `run --jsonl` as the batch grows. Each job takes a box, the keep and a model
//! that answers at once.

use std::fs::File;
use std::time::{Duration, Instant};

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::at_most;
use crate::service::ticket;

pub fn run(_: &World) -> bool {
    let [small, large] = [1_000, 10_000].map(peak_mib);
    at_most("memory of 10,000 jobs / 1,000 jobs", large / small, 1.2)
}

/// The sum of the peak resident sizes of the supervisor and its parts.
fn peak_mib(count: usize) -> f64 {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    project.write("jobs", jsonl((0..count).map(ticket)));
    let mut command = project.command(&["run", "label", "--jsonl", "jobs"]);
    let started = Instant::now();
    let mut run = command.stdout(File::create(project.path("results")).unwrap()).spawn().unwrap();
    let parts = ["core", "keep", "relay"].map(|part| find(run.id(), &format!("sandcastle-{part}")));
    let mut peaks: Vec<_> = parts.into_iter().chain([run.id()]).map(|pid| (pid, 0.0)).collect();
    while run.try_wait().unwrap().is_none() {
        for (pid, peak) in &mut peaks {
            *peak = status_of(*pid, "VmHWM").trim_end_matches(" kB").parse().unwrap_or(*peak);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(run.wait().unwrap().success() && project.read("results").lines().count() == count);
    let mib = peaks.iter().map(|(_, peak)| peak).sum::<f64>() / 1024.0;
    println!(
        "{count} jobs: {mib:.1} MiB, {:.0} jobs/s",
        count as f64 / started.elapsed().as_secs_f64()
    );
    mib
}
