//! Closes the reservations that nobody is left to settle.
//!
//! A worker that takes a job over gives back what the last one reserved, but it can die first, and
//! the last one can wake and reserve once more. So a reservation names its claim, and whoever has
//! to wait for money checks each against that.

use config::MicroUsd;

use super::Member;
use super::book::Book;
use super::claim::{Claim, KIND, State};

/// The name of a claim's reservation in the books.
pub(super) fn token(source: &str, id: &str, claim: &Claim) -> String {
    format!("{:016x} {id} {source}", claim.holder)
}

impl Member<'_> {
    /// What fails is left for the next sweep.
    pub(super) fn sweep(&self, book: &Book<'_>) {
        let mut stores = self.stores.clone();
        for open in book.due_for_a_sweep() {
            let [_, id, source] = Vec::from_iter(open.splitn(3, ' '))[..] else { continue };
            let Some(store) = stores.iter().find(|it| it.source == source) else { continue };
            let charge = match store.read::<Claim>(KIND, id) {
                // Only a job that has not asked is taken over.
                Ok(Some((claim, _))) if token(source, id, &claim) != open => Some(MicroUsd::ZERO),
                Ok(Some((Claim { state: State::Done, .. }, _))) => None,
                Ok(_) => continue,
                Err(_) => {
                    // Another source's server may be down, and is not waited for twice.
                    stores.retain(|it| it.source != source);
                    continue;
                }
            };
            if book.settle(&open, charge).is_err() {
                return;
            }
        }
    }
}
