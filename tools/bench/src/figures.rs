//! Printing samples and targets.

use std::time::Instant;

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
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
