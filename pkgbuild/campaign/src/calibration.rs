//! The check that comes before every number: the validator must tell live chains from near misses.

use recipe::Update;
use serde::Serialize;

use crate::{Examiner, Halt, sha256};

#[derive(Debug, Default, Serialize)]
pub struct Calibration {
    pub passed: bool,
    pub version_hash: String,
    pub live_chains: usize,
    pub near_misses: usize,
    /// Live chains that the validator did not prove.
    pub missed: Vec<String>,
    /// Near misses that it certified.
    pub certified: Vec<String>,
}

/// Proof that this build passed. The runner and the exporter take nothing else.
pub struct Calibrated {
    pub(crate) version_hash: String,
}

impl Calibration {
    /// Runs the suite in the box, on the very path that attempts take.
    pub fn run(examiner: &mut Examiner<'_>) -> Result<Self, Halt> {
        Self::of(|update| Ok(examiner.behavior(update)?.map_err(Halt::Fault)?.is_ok()))
    }

    fn of(mut proves: impl FnMut(&Update) -> Result<bool, Halt>) -> Result<Self, Halt> {
        let mut outcome =
            Self { version_hash: sha256(behavior::VERSION_SOURCES.concat()), ..Self::default() };
        for behavior::calibration::Case { name, live, old, new, files } in
            behavior::calibration::cases()
        {
            let (count, wrong) = match live {
                true => (&mut outcome.live_chains, &mut outcome.missed),
                false => (&mut outcome.near_misses, &mut outcome.certified),
            };
            *count += 1;
            if proves(&Update { old, new, files })? != live {
                wrong.push(name);
            }
        }
        outcome.passed = outcome.missed.is_empty() && outcome.certified.is_empty();
        Ok(outcome)
    }

    pub fn proof(&self) -> Result<Calibrated, Halt> {
        if self.passed {
            return Ok(Calibrated { version_hash: self.version_hash.clone() });
        }
        Err(Halt::Fault(format!(
            "this build's behaviour validator fails calibration, so it gives no numbers: it certifies [{}] and misses [{}]",
            self.certified.join(", "),
            self.missed.join(", ")
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise E4. The control is the validator as it is.
    #[test]
    fn one_certified_near_miss_or_a_validator_that_proves_nothing_fails() {
        let real = |update: &Update| behavior::prove_update(update).is_ok();
        let sound = Calibration::of(|update| Ok(real(update))).unwrap();
        assert!(
            sound.proof().is_ok() && sound.live_chains >= 60 && sound.near_misses >= 60,
            "{sound:?}"
        );

        let near_miss = behavior::calibration::cases().into_iter().find(|case| !case.live).unwrap();
        let unsound = Calibration::of(|update| {
            Ok(real(update)
                || (&update.old, &update.new, &update.files)
                    == (&near_miss.old, &near_miss.new, &near_miss.files))
        })
        .unwrap();
        assert_eq!(unsound.certified, [near_miss.name]);
        assert!(unsound.proof().is_err());
        assert!(Calibration::of(|_| Ok(false)).unwrap().proof().is_err());
    }
}
