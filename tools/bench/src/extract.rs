//! A whole `extract` over short PDFs, against pdf-inspector and instructor in two processes.

use std::fs::File;

use testkit::lab::{Server, model};
use testkit::*;

use crate::documents::make_documents;
use crate::figures::{at_least, median, seconds};
use crate::peer::Peer;

const PDFS: usize = 1000;
const ROUNDS: usize = 5;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    make_documents(&project, &[&PDFS.to_string()]);
    let url = format!("http://{}/v1", server.address());
    let script = include_str!("instructor_loop.py");
    let mut peers =
        ["short/0", "short/1"].map(|half| Peer::start(&project, script, &[&url, half, "4"]));
    let mut extract =
        project.command(&["extract", "--fields", "label", "short", "--jobs", "8", "--fresh"]);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let asked = server.request_count();
        extract.stdout(File::create(project.path("results")).unwrap());
        ours.push(PDFS as f64 / seconds(|| assert!(extract.status().unwrap().success())));
        let both = || {
            std::thread::scope(|scope| {
                for peer in &mut peers {
                    scope.spawn(|| peer.seconds());
                }
            })
        };
        theirs.push(PDFS as f64 / seconds(both));
        assert_eq!(server.request_count(), asked + 2 * PDFS);
    }
    let ours = median("sandcastle extract", "PDFs/s", &ours);
    at_least(
        "extract / peers",
        ours / median("pdf-inspector and instructor", "PDFs/s", &theirs),
        1.5,
    )
}
