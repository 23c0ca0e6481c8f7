//! A limit that all workers share: one entry of the ledger.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use config::MicroUsd;
use ipc::job::{Code, JobError};
use serde::{Deserialize, Serialize};

use super::store::Store;
use engine::ledger::{Fit, fit};
use engine::lock;

const KIND: &str = "book";
const MINUTES_PER_DAY: i64 = 24 * 60;
/// A reservation that nobody has settled after this many minutes counts as spent.
const LONGEST_OPEN: i64 = 60;
/// The same for one that names no claim, which no sweep can close. It is above a model's usual `timeout`.
const LONGEST_OPEN_UNCLAIMED: i64 = 12;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(5);

/// Times are minutes since 1970. Every change can be repeated, since its answer may have been lost.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Page {
    /// Micro-USD, by day.
    spent: BTreeMap<i64, u64>,
    /// When each reservation was made, and its micro-USD.
    open: BTreeMap<String, (i64, u64)>,
    /// New jobs, by minute.
    jobs: BTreeMap<i64, u32>,
}

impl Page {
    fn tidy(&mut self, now: i64) {
        let life =
            |token: &str| if token.contains(' ') { LONGEST_OPEN } else { LONGEST_OPEN_UNCLAIMED };
        let overdue = self.open.iter().filter(|(token, (when, _))| *when < now - life(token));
        let overdue = Vec::from_iter(overdue.map(|(token, _)| token.clone()));
        overdue.iter().for_each(|token| self.settle(token, None));
        self.spent.retain(|day, _| *day >= now / MINUTES_PER_DAY - 1);
        // The minute that began an hour ago is partly within the hour.
        self.jobs.retain(|minute, _| *minute >= now - 60);
    }

    fn fit(&self, now: i64, budget: MicroUsd, amount: MicroUsd) -> Fit {
        let day = now / MINUTES_PER_DAY;
        let reserved =
            self.open.values().filter(|it| it.0 / MINUTES_PER_DAY == day).map(|it| it.1).sum();
        fit(
            budget,
            MicroUsd(self.spent.get(&day).copied().unwrap_or(0)),
            MicroUsd(reserved),
            amount,
        )
    }

    fn reserve(&mut self, now: i64, budget: MicroUsd, token: &str, amount: MicroUsd) -> Fit {
        self.open.remove(token);
        let fit = self.fit(now, budget, amount);
        self.open.extend((fit == Fit::Now).then(|| (token.into(), (now, amount.0))));
        fit
    }

    /// A reservation stays with the day whose budget it was checked against.
    fn renew(&mut self, now: i64, token: &str) {
        if let Some((when, _)) = self.open.get_mut(token) {
            *when = now.min(*when - *when % MINUTES_PER_DAY + MINUTES_PER_DAY - 1);
        }
    }

    /// `None` spends the whole reservation.
    fn settle(&mut self, token: &str, charge: Option<MicroUsd>) {
        if let Some((when, amount)) = self.open.remove(token) {
            *self.spent.entry(when / MINUTES_PER_DAY).or_default() +=
                charge.map_or(amount, |it| it.0);
        }
    }

    fn jobs_left(&self, limit: u32) -> u32 {
        limit.saturating_sub(self.jobs.values().sum())
    }
}

pub(super) struct Book<'a> {
    store: Arc<Store<'a>>,
    name: &'static str,
    title: &'static str,
    budget: Option<MicroUsd>,
    /// The page that this worker wrote last. Its lock keeps the worker's own jobs from racing.
    known: Mutex<Option<(Page, u64)>>,
    swept: Mutex<Option<Instant>>,
}

impl<'a> Book<'a> {
    pub(super) fn new(
        store: Arc<Store<'a>>,
        name: &'static str,
        title: &'static str,
        budget: Option<MicroUsd>,
    ) -> Self {
        Self { store, name, title, budget, known: Mutex::default(), swept: Mutex::default() }
    }

    /// The book of the global `usd_per_day`.
    pub(super) fn global(store: Arc<Store<'a>>, budget: Option<MicroUsd>) -> Self {
        Self::new(store, "global", "the global usd_per_day", budget)
    }

    /// Why a source is not asked for jobs.
    pub(super) fn shortfall(&self) -> String {
        format!("what the fleet has left of {} does not cover a job", self.title)
    }

    pub(super) fn over_limit(&self, amount: MicroUsd) -> JobError {
        let title = self.title;
        let message =
            format!("the request could cost {amount}, more than the fleet has left of {title}");
        JobError::transient(Code::OverLimit, message)
    }

    pub(super) fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    /// What comes back rests on the newest page: either that was just read, or a write proved it.
    fn change<T>(&self, change: impl Fn(&mut Page, i64) -> T) -> Result<T, String> {
        let mut known = lock(&self.known);
        let mut tries = 0;
        loop {
            let is_fresh = known.is_none();
            let (mut page, revision) = match known.take() {
                Some(known) => known,
                None => self.store.read(KIND, self.name)?.unwrap_or_default(),
            };
            let now = jiff::Timestamp::now().as_second() / 60;
            page.tidy(now);
            let before = page.clone();
            let outcome = change(&mut page, now);
            let revision = match page == before {
                true => is_fresh.then_some(revision),
                false => self.store.write(KIND, self.name, &page, revision)?,
            };
            if let Some(revision) = revision {
                *known = Some((page, revision));
                return Ok(outcome);
            }
            if is_fresh {
                tries += 1;
                self.store.yield_to_rivals(tries)?;
            }
        }
    }

    /// `needed` gives the least that a job reserves, for a budget.
    pub(super) fn outlook(&self, needed: impl Fn(MicroUsd) -> MicroUsd) -> Result<Fit, String> {
        self.change(|page, now| {
            self.budget.map_or(Fit::Now, |budget| page.fit(now, budget, needed(budget)))
        })
    }

    pub(super) fn reserve(&self, token: &str, amount: MicroUsd) -> Result<Fit, String> {
        self.change(|page, now| {
            self.budget.map_or(Fit::Now, |budget| page.reserve(now, budget, token, amount))
        })
    }

    pub(super) fn settle(&self, token: &str, charge: Option<MicroUsd>) -> Result<(), String> {
        self.change(|page, _| page.settle(token, charge))
    }

    /// For one that lasts for many requests. If this fails for long, it counts as spent.
    pub(super) fn renew(&self, token: &str) {
        let _ = self.change(|page, now| page.renew(now, token));
    }

    /// The tokens of the open reservations, or none if it is too soon to check them again.
    pub(super) fn due_for_a_sweep(&self) -> Vec<String> {
        let mut swept = lock(&self.swept);
        if swept.is_some_and(|when| when.elapsed() < BETWEEN_SWEEPS) {
            return Vec::new();
        }
        *swept = Some(Instant::now());
        lock(&self.known).iter().flat_map(|(page, _)| page.open.keys().cloned()).collect()
    }

    pub(super) fn jobs_left(&self, limit: u32) -> Result<u32, String> {
        self.change(|page, _| page.jobs_left(limit))
    }

    /// Whether the hour had room for it. A lost answer counts a job twice, which errs on the safe side.
    pub(super) fn count_job(&self, limit: u32) -> Result<bool, String> {
        self.change(|page, now| {
            let has_room = page.jobs_left(limit) > 0;
            if has_room {
                *page.jobs.entry(now).or_default() += 1;
            }
            has_room
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise S4.
    #[test]
    fn a_page_counts_each_reservation_once_and_an_abandoned_one_in_full() {
        let (mut page, budget) = (Page::default(), MicroUsd(100));
        let mut reserve = |token, amount| page.reserve(0, budget, token, MicroUsd(amount));
        assert_eq!(
            [reserve("a", 60), reserve("a", 60), reserve("b", 41), reserve("c", 101)],
            [Fit::Now, Fit::Now, Fit::Later, Fit::Never]
        );
        (0..2).for_each(|_| page.settle("a", Some(MicroUsd(10))));
        assert_eq!(page.reserve(1, budget, "b", MicroUsd(90)), Fit::Now);
        page.tidy(62);
        assert_eq!(
            [62, MINUTES_PER_DAY].map(|now| page.fit(now, budget, MicroUsd(1))),
            [Fit::Never, Fit::Now]
        );
    }

    #[test]
    fn the_reservation_of_a_killed_command_holds_nobody_up_for_an_hour() {
        let mut page = Page::default();
        for token in ["0f", "0f job desk"] {
            page.reserve(0, MicroUsd(100), token, MicroUsd(10));
        }
        page.tidy(LONGEST_OPEN_UNCLAIMED + 1);
        assert_eq!(
            (page.spent[&0], Vec::from_iter(page.open.into_keys())),
            (10, vec!["0f job desk".into()])
        );
    }

    #[test]
    fn a_renewed_reservation_stays_open_and_stays_with_its_day() {
        let mut page = Page::default();
        page.reserve(MINUTES_PER_DAY - 20, MicroUsd(100), "0f", MicroUsd(10));
        page.renew(MINUTES_PER_DAY + 1, "0f");
        page.tidy(MINUTES_PER_DAY + 5);
        page.settle("0f", Some(MicroUsd(3)));
        assert_eq!(page.spent, [(0, 3)].into());
    }

    /// Promise S4.
    #[test]
    fn a_job_counts_for_at_least_an_hour() {
        let mut page = Page { jobs: [(0, 5)].into(), ..Page::default() };
        let left = [60, 61].map(|now| (page.tidy(now), page.jobs_left(5)).1);
        assert_eq!(left, [0, 5]);
    }
}
