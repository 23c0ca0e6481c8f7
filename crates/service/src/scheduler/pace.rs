//! When a model's next request may leave: by the operator's limits, by the provider's headers, and
//! by what the provider has refused.

use std::time::{Duration, Instant};

use config::Pacing;
use providers::{Quota, RateLimits, Tokens};

use super::learned::Learned;

/// A request that leaves this late does not delay the next.
const JITTER: Duration = Duration::from_millis(20);
/// A quota that takes longer to come back is left to the provider's refusal, which names the wait.
const LONGEST_RESET: Duration = Duration::from_secs(120);

/// A request that has left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sent {
    pub(super) at: Instant,
    /// How many requests, and about how many tokens, had left by then, with this one.
    pub(super) number: u64,
    tokens_so_far: u64,
    tokens: u64,
}

/// A quota as the newest answer gave it.
struct Allowance {
    quota: Quota,
    number: u64,
    /// When its request left, and when its answer came.
    sent: Instant,
    heard: Instant,
    /// The count of all that was sent, at which it runs out.
    ceiling: u64,
}

impl Allowance {
    fn ready_at(&self, count: u64, refills: bool) -> Option<Instant> {
        let Quota { limit, remaining, reset } = self.quota;
        let lacking = count.checked_sub(self.ceiling).filter(|&lacking| lacking > 0)?;
        let share = lacking as f64 / limit.saturating_sub(remaining).max(1) as f64;
        let resets = if refills { share.min(8.0) } else { 1.0 };
        Some((self.sent + reset.mul_f64(resets)).min(self.heard + reset))
    }
}

pub(super) struct Pace {
    limits: Pacing,
    learned: Learned,
    next_request: Instant,
    next_tokens: Instant,
    pub(super) requests: u64,
    tokens: u64,
    last_tokens: u64,
    last_output: Option<u64>,
    /// Of requests and of tokens.
    allowances: [Option<Allowance>; 2],
    /// Whether a quota comes back bit by bit, and not all at once. True until a refusal says no.
    refills: bool,
}

fn share_of_a_minute(count: u64, per_minute: Option<u64>) -> Duration {
    per_minute
        .map_or(Duration::ZERO, |limit| Duration::from_secs_f64(60.0 * count as f64 / limit as f64))
}

impl Pace {
    pub(super) fn new(limits: Pacing, now: Instant) -> Self {
        Self {
            limits,
            learned: Learned::default(),
            next_request: now,
            next_tokens: now,
            requests: 0,
            tokens: 0,
            last_tokens: 0,
            last_output: None,
            allowances: [None, None],
            refills: true,
        }
    }

    fn request_gap(&self) -> Duration {
        share_of_a_minute(1, self.limits.requests_per_minute).max(self.learned.gap())
    }

    /// The time between two requests like the last.
    pub(super) fn gap(&self) -> Duration {
        self.request_gap().max(share_of_a_minute(self.last_tokens, self.limits.tokens_per_minute))
    }

    pub(super) fn ready_at(&self) -> Instant {
        let counts = [self.requests + 1, self.tokens + self.last_tokens];
        let quotas = self.allowances.iter().zip(counts);
        let quotas = quotas.filter_map(|(it, count)| it.as_ref()?.ready_at(count, self.refills));
        quotas.fold(self.next_request.max(self.next_tokens), Instant::max)
    }

    /// `idle` is how long no job had been waiting to send.
    pub(super) fn send(&mut self, size: Tokens, idle: Duration, now: Instant) -> Sent {
        let tokens = size.input + self.last_output.unwrap_or(size.output).min(size.output);
        (self.requests, self.tokens) = (self.requests + 1, self.tokens + tokens);
        self.last_tokens = tokens;
        self.learned.sent(self.requests, idle, now);
        let after = |next: Instant, gap: Duration| next.max(now - JITTER.min(gap)) + gap;
        self.next_request = after(self.next_request, self.request_gap());
        self.next_tokens =
            after(self.next_tokens, share_of_a_minute(tokens, self.limits.tokens_per_minute));
        Sent { at: now, number: self.requests, tokens_so_far: self.tokens, tokens }
    }

    /// Puts the tokens that a request really took in the place of its estimate.
    pub(super) fn count(&mut self, sent: Sent, used: Tokens, now: Instant) {
        let time = |tokens| share_of_a_minute(tokens, self.limits.tokens_per_minute);
        let next = self.next_tokens + time(used.input + used.output);
        self.next_tokens = next.checked_sub(time(sent.tokens)).unwrap_or(next);
        self.next_tokens = self.next_tokens.min(now + LONGEST_RESET);
        self.last_output = Some(used.output).filter(|&output| output > 0).or(self.last_output);
    }

    pub(super) fn hear(&mut self, sent: Sent, limits: RateLimits, now: Instant) {
        let news = [(limits.requests, sent.number), (limits.tokens, sent.tokens_so_far)];
        for (known, (quota, count)) in self.allowances.iter_mut().zip(news) {
            if known.as_ref().is_none_or(|known| known.number < sent.number) {
                *known =
                    quota.filter(|quota| quota.reset <= LONGEST_RESET).map(|quota| Allowance {
                        quota,
                        number: sent.number,
                        sent: sent.at,
                        heard: now,
                        ceiling: count.saturating_add(quota.remaining),
                    });
            }
        }
    }

    /// Comes before [`Pace::hear`]. `is_news` is false for a job that may be at fault.
    pub(super) fn rate_limited(&mut self, sent: Sent, is_news: bool, now: Instant) {
        let known = self.allowances.iter().zip([sent.number, sent.tokens_so_far]);
        let mut known = known.filter_map(|(it, count)| Some((it.as_ref()?, count)));
        if known.any(|(it, count)| count > it.ceiling && it.heard < sent.at) {
            self.refills = false;
        }
        self.learned.refused(sent.number, is_news, now);
        self.next_request = self.next_request.max(now + self.learned.gap() / 3);
    }

    /// The refusals were one job's own doing.
    pub(super) fn forget_refusals(&mut self, now: Instant) {
        self.learned = Learned::default();
        self.next_request = self.next_request.min(now + self.request_gap());
    }
}
