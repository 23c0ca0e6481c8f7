//! A whole `run` of short text jobs against `instructor`, which has no sandbox and no journal.

use std::fs::File;

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::{at_least, median, seconds};
use crate::peer::Peer;
use crate::service::ticket;

const JOBS: usize = 1000;
const AT_ONCE: &str = "8";
const ROUNDS: usize = 5;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    project.write("jobs", jsonl((0..JOBS).map(ticket)));
    let url = format!("http://{}/v1", server.address());
    let script = include_str!("instructor_loop.py");
    let mut instructor = Peer::start(&project, script, &[&url, "jobs", AT_ONCE]);
    let mut run =
        project.command(&["run", "label", "--jsonl", "jobs", "--jobs", AT_ONCE, "--fresh"]);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let asked = server.request_count();
        run.stdout(File::create(project.path("results")).unwrap());
        ours.push(JOBS as f64 / seconds(|| assert!(run.status().unwrap().success())));
        assert_eq!(project.read("results").lines().count(), JOBS);
        theirs.push(JOBS as f64 / instructor.seconds());
        assert_eq!(server.request_count(), asked + 2 * JOBS);
    }
    let ratio = median("sandcastle", "jobs/s", &ours) / median("instructor", "jobs/s", &theirs);
    at_least("sandcastle / instructor", ratio, 2.0)
}
