//! `doctor --online`: reaching a destination with its key, at no cost.

use ipc::keep::{Call, SOURCE_TIME};

use crate::keep::Keep;
use crate::stop::Stop;

impl Keep {
    /// Says what was found to work, or what failed.
    pub fn probe(&self, destination: &str, stop: &Stop) -> Result<String, String> {
        let answer = self.call(&Call::Probe(destination.into()), &[], SOURCE_TIME, stop);
        match answer.map_err(|silence| silence.failure.message)?.status {
            200..=299 => Ok("it answers, and accepts the request".into()),
            status @ (401 | 403) => Err(format!("it answers HTTP {status}: check its secret")),
            status @ 300..=399 => Err(format!(
                "it answers HTTP {status}, a redirect, which is never followed: check its url"
            )),
            status @ 400..=499 => Ok(format!(
                "it can be reached, but its HTTP {status} does not show whether the key works"
            )),
            status => Err(format!("it answers HTTP {status}")),
        }
    }
}
