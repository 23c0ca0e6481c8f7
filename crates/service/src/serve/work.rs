//! Starting the jobs whose turn it is, and recording how each ends.

use std::thread::Scope;
use std::time::Instant;

use ipc::job::{Code, JobError, Outcome};
use serde_json::json;

use super::board::{Ending, box_of};
use super::{Service, TICK};
use crate::engine::{Blame, Failed};
use crate::fleet::Shared;
use crate::journal::{self, Account, Budgets, Queued};
use crate::lock;

impl Service<'_> {
    /// Returns once the service drains and nothing more can run.
    pub(super) fn dispatch<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut board = lock(&self.board);
        loop {
            let is_stopped = self.engine.stop.is_set();
            if let Some((source, job)) = (!is_stopped).then(|| board.next(Instant::now())).flatten()
            {
                scope.spawn(move || {
                    let ending = self.work(source, &job).unwrap_or(Ending::Left);
                    self.update(|board| board.end(source, job, ending, Instant::now()));
                });
            } else if board.claimers == 0 && board.running() == 0 {
                board.is_over = true;
                return self.changed.notify_all();
            } else {
                let has_backlog = board.lanes.iter().any(|lane| !lane.queue.is_empty());
                board = self.wait(board, if has_backlog { TICK / 10 } else { TICK * 10 });
            }
        }
    }

    /// Fails only if the service stops while the journal cannot be written. The next start then
    /// recovers the job as after a crash.
    fn work(&self, source: usize, job: &Queued) -> Result<Ending, journal::Error> {
        let (name, settings) = self.source(source);
        let (journal, stop, started) = (self.journal, &self.engine.stop, Instant::now());
        let Some(content) = journal.persist(stop, || journal.start(job.number))? else {
            return Ok(Ending::Left);
        };
        let budgets = Budgets {
            process: None,
            source: settings.limits.usd_per_day,
            global: self.config.usd_per_day,
        };
        let account = Account::new(journal, job.number, budgets, stop);
        let member = self.fleet.get(&**name);
        let id = member
            .map(|_| journal.persist(stop, || journal.id_of(job.number)))
            .transpose()?
            .flatten();
        let lease = member.zip(id.as_ref()).and_then(|(member, id)| member.lease(id));
        let outcome = match settings.capabilities.contains(&job.capability) {
            true => match (member, &lease) {
                (None, _) => self.engine.run(&job.capability, content, &account),
                (Some(member), Some(lease)) => {
                    let meter =
                        Shared { member, lease, account: &account, draining: &self.draining };
                    self.engine.run(&job.capability, content, &meter)
                }
                (Some(_), None) => Err(crate::model::interrupted().into()),
            },
            false => Err(JobError::permanent(
                Code::CapabilityNotAllowed,
                "this source may no longer use the job's capability",
            )
            .into()),
        };

        let mut ending = None;
        if let Err(Failed { error, blame }) = &outcome {
            let wait = match blame {
                // Others have got through since this job was refused in the same way, so it is at fault.
                Blame::Model { is_doubtful: true, .. }
                    if job.outages_begun > 0 && !lock(&self.board).is_trial(job) =>
                {
                    None
                }
                Blame::Model { name, cause, is_doubtful } => Some(Ending::Outage {
                    what: name.clone(),
                    cause: cause.clone(),
                    is_doubtful: *is_doubtful,
                }),
                Blame::Box => Some(Ending::Outage {
                    what: box_of(&job.capability),
                    cause: error.message.clone(),
                    is_doubtful: false,
                }),
                Blame::Job if error.code == Code::Interrupted => Some(Ending::Left),
                Blame::Job => None,
                Blame::BilledOutage { cause } => ending.replace(Ending::Billed(cause.clone())),
            };
            if let Some(wait) = wait
                && journal.persist(stop, || journal.postpone(job.number))?
            {
                let reason = if let Ending::Outage { cause, .. } = &wait {
                    cause
                } else if lease.is_some_and(|lease| lease.is_lost()) {
                    "another worker has taken it over"
                } else if !self.draining.is_set() {
                    "NATS is unreachable"
                } else {
                    "sandcastle is stopping"
                };
                untrusted::log::event(
                    "job_postponed",
                    json!({"source": name, "number": job.number, "reason": reason}),
                );
                if let (Ending::Left, Some((member, id))) = (&wait, member.zip(id)) {
                    journal.persist(stop, || journal.forget(job.number))?;
                    member.release(&id);
                }
                return Ok(wait);
            }
        }
        self.update(|board| {
            let refused = &mut board.lanes[source].refused;
            refused.take_if(|(_, when)| outcome.is_ok() && *when < started);
            *refused = account.refused().map(|amount| (amount, Instant::now())).or(*refused);
        });
        let outcome = Outcome::from(outcome.map_err(|failed| failed.error));
        let result = journal
            .persist(stop, || journal.finish(job.number, outcome.clone(), account.charge()))?;
        let label = match outcome {
            Outcome::Ok { .. } => "ok".into(),
            Outcome::Failed { error } => error.code.to_string(),
        };
        // Without the error's message, which may quote the content.
        let ms = started.elapsed().as_millis();
        untrusted::log::event(
            "job",
            json!({"source": name, "id": result.id, "capability": job.capability, "outcome": label, "usd": result.usage.usd, "ms": ms}),
        );
        Ok(ending.unwrap_or(Ending::Done(label)))
    }
}
