//! `serve` over 50,000 jobs: nothing that it holds may grow.

use std::time::{Duration, Instant};

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::at_most;
use crate::service::ticket;
use crate::waiting::mib_of;

const JOBS: usize = 50_000;
const WAVE: usize = 5_000;

/// Of the supervisor and its parts together, while no job runs.
struct Held {
    pss_mib: f64,
    rss_mib: f64,
    descriptors: f64,
    mounts: f64,
    cgroups: f64,
}

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    let (source, _server) = project.source("a", "");
    // Never used, so that the gate runs too.
    project.source_at("b", "url = 'https://source.invalid'", "usd_per_day = 0");
    let serving = project.serve();
    let mut samples = Vec::new();
    for done in (WAVE..=JOBS).step_by(WAVE) {
        let started = Instant::now();
        source.offer((done - WAVE..done).map(|id| job(id, ticket(id))));
        while source.finished() < done {
            assert!(started.elapsed() < Duration::from_secs(600), "the service has stalled");
            std::thread::sleep(Duration::from_millis(100));
        }
        let rate = WAVE as f64 / started.elapsed().as_secs_f64();
        // Until the keep has closed its idle connections.
        std::thread::sleep(Duration::from_secs(10));
        let held = (0..5)
            .map(|_| held(serving.pid()))
            .min_by(|a, b| a.descriptors.total_cmp(&b.descriptors))
            .unwrap();
        let Held { pss_mib, rss_mib, descriptors, mounts, cgroups } = held;
        println!(
            "{done} jobs, {rate:.0}/s: {pss_mib:.1} MiB proportional, {rss_mib:.1} MiB resident, {descriptors} descriptors, {mounts} mounts, {cgroups} cgroups"
        );
        samples.push(held);
    }
    assert!(source.results().values().flatten().all(|result| code(result) == "ok"));
    let most_mib = samples.iter().map(|held| held.pss_mib).fold(0.0, f64::max);
    let (first, last) = (&samples[0], &samples[samples.len() - 1]);
    [
        at_most("the most memory / that after 5,000 jobs", most_mib / first.pss_mib, 1.2),
        at_most(
            "descriptors at the end / after 5,000 jobs",
            last.descriptors / first.descriptors,
            1.1,
        ),
        at_most("mounts, likewise", last.mounts / first.mounts, 1.0),
        at_most("cgroups left", last.cgroups, 0.0),
        at_most("idle MiB, proportional", most_mib, 40.0),
    ] == [true; 5]
}

fn held(supervisor: u32) -> Held {
    std::thread::sleep(Duration::from_millis(70));
    let all = [vec![supervisor], descendants(supervisor)].concat();
    let sum =
        |count: &dyn Fn(u32) -> usize| all.iter().map(|&pid| count(pid)).sum::<usize>() as f64;
    let mib = |field| all.iter().map(|&pid| mib_of(pid, field)).sum();
    let folders = ["memory", "pids", "cpu"]
        .into_iter()
        .flat_map(|name| std::fs::read_dir(cgroup_of(supervisor, name)).unwrap());
    Held {
        pss_mib: mib("Pss:"),
        rss_mib: mib("Rss:"),
        descriptors: sum(&|pid| std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()),
        mounts: sum(&|pid| proc(pid, "mountinfo").lines().count()),
        cgroups: folders
            .flatten()
            .filter(|entry| {
                entry.file_name().to_string_lossy().contains(&format!("-{supervisor}-"))
            })
            .count() as f64,
    }
}
