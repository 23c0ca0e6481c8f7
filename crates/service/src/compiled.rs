//! The questions that callers have brought lately, kept so that each is compiled once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use engine::lock;
use ipc::job::JobError;

use crate::job::invalid;

const KEPT: usize = 64;
const MAX_QUESTION: usize = 256 << 10;

pub(crate) struct Compiled<T>(Mutex<VecDeque<(String, Arc<T>)>>);

impl<T> Default for Compiled<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Compiled<T> {
    /// `question` is all that the caller said, as JSON.
    pub(crate) fn get(
        &self,
        question: String,
        compile: impl FnOnce() -> Result<T, JobError>,
    ) -> Result<Arc<T>, JobError> {
        if let Some((_, known)) = lock(&self.0).iter().find(|(known, _)| *known == question) {
            return Ok(Arc::clone(known));
        } else if question.len() > MAX_QUESTION {
            return Err(invalid("the prompt and the schema are larger than 256 KiB"));
        }
        let compiled = Arc::new(compile()?);
        let mut all = lock(&self.0);
        all.truncate(KEPT - 1);
        all.push_front((question, Arc::clone(&compiled)));
        Ok(compiled)
    }
}
