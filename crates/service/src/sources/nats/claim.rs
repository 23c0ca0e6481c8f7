//! A job's entry in the ledger, and what a worker does on finding one. No I/O happens here.

use serde::{Deserialize, Serialize};

pub(super) const KIND: &str = "claim";
const MOST_STARTS: u32 = 3;
/// After this many seconds, a claim whose own message has not come back yields to another message.
const ABANDONED: i64 = 3600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    /// Of the capability and the content.
    pub(super) sha256: String,
    /// Random, and new at each start.
    pub(super) holder: u64,
    pub(super) starts: u32,
    /// The message that it was started for, how often that had been delivered, and when.
    pub(super) sequence: u64,
    pub(super) deliveries: u64,
    pub(super) since: i64,
    pub(super) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Running,
    /// Requests with this worst case together, in micro-USD, may have left.
    Asked(u64),
    /// Its result is stored.
    Done,
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    /// The id is known, with other content.
    Refuse,
    /// Another worker may still be on it.
    Wait,
    TakeOver,
    /// It must not run again, for this reason.
    Interrupt(&'static str),
    Acknowledge,
}

impl Claim {
    /// `offered` is the claim that this worker would have made, had there been none.
    pub(super) fn next_step(&self, offered: &Self) -> Step {
        let is_its_message = self.sequence == offered.sequence;
        match self.state {
            _ if self.sha256 != offered.sha256 => Step::Refuse,
            State::Done => Step::Acknowledge,
            _ if !is_its_message && offered.since < self.since + ABANDONED => Step::Wait,
            // After an outage of NATS, the holder gets one more wait to store what it paid for.
            State::Asked(_) if is_its_message && offered.deliveries < self.deliveries + 2 => {
                Step::Wait
            }
            State::Asked(_) => Step::Interrupt(
                "a worker was lost after the request may have left, so it is not sent again",
            ),
            State::Running if self.starts >= MOST_STARTS => {
                Step::Interrupt("a worker was lost during each of this job's three starts")
            }
            State::Running => Step::TakeOver,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promises O4, M4 and S5.
    #[test]
    fn only_a_job_that_never_asked_is_ever_taken_over() {
        let claim = |state, starts| Claim {
            sha256: "a".into(),
            holder: 1,
            starts,
            sequence: 7,
            deliveries: 1,
            since: 0,
            state,
        };
        let step = |found: Claim, sequence, deliveries, since| match found.next_step(&Claim {
            sequence,
            deliveries,
            since,
            ..claim(State::Running, 1)
        }) {
            Step::Interrupt(_) => Step::Interrupt(""),
            other => other,
        };
        for (state, starts, sequence, deliveries, since, expected) in [
            (State::Running, 2, 7, 2, 0, Step::TakeOver),
            (State::Running, 3, 7, 2, 0, Step::Interrupt("")),
            (State::Running, 1, 8, 9, 0, Step::Wait),
            (State::Running, 1, 8, 1, ABANDONED, Step::TakeOver),
            (State::Asked(1), 1, 7, 2, 0, Step::Wait),
            (State::Asked(1), 1, 7, 3, 0, Step::Interrupt("")),
            (State::Asked(1), 1, 8, 1, ABANDONED, Step::Interrupt("")),
            (State::Done, 1, 8, 1, 0, Step::Acknowledge),
        ] {
            assert_eq!(
                step(claim(state, starts), sequence, deliveries, since),
                expected,
                "{state:?}"
            );
        }
        assert_eq!(
            step(Claim { sha256: "b".into(), ..claim(State::Done, 1) }, 8, 1, 0),
            Step::Refuse
        );
    }
}
