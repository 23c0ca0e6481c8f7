//! `sandcastle serve`: jobs from sources, for as long as it runs.
//!
//! Each source has a thread that claims (`claim.rs`) and one that delivers (`deliver.rs`), so a
//! stalling source holds up only itself. They meet the workers in two places: the journal, which is
//! the truth, and the [`board`], which says whose turn it is.

mod board;
mod claim;
mod deliver;
mod fetch;
mod offer;
pub mod report;
mod work;

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use config::Config;
use serde_json::json;

use self::board::Board;
use crate::fleet::{self, Member};
use crate::journal::{self, Journal, Records};
use crate::{Engine, Stop, lock};

/// How long results may still be delivered after the last job of a drain.
const LAST_DELIVERIES: Duration = Duration::from_secs(10);
/// How often waiting threads look again at what only the journal or the clock can tell them.
const TICK: Duration = Duration::from_secs(1);
const TICKS_BETWEEN_CHORES: u64 = 10;

pub struct Service<'a> {
    config: &'a Config,
    engine: &'a Engine,
    journal: &'a Journal,
    /// For each NATS source, by its name.
    fleet: BTreeMap<&'a str, Member<'a>>,
    board: Mutex<Board>,
    changed: Condvar,
    /// Ends claiming, and cuts the long polls that are open.
    draining: Stop,
}

impl<'a> Service<'a> {
    pub fn new(
        config: &'a Config,
        engine: &'a Engine,
        journal: &'a Journal,
    ) -> std::io::Result<Self> {
        let board = Mutex::new(Board::new(config));
        let fleet = fleet::join(config, &engine.keep, &engine.stop);
        Ok(Self {
            config,
            engine,
            journal,
            fleet,
            board,
            changed: Condvar::new(),
            draining: Stop::new()?,
        })
    }

    /// Claim no more, finish what was claimed, deliver it, and return from [`Service::run`].
    pub fn drain(&self) {
        self.draining.set();
        self.update(|_| ());
    }

    /// Give up what is running too. What has not asked its model yet runs again at the next start.
    pub fn stop(&self) {
        self.engine.stop.set();
        self.drain();
    }

    /// The secrets are new, so whatever is held back after a failure deserves a try now.
    pub fn retry_now(&self) {
        self.engine.resume_models();
        self.update(Board::forget_failures);
    }

    /// `ready` is called once the jobs of earlier processes have been taken up.
    pub fn run(&self, ready: impl FnOnce()) -> Result<(), journal::Error> {
        let records = Records::open_existing(&self.config.data_dir)?;
        self.leave_to_the_fleet()?;
        self.adopt_queued()?;
        let mut reporter = report::Reporter::new(self.config, records);
        reporter.write(self);
        ready();
        std::thread::scope(|scope| {
            let sources = 0..self.config.sources.len();
            sources.clone().for_each(|source| drop(scope.spawn(move || self.claim_from(source))));
            let deliverers: Vec<_> =
                sources.map(|source| scope.spawn(move || self.deliver_to(source))).collect();
            self.fleet.keys().for_each(|name| drop(scope.spawn(|| self.report_progress(name))));
            scope.spawn(|| self.keep_house(&mut reporter));
            self.dispatch(scope);

            let deadline = Instant::now() + LAST_DELIVERIES;
            while !deliverers.iter().all(|thread| thread.is_finished()) && Instant::now() < deadline
            {
                self.engine.stop.sleep(Duration::from_millis(10));
            }
            self.stop();
        });
        reporter.write(self);
        self.journal.erase_older_than(self.config.retention)?;
        self.journal.flush_erased();
        Ok(())
    }

    fn keep_house(&self, reporter: &mut report::Reporter<'_>) {
        for tick in 0.. {
            if tick % TICKS_BETWEEN_CHORES == 0 {
                let erased = self
                    .adopt_queued()
                    .and_then(|()| self.journal.erase_older_than(self.config.retention));
                match erased {
                    // Another process may have erased something, and died before it could flush.
                    Ok(_) => drop(self.journal.flush_erased()),
                    Err(error) => {
                        untrusted::log::event("chores_failed", json!({"error": error.to_string()}))
                    }
                }
            }
            if !self.engine.stop.sleep(TICK) {
                return;
            }
            reporter.write(self);
        }
    }

    /// Takes up the jobs that a dead process had claimed.
    fn adopt_queued(&self) -> Result<(), journal::Error> {
        let mut queued = self.journal.recover_and_list_queued()?;
        queued.retain(|(source, _)| !self.fleet.contains_key(&**source));
        self.update(|board| queued.into_iter().for_each(|(source, job)| board.adopt(&source, job)));
        Ok(())
    }

    fn source(&self, index: usize) -> (&'a String, &'a config::Source) {
        self.config
            .sources
            .iter()
            .nth(index)
            .expect("the board's lanes are the configuration's sources")
    }

    fn update<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        let outcome = change(&mut lock(&self.board));
        self.changed.notify_all();
        outcome
    }

    fn wait<'g>(&self, board: MutexGuard<'g, Board>, at_most: Duration) -> MutexGuard<'g, Board> {
        self.changed.wait_timeout(board, at_most).unwrap_or_else(PoisonError::into_inner).0
    }
}
