//! Handing one job to the fleet, and waiting for its result.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use base64::Engine as _;
use config::Config;
use engine::{BASE64, Content, Engine, Scope, Stop, interrupted, lock};
use ipc::job::{Code, Done, JobError, JobResult, Outcome, Usage};
use ipc::nats::{Operation, Stream};
use serde_json::json;

use super::Settings;
use super::job::{self, FleetJob, Place};
use super::parcel::{Hand, Parcel};
use super::pieces::{PIECE, PULSE};
use super::watch::Watch;
use super::work::over_the_limit;
use crate::job::digest;
use crate::sources::nats::store::{NO_STREAM, Published, Store};

/// In bytes. A smaller content travels in its job.
const INLINE: usize = 64 << 10;
/// So many jobs are with the fleet at once, or `--jobs` if that is more.
const JOBS_AT_ONCE: usize = 256;
const BYTES_AT_ONCE: u64 = 256 << 20;
const TICK: Duration = Duration::from_millis(100);
/// How often a job that waits looks for its result itself, and whether it has been lost.
const BETWEEN_CHECKS: Duration = Duration::from_secs(10);
/// How long NATS may refuse one step of a job, as while it has no leader or no room.
const LONGEST_REFUSAL: Duration = Duration::from_secs(120);

pub(crate) struct Submitter<'a> {
    store: Store<'a>,
    capability: &'a str,
    settings: &'a Settings,
    /// Stands for all that the batch's jobs share.
    question: String,
    is_fresh: bool,
    max_file: u64,
    stop: &'a Stop,
    hand: Hand,
    watch: Watch,
    has_file_stream: OnceLock<Result<(), JobError>>,
    /// The jobs that this command has had answered. Another row with the same content shows no cost.
    answered: Mutex<HashSet<String>>,
    given_up: OnceLock<JobError>,
}

/// A job that has a place in the submitter's hand.
pub(crate) struct Ticket {
    parcel: Arc<Parcel>,
    scope: Scope,
    is_submitted: Cell<bool>,
}

impl<'a> Submitter<'a> {
    /// With `fresh`, no earlier result counts.
    pub(crate) fn new(
        (config, engine): (&'a Config, &'a Engine),
        (source, capability, settings): (&'a str, &'a str, &'a Settings),
        fresh: bool,
        stop: &'a Stop,
    ) -> std::io::Result<Self> {
        let config::Source { limits, nats, .. } = &config.sources[source];
        let model = engine.capability(capability).and_then(|it| Some(it.question_key()?.0));
        let question = json!([capability, settings.bearing_on_results(), model]).to_string();
        let bytes = BYTES_AT_ONCE.min(engine.supervisor.room.memory / 4) as usize;
        Ok(Self {
            // Never set, since files are also removed after a stop.
            store: Store::new(source, &engine.keep, Stop::new()?, false),
            capability,
            settings,
            question: digest(question.as_bytes()),
            is_fresh: fresh,
            max_file: limits.max_file,
            stop,
            hand: Hand::new(JOBS_AT_ONCE.max(config.concurrency), bytes),
            watch: Watch::new(nats.as_ref().map(|nats| nats.ack_wait).unwrap_or_default()),
            has_file_stream: OnceLock::new(),
            answered: Mutex::default(),
            given_up: OnceLock::new(),
        })
    }

    /// Must run beside the jobs, until `over`.
    pub(crate) fn follow(&self, over: &Stop) {
        self.watch.follow(&self.store, over);
        if self.has_file_stream.get() == Some(&Ok(())) && self.given_up.get().is_none() {
            self.store.remove_file(PULSE);
        }
    }

    pub(crate) fn waits_for(&self) -> Option<String> {
        self.watch.waits_for(self.store.source)
    }

    /// Why no more jobs were submitted.
    pub(crate) fn given_up(&self) -> Option<JobError> {
        self.given_up.get().cloned()
    }

    /// Waits until there is room for another job.
    pub(crate) fn admit(&self, content: Content, scope: Scope) -> Result<Ticket, JobError> {
        if content.bytes().len() as u64 > self.max_file {
            return Err(over_the_limit(self.max_file));
        }
        let parcel = self.hand.take(content, self.stop).ok_or_else(interrupted)?;
        Ok(Ticket { parcel, scope, is_submitted: Cell::new(false) })
    }

    /// After an error the job may still be with the fleet, and the same command finds its result.
    pub(crate) fn answer(&self, ticket: Ticket) -> Result<(Outcome, Usage), JobError> {
        let outcome = self.attempts(&ticket).map_err(|mut error| {
            if ticket.is_submitted.get() && error.code == Code::Interrupted {
                error.message += "; the job stays with the fleet, and the same command collects it";
            }
            error
        });
        let is_needed = self.stop.is_set() || self.given_up.get().is_some();
        self.hand.give_back(ticket.parcel, |name| {
            if !is_needed {
                self.store.remove_file(name);
            }
        });
        outcome
    }

    /// As on one machine, the newest result counts, and a job that failed in an earlier command is asked
    /// again. So is, once, a job whose worker was lost.
    fn attempts(&self, ticket: &Ticket) -> Result<(Outcome, Usage), JobError> {
        let Ticket { parcel, scope, .. } = ticket;
        let is_text = matches!(parcel.content, Content::Text(_));
        let job = json!([self.question, parcel.sha256, is_text, scope.pages]).to_string();
        let mut ids = (0..).map(|attempt| job::id(&digest(job.as_bytes()), attempt));
        let mut lost = None::<Usage>;
        loop {
            let (id, newest) = self.first_unused(&mut ids)?;
            if let Some(done) = newest {
                return Ok((Outcome::Ok(done.reused()), lost.unwrap_or_default()));
            }
            let arrivals = self.watch.expect(&id);
            let result = self.attempt(&id, ticket, &arrivals);
            self.watch.forget(&id);
            let JobResult { mut outcome, usage, .. } = result?;
            let is_first = lock(&self.answered).insert(id);
            let usage = if is_first { usage } else { Usage::default() };
            match &mut outcome {
                Outcome::Ok(done) => done.notes.reused |= !is_first,
                Outcome::Failed { error } if error.code == Code::ResultErased => continue,
                Outcome::Failed { error } if error.code == Code::Interrupted && lost.is_none() => {
                    lost = Some(usage);
                    continue;
                }
                Outcome::Failed { .. } => {}
            }
            return Ok((outcome, lost.map_or(usage, |lost| sum(lost, usage))));
        }
    }

    /// The first of the ids that has no result, and the result before it if that counts.
    fn first_unused(
        &self,
        ids: &mut impl Iterator<Item = String>,
    ) -> Result<(String, Option<Done>), JobError> {
        let mut newest = None;
        loop {
            let id = ids.next().expect("the attempts have no end");
            if let Some(message) = self.stored(&id)? {
                let counts = !self.is_fresh || lock(&self.answered).contains(&id);
                newest = counts.then_some(message);
                continue;
            }
            let whole = newest.map(|message| self.insist(|| self.store.whole_result(&message)));
            return Ok(match whole.transpose()?.flatten() {
                Some(JobResult { outcome: Outcome::Ok(done), .. }) => (id, Some(done)),
                _ => (id, None),
            });
        }
    }

    fn attempt(
        &self,
        id: &str,
        ticket: &Ticket,
        arrivals: &Receiver<Vec<u8>>,
    ) -> Result<JobResult, JobError> {
        while !self.watch.fleet().has_shown_life {
            self.go_on(TICK / 4)?;
        }
        // A killed command's job may have ended since the last look.
        let message = match self.stored(id)? {
            Some(message) => message,
            None => self.submit_and_wait(id, ticket, arrivals)?,
        };
        if ticket.parcel.content.bytes().len() > INLINE && !is_shared(ticket) {
            // Its worker has done so, unless that was lost, or had answered before this copy came.
            self.store.remove_file(id);
        }
        let result = self.insist(|| self.store.whole_result(&message))?;
        result.ok_or_else(|| {
            JobError::transient(Code::ResultInvalid, "the fleet's result is damaged")
        })
    }

    fn submit_and_wait(
        &self,
        id: &str,
        ticket: &Ticket,
        arrivals: &Receiver<Vec<u8>>,
    ) -> Result<Vec<u8>, JobError> {
        self.submit(id, ticket)?;
        ticket.is_submitted.set(true);
        let (mut submitted, mut checked) = (Instant::now(), Instant::now());
        loop {
            let arrival = arrivals.recv_timeout(4 * TICK);
            if let Ok(message) = arrival {
                return Ok(message);
            }
            // Another row with the same content has had the result, and nobody sends it here any more.
            let is_cut_off = arrival == Err(std::sync::mpsc::RecvTimeoutError::Disconnected);
            self.go_on(if is_cut_off { TICK } else { Duration::ZERO })?;
            if is_cut_off || checked.elapsed() >= BETWEEN_CHECKS {
                let is_lost = self.watch.fleet().was_empty.is_some_and(|when| when > submitted);
                if let Some(message) = self.stored(id)? {
                    return Ok(message);
                } else if is_lost {
                    self.submit(id, ticket)?;
                    submitted = Instant::now();
                }
                checked = Instant::now();
            }
        }
    }

    fn stored(&self, id: &str) -> Result<Option<Vec<u8>>, JobError> {
        let found = self.insist(|| self.store.get(Operation::ReadResult { id: id.into() }))?;
        Ok(found.map(|message| message.body))
    }

    fn submit(&self, id: &str, ticket: &Ticket) -> Result<(), JobError> {
        self.has_file_stream.get_or_init(|| self.check_file_stream()).clone()?;
        let job = FleetJob {
            id: id.into(),
            capability: self.capability.into(),
            settings: self.settings.clone(),
            scope: ticket.scope.clone(),
            is_fresh: self.is_fresh,
            is_text: matches!(ticket.parcel.content, Content::Text(_)),
            content: self.place(id, ticket)?,
        };
        let message = json!(job).to_string();
        match self.insist(|| self.store.store(Operation::Submit, message.as_bytes()))? {
            Published::Stored => Ok(()),
            Published::TooLarge => Err(JobError::permanent(
                Code::ContentTooLarge,
                "the job with its question is larger than NATS's max_payload, or than the source's limits.max_content allows",
            )),
        }
    }

    /// The workers make it. Whoever may make a stream could have it copy the ledger.
    fn check_file_stream(&self) -> Result<(), JobError> {
        let describe = || self.store.ask(Operation::Describe(Stream::Files), &[], &[NO_STREAM]);
        if self.insist(describe)?.is_some() {
            return Ok(());
        }
        let message = "the workers have made no stream for files; upgrade them, and let their account have four streams";
        Err(self.given_up.get_or_init(|| JobError::transient(Code::Interrupted, message)).clone())
    }

    /// Puts a large content into the stream of files.
    fn place(&self, id: &str, ticket: &Ticket) -> Result<Place, JobError> {
        let Parcel { content, sha256, shared_file } = &*ticket.parcel;
        let (bytes, is_shared) = (content.bytes(), is_shared(ticket));
        if bytes.len() <= INLINE {
            return Ok(Place::Base64(BASE64.encode(bytes)));
        }
        let name = if is_shared {
            digest([&*self.question, sha256].concat().as_bytes())
        } else {
            id.into()
        };
        let mut shared_file = is_shared.then(|| lock(shared_file));
        if shared_file.as_ref().is_none_or(|stored| stored.is_none()) {
            for (number, piece) in bytes.chunks(PIECE).enumerate() {
                self.insist(|| self.store.put_piece(&name, number, piece))?;
            }
        }
        if let Some(stored) = &mut shared_file {
            **stored = Some(name.clone());
        }
        Ok(Place::File { name, size: bytes.len(), sha256: sha256.clone(), is_shared })
    }

    /// Waits, and fails at the stop or once the fleet is given up.
    fn go_on(&self, wait: Duration) -> Result<(), JobError> {
        if !self.stop.sleep(wait) {
            return Err(interrupted());
        } else if let Err(error) = self.watch.check(self.store.source) {
            self.given_up.get_or_init(|| error);
        }
        self.given_up().map_or(Ok(()), Err)
    }

    /// Tries a step until NATS takes it.
    fn insist<T>(&self, step: impl Fn() -> Result<T, String>) -> Result<T, JobError> {
        let (started, mut wait) = (Instant::now(), Duration::ZERO);
        loop {
            self.go_on(wait)?;
            let cause = match step() {
                Ok(outcome) => return Ok(outcome),
                Err(cause) => cause,
            };
            if started.elapsed() > LONGEST_REFUSAL {
                let message =
                    format!("the NATS server of sources.{} refuses: {cause}", self.store.source);
                self.given_up.get_or_init(|| JobError::transient(Code::Interrupted, message));
            }
            wait = (2 * wait).clamp(TICK, 20 * TICK);
        }
    }
}

/// Whether the jobs of other pages may need the same file.
fn is_shared(ticket: &Ticket) -> bool {
    ticket.scope.pages.is_some()
}

fn sum(one: Usage, other: Usage) -> Usage {
    Usage {
        input_tokens: one.input_tokens + other.input_tokens,
        output_tokens: one.output_tokens + other.output_tokens,
        usd: (config::MicroUsd::nearest(one.usd + other.usd)).usd(),
        unconfirmed: one.unconfirmed || other.unconfirmed,
    }
}
