//! A whole `run` of one job, from the start of the parts to their end, against `bwrap`.

use std::process::Stdio;

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::{at_most, median};
use crate::service::ticket;
use crate::start::{bwrap, milliseconds};

const PAIRS: usize = 200;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    let (mut run, mut bwrap) = (project.command(&["run", "label", "job"]), bwrap(&project));
    run.stdout(Stdio::null());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for number in 0..PAIRS {
        project.write("job", ticket(number));
        ours.push(milliseconds(&mut run));
        theirs.push(milliseconds(&mut bwrap));
    }
    assert_eq!(server.request_count(), PAIRS);
    let ratio = median("sandcastle run", "ms", &ours) / median("bwrap", "ms", &theirs);
    at_most("run / bwrap", ratio, 2.5)
}
