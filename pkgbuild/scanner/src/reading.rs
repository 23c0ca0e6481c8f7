//! A stranger's text that `add` meets, for a confined process to parse.

use serde::{Deserialize, Serialize};

use crate::lock::Lock;
use crate::trial::check_answers;

/// Has [`Reading::answer`] called in a confined process.
pub type Reader<'a> = &'a dyn Fn(Reading) -> Result<String, String>;

#[derive(Serialize, Deserialize)]
pub enum Reading {
    /// Answered with the lock's pins and hashes alone.
    Lock(String),
    /// What a scanner wrote in its trial. Answered with nothing if it passes.
    Trial { version: String, said: String },
}

impl Reading {
    pub fn answer(self) -> Result<String, String> {
        match self {
            Self::Lock(text) => Lock::parse(&text).map(|lock| lock.to_string()),
            Self::Trial { version, said } => check_answers(&version, &said).map(|()| String::new()),
        }
    }
}
