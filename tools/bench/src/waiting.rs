//! The memory of `serve` and all its boxes while 500 jobs wait for the model.

use std::sync::{Arc, RwLock};

use testkit::lab::model;
use testkit::*;

use crate::figures::{at_most, median};
use crate::service::Service;

const JOBS: usize = 500;
const ROUNDS: usize = 3;

pub fn run(world: &World) -> bool {
    let barrier = Arc::new(RwLock::new(()));
    let passage = Arc::clone(&barrier);
    let provider = world.provider(move |request| {
        drop(passage.read());
        model::says(request, FITTING)
    });
    let service = Service::new(world);
    service.project.top(&format!("concurrency = {JOBS}"));
    let serving = service.project.serve();
    let round = |round| {
        let closed = barrier.write().unwrap();
        service.offer(JOBS);
        until("every job to ask", || provider.request_count() == round * JOBS);
        let all = [vec![serving.pid()], descendants(serving.pid())].concat();
        let mib: f64 = all.iter().map(|&pid| mib_of(pid, "Pss:")).sum();
        drop(closed);
        service.await_results();
        mib
    };
    let mib = median("all processes", "MiB", &Vec::from_iter((1..=ROUNDS).map(round)));
    serving.drain();
    at_most("MiB for each job, proportional", mib / JOBS as f64, 0.6)
}

pub fn mib_of(pid: u32, field: &str) -> f64 {
    let kib = |line: &str| line.strip_prefix(field)?.trim_end_matches("kB").trim().parse().ok();
    let kib: f64 = proc(pid, "smaps_rollup").lines().find_map(kib).unwrap();
    kib / 1024.0
}
