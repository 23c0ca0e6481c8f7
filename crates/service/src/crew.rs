//! Running the parts of one job's document side by side. Each takes its own turns, and its reply is
//! stored as it comes.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use engine::memory::{Answer, IsCurrent, Key, Memory, Recognitions};
use engine::parts::{self, AskPart, Missing, Outcomes};
use engine::{Context, Reply, Stop, interrupted, lock};
use ipc::job::{Code, Done, JobError};

use crate::journal::{Claim, Effort, Found, Journal, PartsOf, Stored};
use crate::ledger::JobLedger;
use crate::reuse::{Recollection, Sharing, scoped};
use crate::scheduler::{Dismissal, Place};

/// Once so many parts have failed, the others are not paid for.
const MOST_FAILURES: usize = 8;

pub(crate) struct Crew<'a> {
    pub(crate) place: &'a Place<'a>,
    pub(crate) ledger: &'a dyn JobLedger,
    pub(crate) stops: Stops<'a>,
    pub(crate) job: &'a Stored,
    /// That of the whole document.
    pub(crate) memory: &'a Recollection<'a>,
}

/// As in a job's [`Context`].
#[derive(Clone, Copy)]
pub(crate) struct Stops<'a> {
    pub(crate) stop: &'a Stop,
    pub(crate) abort: &'a Stop,
}

/// Where one document's parts are stored.
struct Shelf<'a> {
    journal: &'a Journal,
    job: i64,
    /// In place of the journal.
    sharing: Option<Sharing<'a>>,
    which: PartsOf,
    scope: Option<String>,
    stop: &'a Stop,
}

impl<'a> Crew<'a> {
    /// Where every job asks anew, only the same source's next try at the same document finds them.
    fn shelf(&self, document: Key) -> Shelf<'a> {
        let Recollection { journal, reuse, sharing, ref scope, .. } = *self.memory;
        let (which, scope) = match reuse {
            Some(reuse) => (reuse.of_parts(), scope.clone()),
            None => (PartsOf::FailedJobs, Some(format!("{:?} {document:?}", self.job.source))),
        };
        Shelf { journal, job: self.job.number, sharing, which, scope, stop: self.stops.stop }
    }
}

impl Shelf<'_> {
    /// A journal that cannot be read cannot reserve either, so the job then fails before it pays.
    fn find(&self, key: Key, is_current: IsCurrent) -> Option<Found> {
        let found = self.journal.part(scoped(key, &self.scope), self.which, is_current).ok()??;
        self.journal.note_use(&found);
        Some(found)
    }
}

impl parts::Crew for Crew<'_> {
    fn recall(&self, document: Key, part: Key, is_current: IsCurrent) -> Option<Reply> {
        if let Some(sharing) = self.memory.sharing {
            return Some(Reply {
                value: sharing.recall(part, is_current)?.result,
                is_reused: true,
            });
        }
        let Found { done, effort, .. } = self.shelf(document).find(part, is_current)?;
        let earlier = self.memory.found.get().unwrap_or_default();
        self.memory.found.set(Some(Effort { usd: earlier.usd + effort.usd, ..earlier }));
        Some(Reply { value: done.result, is_reused: true })
    }

    fn ask_all(
        &self,
        Missing { document, model, worst, parts }: Missing,
        ask: AskPart,
    ) -> Result<Outcomes, JobError> {
        let Self { place, ledger, stops, .. } = *self;
        // A job with the same document shares the parts one by one.
        self.memory.release();
        self.memory.found.take();
        ledger.hold(model, worst).map_err(|error| of_all(error, parts.len()))?;

        let (shelf, failures) = (&self.shelf(document), AtomicUsize::new(0));
        let mut outcomes = Vec::from_iter(parts.iter().map(|_| None));
        let queue = Mutex::new(parts.iter().zip(&mut outcomes));
        let work = || {
            while failures.load(Ordering::SeqCst) < MOST_FAILURES {
                let Some((&index, outcome)) = lock(&queue).next() else { break };
                let reply =
                    take_turns(&place.for_part(), (ledger, stops), shelf, |context, memory| {
                        ask(index, context, memory)
                    });
                failures.fetch_add(reply.is_err().into(), Ordering::SeqCst);
                *outcome = Some(reply);
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..place.lend().min(parts.len()) {
                scope.spawn(work);
            }
        });
        ledger.release();
        Ok(outcomes)
    }
}

fn of_all(error: JobError, count: usize) -> JobError {
    match error.code {
        Code::OverLimit => {
            JobError { message: format!("with all its {count} parts, {}", error.message), ..error }
        }
        _ => error,
    }
}

fn take_turns(
    place: &Place,
    (ledger, Stops { stop, abort }): (&dyn JobLedger, Stops),
    shelf: &Shelf,
    ask: impl Fn(Context, &dyn Memory) -> Result<Reply, engine::Failed>,
) -> Result<Reply, JobError> {
    loop {
        place.wait_for_turn(stop).map_err(|dismissal| match dismissal {
            Dismissal::Stopped => interrupted(),
            Dismissal::GivenUp(error) => error,
        })?;
        let memory = PartMemory { shelf, claim: Cell::default() };
        match ask(Context { ledger, pacer: place, stop, abort }, &memory) {
            Err(failed) if place.retry(&failed).is_some() => {}
            outcome => return outcome.map_err(|failed| failed.error),
        }
    }
}

/// For one turn of one part. Dropping it lets those go on that wait for the same reply.
struct PartMemory<'a> {
    shelf: &'a Shelf<'a>,
    claim: Cell<Option<Claim>>,
}

impl Memory for PartMemory<'_> {
    fn recall(&self, key: Key, is_current: IsCurrent) -> Option<Done> {
        let Shelf { journal, which: PartsOf::AnyJob(_), scope, stop, .. } = self.shelf else {
            return None;
        };
        self.claim.set(journal.claim(scoped(key, scope), stop).ok());
        self.shelf.find(key, is_current).map(|found| found.done)
    }

    fn keeps_answers(&self) -> bool {
        true
    }

    /// A reply that cannot be stored still counts for this job.
    fn remember(&self, answer: Answer) {
        if let Some(sharing) = self.shelf.sharing {
            return sharing.replies.remember(&answer);
        }
        let Shelf { journal, job, scope, stop, .. } = self.shelf;
        let answer = Answer { key: scoped(answer.key, scope), ..answer };
        let _ = journal.persist(stop, || journal.store_part(*job, &answer));
    }
}

/// A part is read already.
impl Recognitions for PartMemory<'_> {
    fn recall_pages(&self, _: Key) -> String {
        String::new()
    }

    fn keep_pages(&self, _: Key, _: &str) {}
}
