//! `calls.jsonl`: every call, written before it leaves and again when it has ended, so that a
//! resumed campaign uses a reply again instead of buying it again. The money is the journal's.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use config::MicroUsd;
use ipc::job::{Code, JobError};
use serde::{Deserialize, Serialize};
use service::journal::{Account, Budgets, Journal, OpenCall};
use service::meter::{Charge, Meter};
use service::{Stop, lock};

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
}

pub(crate) struct Ledger<'a> {
    terms: &'a Terms,
    /// Opened for this campaign alone, so that the budget of its owner is the campaign's.
    journal: Journal,
    budgets: Budgets,
    state: Mutex<State>,
    turned: Condvar,
}

impl<'a> Ledger<'a> {
    /// `first` is the first attempt that the evidence lacks.
    pub(crate) fn open(path: &Path, terms: &'a Terms, first: usize) -> io::Result<Self> {
        let (mut earlier, mut costs) = (BTreeMap::new(), BTreeMap::new());
        let log = Log::open(path, |Entry { attempt, call }| {
            (_, _) = (earlier.remove(&attempt), costs.remove(&attempt));
            costs.extend(call.as_ref().map(|call| (attempt, call.cost)));
            earlier.extend(call.filter(|_| attempt >= first).map(|call| (attempt, call)));
        })?;
        let process = Some(left(terms.ceiling, &costs));
        Ok(Self {
            terms,
            journal: Journal::open(&terms.data_dir).map_err(io::Error::other)?,
            budgets: Budgets { process, global: terms.usd_per_day, ..Budgets::default() },
            state: Mutex::new(State { log, earlier, costs, turn: first }),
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
        let job = self.journal.open_call(format!("{campaign}/{attempt}"), self.budgets, stop);
        let (job, held) = (job.map_err(io::Error::other)?, RefCell::new(None));
        Ok(Ticket { ledger: self, attempt, stop, job, held, wanted: Cell::default() })
    }

    /// False if the campaign was stopped first.
    fn await_turn(&self, attempt: usize, stop: &Stop) -> bool {
        let mut state = lock(&self.state);
        while !stop.is_set() {
            while state.costs.contains_key(&state.turn) {
                state.turn += 1;
            }
            if state.turn == attempt {
                return true;
            }
            let waited = self.turned.wait_timeout(state, LOOK_AT_STOP);
            state = waited.unwrap_or_else(|poison| poison.into_inner()).0;
        }
        false
    }
}

fn left(ceiling: MicroUsd, costs: &BTreeMap<usize, Cost>) -> MicroUsd {
    MicroUsd(costs.values().fold(ceiling.0, |left, cost| left.saturating_sub(cost.micro_usd().0)))
}

/// The meter of one attempt. It holds its reservation across unbilled tries, until it is closed.
pub(crate) struct Ticket<'a> {
    ledger: &'a Ledger<'a>,
    attempt: usize,
    stop: &'a Stop,
    job: OpenCall<'a>,
    held: RefCell<Option<<Account<'a> as Meter>::Reservation>>,
    wanted: Cell<MicroUsd>,
}

impl Ticket<'_> {
    pub(crate) fn close_billed(self, call: &Call, charge: Charge) -> Result<(), Halt> {
        self.close(Some((call, charge)), call.reply.as_ref().map(drop).map_err(JobError::clone))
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
        self.close(None, Err(error)).err().unwrap_or(halt)
    }

    /// The reply is written first: a crash in between then costs the reservation, but not the reply.
    fn close(
        self,
        billed: Option<(&Call, Charge)>,
        ended: Result<(), JobError>,
    ) -> Result<(), Halt> {
        let (call, charge) = billed.unzip();
        let mut written = Ok(());
        if let Some(reservation) = self.held.take() {
            let mut state = lock(&self.ledger.state);
            state.costs.extend(call.map(|call| (self.attempt, call.cost)));
            let entry = Entry { attempt: self.attempt, call: call.cloned() };
            written = state.log.append_durably(&entry);
            drop(state);
            let settled = self.job.account.settle(reservation, charge);
            settled.map_err(|error| Halt::Fault(error.message.to_string()))?;
        }
        Ok(written.and(self.job.close(ended).map_err(io::Error::other))?)
    }
}

impl Meter for Ticket<'_> {
    type Reservation = ();

    fn reserve(&self, _: &str, amount: MicroUsd) -> Result<(), JobError> {
        let Self { ledger, attempt, stop, .. } = *self;
        if self.held.borrow().is_some() {
            return Ok(());
        }
        if !ledger.await_turn(attempt, stop) {
            return Err(JobError::transient(Code::Interrupted, "sandcastle was stopped"));
        }
        self.wanted.set(amount);
        self.held.replace(Some(self.job.account.reserve(&ledger.terms.model.name, amount)?));
        // What stands if this process dies before it writes the call's end.
        let lost = JobError::transient(
            Code::Interrupted,
            "the reply was lost in a crash, and a paid call is not repeated",
        );
        let cost = Cost { api_cost_usd: amount.usd(), ..Cost::default() };
        let call = Some(Call { cost, reply: Err(lost), reasoning: None });
        let mut state = lock(&ledger.state);
        let written = state.log.append_durably(&Entry { attempt, call });
        written.map_err(|error| JobError::transient(Code::ProviderError, error.to_string()))?;
        state.turn += 1;
        ledger.turned.notify_all();
        Ok(())
    }

    fn settle(&self, (): (), _: Option<Charge>) -> Result<(), JobError> {
        Ok(())
    }
}
