//! Many workers on one NATS source.
//!
//! JetStream may hand one job to several workers, so delivery decides nothing. What decides is the
//! job's [`claim`] in the ledger, which changes only by compare-and-set: a request leaves only after
//! its worker has moved the claim to `Asked`, and nobody moves it back but that worker, unbilled.
//! The [`book`]s share the limits in the same way. The local journal records what this worker did.

mod book;
mod claim;
mod lease;
mod ledger;
mod meter;
mod sweep;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use config::{Config, MicroUsd};
use ipc::nats::Acknowledgement;

use self::book::Book;
use self::lease::Lease;
pub(crate) use self::ledger::Delivered;
use self::ledger::Ledger;
pub(crate) use self::meter::Shared;
use crate::meter::Fit;
use crate::{Keep, Stop, lock};

/// This worker's place among those of one source.
pub(crate) struct Member<'a> {
    ledger: Arc<Ledger<'a>>,
    /// Of all NATS sources, since the global book has reservations of each.
    ledgers: Vec<Arc<Ledger<'a>>>,
    limits: &'a config::SourceLimits,
    own_book: Book<'a>,
    global_book: Option<Arc<Book<'a>>>,
    /// The jobs that this worker holds, by id.
    leases: Mutex<HashMap<String, Arc<Lease>>>,
}

/// One member for each NATS source, by its name.
pub(crate) fn join<'a>(
    config: &'a Config,
    keep: &'a Keep,
    stop: &'a Stop,
) -> BTreeMap<&'a str, Member<'a>> {
    let sources = config
        .sources
        .iter()
        .filter_map(|(name, source)| Some((name, source, source.nats.as_ref()?)));
    let ledgers = Vec::from_iter(
        sources.map(|(name, source, nats)| (source, nats, Arc::new(Ledger::new(name, keep, stop)))),
    );
    let holder = ledgers.iter().find(|(_, nats, _)| nats.holds_global_budget).or(ledgers.first());
    let global_book = holder.filter(|_| config.usd_per_day.is_some()).map(|(.., ledger)| {
        Arc::new(Book::new(
            Arc::clone(ledger),
            "global",
            "the global usd_per_day",
            config.usd_per_day,
        ))
    });
    let all = Vec::from_iter(ledgers.iter().map(|(.., ledger)| Arc::clone(ledger)));
    let member = |(source, _, ledger): (&'a config::Source, _, Arc<Ledger<'a>>)| {
        let own_book = Book::new(
            Arc::clone(&ledger),
            "source",
            "the source's usd_per_day",
            source.limits.usd_per_day,
        );
        let (limits, global_book) = (&source.limits, global_book.clone());
        let (ledgers, leases) = (all.clone(), Mutex::default());
        (ledger.source, Member { ledger, ledgers, limits, own_book, global_book, leases })
    };
    ledgers.into_iter().map(member).collect()
}

impl<'a> Member<'a> {
    fn budgets(&self) -> impl Iterator<Item = &Book<'a>> {
        [Some(&self.own_book), self.global_book.as_deref()]
            .into_iter()
            .flatten()
            .filter(|book| book.has_budget())
    }

    /// How many jobs the fleet's limits have room for, each of which reserves at least `needed`.
    /// The inner error says which limit has none.
    pub(crate) fn allowance(
        &self,
        needed: impl Fn(MicroUsd) -> MicroUsd,
    ) -> Result<Result<usize, String>, String> {
        for book in self.budgets() {
            if book.outlook(&needed)? == Fit::Never {
                return Ok(Err(format!(
                    "what the fleet has left of {} does not cover a job",
                    book.title
                )));
            }
        }
        let left =
            self.limits.jobs_per_hour.map(|limit| self.own_book.jobs_left(limit)).transpose()?;
        Ok(match left {
            Some(0) => Err("the fleet has used its jobs_per_hour".into()),
            left => Ok(left.map_or(usize::MAX, |left| left as usize)),
        })
    }

    pub(crate) fn fetch(&self, max: usize, stop: &Stop) -> Result<Vec<Delivered>, String> {
        self.ledger.fetch(max, stop)
    }

    /// For a message that can have no result.
    pub(crate) fn discard(&self, message: &Delivered) -> Result<(), String> {
        self.ledger.acknowledge(&message.subject, Acknowledgement::NeverAgain)
    }

    /// Keeps JetStream from offering this worker's jobs to another.
    pub(crate) fn report_progress(&self) {
        let subjects =
            Vec::from_iter(lock(&self.leases).values().map(|lease| lock(&lease.subject).clone()));
        let _ = subjects
            .iter()
            .try_for_each(|it| self.ledger.acknowledge(it, Acknowledgement::StillWorking));
    }
}
