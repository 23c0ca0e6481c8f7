//! One question to a model: reserve, send, settle, and try again only what was not billed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use config::MicroUsd;
use ipc::job::{Code, JobError};
use ipc::keep::{Call, FailureKind, SECRET_MARK};
use providers::{FaultKind, Format, Prompt, RejectionKind};
use serde_json::Value;
use untrusted::Untrusted;

use crate::keep::{Answer, Keep, NoAnswer};
use crate::meter::{Charge, Meter};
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
    /// The reply as the model wrote it.
    pub text: Untrusted,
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
            text: Untrusted::default(),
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
    JobError::transient(Code::Interrupted, "sandcastle was stopped before the job ended")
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
        let worst = providers::worst_case(&self.config, body.len(), prompt.max_output_tokens);
        (body, worst)
    }

    fn pause(&self) {
        self.paused.store(true, Ordering::SeqCst);
        untrusted::log::event("model_paused", serde_json::json!({"model": self.name}));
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
            let asked = Asked {
                retries,
                ..self.try_once(keep, meter, (format, prompt), &body, worst, stop)
            };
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
        question: (&Format, &Prompt<'_>),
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
            Asked::outage(JobError::transient(Code::ProviderError, message), Again::No)
        } else {
            match keep.call(&Call::Model(self.name.clone()), body, self.config.timeout, stop) {
                // Some providers answer 403 to content that they will not take. Were that an outage, one
                // job could stop all the others.
                Ok(answer) if answer.status == 403 && self.key_works(keep, stop) => {
                    Asked { outage: false, ..self.read(question, answer, whole_reservation) }
                }
                Ok(answer) => self.read(question, answer, whole_reservation),
                Err(silence) if stop.is_set() => {
                    Asked::failed(interrupted(), silence.left.then_some(whole_reservation))
                }
                Err(silence) => self.unanswered(silence, whole_reservation),
            }
        };
        if asked.charge.is_some_and(|charge| charge.usd > worst) {
            self.pause();
        }
        // What was paid for stands, even if the payment cannot be recorded yet.
        if let (Err(error), None) = (meter.settle(reservation, asked.charge), asked.charge) {
            asked = Asked::failed(error, None);
        }
        asked
    }

    fn key_works(&self, keep: &Keep, stop: &Stop) -> bool {
        let probe = Call::Probe(self.config.destination.clone());
        keep.call(&probe, &[], self.config.timeout, stop).is_ok_and(|answer| answer.status == 200)
    }

    fn unanswered(&self, NoAnswer { failure, left }: NoAnswer, whole_reservation: Charge) -> Asked {
        // A certificate's names are the peer's words.
        let (own, cause) = match failure.kind {
            FailureKind::Tls => ("TLS failed", failure.message.trim_start_matches("TLS failed: ")),
            _ => (&*failure.message, ""),
        };
        let message = format!("destinations.{}: {own}", self.config.destination);
        let error = JobError::transient(Code::ProviderError, &message).because(cause);
        match failure.kind {
            _ if left => Asked::failed(error, Some(whole_reservation)),
            FailureKind::Refused => {
                Asked::outage(JobError::permanent(Code::EgressRefused, message), Again::No)
            }
            FailureKind::Tls => Asked::outage(error, Again::No),
            FailureKind::Network => Asked::outage(error, Again::Soon),
        }
    }

    fn read(
        &self,
        (format, prompt): (&Format, &Prompt<'_>),
        answer: Answer,
        whole_reservation: Charge,
    ) -> Asked {
        let body = match &answer.body {
            _ if !(200..300).contains(&answer.status) => {
                return self.rejected(answer.status, &answer, whole_reservation);
            }
            Err(cause) => {
                let error = JobError::transient(Code::ProviderError, cause);
                return Asked::failed(error, Some(whole_reservation));
            }
            Ok(body) => body,
        };
        let mut reply = providers::reply(self.config.api, format, body);
        let used = reply.usage.map_or(0, |usage| usage.tokens.input.max(usage.tokens.output));
        if let (Some(status), 0) = (reply.status, used) {
            return self.rejected(status, &answer, whole_reservation);
        }
        if reply.usage.take_if(|_| used > MOST_TOKENS).is_some() {
            self.pause();
        }
        let priced = |usage: providers::Usage| Charge {
            tokens: usage.tokens,
            usd: providers::cost(&self.config, &usage),
        };
        let charge = Some(reply.usage.map_or(whole_reservation, priced));
        let value = if reply.lacks_part_of(prompt) {
            Err(JobError::permanent(
                Code::InputTooLarge,
                "the server cut the prompt to fit its context; give it a larger one (Ollama: OLLAMA_CONTEXT_LENGTH), or send less",
            ))
        } else if answer.redacted && reply.text.raw().contains(SECRET_MARK) {
            Err(JobError::transient(
                Code::ProviderError,
                "the reply held the model's key, so it is withheld",
            ))
        } else {
            reply.value.map_err(|fault| {
                match fault.kind {
                    FaultKind::Truncated => {
                        JobError::permanent(Code::ReplyTruncated, fault.message)
                    }
                    FaultKind::Refused => JobError::permanent(Code::ReplyRefused, fault.message),
                    FaultKind::Invalid => JobError::transient(Code::ReplyInvalid, fault.message),
                    FaultKind::Provider => JobError::transient(Code::ProviderError, fault.message),
                }
                .because(fault.cause.raw())
            })
        };
        Asked {
            reply: value.map_err(|error| error.rejecting(reply.text.clone())),
            charge,
            reasoning: reply.reasoning,
            text: reply.text,
            retries: 0,
            outage: false,
            status: None,
            again: Again::No,
        }
    }

    fn rejected(&self, status: u16, answer: &Answer, whole_reservation: Charge) -> Asked {
        let (body, wait) = (answer.body.as_deref().unwrap_or_default(), answer.retry_after);
        let rejection = providers::rejection(self.config.api, status, wait.is_some(), body);
        let hint = match rejection.kind {
            RejectionKind::RateLimit => "its rate limit is reached",
            RejectionKind::Overloaded => "it is overloaded",
            RejectionKind::Key => "check its key",
            RejectionKind::Account => "check its account: it is empty, or at a spend cap",
            RejectionKind::NoModel => "check its name and url",
            RejectionKind::TooLarge => "the prompt is too large for it",
            RejectionKind::Request => "it does not take this request",
            RejectionKind::Redirect => "a redirect is never followed",
            RejectionKind::Server => "it is out of service",
        };
        let message = format!("the model {} answers HTTP {status}; {hint}", self.name);
        let error = JobError::transient(Code::ProviderError, message).because(rejection.said);
        let asked = match rejection.kind {
            RejectionKind::TooLarge => Asked::failed(
                JobError { code: Code::InputTooLarge, retryable: false, ..error },
                None,
            ),
            RejectionKind::Request => {
                Asked::failed(JobError { retryable: matches!(status, 408 | 409), ..error }, None)
            }
            RejectionKind::Redirect => {
                Asked::failed(JobError { retryable: false, ..error }, Some(whole_reservation))
            }
            RejectionKind::Server => Asked::failed(error, Some(whole_reservation)),
            RejectionKind::RateLimit | RejectionKind::Overloaded => {
                Asked::outage(error, wait.map_or(Again::Soon, Again::After))
            }
            RejectionKind::Key | RejectionKind::Account | RejectionKind::NoModel => {
                Asked::outage(error, Again::No)
            }
        };
        Asked { status: Some(status), ..asked }
    }
}
