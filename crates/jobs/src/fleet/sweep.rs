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
    pub(super) fn sweep(&self, book: &Book<'_>) -> Result<(), String> {
        for open in book.due_for_a_sweep() {
            let [_, id, source] = Vec::from_iter(open.splitn(3, ' '))[..] else { continue };
            let Some(ledger) = self.ledgers.iter().find(|it| it.source == source) else { continue };
            let Some((claim, _)) = ledger.read::<Claim>(KIND, id)? else { continue };
            if token(source, id, &claim) != open {
                // Only a job that has not asked is taken over.
                book.settle(&open, Some(MicroUsd::ZERO))?;
            } else if claim.state == State::Done {
                book.settle(&open, None)?;
            }
        }
        Ok(())
    }
}
