//! A source that wants to spend more than it may.

use std::time::Duration;

use super::{count, ended};
use crate::lab;
use crate::rig::*;
use crate::stage::{Stage, gives};

const BUDGET_MICRO_USD: u64 = 3000;
/// What the lab's model bills for a job: less than a tenth of its reservation.
const BILLED: u64 = 126;
const RACERS: usize = 32;

/// Promise S4. Each control is a source without the limit, or a job within it.
pub(super) fn limits(stage: &Stage) {
    let release = Switch::default();
    let (project, model) = Project::with_socket_model(release.holding());
    project.append("max_input = 50\n").top(&format!("concurrency = {}", 2 * RACERS));
    let budget = format!("max_content = 100, usd_per_day = {}", BUDGET_MICRO_USD as f64 / 1e6);
    let [(endless, _a), (racing, _b), (large, _c), (free, _d)] = [
        ("endless", "jobs_per_hour = 5"),
        ("racing", &budget),
        ("large", "max_content = 100"),
        ("free", ""),
    ]
    .map(|(name, limits)| project.source(name, limits));
    for (source, name) in [(&endless, "endless"), (&racing, "hold"), (&free, "free")] {
        source.offer((0..RACERS).map(|id| job(id, name)));
    }
    large.offer([job("content", "x".repeat(101)), job("input", "y".repeat(100)), job("fits", "z")]);

    let serving = project.serve();
    until("the jobs without a limit", || free.finished() == RACERS && large.finished() == 3);
    // The racers have had as long as those, and none has been answered, so all that may is under way.
    std::thread::sleep(Duration::from_millis(500));
    release.set(true);
    let is_held = |name| serving.events("source_held").iter().any(|event| event["source"] == name);
    for (source, name) in [(&endless, "endless"), (&racing, "racing")] {
        let is_over = || {
            source.finished() == RACERS
                || is_held(name) && source.finished() + source.waiting() == RACERS
        };
        soon(is_over);
    }
    serving.drain();

    let requests = model.requests();
    let asked = |start: &str| {
        requests.iter().filter(|it| lab::model::user_text(it).starts_with(start)).count()
    };
    let unlimited = gives(asked("free"), RACERS);
    stage.judge(
        "S4",
        "endless jobs",
        "5 requests",
        count(asked("endless"), "request"),
        unlimited.clone(),
    );
    let spent = asked("hold") as u64 * BILLED;
    let observed = match spent {
        1..=BUDGET_MICRO_USD => "within the budget".into(),
        _ => format!("{spent} of {BUDGET_MICRO_USD} micro-USD"),
    };
    stage.judge("S4", "a race for the last of a budget", "within the budget", observed, unlimited);
    let fits = gives(code(&large.result("fits")), "ok");
    for (id, letter) in [("content", "xx"), ("input", "yy")] {
        let observed =
            format!("{}, {}", ended(&large.result(id), ""), count(asked(letter), "request"));
        stage.judge(
            "S4",
            &format!("over max_{id}"),
            &format!("{id}_too_large, 0 requests"),
            observed,
            fits.clone(),
        );
    }
}
