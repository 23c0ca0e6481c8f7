//! One question to a model: reserve, send, settle, and try again only what was not billed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use config::MicroUsd;
use inert::Untrusted;
use protocol::job::{Code, JobError};
use protocol::keep::{Call, FailureKind};
use providers::{Fault, Format, Prompt, RejectionKind};
use serde_json::Value;

use crate::keep::{Answer, Keep, NoAnswer};
use crate::meter::{Charge, Meter, worst_case};
use crate::stop::Stop;

/// The waits before the second, third and fourth try, where the provider names none.
const BACK_OFF: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(600), Duration::from_millis(1800)];
/// A longer `retry-after` ends the tries.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// No request has more. A larger count is no usage at all, and must not block a whole day's budget.
const MOST_TOKENS: u64 = 100_000_000;

pub struct Model {
    name: String,
    config: config::Model,
    /// Set once the provider has billed more than the worst case, on which every budget rests.
    paused: AtomicBool,
    /// Never set. It stands in for the real stop while a call is under way.
    patience: Option<Stop>,
}

/// What came of a question.
pub struct Asked {
    pub reply: Result<Value, JobError>,
    /// `None` if nothing was billed.
    pub charge: Option<Charge>,
    pub reasoning: Option<Untrusted>,
    pub retries: u32,
    /// The failure was not billed and was not the question's fault: the model is out of service.
    pub outage: bool,
    /// Of an answer that was not 2xx.
    pub(crate) status: Option<u16>,
    pub(crate) again: Again,
}

#[derive(Clone, Copy)]
pub(crate) enum Again {
    No,
    Soon,
    After(Duration),
}

impl Asked {
    fn failed(error: JobError, charge: Option<Charge>) -> Self {
        Self {
            reply: Err(error),
            charge,
            reasoning: None,
            retries: 0,
            outage: false,
            status: None,
            again: Again::No,
        }
    }

    fn outage(error: JobError, again: Again) -> Self {
        Self { outage: true, again, ..Self::failed(error, None) }
    }
}

pub(crate) fn interrupted() -> JobError {
    JobError::passing(Code::Interrupted, "sandcastle was stopped before the job ended")
}

impl Model {
    pub fn new(name: &str, config: &config::Model) -> Self {
        Self {
            name: name.into(),
            config: config.clone(),
            paused: AtomicBool::new(false),
            patience: None,
        }
    }

    /// A call that has left is paid for, so this model waits for its answer even after a stop.
    pub fn finishing_calls(self) -> std::io::Result<Self> {
        Ok(Self { patience: Some(Stop::new()?), ..self })
    }

    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::SeqCst)
    }

    pub(crate) fn resume(&self) {
        self.paused.store(false, Ordering::SeqCst);
    }

    /// A request's body, and its worst case.
    pub(crate) fn prepare(&self, format: &Format, prompt: &Prompt<'_>) -> (Vec<u8>, MicroUsd) {
        let body = providers::request(&self.config, format, prompt);
        let worst = worst_case(self.config.price, body.len(), prompt.max_output_tokens);
        (body, worst)
    }

    fn pause(&self) {
        self.paused.store(true, Ordering::SeqCst);
        inert::log::event("model_paused", serde_json::json!({"model": self.name}));
    }

    pub fn ask(
        &self,
        keep: &Keep,
        meter: &impl Meter,
        format: &Format,
        prompt: &Prompt<'_>,
        stop: &Stop,
    ) -> Asked {
        let (body, worst) = self.prepare(format, prompt);
        let mut retries = 0;
        loop {
            let asked = Asked { retries, ..self.try_once(keep, meter, format, &body, worst, stop) };
            let wait = match (asked.again, BACK_OFF.get(retries as usize)) {
                (Again::Soon, Some(&wait)) => wait,
                (Again::After(wait), Some(_)) if wait <= LONGEST_WAIT => wait,
                _ => return asked,
            };
            if !stop.sleep(wait) {
                return Asked::failed(interrupted(), None);
            }
            retries += 1;
        }
    }

    fn try_once(
        &self,
        keep: &Keep,
        meter: &impl Meter,
        format: &Format,
        body: &[u8],
        worst: MicroUsd,
        stop: &Stop,
    ) -> Asked {
        let reservation = match meter.reserve(&self.name, worst) {
            Ok(reservation) => reservation,
            Err(error) => return Asked::failed(error, None),
        };
        let stop = self.patience.as_ref().unwrap_or(stop);
        let whole_reservation = Charge { usd: worst, ..Charge::default() };
        // Checked after reserving, since the request that sets it may be the one that was waited for.
        let mut asked = if self.is_paused() {
            let message = format!(
                "the model {} is paused: it billed more than was reserved for a request",
                self.name
            );
            Asked::outage(JobError::passing(Code::ProviderError, message), Again::No)
        } else {
            match keep.call(&Call::Model(self.name.clone()), body, self.config.timeout, stop) {
                // Some providers answer 403 to content that they will not take. Were that an outage, one
                // job could stop all the others.
                Ok(answer) if answer.status == 403 && self.key_works(keep, stop) => {
                    Asked { outage: false, ..self.read(format, answer, whole_reservation) }
                }
                Ok(answer) => self.read(format, answer, whole_reservation),
                Err(silence) if stop.is_set() => {
                    Asked::failed(interrupted(), silence.left.then_some(whole_reservation))
                }
                Err(silence) => self.unanswered(silence, whole_reservation),
            }
        };
        if asked.charge.is_some_and(|charge| charge.usd > worst) {
            self.pause();
        }
        if let Err(error) = meter.settle(reservation, asked.charge) {
            asked = Asked::failed(error, asked.charge);
        }
        asked
    }

    fn key_works(&self, keep: &Keep, stop: &Stop) -> bool {
        let probe = Call::Probe(self.config.destination.clone());
        keep.call(&probe, &[], self.config.timeout, stop).is_ok_and(|answer| answer.status == 200)
    }

    fn unanswered(&self, NoAnswer { failure, left }: NoAnswer, whole_reservation: Charge) -> Asked {
        let message = format!("destinations.{}: {}", self.config.destination, failure.message);
        let error = JobError::passing(Code::ProviderError, &message);
        match failure.kind {
            _ if left => Asked::failed(error, Some(whole_reservation)),
            FailureKind::Refused => {
                Asked::outage(JobError::lasting(Code::EgressRefused, message), Again::No)
            }
            FailureKind::Tls => Asked::outage(error, Again::No),
            FailureKind::Network => Asked::outage(error, Again::Soon),
        }
    }

    fn read(&self, format: &Format, answer: Answer, whole_reservation: Charge) -> Asked {
        let (status, api) = (answer.status, self.config.api);
        let body = match answer.body {
            Err(cause) if (200..300).contains(&status) => {
                return Asked::failed(
                    JobError::passing(Code::ProviderError, cause),
                    Some(whole_reservation),
                );
            }
            body => body.unwrap_or_default(),
        };
        if !(200..300).contains(&status) {
            let rejection = providers::rejection(api, status, answer.retry_after.is_some(), &body);
            let passing = JobError::passing(Code::ProviderError, &rejection.message);
            let billed =
                (!(400..500).contains(&status) && status != 529).then_some(whole_reservation);
            let asked = match rejection.kind {
                RejectionKind::TooLarge => {
                    Asked::failed(JobError::lasting(Code::InputTooLarge, rejection.message), billed)
                }
                RejectionKind::Request | RejectionKind::Redirect => Asked::failed(
                    JobError { retryable: matches!(status, 408 | 409), ..passing },
                    billed,
                ),
                _ if billed.is_some() => Asked::failed(passing, billed),
                RejectionKind::RateLimit | RejectionKind::Overloaded => {
                    Asked::outage(passing, answer.retry_after.map_or(Again::Soon, Again::After))
                }
                _ => Asked::outage(passing, Again::No),
            };
            return Asked { status: Some(status), ..asked };
        }
        let mut reply = providers::reply(api, format, &body);
        if reply.tokens.take_if(|tokens| tokens.input.max(tokens.output) > MOST_TOKENS).is_some() {
            self.pause();
        }
        let priced = |tokens: providers::Tokens| Charge {
            tokens,
            usd: self.config.price.cost(tokens.input, tokens.output),
        };
        Asked {
            reply: reply.value.map_err(|fault| match fault {
                Fault::Truncated => JobError::lasting(
                    Code::ReplyTruncated,
                    "the reply was cut off; raise max_output_tokens",
                ),
                Fault::Refused(message) => JobError::lasting(Code::ReplyRefused, message),
                Fault::Invalid(message) => JobError::passing(Code::ReplyInvalid, message),
                Fault::Provider(message) => JobError::passing(Code::ProviderError, message),
            }),
            charge: Some(reply.tokens.map_or(whole_reservation, priced)),
            reasoning: reply.reasoning,
            retries: 0,
            outage: false,
            status: None,
            again: Again::No,
        }
    }
}
