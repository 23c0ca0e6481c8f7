//! Asking one source for as many jobs as its limits have room for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use config::MicroUsd;
use ipc::keep::{CLAIM_WAIT, Call, MOST_CLAIMED, SOURCE_TIME, claim_answer_limit};
use serde_json::json;

use super::board::Backoff;
use super::{Service, TICK, offer};
use crate::journal::{Admission, Offer, Queued};
use crate::lock;
use crate::meter::{Fit, fit};

/// A source that does not take its results is not asked for more work.
const MOST_UNDELIVERED: u64 = 1000;
/// After a budget refused a job, smaller ones may still fit. One at a time is claimed after this long.
const REFUSAL_HOLDS: Duration = Duration::from_secs(600);
/// The least time between two claims that bring nothing new.
const IDLE_GAP: Duration = Duration::from_millis(500);

impl Service<'_> {
    pub(super) fn claim_from(&self, source: usize) {
        let (name, settings) = self.source(source);
        // Escaping or base64 may double a job's size.
        let limit = settings.limits.max_content;
        let fitting =
            (claim_answer_limit(limit) as u64 / (2 * limit)).clamp(1, MOST_CLAIMED as u64) as usize;
        let mut most = fitting;
        while let Some(room) = self.wait_for_room(source) {
            let started = Instant::now();
            let outcome = self.claim(source, room.min(most));
            // After a failure one job at a time is asked for, in case the answer was too large.
            most = if outcome.is_ok() { fitting } else { 1 };
            match outcome {
                Err(_) if self.draining.is_set() => {}
                Err(cause) => {
                    untrusted::log::event("claim_failed", json!({"source": name, "error": cause}));
                    let lane = &mut lock(&self.board).lanes[source];
                    lane.unreachable =
                        Some(Backoff::after(lane.unreachable.as_ref(), &cause, Instant::now()));
                }
                Ok(new) => {
                    lock(&self.board).lanes[source].unreachable = None;
                    if new == 0 {
                        self.draining.sleep(IDLE_GAP.saturating_sub(started.elapsed()));
                    }
                }
            }
        }
        self.update(|board| board.claimers -= 1);
    }

    /// `None` once the service drains.
    fn wait_for_room(&self, source: usize) -> Option<usize> {
        while !self.draining.is_set() {
            let mut board = lock(&self.board);
            let (room, refused) = (board.room(source, Instant::now()), board.lanes[source].refused);
            if room == Ok(0) {
                board.lanes[source].held = None;
                drop(self.wait(board, TICK));
                continue;
            }
            drop(board);
            let room = room.and_then(|room| Ok(room.min(self.allowance(source, refused)?)));
            let held = room.as_ref().err().cloned();
            if std::mem::replace(&mut lock(&self.board).lanes[source].held, held.clone()) != held {
                let event = if held.is_some() { "source_held" } else { "source_resumed" };
                untrusted::log::event(
                    event,
                    json!({"source": self.source(source).0, "reason": held}),
                );
            }
            match room {
                Ok(room) => return Some(room),
                Err(_) => drop(self.draining.sleep(TICK / 4)),
            }
        }
        None
    }

    /// What the limits that live in the journal allow.
    fn allowance(
        &self,
        source: usize,
        refused: Option<(MicroUsd, Instant)>,
    ) -> Result<usize, String> {
        let (name, config::Source { limits, capabilities, .. }) = self.source(source);
        if self.journal.is_stalled() {
            return Err("the journal cannot be written".into());
        }
        let standing = self
            .journal
            .standing(name, limits.jobs_per_hour.is_some())
            .map_err(|error| error.to_string())?;
        if standing.undelivered >= MOST_UNDELIVERED {
            return Err(format!("{MOST_UNDELIVERED} results wait for it to take them"));
        }
        let at_a_time = if refused.is_some() { 1 } else { usize::MAX };
        let refused = refused
            .filter(|(_, when)| when.elapsed() < REFUSAL_HOLDS)
            .map_or(MicroUsd::ZERO, |(amount, _)| amount);
        let cheapest = capabilities
            .iter()
            .filter_map(|name| self.engine.least_reservation(name))
            .min()
            .unwrap_or_default();
        let budgets = [
            ("its usd_per_day", limits.usd_per_day, standing.spent),
            ("the global usd_per_day", self.config.usd_per_day, standing.spent_by_all),
        ];
        // Claiming jobs like the one that was refused would only turn the source's queue into
        // failures. One that no day could afford says nothing about today.
        let needed = |budget| if refused <= budget { cheapest.max(refused) } else { cheapest };
        for (which, budget, spent) in budgets {
            if budget.is_some_and(|budget| {
                fit(budget, spent, MicroUsd::ZERO, needed(budget)) == Fit::Never
            }) {
                return Err(format!("what is left of {which} does not cover a job"));
            }
        }
        // If NATS does not answer, the claim that follows fails too, and is backed off.
        let shared =
            self.fleet.get(&**name).map(|member| member.allowance(needed).unwrap_or(Ok(1)));
        let at_a_time = at_a_time.min(shared.unwrap_or(Ok(usize::MAX))?);
        match limits.jobs_per_hour.map(|limit| u64::from(limit).saturating_sub(standing.last_hour))
        {
            Some(0) => Err("it has used its jobs_per_hour".into()),
            left => Ok(left.map_or(at_a_time, |left| at_a_time.min(left as usize))),
        }
    }

    /// Returns how many jobs were new. They are in the journal by then.
    fn claim(&self, source: usize, max: usize) -> Result<usize, String> {
        let name = self.source(source).0;
        if let Some(member) = self.fleet.get(&**name) {
            return self.fetch(source, member, max);
        }
        let call = Call::Claim { source: name.clone(), max };
        let answer = self
            .engine
            .keep
            .call(&call, &[], CLAIM_WAIT + SOURCE_TIME, &self.draining)
            .map_err(|silence| silence.failure.message)?;
        let body = match answer.status {
            204 => return Ok(0),
            200 => answer.body?,
            other => return Err(describe(other)),
        };
        let jobs = offer::jobs(&body)?;
        if jobs.count > max {
            ignore(
                name,
                None,
                &format!(
                    "the source sent {} jobs when asked for {max}; the rest are dropped",
                    jobs.count
                ),
            );
        }
        let offers = jobs.first.iter().take(max).filter_map(|json| self.read_offer(source, json));
        self.admit(source, &offers.collect())
    }

    /// `None` for a job to which no result could be addressed.
    pub(super) fn read_offer(&self, source: usize, json: &str) -> Option<Offer> {
        let (name, settings) = self.source(source);
        let limit = |capability: &str| {
            let allowed = settings.capabilities.iter().find(|allowed| *allowed == capability)?;
            Some(settings.limits.max_content.min(self.config.capabilities[allowed].max_content))
        };
        let offer = offer::offer(json, limit);
        if offer.is_none() {
            ignore(name, None, "its id does not match [A-Za-z0-9_-]{1,128}");
        }
        offer
    }

    /// Returns how many jobs were new.
    pub(super) fn admit(&self, source: usize, offers: &Arc<[Offer]>) -> Result<usize, String> {
        let name = self.source(source).0;
        let admissions = self
            .journal
            .persist(&self.draining, || self.journal.admit(name, offers))
            .map_err(|error| error.to_string())?;
        let mut new = 0;
        for (offer, admission) in offers.iter().zip(admissions) {
            let job = &offer.job;
            new += usize::from(matches!(admission, Admission::New(_)));
            match (admission, &job.content) {
                (Admission::New(number), Ok(_)) => self
                    .update(|board| board.adopt(name, Queued::new(number, job.capability.clone()))),
                (Admission::New(_), Err(error)) => {
                    untrusted::log::event(
                        "job",
                        json!({"source": name, "id": job.id, "outcome": error.code, "reason": error.message}),
                    );
                    self.update(|board| {
                        *board.lanes[source].finished.entry(error.code.to_string()).or_default() +=
                            1;
                        board.lanes[source].has_news = true;
                    });
                }
                (Admission::Known, _) => self.update(|board| board.lanes[source].has_news = true),
                (Admission::Conflict, _) => {
                    ignore(name, Some(&job.id), "its id is known, with other content");
                    self.fleet.get(&**name).inspect(|member| member.release(&job.id));
                }
            }
        }
        Ok(new)
    }
}

pub(super) fn ignore(source: &str, id: Option<&str>, reason: &str) {
    untrusted::log::event("job_ignored", json!({"source": source, "id": id, "reason": reason}));
}

/// The body is left out: a source's error page may quote a job or a result.
pub(super) fn describe(status: u16) -> String {
    let hint = match status {
        300..=399 => ", a redirect, which is never followed",
        401 | 403 => "; check the destination's secret",
        _ => "",
    };
    format!("the source answered HTTP {status}{hint}")
}
