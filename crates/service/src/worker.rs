//! Running a job on each of its turns, and recording how it ends. Every source's jobs pass here.

use std::collections::HashMap;
use std::sync::Mutex;

use config::{Config, MicroUsd};
use engine::memory::Answer;
use engine::{Capability, Context, Engine, Failed, Input, Stop, interrupted, lock};
use ipc::job::{Code, Done, JobError, JobResult, Outcome, Usage};
use serde_json::json;

use crate::crew::{Crew, Stops};
use crate::journal::{self, Account, Bill, Budgets, Effort, Journal, SharedBudget, Stored};
use crate::reuse::{Recollection, Reuse};
use crate::scheduler::{Dismissal, Patience, Place};
use crate::sources::Source;
use crate::sources::nats::GlobalBudget;

pub(crate) struct Worker<'a> {
    engine: &'a Engine,
    journal: &'a Journal,
    stop: &'a Stop,
    /// `None` where every job asks.
    pub(crate) reuse: Option<Reuse>,
    /// What gives up a request that has left. Without it, whatever stops its job does.
    pub(crate) abort: Option<Stop>,
    /// The global `usd_per_day`, where a fleet keeps it.
    pub(crate) global_budget: Option<GlobalBudget<'a>>,
    /// Whose the handles of a job without a source are.
    pub(crate) door: &'static str,
    /// Each job in hand, with what cancels it.
    jobs: Mutex<HashMap<i64, Stop>>,
}

pub(crate) struct Finished {
    pub(crate) result: JobResult,
    /// Why the journal does not have the result.
    pub(crate) unrecorded: Option<journal::Error>,
    /// The reservation that a budget had no room for.
    pub(crate) refused: Option<MicroUsd>,
    /// Of the stored answer that it used.
    pub(crate) reused: Option<Effort>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(
        config: &'a Config,
        engine: &'a Engine,
        journal: &'a Journal,
        stop: &'a Stop,
        patience: Patience,
    ) -> std::io::Result<Self> {
        let holder = config.holder_of_global_budget();
        Ok(Self {
            engine,
            journal,
            stop,
            reuse: None,
            abort: None,
            global_budget: GlobalBudget::new(holder, config.usd_per_day, &engine.keep, patience)?,
            door: "",
            jobs: Mutex::default(),
        })
    }

    /// `input` is that of a job which the journal already has as running. `None` comes back for
    /// a job that was stopped before it cost anything, and is queued again.
    pub(crate) fn work(
        &self,
        place: &Place<'_>,
        (source, budgets): (&dyn Source, Budgets),
        job: &Stored,
        input: Option<Input>,
    ) -> Option<Finished> {
        let parent = source.stop().unwrap_or(self.stop);
        let stop = parent.child().unwrap_or_else(|_| parent.clone());
        lock(&self.jobs).insert(job.number, stop.clone());
        let global = self.global_budget.as_ref().filter(|_| !source.is_shared());
        let account = Account::new(self.journal, job.number, budgets, &stop)
            .within(global.map(|budget| budget as &dyn SharedBudget));
        let ledger = &*source.ledger(&job.id, &account);
        let stops = Stops { stop: &stop, abort: self.abort.as_ref().unwrap_or(&stop) };
        // A caller must not learn that another's content, or another file, has the same text.
        let scope = (!self.door.is_empty()).then(|| format!("{} {}", self.door, job.id));
        let memory = Recollection::new(self.reuse, scope, job.number, self.journal, &stop)
            .with(source.sharing());
        let outcome = match source.capability().or(self.engine.capability(&job.capability)) {
            Some(it) => {
                self.take_turns(&Crew { place, ledger, stops, job, memory: &memory }, it, input)
            }
            None => Ok(Some(Err(JobError::permanent(
                Code::CapabilityNotAllowed,
                "there is no such capability",
            )))),
        };
        lock(&self.jobs).remove(&job.number);
        let is_called_off = parent.is_set() && !self.stop.is_set();
        let outcome = match outcome {
            Ok(None | Some(Err(JobError { code: Code::Interrupted, .. }))) if is_called_off => {
                Err(called_off())
            }
            Ok(None) if self.journal.cancelled([job.number]).is_empty() => return None,
            Ok(None) => Err(journal::cancellation()),
            Ok(Some(outcome)) => outcome,
            Err(fault) => Err(fault.into()),
        };
        if let Ok(done) = &outcome {
            source.note(done);
        }
        // A failed job is no answer, unless its program failed after a good reply.
        let answer = memory.answer.take().filter(|it| outcome.is_ok() || it.reply.is_some());
        let finished = match outcome {
            // Only new handles or newly recognised pages make a stored answer a new job. A source
            // gets its results from the journal.
            Ok(done)
                if done.notes.reused
                    && done.hidden.is_empty()
                    && !memory.has_recognised.get()
                    && job.source.is_none() =>
            {
                let outcome = self.seal(&job.capability, Ok(done));
                let result = JobResult { id: job.id.clone(), outcome, usage: Usage::default() };
                let unrecorded = self.journal.forget(job.number).err();
                Finished { result, unrecorded, refused: None, reused: None }
            }
            outcome => self.finish(job, outcome, account.bill(), answer),
        };
        Some(Finished { refused: account.refused(), reused: memory.found.get(), ..finished })
    }

    fn take_turns(
        &self,
        crew: &Crew<'_>,
        capability: &Capability,
        mut input: Option<Input>,
    ) -> Result<Option<Result<Done, JobError>>, journal::Error> {
        let Crew { place, ledger, stops: Stops { stop, abort }, job, memory } = *crew;
        let (journal, context) = (self.journal, Context { ledger, pacer: place, stop, abort });
        let postpone = || journal.persist(self.stop, || journal.postpone(job.number));
        let mut is_running = input.is_some();
        loop {
            memory.release();
            match place.wait_for_turn(context.stop) {
                Ok(()) => {}
                Err(Dismissal::Stopped) => return Ok(None),
                Err(Dismissal::GivenUp(error)) => return Ok(Some(Err(error))),
            }
            if !is_running && !journal.persist(self.stop, || journal.start(job.number))? {
                return Ok(None);
            }
            if input.is_none() {
                let content = journal.persist(self.stop, || journal.content(job.number))?;
                input = content.map(|content| Input::new(content, None));
            }
            let Some(input) = &mut input else { return Ok(None) };
            is_running = false;
            let failed = match self.engine.run(capability, input, context, memory, crew) {
                Ok(result) => return Ok(Some(Ok(result))),
                // The core may outlive the keep or a box by a moment. Their end is not the job's
                // fault, and no caller may take this result for room that has come free.
                Err(failed) if is_part_lost(&failed) && self.engine.supervisor.is_gone() => {
                    self.stop.set();
                    interrupted().into()
                }
                Err(failed) => failed,
            };
            match (place.retry(&failed), failed) {
                (Some(reason), _) if postpone()? => log_postponed(job, &reason),
                (None, Failed { error, .. }) if error.code == Code::Interrupted && postpone()? => {
                    return Ok(None);
                }
                (_, Failed { error, .. }) => return Ok(Some(Err(error))),
            }
        }
    }

    /// A result that was paid for is handed on, even if it cannot be recorded.
    fn finish(
        &self,
        job: &Stored,
        outcome: Result<Done, JobError>,
        bill: Bill,
        answer: Option<Answer>,
    ) -> Finished {
        let outcome = self.seal(&job.capability, outcome);
        let (result, unrecorded) = match self.journal.persist(self.stop, || {
            self.journal.finish((job, self.door), outcome.clone(), bill.clone(), answer.clone())
        }) {
            Ok(result) => (result, None),
            Err(fault) => {
                (JobResult { id: job.id.clone(), outcome, usage: bill.usage }, Some(fault))
            }
        };
        Finished { result, unrecorded, refused: None, reused: None }
    }

    /// For a job that fails before it is run.
    pub(crate) fn refuse(&self, job: &Stored, error: JobError) -> Finished {
        self.finish(job, Err(error), Bill::default(), None)
    }

    pub(crate) fn seal(&self, capability: &str, outcome: Result<Done, JobError>) -> Outcome {
        match self.engine.capability(capability) {
            Some(capability) => capability.seal(outcome).into(),
            None => outcome.into(),
        }
    }

    /// Stops the jobs that `jobs cancel` has ended in the journal.
    pub(crate) fn notice_cancellations(&self) {
        let in_hand = Vec::from_iter(lock(&self.jobs).keys().copied());
        for number in self.journal.cancelled(in_hand) {
            lock(&self.jobs).get(&number).into_iter().for_each(Stop::set);
        }
    }
}

/// Whether the death of another process could have caused this.
fn is_part_lost(failed: &Failed) -> bool {
    matches!(
        failed.error.code,
        Code::ProviderError | Code::BoxFailed | Code::BoxProtocol | Code::BoxMemory
    )
}

pub(crate) fn called_off() -> JobError {
    JobError::transient(Code::Cancelled, "the caller cancelled the job")
}

pub(crate) fn log_postponed(job: &Stored, reason: &str) {
    let fields = json!({"source": job.source, "number": job.number, "reason": reason});
    untrusted::log::event("job_postponed", fields);
}
