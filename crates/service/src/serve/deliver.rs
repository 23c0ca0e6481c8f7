//! Sending one source its results, from the journal, until it has taken each.

use std::collections::HashMap;
use std::time::Instant;

use engine::lock;
use serde_json::json;

use super::lane::Lane;
use super::{Service, TICK};
use crate::backoff::Backoff;
use crate::journal::{Delivery, Parcel};
use crate::sources::Undelivered;

const AT_ONCE: usize = 8;
/// A result is parked once it has been refused this often in a row.
const REFUSALS: u32 = 3;

struct Setback {
    wait: Backoff,
    refusals: u32,
}

impl Service<'_> {
    /// Each result backs off by itself, so that one which the source chokes on holds up no other.
    pub(super) fn deliver_to(&self, lane: &Lane<'_>) {
        let (name, stop) = (lane.name, self.stop);
        let send = |parcel: &Parcel| lane.source.deliver(&parcel.id, &parcel.result);
        let mut setbacks: HashMap<i64, Setback> = HashMap::new();
        while !stop.is_set() {
            let is_over = {
                let mut state = lock(&lane.state);
                state.has_news = false;
                if std::mem::take(&mut state.retry_deliveries) {
                    setbacks.clear();
                }
                state.is_over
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
                // `jobs resend` in another process brings no news here, so the wait is short.
                drop(lane.news.wait_timeout_while(lock(&lane.state), TICK / 2, |it| !it.has_news));
                continue;
            }
            let outcomes = std::thread::scope(|scope| {
                let others: Vec<_> =
                    parcels[1..].iter().map(|parcel| scope.spawn(|| send(parcel))).collect();
                std::iter::once(send(&parcels[0]))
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
}

fn mark(
    source: &str,
    parcel: &Parcel,
    outcome: Result<(), Undelivered>,
    setbacks: &mut HashMap<i64, Setback>,
) -> Delivery {
    let earlier = setbacks.remove(&parcel.job);
    let Err(Undelivered { is_refusal, cause }) = outcome else { return Delivery::Delivered };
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
