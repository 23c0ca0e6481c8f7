//! A campaign's calls to a model. Each is a job without content, so it is reserved, settled and
//! recovered after a crash like any other.

use ipc::job::{JobError, Outcome};
use serde_json::Value;

use super::{Account, Budgets, Error, Journal, SharedBudget, Stored, erase};
use crate::job::Job;
use engine::Stop;

/// The capability of these jobs, and their source in `spend`. No configured name has brackets.
pub const CAMPAIGN: &str = "(campaign)";

pub struct OpenCall<'a> {
    journal: &'a Journal,
    job: Stored,
    pub account: Account<'a>,
}

impl Journal {
    pub fn open_call<'a>(
        &'a self,
        id: String,
        budgets: Budgets,
        shared: Option<&'a dyn SharedBudget>,
        stop: &'a Stop,
    ) -> Result<OpenCall<'a>, Error> {
        let content = Err(engine::interrupted());
        let job = self.admit_running(&Job { id, capability: CAMPAIGN.into(), content })?;
        let account = Account::new(self, job.number, budgets, stop).within(shared);
        Ok(OpenCall { journal: self, account, job })
    }
}

impl OpenCall<'_> {
    /// The reply stays in the campaign's folder, so the journal has no result to keep.
    pub fn close(self, ended: Result<(), JobError>) -> Result<(), Error> {
        let outcome = Outcome::from(ended.map(|()| Value::Null.into()));
        self.journal.finish((&self.job, ""), outcome, self.account.bill(), None)?;
        let erase = |db: &_| erase::erase(db, &self.journal.data_dir, &[self.job.number]);
        self.journal.writer.alone(erase).map(drop)
    }
}
