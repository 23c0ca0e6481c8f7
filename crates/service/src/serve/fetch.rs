//! Taking jobs from a NATS source, as one worker among several.

use std::sync::Arc;

use super::Service;
use super::claim::ignore;
use crate::fleet::Member;
use crate::journal;

impl Service<'_> {
    /// Returns how many messages came. Each job that is this worker's is in the journal by then.
    pub(super) fn fetch(
        &self,
        source: usize,
        member: &Member<'_>,
        max: usize,
    ) -> Result<usize, String> {
        let (name, messages) = (self.source(source).0, member.fetch(max, &self.draining)?);
        let mut taken = Vec::new();
        let outcome = messages.iter().try_for_each(|message| {
            let json = message.json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&message.json);
            let Some(offer) = self.read_offer(source, str::from_utf8(json).unwrap_or_default())
            else {
                return member.discard(message);
            };
            match member.take(message, &offer)? {
                Ok(is_ours) => taken.extend(is_ours.then_some(offer)),
                Err(reason) => ignore(name, Some(&offer.job.id), reason),
            }
            Ok(())
        });
        let taken: Arc<[_]> = taken.into();
        self.admit(source, &taken)
            .inspect_err(|_| taken.iter().for_each(|it| member.release(&it.job.id)))?;
        outcome.map(|()| messages.len())
    }

    pub(super) fn report_progress(&self, source: &str) {
        let Some(nats) = &self.config.sources[source].nats else { return };
        while self.engine.stop.sleep(nats.ack_wait / 4) {
            self.fleet[source].report_progress();
        }
    }

    /// The jobs that an earlier process had claimed and not begun come again from their stream.
    pub(super) fn leave_to_the_fleet(&self) -> Result<(), journal::Error> {
        let mut queued = self.journal.recover_and_list_queued()?.into_iter();
        queued.try_for_each(|(source, job)| {
            if self.fleet.contains_key(&*source) { self.journal.forget(job.number) } else { Ok(()) }
        })
    }
}
