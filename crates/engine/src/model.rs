//! One request to a model: wait for its turn, reserve, send, settle.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Instant, SystemTime};

use config::MicroUsd;
use ipc::job::{Code, JobError};
use ipc::keep::{Call, FailureKind, SECRET_MARK};
use providers::{FaultKind, Format, Prompt, RateLimits, RejectionKind, Tokens};
use serde_json::{Value, json};
use untrusted::Untrusted;

use crate::failure::{Blame, Failed, interrupted};
use crate::keep::{Answer, Keep, NoAnswer};
use crate::ledger::{Charge, Ledger, Reservation};
use crate::loaded::Loaded;
use crate::lock;
use crate::margin::Margin;
use crate::pacer::{Pacer, Refusal, RefusalKind, Report, Verdict};
use crate::question::Question;
use crate::recent::RecentPrompts;
use crate::stop::Stop;
use crate::window::{Need, Window};

/// For pacing only. Money is reserved at one token a byte.
const BYTES_PER_TOKEN: u64 = 4;

/// No request has more. A larger count is no usage at all, and must not block a whole day's budget.
const MOST_TOKENS: u64 = 100_000_000;

pub struct Model {
    name: String,
    config: config::Model,
    margin: Mutex<Margin>,
    pub(crate) loaded: Loaded,
    pub(crate) window: Window,
    /// The largest context asked for. A smaller one would have the server load its model again.
    context: AtomicU32,
    recent: RecentPrompts,
}

/// What a job runs under.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub ledger: &'a dyn Ledger,
    pub pacer: &'a dyn Pacer,
    /// Ends a job that has cost nothing yet.
    pub stop: &'a Stop,
    /// Ends a job whose request has left, and so gives up an answer that is paid for.
    pub abort: &'a Stop,
}

/// What came of a question.
pub struct Asked {
    pub reply: Result<Value, Failed>,
    /// `None` if nothing was billed.
    pub charge: Option<Charge>,
    pub reasoning: Option<Untrusted>,
    /// The reply as the model wrote it.
    pub text: Untrusted,
    /// The whole of a 2xx answer.
    pub(crate) body: Vec<u8>,
    verdict: Option<Verdict>,
}

impl Asked {
    fn failed(error: impl Into<Failed>, charge: Option<Charge>) -> Self {
        let text = Untrusted::default();
        let reply = Err(error.into());
        Self { reply, charge, reasoning: None, text, body: Vec::new(), verdict: None }
    }

    /// The model will not take this request, though it would others.
    fn declined(error: impl Into<Failed>) -> Self {
        Self {
            verdict: Some(Verdict::Answered(Some(Tokens::default()))),
            ..Self::failed(error, None)
        }
    }

    fn maybe_billed(error: JobError, charge: Charge) -> Self {
        Self { verdict: Some(Verdict::Failed(error.clone())), ..Self::failed(error, Some(charge)) }
    }

    fn refused(refusal: Refusal) -> Self {
        let failed = Failed { error: refusal.error.clone(), blame: Blame::Model };
        Self { verdict: Some(Verdict::Refused(refusal)), ..Self::failed(failed, None) }
    }

    fn unsent(kind: RefusalKind, error: JobError) -> Self {
        Self::refused(Refusal { kind, retry_after: None, cause: error.in_full(), error })
    }
}

impl Model {
    pub fn new(name: &str, config: &config::Model) -> Self {
        Self {
            name: name.into(),
            config: config.clone(),
            margin: Mutex::default(),
            loaded: Loaded::new(name, config),
            window: Window::new(config),
            context: AtomicU32::new(0),
            recent: RecentPrompts::default(),
        }
    }

    pub(crate) fn config(&self) -> &config::Model {
        &self.config
    }

    /// Whether it has billed more than the worst case of a request.
    pub(crate) fn has_overbilled(&self) -> bool {
        lock(&self.margin).is_needed()
    }

    pub(crate) fn forget_margin(&self) {
        *lock(&self.margin) = Margin::default();
    }

    /// What to reserve for a request with this worst case.
    pub(crate) fn reservation(&self, worst: MicroUsd) -> MicroUsd {
        lock(&self.margin).reservation(worst, Instant::now())
    }

    /// Notes a system prompt, and says whether it is one to cache.
    pub(crate) fn repeats(&self, format: &Format, system: &str) -> bool {
        providers::can_cache(&self.config, format, system)
            && self.recent.repeats(system, Instant::now())
    }

    /// A request's body, and its worst case.
    pub(crate) fn prepare(&self, format: &Format, prompt: &Prompt<'_>) -> (Vec<u8>, MicroUsd) {
        let body = providers::request(&self.config, format, prompt);
        let worst = providers::worst_case(&self.config, body.len(), prompt);
        (body, worst)
    }

    /// The most that is reserved for this prompt, which may be written to a cache.
    pub(crate) fn worst_case(&self, question: &Question, prompt: Prompt<'_>) -> MicroUsd {
        let is_cached = providers::can_cache(&self.config, &question.format, prompt.system);
        self.reservation(self.prepare(&question.format, &Prompt { is_cached, ..prompt }).1)
    }

    /// In tokens. A self-hosted server is asked.
    pub(crate) fn context(&self, need: Need, keep: &dyn Keep, stop: &Stop) -> Option<u32> {
        self.window.ask(need, &self.loaded, keep, stop)
    }

    pub fn ask(
        &self,
        keep: &dyn Keep,
        format: &Format,
        prompt: &Prompt<'_>,
        Context { ledger, pacer, stop, abort }: Context<'_>,
    ) -> Asked {
        let mut prompt = Prompt { is_cached: self.repeats(format, prompt.system), ..*prompt };
        if self.config.api == config::Api::Ollama {
            let most = self.window.known().unwrap_or(u32::MAX);
            let needed = providers::context_for(format, &prompt).min(most);
            prompt.context = self.context.fetch_max(needed, Ordering::SeqCst).max(needed);
        }
        let prompt = &prompt;
        let (body, worst) = self.prepare(format, prompt);
        let input = (body.len() - prompt.image_bytes()
            + prompt.images.len() * providers::USUAL_IMAGE) as u64
            / BYTES_PER_TOKEN;
        if !pacer.wait_to_send(Tokens { input, output: prompt.max_output_tokens.into() }, stop) {
            return Asked::failed(Failed { error: interrupted(), blame: Blame::Model }, None);
        }
        let reservation = match self.reserve(ledger, worst) {
            Ok(reservation) => reservation,
            Err(error) => return Asked::failed(error, None),
        };
        // Only now, since whoever waits for money must not keep out those whose bills would free it.
        let Some(_room) = self.window.wait_for_room(prompt.tokens, stop) else {
            let unsent = ledger.settle(reservation, None).err().unwrap_or_else(interrupted);
            return Asked::failed(unsent, None);
        };
        let whole_reservation = Charge { usd: reservation.amount, ..Charge::default() };
        let mut limits = RateLimits::default();
        let call = Call::Model(self.name.clone());
        let mut asked = match keep.call(&call, &body, self.config.timeout, abort) {
            Ok(answer) => {
                limits = RateLimits::read(&answer.rate_limits, SystemTime::now());
                let asked = self.read((format, prompt), &answer, whole_reservation);
                match asked.verdict {
                    Some(Verdict::Refused(Refusal {
                        kind: RefusalKind::Forbidden, error, ..
                    })) if self.key_works(keep, stop) => Asked::declined(error),
                    _ => asked,
                }
            }
            Err(silence) if abort.is_set() => {
                Asked::failed(interrupted(), silence.left.then_some(whole_reservation))
            }
            Err(silence) => self.unanswered(silence, whole_reservation),
        };
        // Before the settlement, which wakes the jobs that wait for room in a budget.
        if let Some(charge) = asked.charge.filter(|&charge| charge != whole_reservation) {
            lock(&self.margin).observe(worst, charge.usd, Instant::now());
            if charge.usd > reservation.amount {
                let (reserved, billed) = (reservation.amount.usd(), charge.usd.usd());
                let fields = json!({"model": self.name, "reserved": reserved, "billed": billed});
                untrusted::log::event("reservation_passed", fields);
            }
        }
        if let Some(verdict) = asked.verdict.take() {
            pacer.report(Report { verdict, limits });
        }
        // What was paid for stands, even if the payment cannot be recorded yet.
        if let (Err(error), None) = (ledger.settle(reservation, asked.charge), asked.charge) {
            asked = Asked::failed(error, None);
        }
        asked
    }

    /// Reserves anew if the margin grew during the wait for room.
    fn reserve(&self, ledger: &dyn Ledger, worst: MicroUsd) -> Result<Reservation, JobError> {
        loop {
            let reservation = ledger.reserve(&self.name, self.reservation(worst))?;
            if reservation.amount >= self.reservation(worst) {
                return Ok(reservation);
            }
            ledger.settle(reservation, None)?;
        }
    }

    fn key_works(&self, keep: &dyn Keep, stop: &Stop) -> bool {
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
            _ if left => Asked::maybe_billed(error, whole_reservation),
            FailureKind::Refused => {
                Asked::unsent(RefusalKind::Setup, JobError::permanent(Code::EgressRefused, message))
            }
            FailureKind::Tls => Asked::unsent(RefusalKind::Setup, error),
            FailureKind::Network => Asked::unsent(RefusalKind::Unreachable, error),
        }
    }

    fn read(
        &self,
        (format, prompt): (&Format, &Prompt<'_>),
        answer: &Answer,
        whole_reservation: Charge,
    ) -> Asked {
        let body = match &answer.body {
            _ if !(200..300).contains(&answer.status) => {
                return self.rejected(answer.status, answer, whole_reservation);
            }
            Err(cause) => {
                let error = JobError::transient(Code::ProviderError, cause);
                return Asked::maybe_billed(error, whole_reservation);
            }
            Ok(body) => body,
        };
        let mut reply = providers::reply(self.config.api, format, body);
        let used = reply.usage.map_or(0, |usage| usage.tokens.input.max(usage.tokens.output));
        if let (Some(status), 0) = (reply.status, used) {
            return self.rejected(status, answer, whole_reservation);
        }
        reply.usage.take_if(|_| used > MOST_TOKENS);
        let priced = |usage: providers::Usage| Charge {
            tokens: usage.tokens,
            usd: providers::cost(&self.config, &usage),
        };
        let charge = Some(reply.usage.map_or(whole_reservation, priced));
        let value = if reply.lacks_part_of(prompt) {
            Err(JobError::permanent(
                Code::InputTooLarge,
                "the server cut the prompt to fit its context; pass its size as --context TOKENS, or set `context` on the model (for Ollama, use provider = \"ollama\")",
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
        let verdict = match &value {
            Err(error) if error.code == Code::ProviderError => Verdict::Failed(error.clone()),
            _ => Verdict::Answered(reply.usage.map(|usage| usage.tokens)),
        };
        Asked {
            reply: value.map_err(|error| error.rejecting(reply.text.clone()).into()),
            charge,
            reasoning: reply.reasoning,
            text: reply.text,
            body: body.clone(),
            verdict: Some(verdict),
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
            RejectionKind::Setting => "check the settings of its account and of its table",
            RejectionKind::Question => "it does not take this schema or token cap",
            RejectionKind::NoRoute => {
                "none of its hosts keeps no data, takes its `schema_mode` and `effort`, and is near its `price`"
            }
            RejectionKind::Filtered => "its content filter refused the prompt",
            RejectionKind::NoModel => "check its name and url",
            RejectionKind::TooLarge => {
                "the prompt is too large for it; to have it asked in parts, pass --context TOKENS, or set `context` on the model"
            }
            RejectionKind::Request => "it does not take this request",
            RejectionKind::Redirect => "a redirect is never followed",
            RejectionKind::Server => "it is out of service",
        };
        let message = format!("the model {} answers HTTP {status}; {hint}", self.name);
        let error = JobError::transient(Code::ProviderError, message).because(rejection.said);
        let kind = match rejection.kind {
            RejectionKind::TooLarge => {
                let error = JobError { code: Code::InputTooLarge, retryable: false, ..error };
                return Asked::declined(Failed { error, blame: Blame::Size });
            }
            RejectionKind::Filtered => {
                let error = JobError { code: Code::ReplyRefused, retryable: false, ..error };
                return Asked::declined(error);
            }
            RejectionKind::Request if answer.should_retry == Some(true) => RefusalKind::Overload,
            RejectionKind::Request | RejectionKind::Question => {
                let retryable = answer.should_retry.unwrap_or(matches!(status, 408 | 409));
                let error = JobError { retryable, ..error };
                let names_the_question = rejection.kind == RejectionKind::Question;
                let verdict = Some(Verdict::Rejected { error: error.clone(), names_the_question });
                return Asked { verdict, ..Asked::failed(error, None) };
            }
            RejectionKind::RateLimit | RejectionKind::Overloaded
                if answer.should_retry == Some(false) =>
            {
                return Asked::declined(JobError { retryable: false, ..error });
            }
            RejectionKind::Redirect => {
                return Asked::maybe_billed(
                    JobError { retryable: false, ..error },
                    whole_reservation,
                );
            }
            RejectionKind::Server => {
                let retryable = answer.should_retry.unwrap_or(true);
                return Asked::maybe_billed(JobError { retryable, ..error }, whole_reservation);
            }
            RejectionKind::RateLimit => RefusalKind::RateLimit,
            RejectionKind::Overloaded => RefusalKind::Overload,
            RejectionKind::Key if status == 403 => RefusalKind::Forbidden,
            RejectionKind::Key
            | RejectionKind::Account
            | RejectionKind::Setting
            | RejectionKind::NoRoute
            | RejectionKind::NoModel => RefusalKind::Setup,
        };
        Asked::refused(Refusal { kind, retry_after: wait, cause: error.message.clone(), error })
    }
}
