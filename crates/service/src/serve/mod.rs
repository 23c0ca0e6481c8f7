//! `sandcastle serve`: jobs from remote sources, for as long as it runs.
//!
//! Each source has a thread that claims (`claim.rs`) and one that delivers (`deliver.rs`), so a
//! stalling source holds up only itself. Between them lies the journal, which is the truth.

mod claim;
mod deliver;
mod fleet;
mod lane;
pub mod report;

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::Scope;
use std::time::{Duration, Instant};

use config::Config;
use engine::{Engine, Stop, lock};
use ipc::job::{Code, JobError, Outcome};
use serde_json::json;

use self::lane::Lane;
use crate::journal::{self, Budgets, Journal, Records, Stored};
use crate::scheduler::{LaneSpec, Patience, Place, Scheduler};
use crate::sources::http::Http;
use crate::sources::{Remote, nats};
use crate::worker::{Worker, log_postponed};

/// How long results may still be delivered after the last job of a drain.
const LAST_DELIVERIES: Duration = Duration::from_secs(10);
/// How often waiting threads look again at what only the journal or the clock can tell them.
const TICK: Duration = Duration::from_secs(1);
const BETWEEN_CHORES: Duration = Duration::from_secs(10);

pub struct Service<'a> {
    config: &'a Config,
    engine: &'a Engine,
    journal: &'a Journal,
    scheduler: Scheduler,
    worker: Worker<'a>,
    lanes: Vec<Lane<'a>>,
    /// Every job that has a thread here.
    in_hand: Mutex<HashSet<i64>>,
    stop: &'a Stop,
    /// Ends claiming, and cuts the long polls that are open.
    draining: Stop,
}

impl<'a> Service<'a> {
    pub fn new(
        config: &'a Config,
        engine: &'a Engine,
        journal: &'a Journal,
        stop: &'a Stop,
    ) -> std::io::Result<Self> {
        let (keep, draining) = (&engine.keep, stop.child()?);
        let mut members = nats::join(config, keep, stop, &draining);
        let lane = |(index, (name, settings)): (usize, (&'a String, _))| {
            let source: Box<dyn Remote> = match members.remove(&**name) {
                Some(member) => Box::new(member),
                None => Box::new(Http { name, keep, stop }),
            };
            Lane {
                index,
                name,
                settings,
                source,
                state: Mutex::default(),
                news: Default::default(),
            }
        };
        let specs = Vec::from_iter(config.sources.values().map(|source| {
            LaneSpec::new(
                config,
                source.limits.jobs_at_once.unwrap_or(config.concurrency),
                &source.capabilities,
            )
        }));
        Ok(Self {
            config,
            engine,
            journal,
            scheduler: Scheduler::for_config(config, Patience::Endless, &specs),
            worker: Worker::new(config, engine, journal, stop, Patience::Endless)?,
            lanes: config.sources.iter().enumerate().map(lane).collect(),
            in_hand: Mutex::default(),
            stop,
            draining,
        })
    }

    /// Claim no more, finish what was claimed, deliver it, and return from [`Service::run`].
    pub fn drain(&self) {
        self.draining.set();
    }

    /// Give up what is running too. What has not asked its model yet runs again at the next start.
    pub fn stop(&self) {
        self.stop.set();
    }

    /// The secrets are new, so whatever is held back after a failure deserves a try now.
    pub fn retry_now(&self) {
        self.engine.forget_margins();
        self.scheduler.try_now();
        for lane in &self.lanes {
            lane.announce(|state| {
                state.unreachable.iter_mut().for_each(|wait| wait.end(Instant::now()));
                state.retry_deliveries = true;
            });
        }
    }

    /// `ready` is called once the jobs of earlier processes have been taken up.
    pub fn run(&self, ready: impl FnOnce()) -> Result<(), journal::Error> {
        let mut reporter =
            report::Reporter::new(self.config, Records::open_existing(&self.config.data_dir)?);
        for job in self.journal.recover_and_list_queued()? {
            if self.lane_of(&job).is_some_and(|lane| lane.source.is_shared()) {
                self.journal.forget(job.number)?;
            }
        }
        reporter.write(self);
        ready();
        std::thread::scope(|scope| {
            let deliverers =
                Vec::from_iter(self.lanes.iter().map(|lane| scope.spawn(|| self.deliver_to(lane))));
            for lane in &self.lanes {
                let waits_for = || self.scheduler.waits_for(lane.index);
                scope.spawn(move || lane.source.keep_alive(&waits_for, self.stop));
            }
            scope.spawn(|| {
                while self.stop.sleep(TICK) {
                    reporter.write(self);
                    self.worker.notice_cancellations();
                }
            });
            self.work_until_drained();

            self.lanes.iter().for_each(|lane| lane.announce(|state| state.is_over = true));
            let deadline = Instant::now() + LAST_DELIVERIES;
            while !deliverers.iter().all(|thread| thread.is_finished()) && Instant::now() < deadline
            {
                self.stop.sleep(Duration::from_millis(10));
            }
            self.stop();
        });
        reporter.write(self);
        self.erase()
    }

    fn work_until_drained(&self) {
        std::thread::scope(|scope| {
            let chores = || {
                if let Err(error) = self.adopt_queued(scope).and_then(|()| self.erase()) {
                    untrusted::log::event("chores_failed", json!({"error": error.to_string()}));
                }
            };
            chores();
            let claimers = Vec::from_iter(
                self.lanes.iter().map(|lane| scope.spawn(|| self.claim_from(lane, scope))),
            );
            while self.draining.sleep(BETWEEN_CHORES) {
                chores();
            }
            claimers.into_iter().for_each(|thread| drop(thread.join()));
            self.scheduler.close();
        });
    }

    fn erase(&self) -> Result<(), journal::Error> {
        self.journal.erase_older_than(self.config.retention)?;
        // Another process may have erased something, and died before it could flush.
        self.journal.flush_erased();
        Ok(())
    }

    /// A job of a source that is no longer configured has none, and stays in the journal.
    fn lane_of(&self, job: &Stored) -> Option<&Lane<'a>> {
        self.lanes.iter().find(|lane| Some(lane.name) == job.source.as_deref())
    }

    /// Takes up the jobs that a dead process had claimed.
    fn adopt_queued<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<(), journal::Error> {
        let mut in_hand = lock(&self.in_hand);
        for job in self.journal.recover_and_list_queued()? {
            if let Some(lane) = self.lane_of(&job).filter(|lane| !lane.source.is_shared()) {
                self.take_up(scope, &mut in_hand, lane, job);
            }
        }
        Ok(())
    }

    fn take_up<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        in_hand: &mut HashSet<i64>,
        lane: &'scope Lane<'_>,
        job: Stored,
    ) {
        if in_hand.insert(job.number) {
            let place = self.scheduler.enter(lane.index, &job.capability);
            scope.spawn(move || {
                self.process(lane, &place, &job);
                drop(place);
                lock(&self.in_hand).remove(&job.number);
            });
        }
    }

    /// What cannot be recorded before the service stops is recovered at the next start, as after a crash.
    fn process(&self, lane: &Lane<'_>, place: &Place<'_>, job: &Stored) {
        let (started, source) = (Instant::now(), &*lane.source);
        let budgets = Budgets {
            process: None,
            source: lane.settings.limits.usd_per_day,
            global: self.config.usd_per_day,
        };
        let is_allowed = lane.settings.capabilities.contains(&job.capability);
        let finished = if is_allowed && lane.is_from_submitter(&job.id) {
            self.work_for_submitter(place, (source, budgets), job)
        } else if is_allowed {
            self.worker.work(place, (source, budgets), job, None)
        } else {
            let message = "this source may no longer use the job's capability";
            Some(self.worker.refuse(job, JobError::permanent(Code::CapabilityNotAllowed, message)))
        };
        let Some(finished) = finished.filter(|it| it.unrecorded.is_none()) else {
            if source.is_shared() {
                let _ = self.journal.persist(self.stop, || self.journal.forget(job.number));
            }
            return log_postponed(job, source.release(&job.id));
        };
        let outcome = match &finished.result.outcome {
            Outcome::Ok { .. } => "ok".into(),
            Outcome::Failed { error } => error.code.to_string(),
        };
        let mut state = lock(&lane.state);
        state.refused.take_if(|(_, when)| outcome == "ok" && *when < started);
        state.refused = finished.refused.map(|amount| (amount, Instant::now())).or(state.refused);
        drop(state);
        let (usd, ms) = (finished.result.usage.usd, started.elapsed().as_millis());
        untrusted::log::event(
            "job",
            json!({"source": lane.name, "id": job.id, "capability": job.capability, "outcome": outcome, "usd": usd, "ms": ms}),
        );
        lane.count(outcome);
    }
}
