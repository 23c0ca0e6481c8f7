//! The result of a job that `--fleet` has submitted. A small one is its line, as any job's is. A large
//! one, or one with what the review page shows, is a list of pieces that lie beside it in the stream.

use std::sync::Arc;

use engine::exhibits::is_sound;
use ipc::job::{Done, JobResult, Outcome};
use ipc::nats::Operation;
use ipc::review::Exhibits;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::pieces::PIECE;
use crate::job::digest;
use crate::sources::nats::store::{Published, Store};

/// A result of so many pieces would take 256 MiB.
const MOST_PIECES: usize = 1024;

/// What goes with a result to the review page alone.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::sources::nats) struct Enclosure {
    exhibits: Option<Exhibits>,
    /// For each entry of `review`.
    causes: Vec<Option<String>>,
}

#[derive(Deserialize)]
struct InPieces {
    pieces: usize,
    sha256: String,
}

impl Enclosure {
    pub(super) fn of(done: &Done) -> Option<Self> {
        let causes = Vec::from_iter(done.notes.review.iter().map(|doubt| doubt.cause.clone()));
        let exhibits = done.exhibits.as_deref().cloned();
        (exhibits.is_some() || causes.iter().any(Option::is_some))
            .then_some(Self { exhibits, causes })
    }

    fn add_to(self, done: &mut Done) {
        for (doubt, cause) in done.notes.review.iter_mut().zip(self.causes) {
            doubt.cause = cause;
        }
        done.exhibits = self.exhibits.map(|mut exhibits| {
            exhibits.crops = exhibits.crops.into_iter().map(|crop| crop.filter(is_sound)).collect();
            exhibits.pages.retain(is_sound);
            Arc::new(exhibits)
        });
    }
}

/// Pieces are named for their content, so those of two workers never mix.
fn piece_id(sha256: &str, number: usize) -> String {
    format!("piece-{sha256}-{number}")
}

impl Store<'_> {
    pub(in crate::sources::nats) fn publish_for_submitter(
        &self,
        id: &str,
        line: &str,
        enclosure: Option<&Enclosure>,
    ) -> Result<Published, String> {
        if enclosure.is_none() && line.len() <= PIECE {
            return self.publish(id, line.as_bytes());
        }
        let whole = format!("{line}\n{}", json!(enclosure));
        let (sha256, pieces) = (digest(whole.as_bytes()), whole.as_bytes().chunks(PIECE));
        let list = json!({"id": id, "pieces": pieces.len(), "sha256": sha256});
        if pieces.len() > MOST_PIECES {
            return Ok(Published::TooLarge);
        }
        for (number, piece) in pieces.enumerate() {
            if let Published::TooLarge = self.publish(&piece_id(&sha256, number), piece)? {
                return Ok(Published::TooLarge);
            }
        }
        self.publish(id, list.to_string().as_bytes())
    }

    /// What a result's message stands for. `None` if that is damaged, or a piece has expired.
    pub(super) fn whole_result(&self, message: &[u8]) -> Result<Option<JobResult>, String> {
        let Ok(InPieces { pieces, sha256 }) = untrusted::json::read(message) else {
            return Ok(untrusted::json::read(message).ok());
        };
        let mut whole = Vec::new();
        for number in 0..pieces.min(MOST_PIECES) {
            let id = piece_id(&sha256, number);
            let Some(piece) = self.get(Operation::ReadResult { id })? else { return Ok(None) };
            whole.extend(piece.body);
        }
        let read = || {
            let (line, enclosure) = str::from_utf8(&whole).ok()?.split_once('\n')?;
            let mut result: JobResult = untrusted::json::read(line.as_bytes()).ok()?;
            let enclosure: Option<Enclosure> = serde_json::from_str(enclosure).ok()?;
            if let (Some(enclosure), Outcome::Ok(done)) = (enclosure, &mut result.outcome) {
                enclosure.add_to(done);
            }
            Some(result)
        };
        Ok(read().filter(|_| digest(&whole) == sha256))
    }
}
