//! `sandcastle run`: jobs from files or lines, and their results in the order of their inputs.

mod inputs;
mod window;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::Scope;
use std::time::{Duration, Instant};

use config::{Config, MicroUsd};
use engine::{Engine, Stop, interrupted};
use ipc::job::{JobError, JobResult, Outcome, Usage};

pub use self::inputs::Inputs;
use self::inputs::Reader;
use self::window::Window;
use super::Source;
use crate::job::Job;
use crate::journal::{self, Budgets, Journal};
use crate::scheduler::{Dismissal, LaneSpec, Patience, Place, Scheduler};
use crate::worker::Worker;

const LANE: usize = 0;
const TICK: Duration = Duration::from_millis(250);

pub struct Batch<'a> {
    pub config: &'a Config,
    pub engine: &'a Engine,
    pub journal: &'a Journal,
    pub stop: &'a Stop,
    pub capability: &'a String,
    pub inputs: &'a Inputs,
    pub max_usd: Option<MicroUsd>,
}

/// Where a batch's results go.
pub trait Sink {
    fn begin(&mut self, total: Option<u64>);

    /// An error stops the batch.
    fn result(&mut self, result: &JobResult) -> io::Result<()>;

    /// Told a few times a second: what jobs wait for, beside their answers.
    fn waiting(&mut self, cause: Option<&str>);

    /// Whether whoever reads the results has gone.
    fn is_closed(&self) -> bool;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(io::Error),
    #[error("cannot write a result: {0}")]
    Output(io::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
}

#[derive(Default)]
pub struct Ending {
    /// Of a stream, only the jobs that were read count.
    pub never_started: u64,
    /// Why the model was not asked any more.
    pub given_up: Option<JobError>,
    pub error: Option<Error>,
}

struct Files<'a> {
    batch: &'a Batch<'a>,
    scheduler: Scheduler,
    worker: Worker<'a>,
    window: Window,
    read: AtomicU64,
    started: AtomicU64,
    /// Once the journal fails no job starts, and those under way go on to their results.
    fault: OnceLock<journal::Error>,
}

impl Source for Files<'_> {}

impl Batch<'_> {
    /// Ends early at the stop. Every job that started still gets a result.
    pub fn run(&self, sink: &mut dyn Sink) -> Ending {
        let Self { config, engine, journal, stop, capability, .. } = *self;
        let max_content = config.capabilities[capability].max_content;
        let reader = Reader { capability, max_content, supervisor: &engine.supervisor, stop };
        let jobs = match reader.jobs(self.inputs) {
            Ok(jobs) => jobs,
            Err(error) => {
                return Ending {
                    error: (!stop.is_set()).then_some(Error::Input(error)),
                    ..Ending::default()
                };
            }
        };
        sink.begin(jobs.total);
        if jobs.total != Some(1) {
            engine.expect_batch(capability);
        }

        let lane = LaneSpec::new(config, config.concurrency, [capability]);
        let files = &Files {
            batch: self,
            scheduler: Scheduler::for_config(config, Patience::Limited, &[lane]),
            worker: Worker::new(engine, journal, stop),
            window: Window::new(config.concurrency),
            read: 0.into(),
            started: 0.into(),
            fault: OnceLock::new(),
        };
        let (announce, in_order) = mpsc::channel();
        let printed = std::thread::scope(|scope| {
            scope.spawn(move || files.offer(scope, jobs.jobs, &announce));
            files.deliver(&in_order, sink)
        });
        let known = files.read.load(Ordering::SeqCst).max(jobs.total.unwrap_or(0));
        Ending {
            never_started: known - files.started.load(Ordering::SeqCst),
            given_up: files.scheduler.given_up().pop(),
            error: printed.err().map(Error::Output).or(files.fault.get().cloned().map(Error::from)),
        }
    }
}

impl Files<'_> {
    fn goes_on(&self) -> bool {
        !self.batch.stop.is_set() && self.fault.get().is_none()
    }

    /// Reads each job only when a worker is about to be free.
    fn offer<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        jobs: impl Iterator<Item = Job>,
        announce: &Sender<Receiver<JobResult>>,
    ) {
        for job in jobs.take_while(|_| self.goes_on()) {
            self.read.fetch_add(1, Ordering::SeqCst);
            self.window.enter();
            while self.scheduler.room(LANE).unwrap_or(0) == 0 && self.goes_on() {}
            // A job that is known to fail needs neither a box nor the model.
            let place =
                self.scheduler.enter(LANE, if job.content.is_ok() { &job.capability } else { "" });
            let (finish, pending) = mpsc::sync_channel(1);
            let _ = announce.send(pending);
            scope.spawn(move || {
                let result = self.process(&place, job);
                drop(place);
                if let Some(result) = result {
                    self.window.hold(&result);
                    let _ = finish.send(result);
                }
            });
        }
    }

    fn process(&self, place: &Place<'_>, job: Job) -> Option<JobResult> {
        let Batch { config, journal, stop, max_usd, .. } = *self.batch;
        match place.wait_for_turn(stop) {
            Err(Dismissal::GivenUp(error)) => {
                return Some(JobResult {
                    id: job.id,
                    outcome: Outcome::Failed { error },
                    usage: Usage::default(),
                });
            }
            Ok(()) if self.goes_on() => {}
            Ok(()) | Err(Dismissal::Stopped) => return None,
        }
        let note = |fault| drop(self.fault.set(fault));
        let job = Arc::new(job);
        let stored = journal.admit_running(&job).map_err(note).ok()?;
        self.started.fetch_add(1, Ordering::SeqCst);
        let budgets = Budgets { process: max_usd, source: None, global: config.usd_per_day };
        let finished = Arc::unwrap_or_clone(job)
            .content
            .and_then(|content| {
                self.worker
                    .work(place, (self, budgets), &stored, Some(content))
                    .ok_or_else(interrupted)
            })
            .unwrap_or_else(|error| self.worker.finish(&stored, Err(error), None));
        finished.unrecorded.into_iter().for_each(note);
        Some(finished.result)
    }

    fn deliver(
        &self,
        in_order: &Receiver<Receiver<JobResult>>,
        sink: &mut dyn Sink,
    ) -> io::Result<()> {
        let (mut outcome, mut tick) = (Ok(()), Instant::now() + TICK);
        while let Some(pending) = self.receive(in_order, &mut tick, sink) {
            if let Some(result) = self.receive(&pending, &mut tick, sink) {
                outcome = outcome.and_then(|()| sink.result(&result));
            }
            if outcome.is_err() {
                self.batch.stop.set();
            }
            self.window.leave();
        }
        match outcome {
            Ok(()) if self.batch.stop.is_set() && sink.is_closed() => {
                Err(io::ErrorKind::BrokenPipe.into())
            }
            outcome => outcome,
        }
    }

    /// Does the chores of each tick meanwhile.
    fn receive<T>(&self, from: &Receiver<T>, tick: &mut Instant, sink: &mut dyn Sink) -> Option<T> {
        loop {
            if Instant::now() >= *tick {
                let cause = self.scheduler.waits_for(LANE);
                sink.waiting(cause.as_deref());
                if sink.is_closed() {
                    self.batch.stop.set();
                } else if cause.is_some() {
                    self.window.widen();
                }
                self.worker.notice_cancellations();
                *tick = Instant::now() + TICK;
            }
            match from.recv_timeout(tick.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Timeout) => {}
                other => return other.ok(),
            }
        }
    }
}
