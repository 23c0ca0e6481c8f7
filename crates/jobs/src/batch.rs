//! `sandcastle run`: many jobs at once, their results in the order of their inputs.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use protocol::job::JobResult;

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

type Finished = Result<JobResult, journal::Error>;
type Work = (Job, SyncSender<Finished>);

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
            for finished in in_order.iter().flat_map(|pending: Receiver<Finished>| pending.recv()) {
                outcome = outcome.and_then(|()| sink.result(&finished?).map_err(Error::Output));
                if outcome.is_err() {
                    stop.set();
                }
            }
            outcome
        })
    }

    /// Reads each job only when a worker is about to be free, and adds workers as they are needed.
    fn feed<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        jobs: impl Iterator<Item = Job>,
        hand_out: &SyncSender<Work>,
        work: &'scope Mutex<Receiver<Work>>,
        announce: &SyncSender<Receiver<Finished>>,
    ) {
        let stop = &self.engine.stop;
        let mut workers = 0;
        for job in jobs.take_while(|_| !stop.is_set()) {
            let (finish, pending) = mpsc::sync_channel(1);
            let _ = announce.send(pending);
            let Err(TrySendError::Full(waiting)) = hand_out.try_send((job, finish)) else {
                continue;
            };
            if workers < self.workers {
                workers += 1;
                scope.spawn(move || {
                    while let Some((job, finish)) = next(work) {
                        if !stop.is_set() {
                            let _ = finish.send(self.run_one(job));
                        }
                    }
                });
            }
            let _ = hand_out.send(waiting);
        }
    }

    fn run_one(&self, job: Job) -> Finished {
        let job = Arc::new(job);
        let number = self.journal.admit_running(&job)?;
        let job = Arc::unwrap_or_clone(job);
        let account = Account::new(self.journal, number, self.budgets, &self.engine.stop);
        let outcome = job.content.and_then(|content| {
            self.engine.run(&job.capability, content, &account).map_err(|failed| failed.error)
        });
        self.journal.finish(number, outcome.into())
    }
}

fn next(work: &Mutex<Receiver<Work>>) -> Option<Work> {
    lock(work).recv().ok()
}
