//! A whole `read` of the public sets of PDFs against pdf-inspector, in the CPU time of the whole
//! machine. That also counts what the kernel does to clear boxes away.

use std::fs::File;

use testkit::*;

use crate::figures::{at_most, cpu_seconds, median};
use crate::peer::Peer;

const ROUNDS: usize = 7;

pub fn run(_: &World) -> bool {
    let project = Project::empty();
    let sets = crate::from_script("BENCH_SETS");
    let mut find = project.program("find");
    find.arg("-L")
        .args(["icdar2013-dataset", "2026-q1-tables-only"].map(|set| format!("{sets}/{set}")));
    let found = Ran::of(find.args(["-name", "*.pdf"]), b"").expect(0).stdout;
    let pdfs = Vec::from_iter(found.lines());

    let mut inspector = Peer::start(&project, include_str!("inspector_loop.py"), &pdfs);
    let mut read = project.command(&["read"]);
    read.args(&pdfs).stderr(File::create(project.path("notes")).unwrap());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        read.stdout(File::create(project.path("text")).unwrap());
        ours.push(cpu_seconds(|| assert!(read.status().unwrap().success())));
        theirs.push(cpu_seconds(|| _ = inspector.seconds()));
    }
    let ours = median(&format!("sandcastle read, {} PDFs", pdfs.len()), "CPU s", &ours);
    at_most("read / pdf-inspector", ours / median("pdf-inspector", "CPU s", &theirs), 1.0)
}
