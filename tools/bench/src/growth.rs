//! The time for each item when there are ten times as many.

use testkit::World;

use crate::campaign;
use crate::figures::{at_most, median};
use crate::service::{Service, instant_model};

const JOBS: usize = 300;
const ATTEMPTS: usize = 20;
const ROUNDS: usize = 3;

pub fn run(world: &World) -> bool {
    instant_model(world);
    let rounds = [(); ROUNDS].map(|()| round(world));
    let kinds = [("jobs at once", JOBS), ("journal rows", JOBS), ("attempts", ATTEMPTS)];
    let judge = |(kind, (what, count)): (usize, (&str, usize))| {
        let [few, many] = [(0, count), (1, 10 * count)].map(|(size, count)| {
            median(&format!("{count} {what}"), "ms each", &rounds.map(|it| it[kind][size] * 1e3))
        });
        at_most(&format!("ten times the {what}"), many / few, 1.2)
    };
    kinds.into_iter().enumerate().map(judge).filter(|is_met| !is_met).count() == 0
}

fn round(world: &World) -> [[f64; 2]; 3] {
    // The first batch fills the journal for the second.
    let [few, many] = [JOBS, 10 * JOBS].map(|count| {
        let service = Service::new(world);
        let serving = service.project.serve();
        let times = [count, JOBS].map(|count| service.time(count) / count as f64);
        serving.drain();
        times
    });
    let attempts = [ATTEMPTS, 10 * ATTEMPTS].map(|count| campaign::time(count) / count as f64);
    [[few[0], many[0]], [few[1], many[1]], attempts]
}
