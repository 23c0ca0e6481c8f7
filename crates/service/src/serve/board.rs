//! Whose turn it is. No I/O happens here, and the time is an argument.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use config::{Config, MicroUsd};

use crate::journal::Queued;

/// After this many tries, an outage that may be one job's own doing lets other jobs try.
const DOUBTS: u32 = 3;
/// After this many billed failures in a row, a source is slowed. They may be its own doing, so
/// they never slow another source.
const BILLED_FAILURES: u32 = 3;

/// Waits that double from one second up to thirty.
#[derive(Clone, Debug)]
pub(super) struct Backoff {
    pub(super) until: Instant,
    pub(super) failures: u32,
    pub(super) cause: String,
    is_doubtful: bool,
}

impl Backoff {
    pub(super) fn after(earlier: Option<&Self>, cause: &str, now: Instant) -> Self {
        let failures = earlier.map_or(0, |earlier| earlier.failures);
        let wait = Duration::from_secs((1 << failures.min(5)).min(30));
        Self {
            until: now + wait,
            failures: failures.saturating_add(1),
            cause: cause.into(),
            is_doubtful: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Lane {
    pub(super) name: String,
    at_once: usize,
    /// For each capability that the source may use, what must be in service: its box, and its model.
    needs: BTreeMap<String, Vec<String>>,
    pub(super) queue: VecDeque<Queued>,
    pub(super) running: usize,
    /// When it last started a job, counted in starts.
    served: u64,
    billed_failures: u32,
    slowed: Option<Backoff>,
    pub(super) unreachable: Option<Backoff>,
    /// The worst case of the last job that a daily budget refused, and when.
    pub(super) refused: Option<(MicroUsd, Instant)>,
    /// Why the source is not being polled, as its claimer last found.
    pub(super) held: Option<String>,
    /// Set when there is something new to deliver.
    pub(super) has_news: bool,
    pub(super) retry_deliveries: bool,
    /// Finished jobs by status or error code, since this process started.
    pub(super) finished: BTreeMap<String, u64>,
}

/// The name of an outage of a capability's box. No model can have it.
pub(super) fn box_of(capability: &str) -> String {
    format!("box:{capability}")
}

impl Lane {
    fn needs(&self, capability: &str) -> impl Iterator<Item = &str> {
        self.needs.get(capability).into_iter().flatten().map(String::as_str)
    }
}

pub(super) enum Ending {
    /// With this status or code.
    Done(String),
    /// The provider failed, and that was billed.
    Billed(String),
    /// The job waits for its model or its box. In doubt, its own content may be the cause.
    Outage { what: String, cause: String, is_doubtful: bool },
    /// The job is not this process's to finish.
    Left,
}

pub(super) struct Board {
    concurrency: usize,
    pub(super) lanes: Vec<Lane>,
    pub(super) outages: BTreeMap<String, Backoff>,
    /// During an outage, one job at a time tries whether it is over.
    trials: BTreeMap<String, i64>,
    /// Every job that is queued or running here.
    held: HashSet<i64>,
    starts: u64,
    /// Claimers that may still add jobs.
    pub(super) claimers: usize,
    /// No job will run any more.
    pub(super) is_over: bool,
}

impl Board {
    pub(super) fn new(config: &Config) -> Self {
        let needs = |name: &String| {
            config.capabilities[name].model.iter().cloned().chain([box_of(name)]).collect()
        };
        let lane = |(name, source): (&String, &config::Source)| Lane {
            name: name.clone(),
            at_once: source.limits.jobs_at_once.unwrap_or(config.concurrency),
            needs: source.capabilities.iter().map(|name| (name.clone(), needs(name))).collect(),
            ..Lane::default()
        };
        Self {
            concurrency: config.concurrency,
            lanes: config.sources.iter().map(lane).collect(),
            outages: BTreeMap::new(),
            trials: BTreeMap::new(),
            held: HashSet::new(),
            starts: 0,
            claimers: config.sources.len(),
            is_over: false,
        }
    }

    /// A job of a source that is no longer configured stays in the journal.
    pub(super) fn adopt(&mut self, source: &str, job: Queued) {
        if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.name == source)
            && self.held.insert(job.number)
        {
            lane.queue.push_back(job);
        }
    }

    /// How many jobs the source may be asked for, or why none.
    pub(super) fn room(&self, source: usize, now: Instant) -> Result<usize, String> {
        let lane = &self.lanes[source];
        let mut needed = lane.needs.values().flatten();
        if let Some(outage) = needed.find_map(|what| self.outages.get(what)) {
            if outage.is_doubtful
                && outage.failures >= DOUBTS
                && lane.running + lane.queue.len() < 2
            {
                return Ok(1);
            }
            return Err(format!("waiting for an outage to end: {}", outage.cause));
        }
        if let Some(wait) =
            [&lane.unreachable, &lane.slowed].into_iter().flatten().find(|wait| now < wait.until)
        {
            return Err(format!("backing off: {}", wait.cause));
        }
        let limit = if lane.slowed.is_some() { 1 } else { lane.at_once };
        Ok(limit.saturating_sub(lane.running + lane.queue.len()))
    }

    pub(super) fn is_trial(&self, job: &Queued) -> bool {
        self.trials.values().any(|&by| by == job.number)
    }

    pub(super) fn running(&self) -> usize {
        self.lanes.iter().map(|lane| lane.running).sum()
    }

    /// The next job to start: that of the source with the fewest running.
    pub(super) fn next(&mut self, now: Instant) -> Option<(usize, Queued)> {
        let free = self.concurrency.checked_sub(self.running()).filter(|&free| free > 0)?;
        // A worker stays free for each source that has none, so that its first job never waits
        // behind another's flood. Up to half the workers are set aside in that way.
        let set_aside =
            self.lanes.iter().filter(|lane| lane.running == 0).count().min(self.concurrency / 2);
        let candidate = |(source, lane): (usize, &Lane)| {
            let is_slowed =
                lane.slowed.as_ref().is_some_and(|wait| now < wait.until || lane.running > 0);
            let has_worker = lane.running == 0 || (free > set_aside && lane.running < lane.at_once);
            let can_run = |job: &Queued| {
                let mut down =
                    lane.needs(&job.capability).filter_map(|what| self.outages.get_key_value(what));
                down.all(|(what, outage)| outage.until <= now && !self.trials.contains_key(what))
            };
            let position =
                (has_worker && !is_slowed).then(|| lane.queue.iter().position(can_run))??;
            Some((lane.running, lane.served, source, position))
        };
        let (.., source, position) = self.lanes.iter().enumerate().filter_map(candidate).min()?;
        let lane = &mut self.lanes[source];
        let job = lane.queue.remove(position)?;
        self.starts += 1;
        (lane.running, lane.served) = (lane.running + 1, self.starts);
        let tried = lane.needs(&job.capability).filter(|what| self.outages.contains_key(*what));
        self.trials.extend(tried.map(|what| (what.to_owned(), job.number)));
        Some((source, job))
    }

    pub(super) fn end(&mut self, source: usize, mut job: Queued, ending: Ending, now: Instant) {
        let tried: Vec<_> = self
            .trials
            .iter()
            .filter(|&(_, &by)| by == job.number)
            .map(|(what, _)| what.clone())
            .collect();
        self.trials.retain(|_, by| *by != job.number);
        let lane = &mut self.lanes[source];
        lane.running -= 1;
        let outcome = match ending {
            Ending::Outage { what, cause, is_doubtful } => {
                job.outages_begun += u32::from(!self.outages.contains_key(&what));
                // Jobs that were already running when it began are no news.
                if tried.contains(&what) || !self.outages.contains_key(&what) {
                    self.outages.insert(
                        what.clone(),
                        Backoff {
                            is_doubtful,
                            ..Backoff::after(self.outages.get(&what), &cause, now)
                        },
                    );
                }
                return lane.queue.push_back(job);
            }
            Ending::Left => {
                self.held.remove(&job.number);
                return;
            }
            Ending::Billed(cause) => {
                lane.billed_failures += 1;
                if lane.billed_failures >= BILLED_FAILURES
                    && lane.slowed.as_ref().is_none_or(|wait| wait.until <= now)
                {
                    lane.slowed = Some(Backoff::after(lane.slowed.as_ref(), &cause, now));
                }
                ipc::job::Code::ProviderError.to_string()
            }
            Ending::Done(outcome) => {
                (lane.billed_failures, lane.slowed) = (0, None);
                outcome
            }
        };
        self.outages.retain(|what, _| !tried.contains(what));
        self.held.remove(&job.number);
        *lane.finished.entry(outcome).or_default() += 1;
        lane.has_news = true;
    }

    pub(super) fn forget_failures(&mut self) {
        let now = Instant::now();
        let waits = self
            .lanes
            .iter_mut()
            .flat_map(|lane| [&mut lane.unreachable, &mut lane.slowed])
            .flatten();
        waits
            .chain(self.outages.values_mut())
            .for_each(|wait| (wait.until, wait.failures) = (now, 0));
        self.lanes.iter_mut().for_each(|lane| lane.retry_deliveries = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn board(concurrency: usize, jobs: [i64; 3]) -> Board {
        let lane = |name: &str| Lane {
            name: name.into(),
            at_once: 99,
            needs: [("c".into(), vec!["m".into()])].into(),
            ..Lane::default()
        };
        let config = Config::parse("", "/etc/sandcastle.toml".as_ref()).unwrap();
        let mut board =
            Board { concurrency, lanes: ["a", "b", "c"].map(lane).into(), ..Board::new(&config) };
        for (source, (count, first)) in ["a", "b", "c"].iter().zip(jobs.iter().zip([0, 100, 200])) {
            (first..first + count)
                .for_each(|number| board.adopt(source, Queued::new(number, "c".into())));
        }
        board
    }

    fn start_all(board: &mut Board, now: Instant) -> Vec<(usize, Queued)> {
        std::iter::from_fn(|| board.next(now)).collect()
    }

    #[test]
    fn sources_share_the_workers_and_a_flood_leaves_one_for_each_idle_source() {
        for (concurrency, jobs, running) in [
            (9, [50, 50, 50], [3, 3, 3]),
            (9, [50, 1, 50], [4, 1, 4]),
            (9, [50, 0, 0], [7, 0, 0]),
            (1, [0, 5, 0], [0, 1, 0]),
        ] {
            let mut board = board(concurrency, jobs);
            start_all(&mut board, Instant::now());
            assert_eq!(board.lanes.iter().map(|lane| lane.running).collect::<Vec<_>>(), running);
        }
    }

    #[test]
    fn with_one_worker_sources_take_turns() {
        let (mut board, now) = (board(1, [9, 9, 9]), Instant::now());
        let turn = |_| {
            let (source, job) = board.next(now).unwrap();
            board.end(source, job, Ending::Done("ok".into()), now);
            source
        };
        assert_eq!((0..6).map(turn).collect::<Vec<_>>(), [0, 1, 2, 0, 1, 2]);
    }

    #[test]
    fn an_outage_stops_claiming_until_one_trial_job_gets_through() {
        let (mut board, now) = (board(9, [3, 0, 0]), Instant::now());
        let down = || Ending::Outage { what: "m".into(), cause: "401".into(), is_doubtful: false };
        start_all(&mut board, now)
            .into_iter()
            .for_each(|(source, job)| board.end(source, job, down(), now));
        assert!(board.room(1, now).unwrap_err().contains("401") && board.next(now).is_none());

        for (seconds, ending) in [(1, down()), (3, Ending::Done("ok".into()))] {
            let then = now + Duration::from_secs(seconds);
            assert!(board.next(then - Duration::from_millis(1)).is_none());
            let [(source, job)] = start_all(&mut board, then).try_into().unwrap();
            board.end(source, job, ending, then);
        }
        assert_eq!((board.room(1, now), start_all(&mut board, now).len()), (Ok(99), 2));
    }

    #[test]
    fn billed_failures_slow_only_the_source_that_met_them() {
        let (mut board, now) = (board(9, [3, 0, 0]), Instant::now());
        start_all(&mut board, now)
            .into_iter()
            .for_each(|(source, job)| board.end(source, job, Ending::Billed("500".into()), now));
        assert!(board.room(0, now).is_err());
        assert_eq!(
            [board.room(0, now + Duration::from_secs(1)), board.room(1, now)],
            [Ok(1), Ok(99)]
        );
    }
}
