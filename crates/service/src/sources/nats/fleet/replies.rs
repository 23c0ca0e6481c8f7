//! The checked replies to the jobs of `--fleet`, in the stream of results. So whichever worker gets the
//! same question again, under other options or after another part has failed, does not pay for it.

use engine::memory::{Answer, IsCurrent, Key};
use ipc::nats::Operation;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::job::digest;
use crate::reuse::SharedReplies;
use crate::sources::nats::Member;

#[derive(Deserialize)]
struct Stored {
    reply: Value,
    author: Option<String>,
}

fn id(key: Key) -> String {
    format!("reply-{}", digest(&key.0))
}

/// While NATS gives no answer, no request can leave either.
impl SharedReplies for Member<'_> {
    fn recall(&self, key: Key, is_current: IsCurrent) -> Option<Value> {
        let message = self.store.get(Operation::ReadResult { id: id(key) }).ok()??;
        let Stored { reply, author } = untrusted::json::read(&message.body).ok()?;
        is_current(author.as_deref()).then_some(reply)
    }

    fn remember(&self, Answer { key, reply, author, .. }: &Answer) {
        let stored = json!({"reply": reply, "author": author}).to_string();
        let _ = self.store.publish(&id(*key), stored.as_bytes());
    }
}
