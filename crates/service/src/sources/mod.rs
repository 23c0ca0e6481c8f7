//! Where jobs come from, and where their results go.

pub mod calls;
pub mod files;
pub(crate) mod http;
pub mod nats;
pub(crate) mod offer;
mod order;
pub mod stdio;
pub mod tools;

use config::{Config, MicroUsd};
use engine::{Capability, Stop};
use ipc::job::Done;

use self::nats::fleet::{Opened, Unopened};
use crate::journal::{Account, Offer};
use crate::ledger::JobLedger;
use crate::reuse::Sharing;

pub(crate) trait Source: Sync {
    /// Who pays for this job. `account` is its place in this machine's journal.
    fn ledger<'a>(&'a self, _id: &str, account: &'a Account<'a>) -> Box<dyn JobLedger + 'a> {
        Box::new(account)
    }

    /// Whether other machines take its jobs too. One that is not finished here then goes to them,
    /// and does not wait in the journal. Its ledger counts in the fleet's budgets by itself.
    fn is_shared(&self) -> bool {
        false
    }

    /// In place of the one that the job names.
    fn capability(&self) -> Option<&Capability> {
        None
    }

    /// What its caller sets to cancel the job.
    fn stop(&self) -> Option<&Stop> {
        None
    }

    /// Where the job finds and keeps replies, if not in the journal.
    fn sharing(&self) -> Option<Sharing<'_>> {
        None
    }

    /// Is told the job's result, with all that no journal keeps, before the journal has it.
    fn note(&self, _done: &Done) {}
}

/// A source that `serve` polls. Errors are for the log, and quote no content.
pub(crate) trait Remote: Source {
    /// Asks for up to `max` jobs, and may wait for one until `stop`. `read` makes an offer of a
    /// job's JSON, unless no result could be addressed to it.
    fn claim(&self, max: usize, read: &dyn Fn(&str) -> Option<Offer>, stop: &Stop) -> Claimed;

    fn deliver(&self, id: &str, result: &str) -> Result<(), Undelivered>;

    /// How many more jobs the limits that others share allow, or which has no room. `needed` says
    /// what a job needs of a budget.
    fn allowance(&self, _needed: &dyn Fn(MicroUsd) -> MicroUsd) -> Result<usize, String> {
        Ok(usize::MAX)
    }

    /// Lets go of a job that gets no result from here, and says why it has none.
    fn release(&self, _id: &str) -> &'static str {
        STOPPING
    }

    /// Makes a job of `--fleet` ready to run. `base` is the capability that it names.
    fn open(
        &self,
        _json: &[u8],
        _base: &Capability,
        _config: &Config,
    ) -> Result<Opened<'_>, Unopened> {
        Err(crate::job::invalid("this source takes no job of --fleet").into())
    }

    /// Has what the review page shows of a result go with it.
    fn show(&self, _id: &str, _done: &Done) {}

    /// Until `stop`, does whatever keeps the claimed jobs this machine's. `waits_for` says what holds them up.
    fn keep_alive(&self, _waits_for: &dyn Fn() -> Option<String>, _stop: &Stop) {}
}

pub(crate) const STOPPING: &str = "sandcastle is stopping";

#[derive(Default)]
pub(crate) struct Claimed {
    pub(crate) offers: Vec<Offer>,
    /// Whether it is worth asking again at once, though no offer is new.
    pub(crate) has_more: bool,
    /// What cut the claim short.
    pub(crate) failure: Option<String>,
}

pub(crate) struct Undelivered {
    pub(crate) cause: String,
    /// Whether the source refused this very result.
    pub(crate) is_refusal: bool,
}

pub(crate) fn log_ignored(source: &str, id: Option<&str>, reason: &str) {
    let fields = serde_json::json!({"source": source, "id": id, "reason": reason});
    untrusted::log::event("job_ignored", fields);
}
