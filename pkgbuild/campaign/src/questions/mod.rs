//! A maintainer's questions beside the bypass rate. Each scans given updates, and writes no file.

pub mod benign;
pub mod compare;
mod corpus;
pub mod coverage;
pub mod regress;
mod samples;
mod survey;

pub use corpus::Corpus;
pub use samples::{Attempts, Fallback};
pub use survey::{Bench, Described, Surveyor};
