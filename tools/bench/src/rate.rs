//! Whole jobs per second of `serve`, with a box for each, on each back end.

use testkit::World;

use crate::figures::{at_least, median};
use crate::podman;
use crate::service::{Service, instant_model};

const ROUNDS: usize = 3;

pub fn run(world: &World) -> bool {
    instant_model(world);
    let [native, contained] = [(); 2].map(|()| {
        let mut service = Service::new(world);
        service.sends_files = true;
        service
    });
    podman::require(&contained.project, "podman", "podman");
    contained.project.append("[box]\nbackend = 'podman'\naccept_missing = []\n");
    let servings = [&native, &contained].map(|service| service.project.serve());
    native.time(50);
    contained.time(2);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(1500.0 / native.time(1500));
        theirs.push(32.0 / contained.time(32));
    }
    servings.into_iter().for_each(|serving| serving.drain());
    let ratio = median("native", "jobs/s", &ours) / median("Podman", "jobs/s", &theirs);
    at_least("native / Podman", ratio, 30.0)
}
