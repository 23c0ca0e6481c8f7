//! Money, in whole micro-USD.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MICRO: u64 = 1_000_000;

/// An amount of money. Sums stop at [`MicroUsd::MAX`] instead of wrapping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MicroUsd(pub u64);

impl MicroUsd {
    pub const ZERO: Self = Self(0);
    /// A billion USD: beyond any bill, yet exact as a float and far from a 64-bit overflow.
    pub const MAX: Self = Self(1_000_000_000 * MICRO);

    /// Rounds up. `None` for what is negative, not finite or above [`MicroUsd::MAX`].
    pub fn from_usd(usd: f64) -> Option<Self> {
        // A float's error is removed first, or 0.07 would become 70,001.
        let micro = ((usd * 1e9).round() / 1e3).ceil();
        (usd >= 0.0 && micro <= Self::MAX.0 as f64).then_some(Self(micro as u64))
    }

    /// Undoes [`MicroUsd::usd`].
    pub fn nearest(usd: f64) -> Self {
        Self((usd * MICRO as f64).round() as u64)
    }

    pub fn usd(self) -> f64 {
        self.0 as f64 / MICRO as f64
    }
}

impl std::ops::Add for MicroUsd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0)).min(Self::MAX)
    }
}

impl fmt::Display for MicroUsd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}.{:06}", self.0 / MICRO, self.0 % MICRO)
    }
}

impl FromStr for MicroUsd {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let usd = text.trim().trim_start_matches('$').parse().ok();
        usd.and_then(Self::from_usd).ok_or("expected an amount of USD, such as 0.50")
    }
}

/// What a million tokens cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: MicroUsd,
    pub output: MicroUsd,
}

/// The price of a whole request that has more input tokens than `above`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tier {
    pub above: u64,
    pub price: Price,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_amounts_are_exact_and_finer_ones_round_up() {
        for (text, micro) in [("0.07", 70_000), ("$5", 5_000_000), ("0.0000001", 1), ("0", 0)] {
            assert_eq!(text.parse(), Ok(MicroUsd(micro)), "{text}");
        }
        for text in ["-1", "nan", "inf", "1,50", "1e30", ""] {
            assert!(text.parse::<MicroUsd>().is_err(), "{text}");
        }
    }
}
