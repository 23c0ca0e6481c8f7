//! A job that this worker holds, from its claim to its acknowledgement.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use config::MicroUsd;
use ipc::job::{Code, JobError, JobResult, Outcome, Usage};
use ipc::nats::Acknowledgement;

use super::Member;
use super::claim::{Claim, KIND, State, Step};
use super::fleet::{Enclosure, is_fleet_id};
use super::store::{Delivered, Published};
use super::sweep::token;
use crate::journal::Offer;
use engine::ledger::Charge;
use engine::lock;

pub(super) struct Lease {
    pub(super) id: String,
    /// Names its reservation in the books.
    pub(super) token: String,
    sequence: u64,
    /// Where its message is acknowledged.
    pub(super) subject: Mutex<String>,
    /// As last written, with its revision.
    claim: Mutex<(Claim, u64)>,
    /// What the books have yet to be told it cost.
    pub(super) unsettled: Mutex<Option<MicroUsd>>,
    is_lost: AtomicBool,
    /// Of a job of `--fleet`: the file that is removed once it has a result, and what goes with that.
    pub(super) file: Mutex<Option<String>>,
    pub(super) enclosure: Mutex<Option<Enclosure>>,
}

impl Lease {
    /// Whether another worker has taken the job over.
    pub(super) fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::SeqCst)
    }
}

fn failure(id: &str, error: JobError, usage: Usage) -> Vec<u8> {
    let result = JobResult { id: id.into(), outcome: Outcome::Failed { error }, usage };
    untrusted::json::line(&result).into()
}

impl Member<'_> {
    pub(super) fn lease(&self, id: &str) -> Option<Arc<Lease>> {
        lock(&self.leases).get(id).cloned()
    }

    /// Whether the job is now this worker's to run. The inner error says why it gets no result.
    pub(super) fn take(
        &self,
        message: &Delivered,
        offer: &Offer,
    ) -> Result<Result<bool, &'static str>, String> {
        let id = &offer.job.id;
        let answer = |how| self.store.acknowledge(&message.subject, how).map(|()| Ok(false));
        if let Some(lease) = self.lease(id).filter(|lease| lease.sequence == message.sequence) {
            lock(&lease.subject).clone_from(&message.subject);
            // Other workers count their wait from the last delivery that the claim knows of.
            let deliveries = message.deliveries;
            self.rewrite(&lease, |claim| Claim { deliveries, ..claim.clone() })?;
            return Ok(Ok(false));
        }
        let offered = Claim {
            sha256: crate::job::digest(
                format!("{} {}", offer.sha256, offer.job.capability).as_bytes(),
            ),
            holder: RandomState::new().hash_one(id),
            starts: 1,
            sequence: message.sequence,
            deliveries: message.deliveries,
            since: jiff::Timestamp::now().as_second(),
            state: State::Running,
        };
        // Nearly every job is new, so unless it must be counted first, the write is the test.
        let is_plain = message.deliveries == 1 && self.limits.jobs_per_hour.is_none();
        if is_plain && self.hold(id, message, offered.clone(), 0)? {
            return Ok(Ok(true));
        }
        let Some((found, revision)) = self.store.read::<Claim>(KIND, id)? else {
            if self.store.may_have_forgotten(message)? {
                let why = "this job was handed out so long ago that its claim may have expired, so it is not sent again";
                return match self.interrupt(
                    id,
                    &Claim { state: State::Asked(0), ..offered },
                    0,
                    why,
                )? {
                    true => answer(Acknowledgement::Done),
                    false => answer(Acknowledgement::OfferLater),
                };
            }
            let has_room = self
                .limits
                .jobs_per_hour
                .map_or(Ok(true), |limit| self.own_book.count_job(limit))?;
            return if has_room && self.hold(id, message, offered, 0)? {
                Ok(Ok(true))
            } else {
                answer(Acknowledgement::OfferLater)
            };
        };
        match found.next_step(&offered) {
            Step::Refuse => {
                self.discard(message).map(|()| Err("its id is known, with other content"))
            }
            Step::TakeOver
                if self.hold(
                    id,
                    message,
                    Claim { starts: found.starts + 1, ..offered },
                    revision,
                )? =>
            {
                // A sweep makes up for a failure.
                let _ = self.settle_for(id, &found, MicroUsd::ZERO);
                Ok(Ok(true))
            }
            Step::Interrupt(why) if self.interrupt(id, &found, revision, why)? => {
                answer(Acknowledgement::Done)
            }
            Step::Wait | Step::TakeOver | Step::Interrupt(_) => answer(Acknowledgement::OfferLater),
            Step::Acknowledge => {
                // The claim must outlast the result that may be stored now.
                self.store.write(KIND, id, &found, revision)?;
                // This changes nothing while the stream still has the result.
                let error = JobError::transient(
                    Code::ResultErased,
                    "this job ran earlier, and its result has since been erased",
                );
                self.store.publish(id, &failure(id, error, Usage::default()))?;
                answer(Acknowledgement::Done)
            }
        }
    }

    fn hold(
        &self,
        id: &str,
        message: &Delivered,
        claim: Claim,
        revision: u64,
    ) -> Result<bool, String> {
        let Some(revision) = self.store.write(KIND, id, &claim, revision)? else {
            return Ok(false);
        };
        let lease = Lease {
            id: id.into(),
            token: token(self.store.source, id, &claim),
            sequence: message.sequence,
            subject: message.subject.clone().into(),
            claim: (claim, revision).into(),
            unsettled: Mutex::default(),
            is_lost: false.into(),
            file: Mutex::default(),
            enclosure: Mutex::default(),
        };
        lock(&self.leases).insert(id.into(), lease.into());
        Ok(true)
    }

    /// Ends a lost worker's job. The first write fences that worker out, and leaves a claim that
    /// leads here again should this worker die too. Returns false if the claim has moved.
    fn interrupt(&self, id: &str, found: &Claim, revision: u64, why: &str) -> Result<bool, String> {
        let fenced = Claim { since: found.since - 1, ..found.clone() };
        let Some(revision) = self.store.write(KIND, id, &fenced, revision)? else {
            return Ok(false);
        };
        let cost =
            if let State::Asked(amount) = found.state { MicroUsd(amount) } else { MicroUsd::ZERO };
        self.settle_for(id, found, cost)?;
        let usage = Usage::from(Charge { usd: cost, ..Charge::default() });
        self.store.publish(id, &failure(id, JobError::transient(Code::Interrupted, why), usage))?;
        self.store.write(KIND, id, &Claim { state: State::Done, ..fenced }, revision)?;
        Ok(true)
    }

    /// Returns false if the job is no longer this worker's.
    pub(super) fn advance(&self, lease: &Lease, state: State) -> Result<bool, String> {
        self.rewrite(lease, |claim| Claim { state, ..claim.clone() })
    }

    fn rewrite(&self, lease: &Lease, change: impl Fn(&Claim) -> Claim) -> Result<bool, String> {
        let (mut held, mut tries) = (lock(&lease.claim), 0);
        while !lease.is_lost() {
            let wanted = change(&held.0);
            if let Some(revision) = self.store.write(KIND, &lease.id, &wanted, held.1)? {
                *held = (wanted, revision);
                return Ok(true);
            }
            // An earlier write of this worker's may have been stored, with its answer lost.
            match self.store.read::<Claim>(KIND, &lease.id)? {
                Some((found, revision))
                    if (found.holder, found.since) == (wanted.holder, wanted.since) =>
                {
                    *held = (found, revision)
                }
                _ => lease.is_lost.store(true, Ordering::SeqCst),
            }
            tries += 1;
            self.store.yield_to_rivals(tries)?;
        }
        Ok(false)
    }

    /// Stores the result, and only then acknowledges the job. After a restart there is no lease, and
    /// whoever gets the message next does that.
    pub(super) fn publish_result(&self, id: &str, result: &str) -> Result<(), String> {
        let lease = self.lease(id);
        lease.iter().try_for_each(|lease| self.settle(lease))?;
        let usage = untrusted::json::read::<JobResult>(result.as_bytes())
            .map_err(|error| error.to_string())?
            .usage;
        // A result that cost nothing must not take the place of one that another worker pays for.
        let close = |claim: &Claim| match claim.state {
            State::Running => Claim { state: State::Asked(0), ..claim.clone() },
            _ => claim.clone(),
        };
        if usage == Usage::default()
            && !lease.as_ref().map_or(Ok(false), |it| self.rewrite(it, close))?
        {
            lock(&self.leases).remove(id);
            return Ok(());
        }
        let published = if is_fleet_id(id) {
            let enclosure = lease.as_ref().and_then(|lease| lock(&lease.enclosure).clone());
            self.store.publish_for_submitter(id, result, enclosure.as_ref())?
        } else {
            self.store.publish(id, result.as_bytes())?
        };
        if let Published::TooLarge = published {
            let error = JobError::permanent(
                Code::ResultInvalid,
                "the result is larger than NATS's max_payload or max_msg_size",
            );
            self.store.publish(id, &failure(id, error, usage))?;
        }
        let Some(lease) = lease else { return Ok(()) };
        if let Some(file) = lock(&lease.file).take() {
            self.store.remove_file(&file);
        }
        if self.advance(&lease, State::Done)? {
            let subject = lock(&lease.subject).clone();
            self.store.acknowledge(&subject, Acknowledgement::Done)?;
        }
        lock(&self.leases).remove(id);
        Ok(())
    }

    /// On behalf of the worker that held `lost`.
    fn settle_for(&self, id: &str, lost: &Claim, cost: MicroUsd) -> Result<(), String> {
        let token = token(self.store.source, id, lost);
        self.settle_token(&token, cost)
    }

    fn settle_token(&self, token: &str, cost: MicroUsd) -> Result<(), String> {
        self.budgets().try_for_each(|book| book.settle(token, Some(cost)))
    }

    pub(super) fn settle(&self, lease: &Lease) -> Result<(), String> {
        let mut unsettled = lock(&lease.unsettled);
        if let Some(cost) = *unsettled {
            self.settle_token(&lease.token, cost)?;
        }
        *unsettled = None;
        Ok(())
    }
}
