//! What a submitter sees of its fleet: the results as they are stored, and whether any worker is alive.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use engine::{Stop, lock};
use ipc::job::{Code, JobError};
use ipc::nats::{Operation, Stream};
use serde_json::{Value, json};

use super::pieces::PULSE;
use crate::sources::nats::store::{NO_CONSUMER, NO_STREAM, Store};

const BETWEEN_READS: Duration = Duration::from_millis(25);
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
/// How long a fleet may show no life before anything is submitted. An idle worker shows at once.
const FIRST_PATIENCE: Duration = Duration::from_secs(15);
/// How long it may later, beside two `ack_wait`: time for a worker to be started again.
const LATER_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Watch {
    ack_wait: Duration,
    /// Who waits for the result with each id.
    waiters: Mutex<HashMap<String, Vec<Sender<Vec<u8>>>>>,
    fleet: Mutex<Fleet>,
}

#[derive(Clone)]
pub(super) struct Fleet {
    /// When a worker last showed itself, or else when somebody began to wait.
    last_sign: Instant,
    pub(super) has_shown_life: bool,
    /// Whether some worker, alive or not, holds a job.
    has_jobs_out: bool,
    /// When it was last seen with no job waiting and none held.
    pub(super) was_empty: Option<Instant>,
    /// What changes only by a worker's doing.
    marks: Option<Value>,
    /// What a worker said that its jobs wait for.
    held_up_by: Option<String>,
    /// Why NATS gave no answer at the last try.
    failure: Option<String>,
}

impl Watch {
    pub(super) fn new(ack_wait: Duration) -> Self {
        let fleet = Fleet {
            last_sign: Instant::now(),
            has_shown_life: false,
            has_jobs_out: false,
            was_empty: None,
            marks: None,
            held_up_by: None,
            failure: None,
        };
        Self { ack_wait, waiters: Mutex::default(), fleet: fleet.into() }
    }

    /// Gives the messages that are stored for this id from now on, until [`Watch::forget`].
    pub(super) fn expect(&self, id: &str) -> Receiver<Vec<u8>> {
        let (sender, receiver) = mpsc::channel();
        lock(&self.waiters).entry(id.into()).or_default().push(sender);
        receiver
    }

    pub(super) fn forget(&self, id: &str) {
        lock(&self.waiters).remove(id);
    }

    pub(super) fn fleet(&self) -> Fleet {
        lock(&self.fleet).clone()
    }

    pub(super) fn follow(&self, store: &Store, over: &Stop) {
        let (mut next, mut looked) = (None, None::<Instant>);
        loop {
            let mut outcome = self.hand_out_results(store, &mut next);
            if looked.is_none_or(|when| when.elapsed() >= BETWEEN_LOOKS) {
                outcome = outcome.and_then(|()| self.look_at_workers(store));
                looked = Some(Instant::now());
                lock(&self.fleet).failure = outcome.clone().err();
            }
            if !over.sleep(if outcome.is_ok() { BETWEEN_READS } else { BETWEEN_LOOKS }) {
                return;
            }
        }
    }

    /// `next` is the number of the first result that has not been seen. After a failure it is asked
    /// anew, since a server that has lost power gives numbers out again. Whoever waits also looks for itself.
    fn hand_out_results(&self, store: &Store, next: &mut Option<u64>) -> Result<(), String> {
        let Some(mut sequence) = next.take() else {
            let stream = store.ask(Operation::Describe(Stream::Results), &[], &[NO_STREAM])?;
            *next = Some(stream.and_then(|it| it["state"]["last_seq"].as_u64()).unwrap_or(0) + 1);
            return Ok(());
        };
        let started = Instant::now();
        while started.elapsed() < BETWEEN_LOOKS {
            let Some(result) = store.get(Operation::NextResult { sequence })? else { break };
            sequence = result.sequence + 1;
            for waiter in lock(&self.waiters).get(&result.name).into_iter().flatten() {
                let _ = waiter.send(result.body.clone());
            }
        }
        *next = Some(sequence);
        Ok(())
    }

    fn look_at_workers(&self, store: &Store) -> Result<(), String> {
        let now = Instant::now();
        let workers = store.ask(Operation::DescribeWorkers, &[], &[NO_STREAM, NO_CONSUMER])?;
        let (workers, pulse) = (workers.unwrap_or_default(), store.get_piece(PULSE, 0)?);
        let count = |name: &str| workers[name].as_u64().unwrap_or(0);
        let marks = json!([
            workers["delivered"]["consumer_seq"],
            workers["ack_floor"]["consumer_seq"],
            pulse.as_ref().map(|pulse| pulse.sequence)
        ]);
        let is_needed = !lock(&self.waiters).is_empty();
        let fleet = &mut *lock(&self.fleet);
        let has_moved = fleet.marks.replace(marks.clone()).is_some_and(|earlier| earlier != marks);
        let is_alive = count("num_waiting") > 0 || has_moved;
        if is_alive || !is_needed {
            fleet.last_sign = now;
        }
        fleet.has_shown_life |= is_alive;
        fleet.has_jobs_out = count("num_ack_pending") > 0;
        if !fleet.has_jobs_out && count("num_pending") == 0 {
            fleet.was_empty = Some(now);
        }
        let said = pulse.map(|pulse| untrusted::line(&String::from_utf8_lossy(&pulse.body)));
        fleet.held_up_by = said.filter(|said| !said.is_empty() && fleet.has_jobs_out);
        Ok(())
    }

    fn trouble(fleet: &Fleet, source: &str) -> String {
        match &fleet.failure {
            Some(cause) if cause.contains("Authorization") => format!(
                "the NATS server of sources.{source} refuses the login: {cause}; check the source's `user` and its destination's secret"
            ),
            Some(cause) => format!("the NATS server of sources.{source} does not serve: {cause}"),
            None => format!(
                "no worker takes the jobs of sources.{source}; start `sandcastle serve` for it, or see in a worker's `status` which limit holds it"
            ),
        }
    }

    /// What the jobs wait for, beside their turns.
    pub(super) fn waits_for(&self, source: &str) -> Option<String> {
        let fleet = self.fleet();
        let usual_silence = if fleet.has_jobs_out { self.ack_wait / 2 } else { Duration::ZERO };
        let is_silent = fleet.last_sign.elapsed() > usual_silence + 2 * BETWEEN_LOOKS;
        if is_silent || fleet.failure.is_some() {
            Some(Self::trouble(&fleet, source))
        } else {
            fleet.held_up_by
        }
    }

    /// Fails once the fleet has shown no life for too long.
    pub(super) fn check(&self, source: &str) -> Result<(), JobError> {
        let fleet = self.fleet();
        let may_be_busy = fleet.has_shown_life || fleet.has_jobs_out;
        let patience =
            if may_be_busy { LATER_PATIENCE + 2 * self.ack_wait } else { FIRST_PATIENCE };
        if fleet.last_sign.elapsed() < patience {
            return Ok(());
        }
        Err(JobError::transient(Code::Interrupted, Self::trouble(&fleet, source)))
    }
}
