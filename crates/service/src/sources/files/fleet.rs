//! A batch whose jobs a fleet's workers do.

use std::thread::Scope;

use ipc::job::{JobError, JobResult, Usage};
use serde::{Deserialize, Serialize};

use super::{Files, Row};
use crate::job::Job;
use crate::sources::nats::fleet::{Settings, Submitter};

/// `--fleet`.
#[derive(Serialize, Deserialize)]
pub struct Fleet {
    pub source: String,
    pub settings: Settings,
}

impl Files<'_> {
    /// Waits until the fleet may have another job. `end` gets the row, and whether it counts as started.
    pub(super) fn submit<'scope>(
        &'scope self,
        (scope, submitter): (&'scope Scope<'scope, '_>, &'scope Submitter),
        (job, extent): (Job, engine::Scope),
        mut row: Row,
        end: impl FnOnce(Row, bool) + Send + 'scope,
    ) {
        let Job { id, capability, content } = job;
        let ticket = content.and_then(|content| submitter.admit(content, extent));
        scope.spawn(move || {
            let answer = ticket.and_then(|ticket| submitter.answer(ticket));
            let is_given_up =
                answer.as_ref().err().cloned().is_some_and(|it| Some(it) == submitter.given_up());
            let failed =
                |error: JobError| (self.worker.seal(&capability, Err(error)), Usage::default());
            let (outcome, usage) = answer.unwrap_or_else(failed);
            row.effort.usd = usage.usd;
            row.result = Some(JobResult { id, outcome, usage });
            end(row, !is_given_up);
        });
    }
}
