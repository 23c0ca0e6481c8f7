//! From an operation to a NATS request. Every subject and every stream's settings come from the table.

use std::fmt::Display;
use std::time::Duration;

use ipc::job::is_source_id;
use ipc::nats::{Acknowledgement, Key, Operation, Piece, Receipt, Stream};
use serde_json::{Value, json};

use crate::table::Nats;

const CONSUMER: &str = "workers";
/// In bytes. Past it the source is refused, and the store keeps room for claims and results.
const MOST_WAITING: u64 = 256 << 20;
/// How much longer than its result a claim lasts. Until then, a job that is sent again does not run.
const CLAIM_MARGIN: Duration = Duration::from_secs(30 * 24 * 3600);
/// A file waits for its worker for `retention`, and at least this long.
const LEAST_FILE_AGE: Duration = Duration::from_secs(24 * 3600);

/// The headers of a compare-and-set. With `once`, the stream takes any second write over the same
/// revision for a duplicate.
pub(super) fn expecting(revision: u64, once: bool) -> String {
    let id =
        if once && revision > 0 { format!("Nats-Msg-Id: {revision}\r\n") } else { String::new() };
    format!("NATS/1.0\r\nNats-Expected-Last-Subject-Sequence: {revision}\r\n{id}\r\n")
}

#[derive(Debug, PartialEq)]
pub(super) struct Request {
    /// For the log. The subject may hold the ledger's salt.
    pub(super) name: &'static str,
    pub(super) subject: String,
    /// What the subject's last revision must be.
    pub(super) revision: Option<u64>,
    /// Replaces the caller's.
    pub(super) body: Option<String>,
}

impl Nats {
    fn stream(&self, stream: Stream) -> String {
        let kind = ["JOBS", "RESULTS", "LEDGER", "FILES"][stream as usize];
        format!("{}_{kind}", self.subject.replace('.', "_"))
    }

    fn entry(&self, Key { salt, kind, name }: &Key) -> Option<String> {
        let is_plain = [salt, kind, name].into_iter().all(|part| is_source_id(part));
        is_plain.then(|| format!("{}.ledger.{salt}.{kind}.{name}", self.subject))
    }

    /// A submitter may be a source, which must not listen where the workers are answered.
    pub(super) fn inbox(&self) -> &'static str {
        if self.is_submitter { "_INBOX" } else { "_SANDCASTLE" }
    }

    fn result(&self, id: &str) -> Option<String> {
        is_source_id(id).then(|| format!("{}.results.{id}", self.subject))
    }

    fn file(&self, name: &str, piece: impl Display) -> Option<String> {
        is_source_id(name).then(|| format!("{}.files.{name}.{piece}", self.subject))
    }

    /// A client may have the server's answer sent to any subject of its account. So the ledger's
    /// subjects cannot be guessed, and nothing but a source's own files can be purged or deleted.
    fn settings(&self, stream: Stream, salt: &str) -> String {
        let subject = &self.subject;
        let mut settings = match stream {
            Stream::Jobs => {
                json!({"subjects": [format!("{subject}.jobs")], "retention": "workqueue", "max_msg_size": self.max_job,
                    "max_bytes": MOST_WAITING, "discard": "new"})
            }
            Stream::Results => {
                json!({"subjects": [format!("{subject}.results.*")], "max_age": self.retention.as_nanos() as u64})
            }
            Stream::Ledger => {
                json!({"subjects": [format!("{subject}.ledger.{salt}.>")], "max_msgs_per_subject": 1,
                    "max_age": (self.retention + CLAIM_MARGIN).as_nanos() as u64})
            }
            Stream::Files => {
                json!({"subjects": [format!("{subject}.files.*.*")], "max_msgs_per_subject": 1,
                    "max_age": self.retention.max(LEAST_FILE_AGE).as_nanos() as u64})
            }
        };
        settings["name"] = self.stream(stream).into();
        settings["storage"] = "file".into();
        settings["num_replicas"] = self.replicas.into();
        settings["deny_purge"] = (stream != Stream::Files).into();
        settings["deny_delete"] = true.into();
        settings.to_string()
    }

    /// `None` for what would leave this source's subjects. `salt` is for a ledger that is made now.
    pub(super) fn request(&self, operation: &Operation, salt: &str) -> Option<Request> {
        let jobs = self.stream(Stream::Jobs);
        let ask = |name, subject: String, body: String| Request {
            name,
            subject,
            revision: None,
            body: Some(body),
        };
        let api = |name, path: String, body| ask(name, format!("$JS.API.{path}"), body);
        let store = |name, subject, revision| Request { name, subject, revision, body: None };
        let get = |name, stream, which: Value| {
            api(name, format!("STREAM.MSG.GET.{}", self.stream(stream)), which.to_string())
        };
        Some(match operation {
            Operation::Describe(it) => {
                api("describe", format!("STREAM.INFO.{}", self.stream(*it)), String::new())
            }
            Operation::Create(it) => api(
                "create",
                format!("STREAM.CREATE.{}", self.stream(*it)),
                self.settings(*it, salt),
            ),
            Operation::Consume => {
                let config = json!({
                    "durable_name": CONSUMER, "ack_policy": "explicit", "deliver_policy": "all",
                    "ack_wait": self.ack_wait.as_nanos() as u64, "max_ack_pending": 65_536,
                });
                let body = json!({"stream_name": jobs, "config": config}).to_string();
                api("consume", format!("CONSUMER.DURABLE.CREATE.{jobs}.{CONSUMER}"), body)
            }
            Operation::Fetch { .. } => {
                api("fetch", format!("CONSUMER.MSG.NEXT.{jobs}.{CONSUMER}"), String::new())
            }
            Operation::Acknowledge { subject, how } => {
                Receipt::read(subject).filter(|it| it.stream == jobs && it.consumer == CONSUMER)?;
                let word = match how {
                    Acknowledgement::Done => "+ACK".into(),
                    Acknowledgement::StillWorking => "+WPI".into(),
                    Acknowledgement::OfferLater => {
                        format!("-NAK {}", json!({"delay": self.ack_wait.as_nanos() as u64}))
                    }
                    Acknowledgement::NeverAgain => "+TERM".into(),
                };
                ask("acknowledge", subject.clone(), word)
            }
            Operation::Read { key } => {
                get("read", Stream::Ledger, json!({"last_by_subj": self.entry(key)?}))
            }
            Operation::Write { key, revision } => store("write", self.entry(key)?, Some(*revision)),
            Operation::Publish { id } => store("publish", self.result(id)?, Some(0)),
            Operation::Submit if self.is_submitter => {
                store("submit", format!("{}.jobs", self.subject), None)
            }
            Operation::Submit => return None,
            Operation::DescribeWorkers => {
                api("describe", format!("CONSUMER.INFO.{jobs}.{CONSUMER}"), String::new())
            }
            Operation::ReadResult { id } => {
                get("collect", Stream::Results, json!({"last_by_subj": self.result(id)?}))
            }
            Operation::NextResult { sequence } => {
                let all = format!("{}.results.*", self.subject);
                get("collect", Stream::Results, json!({"seq": sequence, "next_by_subj": all}))
            }
            Operation::PutPiece(Piece { file, number }) => {
                store("put", self.file(file, number)?, None)
            }
            Operation::GetPiece(Piece { file, number }) => {
                get("get", Stream::Files, json!({"last_by_subj": self.file(file, number)?}))
            }
            Operation::RemoveFile { name } => {
                let body = json!({"filter": self.file(name, '*')?}).to_string();
                api("remove", format!("STREAM.PURGE.{}", self.stream(Stream::Files)), body)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promises S5 and M2.
    #[test]
    fn nothing_that_the_core_names_leaves_its_sources_subjects() {
        let (ack_wait, retention) = (Duration::ZERO, Duration::ZERO);
        let nats = Nats {
            subject: "s.a".into(),
            user: None,
            replicas: 1,
            ack_wait,
            retention,
            max_job: 1,
            spares: Vec::new(),
            is_submitter: false,
        };
        let subject = |operation| nats.request(&operation, "").map(|request| request.subject);
        let publish = |id: &str| subject(Operation::Publish { id: id.into() });
        let acknowledge = |to: &str| {
            subject(Operation::Acknowledge { subject: to.into(), how: Acknowledgement::Done })
        };
        let write = |name: &str| {
            subject(Operation::Write {
                key: Key { salt: "0f".into(), kind: "claim".into(), name: name.into() },
                revision: 0,
            })
        };
        assert_eq!(publish("t-1").unwrap(), "s.a.results.t-1");
        assert_eq!(write("t-1").unwrap(), "s.a.ledger.0f.claim.t-1");
        for (start, is_its_own) in [
            ("$JS.ACK.s_a_JOBS.workers", true),
            ("$JS.ACK._.hash.s_a_JOBS.workers", true),
            ("$JS.ACK.s_b_JOBS.workers", false),
            ("$JS.ACK.s_a_JOBS.others", false),
            ("$JS.ACK.s_a_JOBS.workers.s_b_JOBS.workers", false),
            ("$JS.API.s_a_JOBS.workers", false),
        ] {
            assert_eq!(acknowledge(&format!("{start}.1.2.3.4.5")).is_some(), is_its_own, "{start}");
        }
        for hostile in ["", "*", ">", "a b", "a\r\nPUB b 0"] {
            let acknowledged =
                acknowledge(&format!("$JS.ACK.{hostile}.hash.s_a_JOBS.workers.1.2.3.4.5"));
            let piece = Piece { file: hostile.into(), number: 0 };
            let of_files = [
                Operation::PutPiece(piece.clone()),
                Operation::GetPiece(piece),
                Operation::RemoveFile { name: hostile.into() },
                Operation::ReadResult { id: hostile.into() },
            ];
            assert_eq!(of_files.map(subject), [None, None, None, None], "{hostile:?}");
            assert_eq!(
                [publish(hostile), write(hostile), acknowledged],
                [None, None, None],
                "{hostile:?}"
            );
        }
    }
}
