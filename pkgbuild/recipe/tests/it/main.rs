#![allow(clippy::unwrap_used)]

mod companions;
mod constraints;
mod diffs;
mod generators;
mod python;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}
