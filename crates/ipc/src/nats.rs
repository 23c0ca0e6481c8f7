//! What the core may ask of a NATS source. The keep makes each subject from its own table.

use serde::{Deserialize, Serialize};

/// The answer's body is the server's own, unless said otherwise. Its status is 200, 413 for a
/// message that the server would not take, or 503 where no stream or consumer listens.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Operation {
    Describe(Stream),
    Create(Stream),
    /// Makes or updates the consumer that all workers share.
    Consume,
    /// Waits for at least one job. The body has two lines for each: where to acknowledge it, and its JSON.
    Fetch {
        max: usize,
    },
    Acknowledge {
        subject: String,
        how: Acknowledgement,
    },
    Read {
        key: Key,
    },
    /// Stores the body only if the key's last revision is this one; 0 stands for none.
    Write {
        key: Key,
        revision: u64,
    },
    /// Stores the body as the job's result, unless it has one.
    Publish {
        id: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Jobs,
    Results,
    /// Claims and budgets.
    Ledger,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Acknowledgement {
    Done,
    StillWorking,
    OfferLater,
    NeverAgain,
}

/// An entry of the ledger. Each part has the form of a job's id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    /// The random part of the ledger's subjects.
    pub salt: String,
    pub kind: String,
    pub name: String,
}
