//! A whole `read`, with a box for each document, against readers that have no sandbox.

use std::fs::File;
use std::process::Command;

use testkit::*;

use crate::figures::{at_least, at_most, median};
use crate::peer::Peer;
use crate::start::milliseconds;

const DOCUMENTS: usize = 200;
const ROUNDS: usize = 5;
const PAIRS: usize = 30;

pub fn folder(_: &World) -> bool {
    let project = Project::empty();
    make_documents(&project, &[]);
    let mut markitdown = Peer::start(&project, include_str!("markitdown_loop.py"), &["mixed"]);
    let mut read = project.command(&["read", "mixed"]);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(reading(&project, &mut read, DOCUMENTS) / 1e3);
        theirs.push(markitdown.seconds());
    }
    let ours = median("sandcastle read", "s", &ours);
    at_least("markitdown / read", median("markitdown", "s", &theirs) / ours, 3.0)
}

pub fn pdf(_: &World) -> bool {
    let project = Project::empty();
    make_documents(&project, &[]);
    let compare = |(pages, most): (u32, f64)| {
        let name = format!("pages-{pages}.pdf");
        let (mut read, mut pdftotext) =
            (project.command(&["read", &name]), project.program("pdftotext"));
        pdftotext.args([&name, "-"]);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..PAIRS {
            ours.push(reading(&project, &mut read, 1));
            theirs.push(reading(&project, &mut pdftotext, 1));
        }
        let ours = median(&format!("sandcastle read {name}"), "ms", &ours);
        at_most("read / pdftotext", ours / median("pdftotext", "ms", &theirs), most)
    };
    [(1, 1.5), (10, 1.5), (100, 1.0)].map(compare) == [true; 3]
}

pub fn make_documents(project: &Project, arguments: &[&str]) {
    let mut python = project.program(crate::from_script("BENCH_PYTHON"));
    python.args(["-c", include_str!("make_documents.py")]).args(arguments);
    assert!(python.status().unwrap().success());
}

/// In milliseconds. It must read so many documents to their last words.
fn reading(project: &Project, command: &mut Command, documents: usize) -> f64 {
    let took = milliseconds(command.stdout(File::create(project.path("text")).unwrap()));
    assert_eq!(project.read("text").matches("Finis ").count(), documents);
    took
}
