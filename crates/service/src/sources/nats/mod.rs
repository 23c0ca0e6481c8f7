//! Many workers on one NATS source.
//!
//! JetStream may hand one job to several workers, so delivery decides nothing. What decides is the
//! job's [`claim`] in the ledger, which changes only by compare-and-set: a request leaves only after
//! its worker has moved the claim to `Asked`, and nobody moves it back but that worker, unbilled.
//! The [`book`]s share the limits in the same way. The local journal records what this worker did.

mod book;
mod claim;
pub mod fleet;
mod global;
mod lease;
mod ledger;
mod source;
mod store;
mod sweep;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use config::Config;
use engine::{Capability, Keep, Stop};
use ipc::nats::Acknowledgement;

use self::book::Book;
pub use self::global::GlobalBudget;
use self::lease::Lease;
use self::store::{Delivered, Store};
use crate::compiled::Compiled;

/// This worker's place among those of one source.
pub(crate) struct Member<'a> {
    store: Arc<Store<'a>>,
    /// Of all NATS sources, since the global book has reservations of each.
    stores: Vec<Arc<Store<'a>>>,
    limits: &'a config::SourceLimits,
    ack_wait: Duration,
    /// Once it is set, a job that would have to wait is left to the other workers.
    draining: Stop,
    own_book: Book<'a>,
    global_book: Option<Arc<Book<'a>>>,
    /// The jobs that this worker holds, by id.
    leases: Mutex<HashMap<String, Arc<Lease>>>,
    /// The capabilities as the jobs of `--fleet` want them.
    compiled: Compiled<Capability>,
}

/// One member for each NATS source, by its name.
pub(crate) fn join<'a>(
    config: &'a Config,
    keep: &'a dyn Keep,
    stop: &'a Stop,
    draining: &Stop,
) -> BTreeMap<&'a str, Member<'a>> {
    let sources = config
        .sources
        .iter()
        .filter_map(|(name, source)| Some((name, source, source.nats.as_ref()?)));
    let stores = Vec::from_iter(sources.map(|(name, source, nats)| {
        let has_books = config.usd_per_day.or(source.limits.usd_per_day).is_some()
            || source.limits.jobs_per_hour.is_some();
        (source, nats, Arc::new(Store::new(name, keep, stop.clone(), has_books)))
    }));
    let holder = config.holder_of_global_budget();
    let holder = stores.iter().find(|(.., store)| Some(store.source) == holder);
    let global_book =
        holder.map(|(.., store)| Arc::new(Book::global(Arc::clone(store), config.usd_per_day)));
    let all = Vec::from_iter(stores.iter().map(|(.., store)| Arc::clone(store)));
    let member = |(source, nats, store): (&'a config::Source, &config::Nats, Arc<Store<'a>>)| {
        let own_book = Book::new(
            Arc::clone(&store),
            "source",
            "the source's usd_per_day",
            source.limits.usd_per_day,
        );
        let (limits, global_book) = (&source.limits, global_book.clone());
        let (stores, leases) = (all.clone(), Mutex::default());
        (
            store.source,
            Member {
                store,
                stores,
                limits,
                ack_wait: nats.ack_wait,
                draining: draining.clone(),
                own_book,
                global_book,
                leases,
                compiled: Compiled::default(),
            },
        )
    };
    stores.into_iter().map(member).collect()
}

impl<'a> Member<'a> {
    fn budgets(&self) -> impl Iterator<Item = &Book<'a>> {
        [Some(&self.own_book), self.global_book.as_deref()]
            .into_iter()
            .flatten()
            .filter(|book| book.has_budget())
    }

    /// For a message that can have no result.
    fn discard(&self, message: &Delivered) -> Result<(), String> {
        self.store.acknowledge(&message.subject, Acknowledgement::NeverAgain)
    }
}
