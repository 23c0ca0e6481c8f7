//! `sandcastle run`: jobs from files, lines or a table, and their results in the order of their inputs.

mod documents;
mod estimate;
mod fleet;
mod inputs;
mod labelled;
mod lines;
mod marks;
mod row;
mod table;
mod window;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::Scope;
use std::time::{Duration, Instant};

use config::{Config, MicroUsd};
use engine::memory::Key;
use engine::{Engine, Input, Stop, interrupted};
use ipc::job::{JobError, JobResult, Outcome, Usage};

pub use self::documents::{FileName, Item, Opener, Paging};
pub use self::estimate::Estimate;
pub use self::fleet::Fleet;
use self::inputs::Entries;
pub use self::inputs::{Inputs, Opened};
pub(super) use self::lines::lines;
use self::row::Entry;
pub use self::row::{Columns, Row};
pub use self::table::TABLE_BOX;
use self::window::Window;
use super::Source;
use super::nats::fleet::Submitter;
use crate::job::Job;
use crate::journal::{self, Budgets, Effort, Found, Journal};
use crate::reuse::Reuse;
use crate::scheduler::{Dismissal, LaneSpec, Patience, Place, Scheduler};
use crate::worker::Worker;

const LANE: usize = 0;
/// A fleet counts as at least so many workers, for the results that may wait behind a slow one.
const FLEET_WORKERS: usize = 64;
const SAME_QUESTION: &str =
    "the answer to the same question, which another job or another command is asking";
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub config: &'a Config,
    pub engine: &'a Engine,
    pub journal: &'a Journal,
    pub stop: &'a Stop,
    pub capability: &'a String,
    pub paging: &'a Paging,
    /// Only so many jobs from the start.
    pub limit: Option<u64>,
    /// Whether answers from before the batch are passed over.
    pub fresh: bool,
    pub max_usd: Option<MicroUsd>,
    /// Whose workers do the jobs, if not this process.
    pub fleet: Option<&'a Fleet>,
}

/// Where a batch's results go.
pub trait Sink {
    fn begin(&mut self, total: Option<u64>);

    /// Whether it wants the input's columns, and the rows that are left after a stop.
    fn is_table(&self) -> bool;

    /// An error stops the batch.
    fn row(&mut self, row: &Row) -> io::Result<()>;

    /// Told a few times a second: what jobs wait for, beside their answers.
    fn waiting(&mut self, cause: Option<&str>);

    /// Told as often: how far OCR is, if any page waits for it.
    fn recognising(&mut self, progress: Option<String>);

    /// Told a few times a second after the stop, while so many paid answers are still to come.
    fn stopping(&mut self, answers: usize);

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
    /// The first few ids that more than one job has.
    pub duplicates: Vec<String>,
    /// Why the model was not asked any more.
    pub given_up: Option<JobError>,
    pub error: Option<Error>,
}

struct Files<'a> {
    batch: &'a Batch<'a>,
    scheduler: Scheduler,
    worker: Worker<'a>,
    submitter: Option<Submitter<'a>>,
    window: Window,
    read: AtomicU64,
    /// Once the journal fails no job starts, and those under way go on to their results.
    fault: OnceLock<journal::Error>,
}

impl Source for Files<'_> {}

impl Batch<'_> {
    fn reuse(&self) -> Reuse {
        if self.fresh { Reuse::fresh() } else { Reuse::within(self.config.retention) }
    }

    fn worker(&self) -> io::Result<Worker<'_>> {
        let Self { config, engine, journal, stop, .. } = *self;
        let mut worker = Worker::new(config, engine, journal, stop, Patience::Limited)?;
        worker.reuse = Some(self.reuse());
        // Never set: a request that has left is paid for, so its answer is awaited and stored.
        worker.abort = Some(Stop::new()?);
        Ok(worker)
    }

    fn submitter(&self) -> io::Result<Option<Submitter<'_>>> {
        let Self { config, engine, capability, fresh, stop, .. } = *self;
        let Some(Fleet { source, settings }) = self.fleet else { return Ok(None) };
        Submitter::new((config, engine), (source, capability, settings), fresh, stop).map(Some)
    }

    /// Ends early at the stop. Every job that started still gets a result.
    pub fn run(&self, opened: &Opened, sink: &mut dyn Sink) -> Ending {
        let Self { config, engine, stop, capability, .. } = *self;
        let entries = self.entries(opened, sink.is_table());
        let ready =
            entries.and_then(|all| Ok((all, self.worker()?, self.submitter()?, Stop::new()?)));
        let (Entries { total, entries }, worker, submitter, over) = match ready {
            Ok(ready) => ready,
            Err(error) => {
                return Ending {
                    error: (!stop.is_set()).then_some(Error::Input(error)),
                    ..Ending::default()
                };
            }
        };
        sink.begin(total);
        if total != Some(1) && submitter.is_none() {
            engine.expect_batch(capability);
            engine.read_ahead();
        }

        let lane = LaneSpec::new(config, config.concurrency, [capability]);
        let files = &Files {
            batch: self,
            scheduler: Scheduler::for_batch(config, lane),
            worker,
            window: Window::new(
                config.concurrency.max(submitter.as_ref().map_or(0, |_| FLEET_WORKERS)),
            ),
            submitter,
            read: 0.into(),
            fault: OnceLock::new(),
        };
        let to_the_end = sink.is_table() && total.is_some();
        let entries = entries.take_while(move |_| to_the_end || files.goes_on());
        let (announce, in_order) = mpsc::channel();
        let mut seen = Seen::default();
        let printed = std::thread::scope(|scope| {
            scope.spawn(move || files.offer(scope, entries, &announce));
            if let Some(submitter) = &files.submitter {
                scope.spawn(|| submitter.follow(&over));
            }
            let printed = files.deliver(&in_order, sink, &mut seen);
            over.set();
            printed
        });
        let known = files.read.load(Ordering::SeqCst).max(total.unwrap_or(0));
        Ending {
            never_started: known - seen.started,
            duplicates: seen.duplicates,
            given_up: (files.submitter.as_ref())
                .map_or_else(|| files.scheduler.given_up().pop(), Submitter::given_up),
            error: printed.err().map(Error::Output).or(files.fault.get().cloned().map(Error::from)),
        }
    }
}

/// What is noticed of the rows as they leave.
#[derive(Default)]
struct Seen {
    /// For each row, whether its id is its number. Those need no hash.
    is_numbered: Vec<bool>,
    started: u64,
    hasher: RandomState,
    ids: HashSet<u64>,
    duplicates: Vec<String>,
}

impl Seen {
    fn note(&mut self, id: &String) {
        let place = id.parse::<usize>().ok().filter(|_| !id.starts_with(['0', '+']));
        let (place, hash) = (place.map(|number| number - 1), self.hasher.hash_one(id));
        let is_numbered = place == Some(self.is_numbered.len());
        let is_new = match place.and_then(|at| self.is_numbered.get(at)) {
            Some(true) => false,
            _ if is_numbered => !self.ids.contains(&hash),
            _ => self.ids.insert(hash),
        };
        self.is_numbered.push(is_numbered);
        if !is_new && self.duplicates.len() < 10 && !self.duplicates.contains(id) {
            self.duplicates.push(id.clone());
        }
    }
}

/// A row, and whether it counts as started.
type Ended = (Row, bool);

impl Files<'_> {
    fn goes_on(&self) -> bool {
        !self.batch.stop.is_set() && self.fault.get().is_none()
    }

    /// Reads each job only when a worker is about to be free.
    fn offer<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        entries: impl Iterator<Item = Entry>,
        announce: &Sender<Receiver<Ended>>,
    ) {
        for Entry { job, scope: extent, carried } in entries {
            self.read.fetch_add(1, Ordering::SeqCst);
            self.window.enter();
            let (finish, pending) = mpsc::sync_channel(1);
            let _ = announce.send(pending);
            let mut row =
                Row { id: job.id.clone(), carried, result: None, effort: Effort::default() };
            let end = move |row: Row, is_started| {
                self.window.hold(&row);
                let _ = finish.send((row, is_started));
            };
            if let Some(submitter) = self.submitter.as_ref().filter(|_| self.goes_on()) {
                self.submit((scope, submitter), (job, extent), row, end);
                continue;
            }
            let key = self.key_of(&job).filter(|_| extent.pages.is_none());
            if key.is_some_and(|key| self.recall(key, &job, &mut row)) || !self.goes_on() {
                let is_started = row.result.is_some();
                end(row, is_started);
                continue;
            }
            while self.scheduler.room(LANE).unwrap_or(0) == 0 && self.goes_on() {}
            // A job that is known to fail needs neither a box nor the model.
            let place =
                self.scheduler.enter(LANE, if job.content.is_ok() { &job.capability } else { "" });
            scope.spawn(move || {
                let is_started = self.process(&place, (job, extent), key, &mut row).is_some();
                drop(place);
                end(row, is_started);
            });
        }
    }

    /// Only plain text has one before it is read.
    fn key_of(&self, job: &Job) -> Option<Key> {
        self.batch.engine.capability(&job.capability)?.key_of_content(job.content.as_ref().ok()?)
    }

    /// A stored answer that is found here takes no turn.
    fn recall(&self, key: Key, job: &Job, row: &mut Row) -> bool {
        let Batch { engine, journal, stop, .. } = *self.batch;
        let find = || {
            let capability = engine.capability(&job.capability)?;
            let is_current = |author: Option<&str>| engine.has_loaded(capability, author, stop);
            self.worker.reuse?.take(journal, key, &is_current)
        };
        let Some(Found { done, effort, .. }) = find() else { return false };
        self.scheduler.note_stored_answer();
        let outcome = Outcome::Ok(done.reused());
        (row.result, row.effort) =
            (Some(JobResult { id: job.id.clone(), outcome, usage: Usage::default() }), effort);
        true
    }

    /// `None` if the job does not start.
    fn process(
        &self,
        place: &Place<'_>,
        (job, scope): (Job, engine::Scope),
        key: Option<Key>,
        row: &mut Row,
    ) -> Option<()> {
        let Batch { config, journal, stop, max_usd, .. } = *self.batch;
        match place.wait_for_turn(stop) {
            Err(Dismissal::GivenUp(error)) => {
                let outcome = self.worker.seal(&job.capability, Err(error));
                row.result = Some(JobResult { id: job.id, outcome, usage: Usage::default() });
                return None;
            }
            Ok(()) if self.goes_on() => {}
            Ok(()) | Err(Dismissal::Stopped) => return None,
        }
        let note = |fault| drop(self.fault.set(fault));
        let began = Instant::now();
        let stored = journal.admit_running(&job).map_err(note).ok()?;
        if self.scheduler.is_opening() && journal.was_rejected(&stored) {
            self.scheduler.note_second_try();
        }
        let budgets = Budgets { process: max_usd, source: None, global: config.usd_per_day };
        let finished = job
            .content
            .and_then(|content| {
                self.worker
                    .work(
                        place,
                        (self, budgets),
                        &stored,
                        Some(Input::new(content, key).within(scope)),
                    )
                    .ok_or_else(interrupted)
            })
            .unwrap_or_else(|error| self.worker.refuse(&stored, error));
        finished.unrecorded.into_iter().for_each(note);
        let own =
            Effort { millis: began.elapsed().as_millis() as u64, usd: finished.result.usage.usd };
        if finished.reused.is_some() {
            self.scheduler.note_stored_answer();
        }
        (row.result, row.effort) = (Some(finished.result), finished.reused.unwrap_or(own));
        Some(())
    }

    fn deliver(
        &self,
        in_order: &Receiver<Receiver<Ended>>,
        sink: &mut dyn Sink,
        seen: &mut Seen,
    ) -> io::Result<()> {
        let (mut outcome, mut tick) = (Ok(()), Instant::now() + TICK);
        while let Some(pending) = self.receive(in_order, &mut tick, sink) {
            if let Some((row, is_started)) = self.receive(&pending, &mut tick, sink) {
                seen.note(&row.id);
                seen.started += u64::from(is_started);
                outcome = outcome.and_then(|()| sink.row(&row));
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
                let cause = (self.submitter.as_ref())
                    .map_or_else(|| self.scheduler.waits_for(LANE), Submitter::waits_for);
                let for_twin = self.batch.journal.awaits_claim().then_some(SAME_QUESTION);
                sink.waiting(cause.as_deref().or(for_twin));
                sink.recognising(self.batch.engine.ocr_progress());
                let asking = self.batch.engine.jobs_asking();
                if self.batch.stop.is_set() && asking > 0 {
                    sink.stopping(asking);
                }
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
