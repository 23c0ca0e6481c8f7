//! `run` and `extract` with `--fleet`: a batch's jobs go to the workers of a NATS source.
//!
//! The [`Submitter`] keeps nothing of its own. A job's id follows from its question and its content, so
//! the same command finds the results that are there, and the claims keep any job from running twice.
//! What does not fit a message travels in `pieces`.

mod job;
mod parcel;
mod pieces;
mod replies;
mod result;
mod settings;
mod submit;
mod watch;
mod work;

pub(crate) use self::job::is_fleet_id;
pub(super) use self::result::Enclosure;
pub use self::settings::Settings;
pub(crate) use self::submit::Submitter;
pub(crate) use self::work::{Opened, Unopened};
