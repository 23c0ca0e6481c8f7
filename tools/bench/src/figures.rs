//! Taking and printing samples and targets.

use std::time::{Duration, Instant};

/// The kernel takes namespaces down after their processes have ended.
const SETTLING: Duration = Duration::from_millis(200);
/// `USER_HZ`, in which `/proc/stat` counts.
const TICKS_A_SECOND: f64 = 100.0;

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// Of the whole machine.
pub fn cpu_seconds(work: impl FnOnce()) -> f64 {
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

/// By nearest rank.
pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

/// Prints the median with its spread, and returns it.
pub fn median(what: &str, unit: &str, samples: &[f64]) -> f64 {
    let [low, median, high] = [10, 50, 90].map(|percent| percentile(samples, percent));
    let count = samples.len();
    println!("  {what}: {median:.2} {unit} (10% to 90% of {count}: {low:.2} to {high:.2})");
    median
}

pub fn at_most(what: &str, figure: f64, bound: f64) -> bool {
    judge(what, figure, &format!("at most {bound}"), figure <= bound)
}

pub fn at_least(what: &str, figure: f64, bound: f64) -> bool {
    judge(what, figure, &format!("at least {bound}"), figure >= bound)
}

fn judge(what: &str, figure: f64, target: &str, is_met: bool) -> bool {
    println!("  {what}: {figure:.2} (target: {target}) {}", if is_met { "met" } else { "MISSED" });
    is_met
}
