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
    /// Stores the body as a job.
    Submit,
    /// How the workers' consumer stands.
    DescribeWorkers,
    ReadResult {
        id: String,
    },
    /// The first result whose number in the stream is at least this.
    NextResult {
        sequence: u64,
    },
    /// Stores the body as a piece of a file, in the place of an earlier one.
    PutPiece(Piece),
    GetPiece(Piece),
    /// Removes all pieces of the file.
    RemoveFile {
        name: String,
    },
}

/// A file's name has the form of a job's id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub file: String,
    pub number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stream {
    Jobs,
    Results,
    /// Claims and budgets.
    Ledger,
    /// The contents that are too large for their jobs' messages.
    Files,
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

/// What the subject at which a job is acknowledged says about its message.
#[derive(Debug, PartialEq, Eq)]
pub struct Receipt<'a> {
    pub stream: &'a str,
    pub consumer: &'a str,
    pub deliveries: u64,
    pub sequence: u64,
    /// When the stream took it, in nanoseconds since 1970.
    pub stored: u64,
}

impl<'a> Receipt<'a> {
    /// The subject has nine tokens or, from NATS 2.14 on, a domain and an account's hash before the
    /// stream, and perhaps more at its end.
    pub fn read(subject: &'a str) -> Option<Self> {
        let tokens = Vec::from_iter(subject.strip_prefix("$JS.ACK.")?.split('.'));
        let is_odd = |c: char| c.is_whitespace() || c.is_control() || "*>".contains(c);
        if subject.len() > 1024 || subject.contains(is_odd) || tokens.contains(&"") {
            return None;
        }
        let ([stream, consumer, deliveries, sequence, _, stored, _]
        | [_, _, stream, consumer, deliveries, sequence, _, stored, _, ..]) = tokens[..]
        else {
            return None;
        };
        let [deliveries, sequence, stored] =
            [deliveries, sequence, stored].map(|it| it.parse().ok());
        Some(Self {
            stream,
            consumer,
            deliveries: deliveries?,
            sequence: sequence?,
            stored: stored?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_a_receipt_give_the_same_numbers() {
        let read =
            Some(Receipt { stream: "S", consumer: "c", deliveries: 1, sequence: 2, stored: 4 });
        for subject in
            ["$JS.ACK.S.c.1.2.3.4.5", "$JS.ACK._.h.S.c.1.2.3.4.5", "$JS.ACK.é.h.S.c.1.2.3.4.5.x"]
        {
            assert_eq!(Receipt::read(subject), read, "{subject}");
        }
        for subject in ["$JS.ACK.S.c.1.2.3.4", "$JS.ACK.S.c.1.2.3.4.5.6", "$JS.ACK.S.c.x.2.3.4.5"] {
            assert_eq!(Receipt::read(subject), None, "{subject}");
        }
    }
}
