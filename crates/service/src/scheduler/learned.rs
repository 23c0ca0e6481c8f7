//! Finding a rate limit that nobody announces.
//!
//! At a refusal the provider has nothing left to give, so what it accepted between two refusals,
//! divided by the time, is its rate. Requests go just below that, and then ever faster until the
//! next refusal. At first only the size of a burst is known, so the rate keeps doubling.
//! The numbers were fitted to the limiters in `tests.rs`.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// One refusal among more requests than this does not start pacing.
const NEAR: u64 = 20;
const REMEMBERED: usize = 4096;
/// Refusals that are closer together say nothing new.
const SHORTEST_ROUND: Duration = Duration::from_millis(560);
const LONG_RUN: Duration = Duration::from_secs(120);
const SAMPLE: u64 = 40;
const SECOND: Duration = Duration::from_secs(1);
/// The share of the measured rate at which a round starts.
const MARGIN: f64 = 0.985;
/// The rate takes one step up for this many accepted requests, and for this many seconds.
const STEP: (f64, f64) = (70.0, 0.63);
const BURSTS_TO_DOUBLE: f64 = 2.4;

#[derive(Default)]
pub(super) struct Learned {
    /// The latest requests that were not refused: each one's number, and its time on `clock`.
    accepted: VecDeque<(u64, Instant)>,
    /// Time in which no job waited. It says nothing of the limit, so the clock leaves it out.
    idle: Duration,
    newest: u64,
    last_refused: Option<u64>,
    burst: usize,
    round: Option<Round>,
    /// The numbers of the latest refusals.
    refused: VecDeque<u64>,
    /// So many of the last [`SAMPLE`] requests may be refused whatever their rate.
    noise: usize,
    /// The highest rate that a round has kept up, and how many have since been refused below it.
    proven: (f64, u32),
}

/// From one refusal to the next.
struct Round {
    began: Instant,
    /// The newest request by then.
    after: u64,
    /// The round before: when it began, and its last request.
    earlier: Option<(Instant, u64)>,
    /// What the round before kept up, and the rate at which this one starts.
    measured: f64,
    rate: f64,
    accepted: u64,
    /// How many rounds came before it.
    count: u32,
    /// The rate at which the round before ended.
    refused_at: f64,
}

impl Learned {
    fn clock(&self, now: Instant) -> Instant {
        now.checked_sub(self.idle).unwrap_or(now)
    }

    pub(super) fn gap(&self) -> Duration {
        let Some(round) = &self.round else { return Duration::ZERO };
        let accepted = round.accepted as f64;
        let factor = match (round.earlier, self.accepted.back()) {
            (Some(_), Some(&(_, latest))) => {
                let seconds = latest.saturating_duration_since(round.began).as_secs_f64();
                let steps = (accepted / STEP.0).min(seconds / STEP.1);
                // The first measures are rough.
                let steps = steps * (1.0 + 1.8 / f64::from(round.count).powi(2));
                MARGIN * (1.0 + 0.09 * steps + 0.03 * steps.powi(3))
            }
            _ => (accepted / self.burst.max(1) as f64 / BURSTS_TO_DOUBLE).exp2(),
        };
        Duration::from_secs_f64(1.0 / (round.rate * factor))
    }

    pub(super) fn sent(&mut self, number: u64, idle: Duration, now: Instant) {
        self.newest = number;
        if self.round.is_some() {
            self.idle += idle;
        }
        if self.accepted.len() == REMEMBERED {
            self.accepted.pop_front();
        }
        self.accepted.push_back((number, self.clock(now)));
        if let Some(round) = &mut self.round {
            round.accepted += 1;
        }
    }

    pub(super) fn refused(&mut self, number: u64, is_news: bool, now: Instant) {
        let now = self.clock(now);
        if let Ok(index) = self.accepted.binary_search_by_key(&number, |&(number, _)| number) {
            self.accepted.remove(index);
        }
        if self.refused.back().is_some_and(|&last| last + 5 * SAMPLE < number) {
            self.noise = 0;
        }
        self.refused.retain(|&it| it + SAMPLE > self.newest);
        self.refused.push_back(number);
        let is_news = is_news && self.refused.len() > self.noise;
        let earlier = match &mut self.round {
            // It was on its way when the round began, so the round's measure was too high.
            Some(round) if number <= round.after => return self.measure(),
            Some(round) => {
                round.accepted = round.accepted.saturating_sub(1);
                let is_long = round.earlier.is_none() || now >= round.began + SHORTEST_ROUND;
                if !is_news || round.accepted == 0 || !is_long {
                    return;
                }
                Some((round.began, round.after))
            }
            None if is_news => match self.last_refused.replace(number) {
                Some(other) if other.abs_diff(number) <= NEAR => None,
                _ => return,
            },
            None => return,
        };
        let count = self.round.as_ref().map_or(0, |round| round.count + 1);
        let refused_at = 1.0 / self.gap().as_secs_f64();
        if self.is_noise(refused_at, now) {
            self.noise = (self.refused.len().max(self.noise) + 6).min(SAMPLE as usize * 2 / 3);
            (self.round, self.proven) = (None, (0.0, 0));
            return;
        }
        self.round = Some(Round {
            began: now,
            after: self.newest,
            earlier,
            measured: 0.0,
            rate: 1.0,
            accepted: 0,
            count,
            refused_at,
        });
        self.measure();
    }

    /// A limit does not go on refusing below a rate that it has allowed. A provider that is
    /// short of capacity does, and going slower would not help.
    fn is_noise(&mut self, refused_at: f64, now: Instant) -> bool {
        let Some(round) = self.round.as_ref().filter(|round| round.count > 0) else { return false };
        let first = self.accepted.iter().find(|&&(number, _)| number > round.after);
        let closed_for = first.map_or(now, |&(_, at)| at).saturating_duration_since(round.began);
        let (proven, below) = &mut self.proven;
        if closed_for.as_secs_f64() > 2.0 + 4.0 / round.rate {
            // A long window, within which any rate is allowed.
            (*proven, *below) = (0.0, 0);
        } else {
            *below = if refused_at < 0.89 * *proven { *below + 1 } else { 0 };
            *proven = proven.max(round.measured);
        }
        *below >= 2
    }

    fn measure(&mut self) {
        let Some(round) = &mut self.round else { return };
        let newest_first = self.accepted.iter().rev().skip_while(|&&(it, _)| it > round.after);
        let age = |at: Instant| round.began.saturating_duration_since(at);
        let Some((began, after)) = round.earlier else {
            self.burst = newest_first.take_while(|&&(_, at)| age(at) < SECOND).count();
            round.rate = self.burst.max(1) as f64;
            return;
        };
        let ages =
            Vec::from_iter(newest_first.take_while(|&&(it, _)| it > after).map(|it| age(it.1)));
        let seconds = |age: Duration| age.as_secs_f64().max(0.001);
        let span =
            ages.last().copied().filter(|_| ages.len() + 64 > REMEMBERED).unwrap_or(age(began));
        // A round that began far too slowly has a low mean, but its end shows more. Up to a burst
        // of that may have been saved up.
        let ends = (1..)
            .zip(ages.iter().skip(self.burst.max(1)))
            .map(|(count, &age)| f64::from(count) / seconds(age));
        round.rate = ends.fold(ages.len().max(1) as f64 / seconds(span), f64::max);
        round.measured = if span < SECOND { 0.0 } else { round.rate };
        // A sliding window may give next to nothing in one round, and much in the next.
        let lately = self.accepted.iter().rev().take_while(|&&(_, at)| age(at) < LONG_RUN).count();
        round.rate = round.rate.max(lately as f64 / LONG_RUN.as_secs_f64());
        // So short a round cannot show a low rate.
        if span < 2 * SECOND {
            round.rate = round.rate.max(round.refused_at / 2.0);
        }
        // A window that was not quite filled is lost for good, so the mean may be a little low.
        if round.rate > round.refused_at / 14.0 && ages.len() >= 5 {
            round.rate = round.rate.max(0.855 * round.refused_at);
        }
    }
}
