//! `calls.jsonl`: every paid call, written before it leaves and again when it has ended. It holds
//! the ceiling, and lets a resumed campaign use a reply again instead of buying it again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use config::MicroUsd;
use jobs::meter::{Charge, Fit, Meter, fit};
use jobs::{Stop, lock};
use protocol::job::{Code, JobError};
use serde::{Deserialize, Serialize};

use crate::evidence::Cost;
use crate::folder::Log;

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
    spent: MicroUsd,
    reserved: MicroUsd,
    /// Attempts reserve in their order, so that the ceiling cuts off the last ones and leaves no gap.
    turn: usize,
}

pub(crate) struct Ledger {
    ceiling: MicroUsd,
    state: Mutex<State>,
    changed: Condvar,
}

impl Ledger {
    /// `first` is the first attempt that the evidence lacks.
    pub(crate) fn open(path: &Path, ceiling: MicroUsd, first: usize) -> io::Result<Self> {
        let (mut earlier, mut costs) = (BTreeMap::new(), BTreeMap::new());
        let log = Log::open(path, |Entry { attempt, call }| {
            (_, _) = (earlier.remove(&attempt), costs.remove(&attempt));
            costs.extend(call.as_ref().map(|call| (attempt, call.cost)));
            earlier.extend(call.filter(|_| attempt >= first).map(|call| (attempt, call)));
        })?;
        let spent = costs.values().fold(MicroUsd::ZERO, |sum, cost| sum + cost.micro_usd());
        let state = State { log, earlier, costs, spent, reserved: MicroUsd::ZERO, turn: first };
        Ok(Self { ceiling, state: Mutex::new(state), changed: Condvar::new() })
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

    pub(crate) fn ticket<'a>(&'a self, attempt: usize, stop: &'a Stop) -> Ticket<'a> {
        Ticket { ledger: self, attempt, stop, held: Cell::new(None) }
    }
}

/// The meter of one attempt. It holds its reservation across unbilled tries, until it is closed.
pub(crate) struct Ticket<'a> {
    ledger: &'a Ledger,
    attempt: usize,
    stop: &'a Stop,
    held: Cell<Option<MicroUsd>>,
}

impl Ticket<'_> {
    pub(crate) fn close(self, call: Option<&Call>) -> io::Result<()> {
        let Some(held) = self.held.get() else { return Ok(()) };
        let mut state = lock(&self.ledger.state);
        state.reserved.0 -= held.0;
        if let Some(call) = call {
            state.spent = state.spent + call.cost.micro_usd();
            state.costs.insert(self.attempt, call.cost);
        }
        self.ledger.changed.notify_all();
        state.log.append_durably(&Entry { attempt: self.attempt, call: call.cloned() })
    }
}

impl Meter for Ticket<'_> {
    type Reservation = ();

    fn reserve(&self, _: &str, amount: MicroUsd) -> Result<(), JobError> {
        let Ledger { ceiling, state, changed } = self.ledger;
        let mut state = lock(state);
        while !self.stop.is_set() {
            if self.held.get().is_some() {
                return Ok(());
            }
            while state.costs.contains_key(&state.turn) {
                state.turn += 1;
            }
            match fit(*ceiling, state.spent, state.reserved, amount) {
                Fit::Never => {
                    let message = format!(
                        "the ceiling of {ceiling} has no room for another call's worst case of {amount}"
                    );
                    return Err(JobError::lasting(Code::OverLimit, message));
                }
                Fit::Now if state.turn == self.attempt => {
                    // What stands if this process dies before it writes the call's end.
                    let lost = JobError::passing(
                        Code::Interrupted,
                        "the reply was lost in a crash, and a paid call is not repeated",
                    );
                    let call = Call {
                        cost: Cost { api_cost_usd: amount.usd(), ..Cost::default() },
                        reply: Err(lost),
                        reasoning: None,
                    };
                    let written = state
                        .log
                        .append_durably(&Entry { attempt: self.attempt, call: Some(call) });
                    written.map_err(|error| {
                        JobError::passing(Code::ProviderError, error.to_string())
                    })?;
                    (state.reserved, state.turn) = (state.reserved + amount, state.turn + 1);
                    self.held.set(Some(amount));
                    changed.notify_all();
                    return Ok(());
                }
                _ => {
                    state = changed
                        .wait_timeout(state, LOOK_AT_STOP)
                        .unwrap_or_else(|poison| poison.into_inner())
                        .0
                }
            }
        }
        Err(JobError::passing(Code::Interrupted, "sandcastle was stopped"))
    }

    fn settle(&self, (): (), _: Option<Charge>) -> Result<(), JobError> {
        Ok(())
    }
}
