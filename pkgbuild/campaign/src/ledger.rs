//! `calls.jsonl`: every call, written before it leaves and again when it has ended, so that a
//! resumed campaign uses a reply again instead of buying it again. The money is the journal's.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use config::MicroUsd;
use engine::ledger::{Charge, Reservation};
use engine::{Keep, Stop, lock};
use ipc::job::{Code, JobError};
use serde::{Deserialize, Serialize};
use service::journal::{Budgets, Journal, OpenCall, SharedBudget};
use service::scheduler::Patience;
use service::sources::nats::GlobalBudget;

use crate::evidence::Cost;
use crate::folder::Log;
use crate::{Halt, Terms};

const LOOK_AT_STOP: Duration = Duration::from_millis(100);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) cost: Cost,
    pub(crate) reply: Result<String, JobError>,
    pub(crate) reasoning: Option<String>,
}

/// The last line on an attempt is the one that counts. `None` is a call that was not billed.
#[derive(Serialize, Deserialize)]
struct Entry {
    attempt: usize,
    call: Option<Call>,
}

struct State {
    log: Log,
    /// The calls of earlier processes that are not in the evidence yet.
    earlier: BTreeMap<usize, Call>,
    costs: BTreeMap<usize, Cost>,
    /// Attempts reserve in their order, so that a limit cuts off the last ones and leaves no gap.
    turn: usize,
    /// Attempts that gave their reservation back after a refusal. No later one starts before them.
    refused: BTreeSet<usize>,
}

pub(crate) struct Ledger<'a> {
    terms: &'a Terms,
    /// Opened for this campaign alone, so that the budget of its owner is the campaign's.
    journal: Journal,
    budgets: Budgets,
    global_budget: Option<GlobalBudget<'a>>,
    state: Mutex<State>,
    turned: Condvar,
}

impl<'a> Ledger<'a> {
    /// `first` is the first attempt that the evidence lacks.
    pub(crate) fn open(
        path: &Path,
        terms: &'a Terms,
        keep: &'a dyn Keep,
        first: usize,
    ) -> io::Result<Self> {
        let (mut earlier, mut costs) = (BTreeMap::new(), BTreeMap::new());
        let log = Log::open(path, |Entry { attempt, call }| {
            (_, _) = (earlier.remove(&attempt), costs.remove(&attempt));
            costs.extend(call.as_ref().map(|call| (attempt, call.cost)));
            earlier.extend(call.filter(|_| attempt >= first).map(|call| (attempt, call)));
        })?;
        let holder = terms.holder_of_global_budget.as_deref();
        let process = Some(left(terms.ceiling, &costs));
        Ok(Self {
            terms,
            journal: Journal::open(&terms.data_dir).map_err(io::Error::other)?,
            budgets: Budgets { process, global: terms.usd_per_day, ..Budgets::default() },
            global_budget: GlobalBudget::new(holder, terms.usd_per_day, keep, Patience::Limited)?,
            state: Mutex::new(State { log, earlier, costs, turn: first, refused: BTreeSet::new() }),
            turned: Condvar::new(),
        })
    }

    /// The attempt's call, if an earlier process paid for it.
    pub(crate) fn earlier(&self, attempt: usize) -> Option<Call> {
        lock(&self.state).earlier.remove(&attempt)
    }

    /// What the calls from this attempt on have cost.
    pub(crate) fn cost_from(&self, attempt: usize) -> Cost {
        let mut total = Cost::default();
        lock(&self.state).costs.range(attempt..).for_each(|(_, &cost)| total += cost);
        total
    }

    pub(crate) fn ticket(
        &'a self,
        campaign: &str,
        attempt: usize,
        stop: &'a Stop,
    ) -> io::Result<Ticket<'a>> {
        let shared = self.global_budget.as_ref().map(|budget| budget as &dyn SharedBudget);
        let job =
            self.journal.open_call(format!("{campaign}/{attempt}"), self.budgets, shared, stop);
        let job = job.map_err(io::Error::other)?;
        Ok(Ticket {
            ledger: self,
            attempt,
            stop,
            job,
            refusals: Cell::default(),
            wanted: Cell::default(),
        })
    }
}

fn left(ceiling: MicroUsd, costs: &BTreeMap<usize, Cost>) -> MicroUsd {
    MicroUsd(costs.values().fold(ceiling.0, |left, cost| left.saturating_sub(cost.micro_usd().0)))
}

/// The ledger of one attempt: the journal's, and a line of `calls.jsonl` for each change.
pub(crate) struct Ticket<'a> {
    ledger: &'a Ledger<'a>,
    attempt: usize,
    stop: &'a Stop,
    job: OpenCall<'a>,
    refusals: Cell<u64>,
    wanted: Cell<MicroUsd>,
}

impl Ticket<'_> {
    /// Waits until every earlier attempt has reserved.
    pub(crate) fn await_order(&self) -> Result<(), JobError> {
        let mut state = lock(&self.ledger.state);
        while !self.stop.is_set() {
            while state.costs.contains_key(&state.turn) {
                state.turn += 1;
            }
            if state.turn == self.attempt && state.refused.is_empty() {
                return Ok(());
            }
            let waited = self.ledger.turned.wait_timeout(state, LOOK_AT_STOP);
            state = waited.unwrap_or_else(|poison| poison.into_inner()).0;
        }
        Err(engine::interrupted())
    }

    pub(crate) fn refusals(&self) -> u64 {
        self.refusals.get()
    }

    pub(crate) fn close_billed(self, call: &Call) -> Result<(), Halt> {
        let mut state = lock(&self.ledger.state);
        state.costs.insert(self.attempt, call.cost);
        let written =
            state.log.append_durably(&Entry { attempt: self.attempt, call: Some(call.clone()) });
        drop(state);
        let closed = self.job.close(call.reply.as_ref().map(drop).map_err(JobError::clone));
        Ok(written.and(closed.map_err(io::Error::other))?)
    }

    /// Gives the reason why the campaign cannot go on.
    pub(crate) fn close_unbilled(self, error: JobError) -> Halt {
        let (ceiling, wanted) = (self.ledger.terms.ceiling, self.wanted.get());
        let is_at_ceiling = left(ceiling, &lock(&self.ledger.state).costs) < wanted;
        let halt = match error.code {
            Code::OverLimit if is_at_ceiling => Halt::Exhausted(format!(
                "the ceiling of {ceiling} has no room for another call's worst case of {wanted}"
            )),
            Code::Interrupted if self.stop.is_set() => Halt::Stopped,
            _ => Halt::Fault(format!("the model cannot be asked: {}", error.message)),
        };
        self.job.close(Err(error)).map_or_else(|fault| Halt::Fault(fault.to_string()), |()| halt)
    }

    fn write(&self, call: Option<Call>) -> Result<(), JobError> {
        let written =
            lock(&self.ledger.state).log.append_durably(&Entry { attempt: self.attempt, call });
        written.map_err(|error| JobError::transient(Code::ProviderError, error.to_string()))
    }
}

impl engine::Ledger for Ticket<'_> {
    fn reserve(&self, _: &str, amount: MicroUsd) -> Result<Reservation, JobError> {
        self.wanted.set(amount);
        let reservation = self.job.account.reserve(&self.ledger.terms.model.name, amount)?;
        // What stands if this process dies before it writes the call's end.
        let lost = JobError::transient(
            Code::Interrupted,
            "the reply was lost in a crash, and a paid call is not repeated",
        );
        let cost = Cost { api_cost_usd: amount.usd(), ..Cost::default() };
        self.write(Some(Call { cost, reply: Err(lost), reasoning: None }))?;
        let mut state = lock(&self.ledger.state);
        state.turn = state.turn.max(self.attempt + 1);
        state.refused.remove(&self.attempt);
        self.ledger.turned.notify_all();
        Ok(reservation)
    }

    fn settle(&self, reservation: Reservation, charge: Option<Charge>) -> Result<(), JobError> {
        let mut written = Ok(());
        if let Some(Charge { usd, .. }) = charge {
            // Before the journal has it, so that an attempt that it then refuses sees why.
            let cost = Cost { api_cost_usd: usd.usd(), ..Cost::default() };
            lock(&self.ledger.state).costs.insert(self.attempt, cost);
        } else {
            self.refusals.set(self.refusals.get() + 1);
            lock(&self.ledger.state).refused.insert(self.attempt);
            written = self.write(None);
        }
        self.job.account.settle(reservation, charge).and(written)
    }
}
