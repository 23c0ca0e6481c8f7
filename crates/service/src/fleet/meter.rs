//! The meter of a fleet's job: the shared books and the claim first, and then the worker's journal.

use std::time::{Duration, Instant};

use config::MicroUsd;
use ipc::job::{Code, JobError};

use super::Member;
use super::claim::State;
use super::lease::Lease;
use crate::journal::Account;
use crate::meter::{Charge, Fit, Meter};
use crate::model::interrupted;
use crate::{Stop, lock};

/// Another worker's settlement, or the return of NATS, wakes nobody here.
const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// After this long without NATS, a job gives up its place, which other sources may need.
const LONGEST_OUTAGE: Duration = Duration::from_secs(30);

pub(crate) struct Shared<'a> {
    pub(crate) member: &'a Member<'a>,
    pub(crate) lease: &'a Lease,
    pub(crate) account: &'a Account<'a>,
    /// Once it is set, a job that would have to wait is left to the other workers.
    pub(crate) draining: &'a Stop,
}

impl Shared<'_> {
    /// `None` if the request has to wait.
    fn try_reserve(&self, amount: MicroUsd) -> Result<Option<Result<(), JobError>>, String> {
        let Self { member, lease, .. } = *self;
        member.settle(lease)?;
        // Until the request is certain to leave, whatever has been reserved is to be given back.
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
                    let message = format!(
                        "the request could cost {amount}, more than the fleet has left of {}",
                        book.title
                    );
                    return Ok(Some(Err(JobError::transient(Code::OverLimit, message))));
                }
            }
        }
        Ok(Some(if member.advance(lease, State::Asked(amount.0))? {
            Ok(())
        } else {
            Err(interrupted())
        }))
    }

    /// What fails here is tried again at the next reservation, or at delivery.
    fn give_back(&self) {
        let _ = self
            .member
            .settle(self.lease)
            .and_then(|()| self.member.advance(self.lease, State::Running));
    }
}

impl<'a> Meter for Shared<'a> {
    type Reservation = <Account<'a> as Meter>::Reservation;

    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Self::Reservation, JobError> {
        let (mut wait, mut last_answer) = (FIRST_WAIT, Instant::now());
        let granted = loop {
            match self.try_reserve(amount) {
                Ok(Some(granted)) => break granted,
                Ok(None) => last_answer = Instant::now(),
                Err(_) => {}
            }
            if last_answer.elapsed() > LONGEST_OUTAGE || !self.draining.sleep(wait) {
                break Err(interrupted());
            }
            wait = LONGEST_WAIT.min(2 * wait);
        };
        granted.and_then(|()| self.account.reserve(model, amount)).inspect_err(|_| self.give_back())
    }

    fn settle(
        &self,
        reservation: Self::Reservation,
        charge: Option<Charge>,
    ) -> Result<(), JobError> {
        let recorded = self.account.settle(reservation, charge);
        match charge {
            Some(charge) => {
                *lock(&self.lease.unsettled) = Some(charge.usd);
                let _ = self.member.settle(self.lease);
            }
            None => self.give_back(),
        }
        recorded
    }
}
