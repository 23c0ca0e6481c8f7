//! Reserving money before a request leaves, and settling afterwards.

use config::MicroUsd;
use ipc::job::{JobError, Usage};
use providers::Tokens;

/// Whether a request fits a budget. The worst verdict of several budgets is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Now,
    /// It may, once open reservations settle for less.
    Later,
    Never,
}

pub fn fit(budget: MicroUsd, spent: MicroUsd, reserved: MicroUsd, wanted: MicroUsd) -> Fit {
    if wanted == MicroUsd::ZERO || spent + reserved + wanted <= budget {
        Fit::Now
    } else if spent + wanted <= budget {
        Fit::Later
    } else {
        Fit::Never
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Charge {
    pub tokens: Tokens,
    pub usd: MicroUsd,
}

impl Charge {
    /// No answer gave the usage, so this is the reservation.
    pub fn is_unconfirmed(&self) -> bool {
        self.tokens == Tokens::default() && self.usd > MicroUsd::ZERO
    }
}

impl From<Charge> for Usage {
    fn from(charge: Charge) -> Self {
        let Tokens { input: input_tokens, output: output_tokens } = charge.tokens;
        Self {
            input_tokens,
            output_tokens,
            usd: charge.usd.usd(),
            unconfirmed: charge.is_unconfirmed(),
        }
    }
}

/// Proof that a request's worst case is on disk.
pub struct Reservation {
    /// Tells it from the others of its job.
    pub number: i64,
    pub model: String,
    pub amount: MicroUsd,
}

/// Whoever pays for a request. A request is sent only between a reservation and its settlement.
pub trait Ledger {
    /// Returns once the reservation would survive a crash, waiting for room if there may be some.
    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Reservation, JobError>;

    /// `None` for a request that was not billed.
    fn settle(&self, reservation: Reservation, charge: Option<Charge>) -> Result<(), JobError>;
}

impl<L: Ledger> Ledger for &L {
    fn reserve(&self, model: &str, amount: MicroUsd) -> Result<Reservation, JobError> {
        L::reserve(self, model, amount)
    }

    fn settle(&self, reservation: Reservation, charge: Option<Charge>) -> Result<(), JobError> {
        L::settle(self, reservation, charge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise S4.
    #[test]
    fn a_request_fits_only_beside_all_that_is_spent_and_reserved() {
        for (spent, reserved, wanted, expected) in [
            (50, 30, 20, Fit::Now),
            (50, 30, 21, Fit::Later),
            (50, 30, 50, Fit::Later),
            (50, 0, 51, Fit::Never),
            (150, 0, 0, Fit::Now),
        ] {
            assert_eq!(
                fit(MicroUsd(100), MicroUsd(spent), MicroUsd(reserved), MicroUsd(wanted)),
                expected
            );
        }
    }
}
