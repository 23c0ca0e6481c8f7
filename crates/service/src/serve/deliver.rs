//! Sending one source its results, from the journal, until it has taken each.

use std::collections::HashMap;
use std::time::Instant;

use ipc::keep::{Call, SOURCE_TIME};
use serde_json::json;

use super::board::Backoff;
use super::claim::describe;
use super::{Service, TICK};
use crate::journal::{Delivery, Parcel};
use crate::lock;

const AT_ONCE: usize = 8;
/// A result is parked once it has been refused this often in a row.
const REFUSALS: u32 = 3;

struct Setback {
    wait: Backoff,
    refusals: u32,
}

impl Service<'_> {
    /// Each result backs off by itself, so that one which the source chokes on holds up no other.
    pub(super) fn deliver_to(&self, source: usize) {
        let name = self.source(source).0;
        let stop = &self.engine.stop;
        let mut setbacks: HashMap<i64, Setback> = HashMap::new();
        while !stop.is_set() {
            let is_over = {
                let mut board = lock(&self.board);
                let lane = &mut board.lanes[source];
                lane.has_news = false;
                if std::mem::take(&mut lane.retry_deliveries) {
                    setbacks.clear();
                }
                board.is_over
            };
            let now = Instant::now();
            // Retries, the most overdue first, get half of a round at most; new results get the rest.
            let mut failed: Vec<_> =
                setbacks.iter().map(|(&job, setback)| (setback.wait.until, job)).collect();
            failed.sort_unstable();
            let retried = failed.partition_point(|&(until, _)| until <= now).min(AT_ONCE / 2);
            let waiting = failed[retried..].iter().map(|&(_, job)| job).collect();
            let parcels = self.journal.undelivered(name, waiting, AT_ONCE).unwrap_or_default();
            if parcels.is_empty() {
                if is_over {
                    return;
                }
                self.wait_for_news(source);
                continue;
            }
            let outcomes = std::thread::scope(|scope| {
                let others: Vec<_> = parcels[1..]
                    .iter()
                    .map(|parcel| scope.spawn(|| self.send(name, parcel)))
                    .collect();
                std::iter::once(self.send(name, &parcels[0]))
                    .chain(others.into_iter().flat_map(|other| other.join()))
                    .collect::<Vec<_>>()
            });
            let all_failed = outcomes.iter().all(Result::is_err);
            let marks: Vec<_> = parcels
                .iter()
                .zip(outcomes)
                .map(|(parcel, outcome)| (parcel.job, mark(name, parcel, outcome, &mut setbacks)))
                .collect();
            let _ = self.journal.persist(stop, || self.journal.mark_deliveries(marks.clone()));
            if all_failed && parcels.len() >= AT_ONCE / 2 {
                stop.sleep(TICK);
            }
        }
    }

    /// `jobs resend` in another process brings no news here, so the wait is short.
    fn wait_for_news(&self, source: usize) {
        let deadline = Instant::now() + TICK / 2;
        let mut board = lock(&self.board);
        while !board.lanes[source].has_news && !board.is_over && Instant::now() < deadline {
            board = self.wait(board, deadline.saturating_duration_since(Instant::now()));
        }
    }

    /// The error says whether the source refused this very result, and why it failed.
    fn send(&self, source: &str, parcel: &Parcel) -> Result<(), (bool, String)> {
        if let Some(member) = self.fleet.get(source) {
            return member.deliver(&parcel.id, &parcel.result).map_err(|cause| (false, cause));
        }
        let call = Call::Deliver { source: source.into(), id: parcel.id.clone() };
        match self
            .engine
            .keep
            .call(&call, parcel.result.as_bytes(), SOURCE_TIME, &self.engine.stop)
            .map(|answer| answer.status)
        {
            Ok(200..=299) => Ok(()),
            Ok(status @ (401 | 403 | 407 | 408 | 425 | 429)) => Err((false, describe(status))),
            Ok(status) => Err(((400..500).contains(&status), describe(status))),
            Err(silence) => Err((false, silence.failure.message)),
        }
    }
}

fn mark(
    source: &str,
    parcel: &Parcel,
    outcome: Result<(), (bool, String)>,
    setbacks: &mut HashMap<i64, Setback>,
) -> Delivery {
    let earlier = setbacks.remove(&parcel.job);
    let Err((is_refusal, cause)) = outcome else { return Delivery::Delivered };
    let refusals =
        if is_refusal { earlier.as_ref().map_or(0, |earlier| earlier.refusals) + 1 } else { 0 };
    let event = if refusals < REFUSALS { "delivery_failed" } else { "result_parked" };
    untrusted::log::event(event, json!({"source": source, "id": parcel.id, "error": cause}));
    if refusals >= REFUSALS {
        return Delivery::Parked(cause);
    }
    let wait =
        Backoff::after(earlier.as_ref().map(|earlier| &earlier.wait), &cause, Instant::now());
    setbacks.insert(parcel.job, Setback { wait, refusals });
    Delivery::Pending(cause)
}
