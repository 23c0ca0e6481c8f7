//! How the CPU time of a document that is asked in parts grows with its pages.

use std::fs::File;

use testkit::lab::Server;
use testkit::*;

use crate::figures::{at_most, cpu_seconds, median};

const ROUNDS: usize = 7;

pub fn run(_: &World) -> bool {
    let server = Server::loopback(statement::small_model).unwrap();
    let project = Project::with_local_model(&server);
    // Each run has 900 pages, so that the clock's ticks weigh the same in both.
    let seconds = |pages: usize, more: &[&str]| {
        let (lines, times) = (pages * 50 / 3, 900 / pages);
        project.write("statement.pdf", statement::pdf(pages, lines));
        let mut run = project.command(&["extract", "--fields", statement::FIELDS, "--fresh"]);
        run.arg("statement.pdf").args(more).stderr(File::create(project.path("notes")).unwrap());
        let all = cpu_seconds(|| {
            for _ in 0..times {
                run.stdout(File::create(project.path("results")).unwrap());
                assert!(run.status().unwrap().success());
            }
        });
        assert_eq!(project.read("results").matches("\"amount\":").count(), lines);
        all / times as f64
    };
    let compare = |(way, more): (&str, &[&str])| {
        let (short, long): (Vec<_>, Vec<_>) =
            (0..ROUNDS).map(|_| (seconds(30, more), seconds(300, more))).unzip();
        let long = median(&format!("300 pages {way}"), "CPU s", &long);
        at_most("300 / 30", long / median(&format!("30 pages {way}"), "CPU s", &short), 12.0)
    };
    [("in parts", &[][..]), ("one by one", &["--per", "page"])].map(compare) == [true; 2]
}
