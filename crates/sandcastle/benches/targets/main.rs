//! The speed and memory targets, each as a ratio within one run: `cargo bench -p sandcastle`.
//! Names after `--` pick benchmarks. Exits with 1 if a target is missed.

#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop")]

mod batch;
mod soak;
mod start;

use std::process::ExitCode;

type Benchmark = fn() -> bool;

const ALL: [(&str, Benchmark); 3] =
    [("start", start::run), ("batch", batch::run), ("soak", soak::run)];

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let report = verify::rig::Project::empty().call(&["doctor"]).stdout;
    assert!(
        report.lines().all(|line| line.starts_with("ok")),
        "the targets are for all locks:\n{report}"
    );
    let chosen =
        ALL.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name));
    let missed = chosen.filter(|(_, benchmark)| !benchmark()).count();
    if missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints a figure beside its upper bound, and says whether it keeps to it.
fn at_most(what: &str, figure: f64, bound: f64) -> bool {
    println!(
        "{what}: {figure:.2} (target: at most {bound}) {}",
        if figure <= bound { "met" } else { "MISSED" }
    );
    figure <= bound
}
