//! The ledger of a fleet's job: the shared books and the claim first, and then the worker's journal.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use config::MicroUsd;
use ipc::job::JobError;

use super::Member;
use super::claim::State;
use super::lease::Lease;
use crate::journal::Account;
use crate::ledger::{JobLedger, Pot};
use engine::interrupted;
use engine::ledger::{Charge, Fit, Ledger, Reservation};
use engine::lock;

/// Another worker's settlement, or the return of NATS, wakes nobody here.
pub(super) const FIRST_WAIT: Duration = Duration::from_millis(50);
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// After this long without NATS, a job gives up its place, which other sources may need.
const LONGEST_OUTAGE: Duration = Duration::from_secs(30);

/// `Ok(None)` if it has to wait. The outer error is that NATS gave no answer.
type Attempt = Result<Option<Result<(), JobError>>, String>;

pub(super) struct Shared<'a> {
    member: &'a Member<'a>,
    /// `None` for a job that this worker no longer holds.
    lease: Option<Arc<Lease>>,
    account: &'a Account<'a>,
    /// Set while the books have a reservation for a document's parts.
    pot: Mutex<Option<Pot>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(member: &'a Member<'a>, id: &str, account: &'a Account<'a>) -> Self {
        Self { member, lease: member.lease(id), account, pot: Mutex::default() }
    }

    fn lease(&self) -> Result<&Lease, JobError> {
        self.lease.as_deref().ok_or_else(interrupted)
    }

    /// Tries until there is an outcome, the worker drains, or NATS has been away for long.
    fn insist(&self, attempt: impl Fn() -> Attempt) -> Result<(), JobError> {
        let (mut wait, mut last_answer) = (FIRST_WAIT, Instant::now());
        loop {
            match attempt() {
                Ok(Some(outcome)) => return outcome,
                Ok(None) => last_answer = Instant::now(),
                Err(_) => {}
            }
            if last_answer.elapsed() > LONGEST_OUTAGE || !self.member.draining.sleep(wait) {
                return Err(interrupted());
            }
            wait = LONGEST_WAIT.min(2 * wait);
        }
    }

    fn try_books(&self, lease: &Lease, amount: MicroUsd) -> Attempt {
        let member = self.member;
        member.settle(lease)?;
        // Until a request is certain to leave, whatever has been reserved is to be given back.
        *lock(&lease.unsettled) = Some(MicroUsd::ZERO);
        for book in member.budgets() {
            match book.reserve(&lease.token, amount)? {
                Fit::Now => {}
                Fit::Later => {
                    member.sweep(book);
                    return Ok(None);
                }
                Fit::Never => {
                    self.account.refuse(amount);
                    return Ok(Some(Err(book.over_limit(amount))));
                }
            }
        }
        Ok(Some(Ok(())))
    }

    /// Marks the claim with what the job costs if this worker is lost.
    fn try_claim(&self, lease: &Lease, at_stake: MicroUsd) -> Attempt {
        let is_ours = self.member.advance(lease, State::Asked(at_stake.0))?;
        Ok(Some(if is_ours { Ok(()) } else { Err(interrupted()) }))
    }

    /// Closes the reservation in the books. What fails here is tried again at the next reservation,
    /// or at delivery.
    fn close(&self, lease: &Lease, cost: Option<MicroUsd>) {
        *lock(&lease.unsettled) = Some(cost.unwrap_or_default());
        if self.member.settle(lease).is_ok() && cost.is_none() {
            let _ = self.member.advance(lease, State::Running);
        }
    }

    /// The pot stays locked meanwhile, so that the claim never says less than has left.
    fn draw(&self, lease: &Lease, pot: &mut Pot, amount: MicroUsd) -> Result<(), JobError> {
        if self.member.budgets().next().is_some() {
            pot.check(amount)?;
        }
        let at_stake = pot.at_stake().unwrap_or_default() + amount;
        self.insist(|| self.try_claim(lease, at_stake))?;
        pot.take(amount);
        Ok(())
    }

    fn settle_shared(&self, lease: &Lease, amount: MicroUsd, charge: Option<Charge>) {
        match &mut *lock(&self.pot) {
            Some(pot) => {
                pot.settle(amount, charge);
                self.member.budgets().for_each(|book| book.renew(&lease.token));
            }
            None => self.close(lease, charge.map(|charge| charge.usd)),
        }
    }
}

impl Ledger for Shared<'_> {
    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Reservation, JobError> {
        let lease = self.lease()?;
        let alone = || match self.try_books(lease, amount)? {
            Some(Ok(())) => self.try_claim(lease, amount),
            other => Ok(other),
        };
        let drawn = lock(&self.pot).as_mut().map(|pot| self.draw(lease, pot, amount));
        drawn.unwrap_or_else(|| self.insist(alone).inspect_err(|_| self.close(lease, None)))?;
        self.account.reserve(model, amount).inspect_err(|_| self.settle_shared(lease, amount, None))
    }

    fn settle(&self, reservation: Reservation, charge: Option<Charge>) -> Result<(), JobError> {
        let amount = reservation.amount;
        let recorded = self.account.settle(reservation, charge);
        self.settle_shared(self.lease()?, amount, charge);
        recorded
    }
}

impl JobLedger for Shared<'_> {
    fn hold(&self, model: &str, amount: MicroUsd) -> Result<(), JobError> {
        let lease = self.lease()?;
        let held = self.insist(|| self.try_books(lease, amount));
        held.and_then(|()| self.account.hold(model, amount))
            .inspect_err(|_| self.close(lease, None))?;
        *lock(&self.pot) = Some(Pot::new(amount));
        Ok(())
    }

    fn release(&self) {
        self.account.release();
        if let (Ok(lease), Some(pot)) = (self.lease(), lock(&self.pot).take()) {
            self.close(lease, pot.at_stake());
        }
    }
}
