//! Files in the stream `FILES`, and the messages of the stream of results.

use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::nats::{Operation, Piece};
use serde_json::Value;

use crate::sources::nats::store::{NO_MESSAGE, NO_STREAM, Store};

/// In bytes: a quarter of what NATS takes by default.
pub(super) const PIECE: usize = 256 << 10;
/// The file in which each worker that has a submitter's jobs says that it is alive, and what they wait for.
pub(super) const PULSE: &str = "pulse";

pub(super) struct Message {
    pub(super) sequence: u64,
    /// The last part of its subject.
    pub(super) name: String,
    pub(super) body: Vec<u8>,
}

impl Message {
    fn of(found: &Value) -> Option<Self> {
        let message = &found["message"];
        Some(Self {
            sequence: message["seq"].as_u64()?,
            name: message["subject"].as_str()?.rsplit('.').next()?.into(),
            body: BASE64_STANDARD.decode(message["data"].as_str().unwrap_or_default()).ok()?,
        })
    }
}

impl Store<'_> {
    /// `None` if there is no such message.
    pub(super) fn get(&self, operation: Operation) -> Result<Option<Message>, String> {
        let found = self.ask(operation, &[], &[NO_MESSAGE, NO_STREAM])?;
        found
            .map(|found| Message::of(&found).ok_or("JetStream's message is malformed".into()))
            .transpose()
    }

    pub(super) fn put_piece(&self, file: &str, number: usize, bytes: &[u8]) -> Result<(), String> {
        self.ask(Operation::PutPiece(Piece { file: file.into(), number }), bytes, &[]).map(drop)
    }

    pub(super) fn get_piece(&self, file: &str, number: usize) -> Result<Option<Message>, String> {
        self.get(Operation::GetPiece(Piece { file: file.into(), number }))
    }

    /// If that fails, the file goes with the stream's `max_age`.
    pub(in crate::sources::nats) fn remove_file(&self, name: &str) {
        let _ = self.ask(Operation::RemoveFile { name: name.into() }, &[], &[]);
    }
}
