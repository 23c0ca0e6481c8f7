//! The message of a job that `--fleet` submits.

use engine::Scope;
use serde::{Deserialize, Serialize};

use super::Settings;

const PREFIX: &str = "fleet-";
const DIGEST_LENGTH: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FleetJob {
    pub(super) id: String,
    pub(super) capability: String,
    pub(super) settings: Settings,
    pub(super) scope: Scope,
    /// Whether it is asked even if the fleet has a reply.
    pub(super) is_fresh: bool,
    /// Whether the content is a string, and so no document.
    pub(super) is_text: bool,
    pub(super) content: Place,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Place {
    Base64(String),
    File {
        name: String,
        size: usize,
        sha256: String,
        /// Whether other jobs read it too, so that only the submitter may remove it.
        is_shared: bool,
    },
}

/// A job that has failed, or is to be asked anew, goes on under the next number.
pub(super) fn id(digest: &str, attempt: u32) -> String {
    format!("{PREFIX}{digest}-{attempt}")
}

pub(crate) fn is_fleet_id(id: &str) -> bool {
    let parts = id.strip_prefix(PREFIX).and_then(|rest| rest.split_once('-'));
    parts.is_some_and(|(digest, attempt)| {
        digest.len() == DIGEST_LENGTH && attempt.parse::<u32>().is_ok()
    })
}
