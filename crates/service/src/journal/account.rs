//! The ledger of one job: a fleet's budget if there is one, and then the journal's own.

use std::sync::Mutex;
use std::time::Duration;

use config::MicroUsd;
use ipc::job::{Code, JobError, Usage};
use rusqlite::params;

use super::reservations::{self, Purpose, Verdict, Wanted};
use super::{Error, Journal};
use crate::ledger::{JobLedger, Pot};
use engine::ledger::{Charge, Ledger, Reservation};
use engine::{Stop, lock};

/// How often a waiting job looks again, since another process's settlement wakes nobody here.
const LOOK_AGAIN: Duration = Duration::from_millis(250);

/// Unless a model's last bill was within its reservation, its open ones count this many times.
const DOUBT: u64 = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Budgets {
    /// For all jobs of this process, and of those that it shares a budget with: `--max-usd`.
    pub process: Option<MicroUsd>,
    /// For all jobs of this job's source, per day.
    pub source: Option<MicroUsd>,
    /// For all jobs in the journal, per day.
    pub global: Option<MicroUsd>,
}

/// A budget that other machines count in too, and that is asked before the journal's own.
pub trait SharedBudget: Sync {
    /// Waits for room if there may be some. Returns the reservation's name.
    fn reserve(&self, amount: MicroUsd, stop: &Stop) -> Result<String, JobError>;

    /// Keeps a reservation from counting as abandoned.
    fn renew(&self, reservation: &str);

    fn settle(&self, reservation: &str, cost: MicroUsd);
}

/// What a job's requests have cost.
#[derive(Clone, Default)]
pub struct Bill {
    pub(crate) usage: Usage,
    spent: MicroUsd,
    /// The settlements that could not be written, by their reservations' numbers.
    pub(super) unrecorded: Vec<(i64, Option<Charge>)>,
}

impl Bill {
    fn add(&mut self, charge: Charge) {
        self.spent = self.spent + charge.usd;
        self.usage = Usage {
            input_tokens: self.usage.input_tokens + charge.tokens.input,
            output_tokens: self.usage.output_tokens + charge.tokens.output,
            usd: self.spent.usd(),
            unconfirmed: self.usage.unconfirmed || charge.is_unconfirmed(),
        };
    }
}

pub struct Account<'a> {
    journal: &'a Journal,
    job: i64,
    budgets: Budgets,
    stop: &'a Stop,
    shared: Option<&'a dyn SharedBudget>,
    /// Its name in the shared budget, and for a document's parts, how much of it they have used.
    shared_reservation: Mutex<Option<(String, Option<Pot>)>>,
    refused: Mutex<Option<MicroUsd>>,
    bill: Mutex<Bill>,
}

impl<'a> Account<'a> {
    pub(crate) fn new(journal: &'a Journal, job: i64, budgets: Budgets, stop: &'a Stop) -> Self {
        let (shared_reservation, refused, bill) = Default::default();
        Self { journal, job, budgets, stop, shared: None, shared_reservation, refused, bill }
    }

    pub(crate) fn within(self, shared: Option<&'a dyn SharedBudget>) -> Self {
        Self { shared, ..self }
    }

    /// Whether or not all of it could be recorded.
    pub(crate) fn bill(&self) -> Bill {
        lock(&self.bill).clone()
    }

    pub(crate) fn refuse(&self, amount: MicroUsd) {
        *lock(&self.refused) = Some(amount);
    }

    /// The reservation that a budget had no room for.
    pub(crate) fn refused(&self) -> Option<MicroUsd> {
        *lock(&self.refused)
    }
}

impl Journal {
    /// From now on this process has one `--max-usd` with all that have ever given this name.
    pub fn share_budget(&self, name: &str) -> Result<(), Error> {
        let (name, owner) = (name.to_owned(), self.owner.number);
        self.writer.write_unsynced(move |db| {
            db.execute("INSERT OR IGNORE INTO budgets (name) VALUES (?1)", [&name])?;
            db.execute("UPDATE owners SET budget = ?2 WHERE number = ?1", params![owner, name])?;
            Ok(())
        })
    }
}

impl From<Error> for JobError {
    fn from(error: Error) -> Self {
        Self::transient(
            Code::Interrupted,
            format!("the journal cannot be written: {}", error.cause),
        )
    }
}

impl Account<'_> {
    /// Gives the reservation's number.
    fn reserve_here(
        &self,
        model: &str,
        amount: MicroUsd,
        purpose: Purpose,
    ) -> Result<i64, JobError> {
        let Self { journal, job, budgets, stop, .. } = *self;
        while !stop.is_set() {
            let seen = *lock(&journal.settlements);
            let write = || {
                let doubt = if lock(&journal.proven).contains(model) { 1 } else { DOUBT };
                let wanted = Wanted { job, model: model.into(), amount, purpose, budgets, doubt };
                journal.writer.write(move |db| reservations::reserve(db, &wanted))
            };
            match journal.persist(stop, write)? {
                Verdict::Cancelled => return Err(super::cancellation()),
                Verdict::Granted(number) => return Ok(number),
                Verdict::Never(budget) => {
                    self.refuse(amount);
                    let message =
                        format!("the request could cost {amount}, more than is left of {budget}");
                    return Err(JobError::transient(Code::OverLimit, message));
                }
                Verdict::Later => {
                    let waited = journal.settled.wait_timeout_while(
                        lock(&journal.settlements),
                        LOOK_AGAIN,
                        |now| *now == seen,
                    );
                    // The open reservations may be those of a process that has died since.
                    if waited.is_ok_and(|(_, wait)| wait.timed_out()) {
                        journal.persist(stop, || journal.recover())?;
                    }
                }
            }
        }
        Err(engine::interrupted())
    }

    fn reserve_shared(&self, amount: MicroUsd, purpose: Purpose) -> Result<(), JobError> {
        let Some(shared) = self.shared.filter(|_| amount > MicroUsd::ZERO) else { return Ok(()) };
        if let Some((_, Some(pot))) = &mut *lock(&self.shared_reservation) {
            return pot.check(amount).map(|()| pot.take(amount));
        }
        let name = shared.reserve(amount, self.stop).inspect_err(|error| {
            if error.code == Code::OverLimit {
                self.refuse(amount);
            }
        })?;
        let pot = (purpose == Purpose::Parts).then(|| Pot::new(amount));
        *lock(&self.shared_reservation) = Some((name, pot));
        Ok(())
    }

    fn settle_shared(&self, amount: MicroUsd, charge: Option<Charge>) {
        let (Some(shared), mut open) = (self.shared, lock(&self.shared_reservation)) else {
            return;
        };
        if let Some((name, Some(pot))) = &mut *open {
            pot.settle(amount, charge);
            shared.renew(name);
        } else if let Some((name, _)) = open.take() {
            shared.settle(&name, charge.unwrap_or_default().usd);
        }
    }

    fn announce_room(&self) {
        *lock(&self.journal.settlements) += 1;
        self.journal.settled.notify_all();
    }
}

impl Ledger for Account<'_> {
    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Reservation, JobError> {
        self.reserve_shared(amount, Purpose::Request)?;
        let number = self.reserve_here(model, amount, Purpose::Request);
        let number = number.inspect_err(|_| self.settle_shared(amount, None))?;
        Ok(Reservation { number, model: model.into(), amount })
    }

    fn settle(
        &self,
        Reservation { number, model, amount }: Reservation,
        charge: Option<Charge>,
    ) -> Result<(), JobError> {
        if let Some(charge) = charge {
            lock(&self.bill).add(charge);
        }
        self.settle_shared(amount, charge);
        if let Some(charge) = charge.filter(|charge| !charge.is_unconfirmed()) {
            let mut proven = lock(&self.journal.proven);
            if charge.usd <= amount {
                proven.insert(model);
            } else {
                proven.remove(&model);
            }
        }
        let reservation = (self.job, number);
        let write = || {
            self.journal
                .writer
                .write_unsynced(move |db| reservations::settle(db, reservation, charge))
        };
        let recorded = self.journal.persist(self.stop, write);
        recorded.inspect_err(|_| lock(&self.bill).unrecorded.push((number, charge)))?;
        self.announce_room();
        Ok(())
    }
}

impl JobLedger for Account<'_> {
    fn hold(&self, model: &str, amount: MicroUsd) -> Result<(), JobError> {
        self.reserve_shared(amount, Purpose::Parts)?;
        self.reserve_here(model, amount, Purpose::Parts).map(drop).inspect_err(|_| self.release())
    }

    fn release(&self) {
        let open = lock(&self.shared_reservation).take();
        if let Some((shared, (name, pot))) = self.shared.zip(open) {
            shared.settle(&name, pot.and_then(|pot| pot.at_stake()).unwrap_or_default());
        }
        // If this fails, the job's end makes up for it.
        let job = self.job;
        let _ = self.journal.writer.write_unsynced(move |db| reservations::release(db, job));
        self.announce_room();
    }
}
