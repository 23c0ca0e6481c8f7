//! A NATS stream as a source, for one worker among several.

use config::{Config, MicroUsd};
use engine::ledger::Fit;
use engine::{Capability, Stop, lock};
use ipc::job::Done;
use ipc::nats::Acknowledgement;

use super::Member;
use super::fleet::{Opened, Unopened};
use super::ledger::Shared;
use crate::journal::{Account, Offer};
use crate::ledger::JobLedger;
use crate::sources::{Claimed, Remote, STOPPING, Source, Undelivered, log_ignored};

impl Source for Member<'_> {
    fn ledger<'a>(&'a self, id: &str, account: &'a Account<'a>) -> Box<dyn JobLedger + 'a> {
        Box::new(Shared::new(self, id, account))
    }

    fn is_shared(&self) -> bool {
        true
    }
}

impl Remote for Member<'_> {
    fn claim(&self, max: usize, read: &dyn Fn(&str) -> Option<Offer>, stop: &Stop) -> Claimed {
        let mut claimed = Claimed::default();
        let outcome = self.store.fetch(max, stop).and_then(|messages| {
            claimed.has_more = !messages.is_empty();
            messages.iter().try_for_each(|message| {
                let json =
                    message.json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&message.json);
                let Some(offer) = read(str::from_utf8(json).unwrap_or_default()) else {
                    return self.discard(message);
                };
                match self.take(message, &offer)? {
                    Ok(is_ours) => claimed.offers.extend(is_ours.then_some(offer)),
                    Err(reason) => log_ignored(self.store.source, Some(&offer.job.id), reason),
                }
                Ok(())
            })
        });
        Claimed { failure: outcome.err(), ..claimed }
    }

    fn deliver(&self, id: &str, result: &str) -> Result<(), Undelivered> {
        self.publish_result(id, result).map_err(|cause| Undelivered { cause, is_refusal: false })
    }

    /// If NATS does not answer, one job is asked for. That claim fails too, and is backed off.
    fn allowance(&self, needed: &dyn Fn(MicroUsd) -> MicroUsd) -> Result<usize, String> {
        for book in self.budgets() {
            match book.outlook(needed) {
                Ok(Fit::Never) => return Err(book.shortfall()),
                Ok(Fit::Now | Fit::Later) => {}
                Err(_) => return Ok(1),
            }
        }
        match self.limits.jobs_per_hour.map(|limit| self.own_book.jobs_left(limit).unwrap_or(1)) {
            Some(0) => Err("the fleet has used its jobs_per_hour".into()),
            left => Ok(left.map_or(usize::MAX, |left| left as usize)),
        }
    }

    /// Its message comes back by itself.
    fn release(&self, id: &str) -> &'static str {
        match lock(&self.leases).remove(id) {
            Some(lease) if lease.is_lost() => "another worker has taken it over",
            _ if self.draining.is_set() => STOPPING,
            _ => "NATS is unreachable",
        }
    }

    fn open(
        &self,
        json: &[u8],
        base: &Capability,
        config: &Config,
    ) -> Result<Opened<'_>, Unopened> {
        self.open_job(json, base, config)
    }

    fn show(&self, id: &str, done: &Done) {
        self.enclose(id, done);
    }

    fn keep_alive(&self, waits_for: &dyn Fn() -> Option<String>, stop: &Stop) {
        while stop.sleep(self.ack_wait / 4) {
            let subjects =
                Vec::from_iter(lock(&self.leases).values().map(|it| lock(&it.subject).clone()));
            let _ = subjects
                .iter()
                .try_for_each(|it| self.store.acknowledge(it, Acknowledgement::StillWorking));
            self.send_pulse(waits_for);
        }
    }
}
