//! A whole `read` of the public sets of PDFs against pdf-inspector, in the CPU time of the whole
//! machine. That also counts what the kernel does to clear boxes away.

use std::fs::File;
use std::time::Duration;

use testkit::*;

use crate::figures::{at_most, median};
use crate::peer::Peer;

const ROUNDS: usize = 7;
/// The kernel takes namespaces down after their processes have ended.
const SETTLING: Duration = Duration::from_millis(200);
/// `USER_HZ`, in which `/proc/stat` counts.
const TICKS_A_SECOND: f64 = 100.0;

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

fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let before = busy_ticks();
    work();
    std::thread::sleep(SETTLING);
    (busy_ticks() - before) / TICKS_A_SECOND
}

fn busy_ticks() -> f64 {
    let counts = std::fs::read_to_string("/proc/stat").unwrap();
    let ticks = counts.split_whitespace().skip(1).map_while(|count| count.parse().ok());
    let [user, nice, system, _idle, _waiting, interrupts, soft_interrupts, ..] =
        Vec::<f64>::from_iter(ticks)[..]
    else {
        panic!("/proc/stat has too few counts");
    };
    user + nice + system + interrupts + soft_interrupts
}
