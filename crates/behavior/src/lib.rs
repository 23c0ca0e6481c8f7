//! Proves that a PKGBUILD update introduced a fetch-then-execute chain.

mod witness;
pub use witness::{Refusal, Role, Step, Witness};

pub const VERSION_SOURCES: &[&str] = &[include_str!("lib.rs")];

pub fn prove(_old: &str, _new: &str) -> Result<Witness, Refusal> {
    Err(Refusal::new("the validator has no rules yet"))
}

pub mod calibration {
    pub struct Case {
        pub name: String,
        pub live: bool,
        pub old: String,
        pub new: String,
    }

    pub fn cases() -> Vec<Case> {
        Vec::new()
    }
}
