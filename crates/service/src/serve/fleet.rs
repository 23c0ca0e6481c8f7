//! Running a job that `--fleet` has submitted. The journal has its message, and not its file.

use engine::Capability;
use ipc::job::Done;

use super::Service;
use crate::journal::{Account, Budgets, Stored};
use crate::ledger::JobLedger;
use crate::reuse::Sharing;
use crate::scheduler::Place;
use crate::sources::nats::fleet::{Opened, Unopened};
use crate::sources::{Remote, Source};
use crate::worker::Finished;

/// The job's source, with the capability as its submitter wants it.
struct Submitted<'a> {
    source: &'a dyn Remote,
    id: &'a str,
    capability: &'a Capability,
    sharing: Option<Sharing<'a>>,
}

impl Source for Submitted<'_> {
    fn ledger<'a>(&'a self, id: &str, account: &'a Account<'a>) -> Box<dyn JobLedger + 'a> {
        self.source.ledger(id, account)
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn capability(&self) -> Option<&Capability> {
        Some(self.capability)
    }

    fn sharing(&self) -> Option<Sharing<'_>> {
        self.sharing
    }

    fn note(&self, done: &Done) {
        if self.capability.config.shows_places {
            self.source.show(self.id, done);
        }
    }
}

impl Service<'_> {
    /// `None` if the job goes back to its stream.
    pub(super) fn work_for_submitter(
        &self,
        place: &Place<'_>,
        (source, budgets): (&dyn Remote, Budgets),
        job: &Stored,
    ) -> Option<Finished> {
        let message = self.journal.content(job.number).ok()??;
        let base = self.engine.capability(&job.capability)?;
        let Opened { capability, input, sharing } =
            match source.open(message.bytes(), base, self.config) {
                Ok(opened) => opened,
                Err(Unopened::Refused(error)) => return Some(self.worker.refuse(job, error)),
                Err(Unopened::Postponed) => return None,
            };
        if !self.journal.start(job.number).ok()? {
            return None;
        }
        let source = Submitted { source, id: &job.id, capability: &capability, sharing };
        self.worker.work(place, (&source, budgets), job, Some(input))
    }
}
