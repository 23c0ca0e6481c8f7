//! Paying for a job that makes several requests.

use config::MicroUsd;
use engine::Ledger;
use engine::ledger::Charge;
use ipc::job::{Code, JobError};

/// The ledger of one job, whose parts reserve and settle side by side.
pub(crate) trait JobLedger: Ledger + Sync {
    /// Sets the worst case of all parts aside, waiting for room if there may be some.
    fn hold(&self, model: &str, amount: MicroUsd) -> Result<(), JobError>;

    /// Gives back what the parts have left of that, once none is under way.
    fn release(&self);
}

impl<L: JobLedger> JobLedger for &L {
    fn hold(&self, model: &str, amount: MicroUsd) -> Result<(), JobError> {
        L::hold(self, model, amount)
    }

    fn release(&self) {
        L::release(self);
    }
}

/// What a document's parts have of a fleet's budget. To the fleet it is one reservation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pot {
    size: MicroUsd,
    /// The charges so far, and the worst case of each request that is under way.
    taken: MicroUsd,
    /// How many requests were billed or may be.
    asked: usize,
}

impl Pot {
    pub(crate) fn new(size: MicroUsd) -> Self {
        Self { size, taken: MicroUsd::ZERO, asked: 0 }
    }

    /// Only a model that bills more than its worst case can empty it.
    pub(crate) fn check(&self, amount: MicroUsd) -> Result<(), JobError> {
        if self.taken + amount <= self.size {
            return Ok(());
        }
        let message = format!(
            "the request could cost {amount}, more than is left of what the fleet has set aside for the document"
        );
        Err(JobError::transient(Code::OverLimit, message))
    }

    pub(crate) fn take(&mut self, amount: MicroUsd) {
        (self.taken, self.asked) = (self.taken + amount, self.asked + 1);
    }

    pub(crate) fn settle(&mut self, amount: MicroUsd, charge: Option<Charge>) {
        self.taken = MicroUsd(self.taken.0 - amount.0) + charge.unwrap_or_default().usd;
        self.asked -= usize::from(charge.is_none());
    }

    /// What the job costs if it ends now. `None` while nothing can have been billed.
    pub(crate) fn at_stake(&self) -> Option<MicroUsd> {
        (self.asked > 0).then_some(self.taken)
    }
}
