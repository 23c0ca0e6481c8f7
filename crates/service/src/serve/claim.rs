//! Asking one source for as many jobs as its limits have room for.

use std::sync::Arc;
use std::thread::Scope;
use std::time::{Duration, Instant};

use config::MicroUsd;
use engine::ledger::{Fit, fit};
use engine::lock;
use ipc::keep::{MOST_CLAIMED, claim_answer_limit};
use serde_json::json;

use super::lane::Lane;
use super::{Service, TICK};
use crate::backoff::Backoff;
use crate::journal::{Admission, Offer, Stored};
use crate::sources::{Claimed, log_ignored, offer};

/// A source that does not take its results is not asked for more work.
const MOST_UNDELIVERED: u64 = 1000;
/// After a budget refused a job, smaller ones may still fit. One at a time is claimed after this long.
const REFUSAL_HOLDS: Duration = Duration::from_secs(600);
/// The least time between two claims that bring nothing new.
const IDLE_GAP: Duration = Duration::from_millis(500);

impl Service<'_> {
    pub(super) fn claim_from<'scope>(
        &'scope self,
        lane: &'scope Lane<'_>,
        scope: &'scope Scope<'scope, '_>,
    ) {
        // Escaping or base64 may double a job's size.
        let limit = lane.settings.limits.max_content;
        let fitting =
            (claim_answer_limit(limit) as u64 / (2 * limit)).clamp(1, MOST_CLAIMED as u64) as usize;
        let mut most = fitting;
        while let Some(room) = self.wait_for_room(lane) {
            let started = Instant::now();
            let Claimed { offers, has_more, failure } = lane.source.claim(
                room.min(most),
                &|json| self.read_offer(lane, json),
                &self.draining,
            );
            let outcome = self
                .admit(lane, &offers.into(), scope)
                .and_then(|new| failure.map_or(Ok(new), Err));
            // After a failure one job at a time is asked for, in case the answer was too large.
            most = if outcome.is_ok() { fitting } else { 1 };
            match outcome {
                Err(_) if self.draining.is_set() => {}
                Err(cause) => {
                    untrusted::log::event(
                        "claim_failed",
                        json!({"source": lane.name, "error": cause}),
                    );
                    let unreachable = &mut lock(&lane.state).unreachable;
                    *unreachable =
                        Some(Backoff::after(unreachable.as_ref(), &cause, Instant::now()));
                }
                Ok(new) => {
                    lock(&lane.state).unreachable = None;
                    if new == 0 && !has_more {
                        self.draining.sleep(IDLE_GAP.saturating_sub(started.elapsed()));
                    }
                }
            }
        }
    }

    /// `None` once the service drains.
    fn wait_for_room(&self, lane: &Lane<'_>) -> Option<usize> {
        while !self.draining.is_set() {
            let room = self.scheduler.room(lane.index).and_then(|room| match room {
                0 => Ok(0),
                room => Ok(room.min(self.allowance(lane)?)),
            });
            let held = room.as_ref().err().cloned();
            if std::mem::replace(&mut lock(&lane.state).held, held.clone()) != held {
                let event = if held.is_some() { "source_held" } else { "source_resumed" };
                untrusted::log::event(event, json!({"source": lane.name, "reason": held}));
            }
            match room {
                Ok(0) => {}
                Ok(room) => return Some(room).filter(|_| !self.draining.is_set()),
                Err(_) => drop(self.draining.sleep(TICK / 4)),
            }
        }
        None
    }

    /// What the source's health and its limits allow.
    fn allowance(&self, lane: &Lane<'_>) -> Result<usize, String> {
        let (name, config::Source { limits, capabilities, .. }) = (lane.name, lane.settings);
        let state = lock(&lane.state);
        if let Some(wait) = state.unreachable.as_ref().filter(|wait| Instant::now() < wait.until) {
            return Err(format!("backing off: {}", wait.cause));
        }
        let refused = state.refused;
        drop(state);
        self.journal.stall().map_or(Ok(()), Err)?;
        self.journal.make_room(0).map(drop).map_err(|error| error.to_string())?;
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
        if let Some(global) = &self.worker.global_budget
            && !lane.source.is_shared()
            && cheapest > MicroUsd::ZERO
        {
            global.check_room(&needed)?;
        }
        let at_a_time = at_a_time.min(lane.source.allowance(&needed)?);
        match limits.jobs_per_hour.map(|limit| u64::from(limit).saturating_sub(standing.last_hour))
        {
            Some(0) => Err("it has used its jobs_per_hour".into()),
            left => Ok(left.map_or(at_a_time, |left| at_a_time.min(left as usize))),
        }
    }

    /// `None` for a job to which no result could be addressed.
    fn read_offer(&self, lane: &Lane<'_>, json: &str) -> Option<Offer> {
        let allowed = |name: &str| {
            let allowed = lane.settings.capabilities.iter().find(|allowed| *allowed == name)?;
            Some(&self.config.capabilities[allowed])
        };
        // Without a question, the base of a source's own questions is no capability.
        let limit = |name: &str| {
            let capability = allowed(name).filter(|capability| !capability.is_internal)?;
            Some(lane.settings.limits.max_content.min(capability.max_content))
        };
        let offer = match offer::id_of(json) {
            Some(id) if lane.is_from_submitter(&id) => {
                Some(offer::of_submitter(id, json, |name| allowed(name).is_some()))
            }
            _ => offer::offer(json, limit, &|it| self.journal.content_of(it, lane.name)),
        };
        if offer.is_none() {
            log_ignored(lane.name, None, "its id does not match [A-Za-z0-9_-]{1,128}");
        }
        offer
    }

    /// Returns how many jobs were new.
    fn admit<'scope>(
        &'scope self,
        lane: &'scope Lane<'_>,
        offers: &Arc<[Offer]>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<usize, String> {
        if offers.is_empty() {
            return Ok(0);
        }
        let admissions =
            self.journal.persist(&self.draining, || self.journal.admit(lane.name, offers));
        let admissions = admissions.map_err(|error| {
            offers.iter().for_each(|offer| _ = lane.source.release(&offer.job.id));
            error.to_string()
        })?;
        let mut new = 0;
        for (Offer { job, .. }, admission) in offers.iter().zip(admissions) {
            new += usize::from(matches!(admission, Admission::New(_)));
            match (admission, &job.content) {
                (Admission::New(number), Ok(_)) => {
                    let (source, id, capability) =
                        (Some(lane.name.into()), job.id.clone(), job.capability.clone());
                    self.take_up(
                        scope,
                        &mut lock(&self.in_hand),
                        lane,
                        Stored { number, source, id, capability },
                    );
                }
                (Admission::New(_), Err(error)) => {
                    untrusted::log::event(
                        "job",
                        json!({"source": lane.name, "id": job.id, "outcome": error.code, "reason": error.message}),
                    );
                    lane.count(error.code.to_string());
                }
                (Admission::Known, _) => lane.announce(|_| ()),
                (Admission::Conflict, _) => {
                    log_ignored(lane.name, Some(&job.id), "its id is known, with other content");
                    lane.source.release(&job.id);
                }
            }
        }
        Ok(new)
    }
}
