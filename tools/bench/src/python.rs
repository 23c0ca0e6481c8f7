//! The Python package: `map` against `run`, and one call against one through `instructor`.

use std::process::Stdio;

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::{at_least, at_most, median, seconds};
use crate::peer::Peer;
use crate::service::ticket;

const JOBS: usize = 1000;
const CALLS: usize = 200;
const ROUNDS: usize = 5;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    project
        .write("jobs", jsonl((0..JOBS).map(ticket)))
        .write("calls", jsonl((0..CALLS).map(ticket)));
    project
        .top("data_dir = 'data'\nsecrets_dir = 'secrets'")
        .edit("secret = { env = 'MODEL_KEY' }", "");
    let [package, binary] =
        [repository().join("python"), binary()].map(|it| it.display().to_string());
    let client = |file, at_once| {
        Peer::start(&project, include_str!("python_loop.py"), &[&package, &binary, file, at_once])
    };
    let (mut map, mut calls) = (client("jobs", "8"), client("calls", "1"));
    let url = format!("http://{}/v1", server.address());
    let mut instructor =
        Peer::start(&project, include_str!("instructor_loop.py"), &[&url, "calls", "1"]);
    let mut run = project.command(&["run", "label", "--jsonl", "jobs", "--jobs", "8", "--fresh"]);
    run.stdout(Stdio::null());

    let [mut mapped, mut ran, mut ours, mut theirs] = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        mapped.push(JOBS as f64 / map.seconds());
        ran.push(JOBS as f64 / seconds(|| assert!(run.status().unwrap().success())));
        ours.push(1e3 * calls.seconds() / CALLS as f64);
        theirs.push(1e3 * instructor.seconds() / CALLS as f64);
    }
    let rate = median("map", "jobs/s", &mapped) / median("run", "jobs/s", &ran);
    let time = median("one call", "ms", &ours) / median("instructor", "ms", &theirs);
    at_least("map / run", rate, 0.9) & at_most("one call / instructor", time, 1.0)
}
