//! Answers that were paid for once, and need not be again.

use config::{Config, Model};
use ipc::job::Done;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::ledger::Charge;

/// Stands for all that decides an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// The part that all of a capability's requests share. The token cap is no part of it: a whole
    /// answer is the same under a higher one.
    pub(crate) fn of_question(config: &Config, model: &Model, schema: &Value) -> Self {
        let Model { api, name, fixed, temperature, schema_mode, .. } = model;
        let at = &config.destinations[&model.destination];
        let server = json!([at.host, at.port, at.base_path, at.query, at.headers, at.reach]);
        let all = json!([server, api, name, fixed, temperature, schema_mode, schema]);
        Self(Sha256::digest(all.to_string()).into())
    }

    pub fn and(self, part: impl AsRef<[u8]>) -> Self {
        Self(Sha256::new_with_prefix(self.0).chain_update(part).finalize().into())
    }
}

/// A checked answer that was paid for.
#[derive(Clone)]
pub struct Answer {
    pub key: Key,
    /// `None` where it is the job's result.
    pub reply: Option<Value>,
    /// Which model a self-hosted server had loaded under that id, if it tells.
    pub author: Option<String>,
    /// For estimates: what stands for the model and the question, the provider's id of the model, the
    /// size of the prompt, and what was billed.
    pub question: Key,
    pub model: String,
    pub charge: Charge,
    pub bytes: u64,
}

/// Says of a stored answer's author whether it is the model that would answer now.
pub type IsCurrent<'a> = &'a dyn Fn(Option<&str>) -> bool;

/// What OCR has found before, as lines of JSON under a document's key.
pub trait Recognitions {
    fn recall_pages(&self, key: Key) -> String;

    /// Adds a line.
    fn keep_pages(&self, key: Key, line: &str);
}

/// For a command that stores nothing.
pub struct Forgetful;

impl Recognitions for Forgetful {
    fn recall_pages(&self, _: Key) -> String {
        String::new()
    }

    fn keep_pages(&self, _: Key, _: &str) {}
}

/// One job's view of the stored answers.
pub trait Memory: Recognitions {
    /// Waits for a job that is asking the same. After `None`, others wait for this one.
    fn recall(&self, key: Key, is_current: IsCurrent) -> Option<Done>;

    fn keeps_answers(&self) -> bool;

    fn remember(&self, answer: Answer);
}
