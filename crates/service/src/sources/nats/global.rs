//! The fleet's global `usd_per_day`, for the jobs that do not come from the fleet: those of `run`,
//! of callers, of campaigns and of HTTP sources.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use config::MicroUsd;
use engine::ledger::Fit;
use engine::{Keep, Stop, interrupted, lock};
use ipc::job::{Code, JobError};

use super::book::Book;
use super::ledger::{FIRST_WAIT, LONGEST_WAIT};
use super::store::Store;
use crate::journal::SharedBudget;
use crate::scheduler::Patience;

/// After this long without the ledger, jobs stop waiting for it.
const LONGEST_OUTAGE: Duration = Duration::from_secs(10);

pub struct GlobalBudget<'a> {
    holder: &'a str,
    book: Book<'a>,
    patience: Patience,
    outage: Mutex<Option<Outage>>,
    /// What the book could not be told yet. Until then it counts each of these in full.
    unsettled: Mutex<Vec<(String, MicroUsd)>>,
}

struct Outage {
    since: Instant,
    last_try: Instant,
    cause: String,
}

impl<'a> GlobalBudget<'a> {
    /// `None` without a `holder`, which is the NATS source whose ledger keeps the budget.
    pub fn new(
        holder: Option<&'a str>,
        budget: Option<MicroUsd>,
        keep: &'a dyn Keep,
        patience: Patience,
    ) -> io::Result<Option<Self>> {
        let Some(holder) = holder else { return Ok(None) };
        // Never set, since what was spent is also booked after a stop.
        let store = Store::new(holder, keep, Stop::new()?, true);
        let (outage, unsettled) = Default::default();
        let book = Book::global(Arc::new(store), budget);
        Ok(Some(Self { holder, book, patience, outage, unsettled }))
    }

    /// Fails, with the reason, if a job would be refused. `needed` is as for [`Book::outlook`].
    pub(crate) fn check_room(&self, needed: &dyn Fn(MicroUsd) -> MicroUsd) -> Result<(), String> {
        match self.book.outlook(needed) {
            Ok(Fit::Never) => Err(self.book.shortfall()),
            Ok(Fit::Now | Fit::Later) => Ok(()),
            Err(cause) => Err(self.unreachable(&cause).in_full()),
        }
    }

    fn unreachable(&self, cause: &str) -> JobError {
        let holder = self.holder;
        let message = format!(
            "the global usd_per_day cannot be checked: the fleet of sources.{holder} keeps it, and cannot be reached"
        );
        JobError::transient(Code::ProviderError, message).because(cause)
    }

    /// The failure of every job, while the ledger has been away for long and was tried just now.
    fn given_up(&self) -> Option<JobError> {
        let outage = lock(&self.outage);
        let outage = outage.as_ref().filter(|outage| {
            outage.since.elapsed() > LONGEST_OUTAGE && outage.last_try.elapsed() < LONGEST_WAIT
        })?;
        // A service's job goes back to its queue.
        let is_queued = self.patience == Patience::Endless;
        Some(if is_queued { interrupted() } else { self.unreachable(&outage.cause) })
    }

    /// `None` if the ledger gave no answer.
    fn try_reserve(&self, token: &str, amount: MicroUsd) -> Option<Fit> {
        let outcome = self.catch_up().and_then(|()| self.book.reserve(token, amount));
        let (mut outage, now) = (lock(&self.outage), Instant::now());
        let since = outage.as_ref().map_or(now, |outage| outage.since);
        *outage = outcome.clone().err().map(|cause| Outage { since, last_try: now, cause });
        outcome.ok()
    }

    fn catch_up(&self) -> Result<(), String> {
        let mut unsettled = lock(&self.unsettled);
        while let Some((token, cost)) = unsettled.last() {
            self.book.settle(token, Some(*cost))?;
            unsettled.pop();
        }
        Ok(())
    }
}

impl SharedBudget for GlobalBudget<'_> {
    fn reserve(&self, amount: MicroUsd, stop: &Stop) -> Result<String, JobError> {
        // It names no claim, so no worker's sweep closes it.
        let token = format!("{:016x}", RandomState::new().hash_one(amount.0));
        let (mut wait, mut may_be_open) = (FIRST_WAIT, false);
        let error = loop {
            if let Some(error) = self.given_up() {
                break error;
            }
            match self.try_reserve(&token, amount) {
                Some(Fit::Now) => return Ok(token),
                Some(Fit::Never) => return Err(self.book.over_limit(amount)),
                Some(Fit::Later) => may_be_open = false,
                None => may_be_open = true,
            }
            if self.given_up().is_none() && !stop.sleep(wait) {
                break interrupted();
            }
            wait = LONGEST_WAIT.min(2 * wait);
        };
        if may_be_open {
            lock(&self.unsettled).push((token, MicroUsd::ZERO));
        }
        Err(error)
    }

    fn renew(&self, reservation: &str) {
        self.book.renew(reservation);
    }

    fn settle(&self, reservation: &str, cost: MicroUsd) {
        lock(&self.unsettled).push((reservation.into(), cost));
        let _ = self.catch_up();
    }
}
