//! A whole `run` of one job, from the start of the parts to their end, against `bwrap`.

use std::process::Stdio;

use testkit::lab::{Server, model};
use testkit::*;

use crate::figures::{at_most, median};
use crate::service::ticket;
use crate::start::{bwrap, milliseconds};

const ROUNDS: usize = 200;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    let inputs = [&["job"][..], &["--jsonl", "line"]];
    let [mut file, mut string] = inputs.map(|input| {
        let mut run = project.command(&["run", "label"]);
        run.args(input).stdout(Stdio::null());
        run
    });
    let mut bwrap = bwrap(&project);
    let [mut files, mut strings, mut theirs] = [const { Vec::new() }; 3];
    for number in 0..ROUNDS {
        project.write("job", ticket(number)).write("line", jsonl([ticket(ROUNDS + number)]));
        files.push(milliseconds(&mut file));
        strings.push(milliseconds(&mut string));
        theirs.push(milliseconds(&mut bwrap));
    }
    assert_eq!(server.request_count(), 2 * ROUNDS);
    let theirs = median("bwrap", "ms", &theirs);
    at_most("a file / bwrap", median("run, a file", "ms", &files) / theirs, 2.5)
        & at_most("a string / bwrap", median("run, a string", "ms", &strings) / theirs, 2.5)
}
