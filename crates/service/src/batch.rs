//! `sandcastle run`: many jobs at once, their results in the order of their inputs.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::Scope;

use ipc::job::{JobResult, Outcome};

use crate::inputs::{Inputs, Reader};
use crate::journal::{self, Account, Budgets, Journal};
use crate::{Engine, Job, lock};

/// For each worker, how many results may wait behind a slow job. It bounds the memory of a batch.
const WAITING_PER_WORKER: usize = 16;

pub struct Batch<'a> {
    pub engine: &'a Engine,
    pub journal: &'a Journal,
    pub capability: &'a str,
    pub inputs: &'a Inputs,
    pub workers: usize,
    pub budgets: Budgets,
    /// Once the journal fails no job starts, and those under way go on to their results.
    pub fault: OnceLock<journal::Error>,
}

/// Where a batch's results go.
pub trait Sink {
    /// Whether it is worth reading a file of lines twice to know their number.
    fn wants_total(&self) -> bool;

    fn begin(&mut self, total: Option<u64>);

    /// An error stops the batch.
    fn result(&mut self, result: &JobResult) -> io::Result<()>;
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

type Work = (Job, SyncSender<JobResult>);

impl Batch<'_> {
    /// Ends early at the engine's stop. Every job that started still gets a result.
    pub fn run(&self, sink: &mut impl Sink) -> Result<(), Error> {
        let Engine { supervisor, stop, .. } = self.engine;
        let capability = self.engine.capability(self.capability);
        let max_content =
            capability.map_err(|error| Error::Input(io::Error::other(error.message)))?.max_content;
        let reader = Reader { capability: self.capability, max_content, supervisor, stop };
        let jobs = match reader.jobs(self.inputs, sink.wants_total()) {
            Err(_) if stop.is_set() => return Ok(()),
            other => other.map_err(Error::Input)?,
        };
        sink.begin(jobs.total);

        let (hand_out, work) = mpsc::sync_channel(0);
        let work = Mutex::new(work);
        let (announce, in_order) = mpsc::sync_channel(self.workers * WAITING_PER_WORKER);
        std::thread::scope(|scope| {
            let work = &work;
            scope.spawn(move || self.feed(scope, jobs.jobs, &hand_out, work, &announce));
            let mut outcome = Ok(());
            for finished in in_order.iter().flat_map(|pending: Receiver<JobResult>| pending.recv())
            {
                outcome = outcome.and_then(|()| sink.result(&finished).map_err(Error::Output));
                if outcome.is_err() {
                    stop.set();
                }
            }
            outcome
        })?;
        self.fault.get().map_or(Ok(()), |fault| Err(fault.clone().into()))
    }

    /// Reads each job only when a worker is about to be free, and adds workers as they are needed.
    fn feed<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        jobs: impl Iterator<Item = Job>,
        hand_out: &SyncSender<Work>,
        work: &'scope Mutex<Receiver<Work>>,
        announce: &SyncSender<Receiver<JobResult>>,
    ) {
        let goes_on = || !self.engine.stop.is_set() && self.fault.get().is_none();
        let mut workers = 0;
        for job in jobs.take_while(|_| goes_on()) {
            let (finish, pending) = mpsc::sync_channel(1);
            let _ = announce.send(pending);
            let Err(TrySendError::Full(waiting)) = hand_out.try_send((job, finish)) else {
                continue;
            };
            if workers < self.workers {
                workers += 1;
                scope.spawn(move || {
                    while let Some((job, finish)) = next(work) {
                        if let Some(result) = goes_on().then(|| self.run_one(job)).flatten() {
                            let _ = finish.send(result);
                        }
                    }
                });
            }
            let _ = hand_out.send(waiting);
        }
    }

    fn run_one(&self, job: Job) -> Option<JobResult> {
        let note = |fault| drop(self.fault.set(fault));
        let job = Arc::new(job);
        let number = self.journal.admit_running(&job).map_err(note).ok()?;
        let job = Arc::unwrap_or_clone(job);
        let account = Account::new(self.journal, number, self.budgets, &self.engine.stop);
        let outcome = job.content.and_then(|content| {
            self.engine.run(&job.capability, content, &account).map_err(|failed| failed.error)
        });
        let (outcome, charge) = (Outcome::from(outcome), account.charge());
        self.journal
            .finish(number, outcome.clone(), charge)
            .unwrap_or_else(|fault| {
                note(fault);
                JobResult { id: job.id, outcome, usage: charge.unwrap_or_default().into() }
            })
            .into()
    }
}

fn next(work: &Mutex<Receiver<Work>>) -> Option<Work> {
    lock(work).recv().ok()
}
