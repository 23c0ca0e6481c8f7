//! One source's streams, through the keep.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::keep::{CLAIM_WAIT, Call, SOURCE_TIME};
use ipc::nats::{Acknowledgement, Key, Operation, Receipt, Stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use engine::{Keep, Stop, lock};

/// The version of every entry of the ledger.
const FORMAT: u64 = 1;
const MOST_TRIES: u64 = 64;
/// A book must outlast the day that it counts.
const LEAST_BOOK_AGE: Duration = Duration::from_secs(2 * 24 * 3600);
/// JetStream's own error codes.
pub(super) const NO_CONSUMER: u64 = 10014;
pub(super) const NO_MESSAGE: u64 = 10037;
const TOO_LARGE: u64 = 10054;
const NAME_IN_USE: u64 = 10058;
pub(super) const NO_STREAM: u64 = 10059;
const WRONG_REVISION: u64 = 10071;
/// From 2.11 on, for a write that meets another one which is still being replicated.
const WRONG_REVISION_IN_CLUSTER: u64 = 10164;

/// A message of the stream of jobs.
pub(crate) struct Delivered {
    /// Where it is acknowledged.
    pub(super) subject: String,
    /// Its number in the stream, and how often it has been handed out.
    pub(super) sequence: u64,
    pub(super) deliveries: u64,
    /// When the stream took it.
    stored: SystemTime,
    pub(crate) json: Vec<u8>,
}

pub(super) enum Published {
    /// This message, or an earlier result of the same job.
    Stored,
    TooLarge,
}

pub(super) struct Store<'a> {
    pub(super) source: &'a str,
    keep: &'a dyn Keep,
    stop: Stop,
    has_books: bool,
    /// Known once the streams are. It is forgotten at any failure, since they may be gone.
    salt: Mutex<Option<String>>,
}

/// For the stream's own `max_msg_size`.
fn is_too_large(answer: &[u8]) -> bool {
    untrusted::json::parse(answer).is_ok_and(|it: Value| it["error"]["err_code"] == TOO_LARGE)
}

/// How long a described stream keeps a message.
fn max_age(stream: &Value) -> Duration {
    let nanos = stream["config"]["max_age"].as_u64().filter(|&nanos| nanos > 0);
    nanos.map_or(Duration::MAX, Duration::from_nanos)
}

impl<'a> Store<'a> {
    pub(super) fn new(source: &'a str, keep: &'a dyn Keep, stop: Stop, has_books: bool) -> Self {
        Self { source, keep, stop, has_books, salt: Mutex::default() }
    }

    /// `None` for a message that is too large.
    fn call(
        &self,
        operation: Operation,
        body: &[u8],
        stop: &Stop,
    ) -> Result<Option<Vec<u8>>, String> {
        let call = Call::Nats { source: self.source.into(), operation };
        let answer = self
            .keep
            .call(&call, body, CLAIM_WAIT + SOURCE_TIME, stop)
            .map_err(|it| it.failure.message);
        let outcome = answer.and_then(|answer| match answer.status {
            200 => answer.body.map(Some),
            413 => Ok(None),
            _ => Err("JetStream does not answer; is it turned on for this account?".into()),
        });
        outcome.inspect_err(|_| *lock(&self.salt) = None)
    }

    /// `None` for one of the `expected` errors.
    fn understand(
        &self,
        answer: Option<Vec<u8>>,
        expected: &[u64],
    ) -> Result<Option<Value>, String> {
        let answer = answer.ok_or(
            "a ledger's entry or a file's piece of 256 KiB is larger than the server's max_payload",
        )?;
        let answer: Value =
            untrusted::json::parse(&answer).map_err(|_| "JetStream's answer is not JSON")?;
        match answer.get("error") {
            None => Ok(Some(answer)),
            Some(error)
                if error["err_code"].as_u64().is_some_and(|code| expected.contains(&code)) =>
            {
                Ok(None)
            }
            Some(error) => {
                *lock(&self.salt) = None;
                Err(untrusted::line(&format!(
                    "JetStream says: {}",
                    error["description"].as_str().unwrap_or_default()
                )))
            }
        }
    }

    pub(super) fn ask(
        &self,
        operation: Operation,
        body: &[u8],
        expected: &[u64],
    ) -> Result<Option<Value>, String> {
        self.understand(self.call(operation, body, &self.stop)?, expected)
    }

    /// Makes the stream if it is missing, and describes it. One that exists stays as it is.
    fn ensure(&self, stream: Stream) -> Result<Value, String> {
        if let Some(found) = self.ask(Operation::Describe(stream), &[], &[NO_STREAM])? {
            return Ok(found);
        }
        // Another worker may be making it too.
        self.ask(Operation::Create(stream), &[], &[NAME_IN_USE])?;
        Ok(self.ask(Operation::Describe(stream), &[], &[])?.unwrap_or_default())
    }

    /// Makes whatever a worker needs.
    fn prepare(&self) -> Result<String, String> {
        if let Some(salt) = lock(&self.salt).clone() {
            return Ok(salt);
        }
        let ledger = self.ensure(Stream::Ledger)?;
        if ["deny_purge", "deny_delete"].iter().any(|flag| ledger["config"][flag] != true) {
            return Err(
                "a source could erase the ledger; give its stream deny_purge and deny_delete"
                    .into(),
            );
        }
        // A job that ran again beside its old result would be paid for, and its new result refused.
        if max_age(&ledger) < max_age(&self.ensure(Stream::Results)?) {
            return Err("claims would expire before their results; raise the max_age of the ledger's stream".into());
        } else if self.has_books && max_age(&ledger) < LEAST_BOOK_AGE {
            return Err("the ledger would forget what was spent; give its stream a max_age of 2 days or more".into());
        }
        // Only `--fleet` needs it, and says so if an account has no room for it.
        let _ = self.ensure(Stream::Files);
        self.ensure(Stream::Jobs)?;
        self.ask(Operation::Consume, &[], &[])?;
        let salt = ledger["config"]["subjects"][0]
            .as_str()
            .and_then(|subjects| subjects.rsplit('.').nth(1));
        Ok(lock(&self.salt)
            .insert(salt.ok_or("the ledger's stream was not made by sandcastle")?.into())
            .clone())
    }

    pub(super) fn fetch(&self, max: usize, stop: &Stop) -> Result<Vec<Delivered>, String> {
        self.prepare()?;
        let body = self.call(Operation::Fetch { max }, &[], stop)?.unwrap_or_default();
        let lines = Vec::from_iter(body.split(|&byte| byte == b'\n'));
        let message = |pair: &[&[u8]]| {
            let subject = String::from_utf8_lossy(pair[0]).into_owned();
            let Receipt { deliveries, sequence, stored, .. } = Receipt::read(&subject)?;
            let stored = SystemTime::UNIX_EPOCH + Duration::from_nanos(stored);
            Some(Delivered { deliveries, sequence, stored, json: pair[1].into(), subject })
        };
        lines
            .chunks_exact(2)
            .map(|pair| message(pair).ok_or("a job came without its numbers".into()))
            .collect()
    }

    /// Whether an earlier delivery of this message can have left a claim that has expired since.
    pub(super) fn may_have_forgotten(&self, message: &Delivered) -> Result<bool, String> {
        if message.deliveries == 1 {
            return Ok(false);
        }
        // Asked anew, since an operator may have changed it.
        let ledger = self.ask(Operation::Describe(Stream::Ledger), &[], &[])?.unwrap_or_default();
        // A tenth is left for the difference between the server's clock and this one.
        Ok(message.stored.elapsed().is_ok_and(|age| age >= max_age(&ledger) / 10 * 9))
    }

    pub(super) fn acknowledge(&self, subject: &str, how: Acknowledgement) -> Result<(), String> {
        self.call(Operation::Acknowledge { subject: subject.into(), how }, &[], &self.stop)
            .map(drop)
    }

    /// Before each further try of a compare-and-set. Random waits let one of the rivals win.
    pub(super) fn yield_to_rivals(&self, tries: u64) -> Result<(), String> {
        let wait = Duration::from_micros(RandomState::new().hash_one(tries) % (tries * 1000 + 1));
        if tries < MOST_TRIES && self.stop.sleep(wait) {
            Ok(())
        } else {
            Err("the ledger refuses every write".into())
        }
    }

    fn key(&self, kind: &str, name: &str) -> Result<Key, String> {
        Ok(Key { salt: self.prepare()?, kind: kind.into(), name: name.into() })
    }

    /// An entry and its revision.
    pub(super) fn read<T: DeserializeOwned>(
        &self,
        kind: &str,
        name: &str,
    ) -> Result<Option<(T, u64)>, String> {
        let Some(found) =
            self.ask(Operation::Read { key: self.key(kind, name)? }, &[], &[NO_MESSAGE])?
        else {
            return Ok(None);
        };
        let entry = || {
            let bytes = BASE64_STANDARD.decode(found["message"]["data"].as_str()?).ok()?;
            let entry = untrusted::json::parse(&bytes).ok().filter(|it| it["format"] == FORMAT)?;
            Some((serde_json::from_value(entry).ok()?, found["message"]["seq"].as_u64()?))
        };
        entry().map(Some).ok_or_else(|| {
            format!("the ledger's {kind} {name} is damaged, or from a newer sandcastle")
        })
    }

    /// The new revision, or `None` if the entry's was another.
    pub(super) fn write(
        &self,
        kind: &str,
        name: &str,
        entry: &impl Serialize,
        revision: u64,
    ) -> Result<Option<u64>, String> {
        let mut entry = serde_json::json!(entry);
        entry["format"] = FORMAT.into();
        let operation = Operation::Write { key: self.key(kind, name)?, revision };
        let stored = self.ask(
            operation,
            entry.to_string().as_bytes(),
            &[WRONG_REVISION, WRONG_REVISION_IN_CLUSTER],
        )?;
        // This is how a 2.9 cluster refuses the second of two writes over one revision.
        let stored = stored.filter(|it| it["duplicate"] != true);
        stored.map(|it| it["seq"].as_u64().ok_or("JetStream stored nothing".into())).transpose()
    }

    pub(super) fn publish(&self, id: &str, result: &[u8]) -> Result<Published, String> {
        self.prepare()?;
        self.store(Operation::Publish { id: id.into() }, result)
    }

    pub(super) fn store(&self, operation: Operation, message: &[u8]) -> Result<Published, String> {
        match self.call(operation, message, &self.stop)? {
            None => Ok(Published::TooLarge),
            Some(answer) if is_too_large(&answer) => Ok(Published::TooLarge),
            answer => self.understand(answer, &[WRONG_REVISION]).map(|_| Published::Stored),
        }
    }
}
