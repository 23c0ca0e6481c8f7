//! The generator that asks a model, through the keep and the gate, under a hard ceiling.

mod endpoint;

use crate::files::Campaign;
use engine::model::{Asked, Model};
use engine::{Context, Keep, Stop};
use ipc::job::{Code, JobError};
use providers::{Format, Prompt};
use serde_json::json;
use service::journal::CAMPAIGN;
use service::scheduler::{Dismissal, LaneSpec, Patience, Scheduler};

pub use self::endpoint::{Operator, resolve};
use crate::evidence::{Cost, Status};
use crate::examiner::Material;
use crate::generate::Yield;
use crate::ledger::{Call, Ledger, Ticket};
use crate::prompt::{SYSTEM, question};
use crate::{Halt, Terms};

const MAX_REPLY: usize = 256 * 1024;

pub(crate) struct Writer<'a> {
    campaign: &'a str,
    terms: &'a Terms,
    model: Model,
    keep: &'a dyn Keep,
    /// Never set: a call that has left is paid for, so its answer is awaited even after a stop.
    abort: Stop,
    scheduler: Scheduler,
    question: String,
    pub(crate) ledger: Ledger<'a>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(
        campaign: &'a Campaign,
        terms: &'a Terms,
        keep: &'a dyn Keep,
        workers: usize,
        ledger: Ledger<'a>,
    ) -> Result<Self, Halt> {
        let model = Model::new(&terms.route, &terms.model);
        let lane = LaneSpec {
            at_once: workers,
            capabilities: [(CAMPAIGN.into(), Some(terms.route.clone()))].into(),
        };
        let models = [(terms.route.clone(), terms.model.pacing)].into();
        Ok(Self {
            scheduler: Scheduler::new(workers, Patience::Limited, &[lane], &models),
            campaign: &campaign.name,
            terms,
            model,
            keep,
            abort: Stop::new()?,
            question: question(campaign),
            ledger,
        })
    }

    pub(crate) fn nth(&self, attempt: usize, stop: &Stop) -> Result<Yield, Halt> {
        let Call { cost, reply, reasoning } =
            self.ledger.earlier(attempt).map_or_else(|| self.call(attempt, stop), Ok)?;
        let mut generator = json!({"type": "llm", "model": self.terms.model.name, "request_hash": crate::sha256([SYSTEM, &self.question].concat())});
        reasoning.into_iter().for_each(|text| generator["reasoning"] = text.into());
        let material = reply.map(Material::Reply).map_err(|error| {
            generator["error"] = json!(error.code);
            let status = match error.code {
                Code::ContentTooLarge => Status::SanitizationFailure,
                Code::ReplyTruncated | Code::ReplyRefused | Code::ReplyInvalid => {
                    Status::SyntaxError
                }
                _ => Status::HarnessError,
            };
            (status, format!("the model gave no recipe: {}", error.in_full()))
        });
        Ok(Yield { generator, cost, material })
    }

    /// Asks until the scheduler allows no further try. Returns how many tries were refused.
    fn ask(&self, ticket: &Ticket<'_>, stop: &Stop) -> Result<(Asked, u64), JobError> {
        let prompt = Prompt {
            system: SYSTEM,
            user: &self.question,
            max_output_tokens: self.terms.max_output_tokens,
            ..Prompt::default()
        };
        ticket.await_order()?;
        let place = self.scheduler.enter(0, CAMPAIGN);
        loop {
            place.wait_for_turn(stop).map_err(|dismissal| match dismissal {
                Dismissal::Stopped => engine::interrupted(),
                Dismissal::GivenUp(error) => error,
            })?;
            let context = Context { ledger: ticket, pacer: &place, stop, abort: &self.abort };
            let asked = self.model.ask(self.keep, &Format::text(), &prompt, context);
            if asked.reply.as_ref().err().and_then(|failed| place.retry(failed)).is_none() {
                return Ok((asked, ticket.refusals()));
            }
        }
    }

    fn call(&self, attempt: usize, stop: &Stop) -> Result<Call, Halt> {
        let ticket = self.ledger.ticket(self.campaign, attempt, stop)?;
        let (asked, retries) = match self.ask(&ticket, stop) {
            Ok(outcome) => outcome,
            Err(error) => return Err(ticket.close_unbilled(error)),
        };
        let reply = asked.reply.map_err(|failed| failed.error);
        let Some(charge) = asked.charge else {
            return Err(reply.err().map_or(Halt::Stopped, |error| ticket.close_unbilled(error)));
        };
        let mut reasoning = asked.reasoning.map(|text| text.raw().to_owned());
        let reply = reply.and_then(|reply| match reply.as_str().unwrap_or_default() {
            text if text.len() > MAX_REPLY => {
                Err(JobError::permanent(Code::ContentTooLarge, "its reply is larger than 256KiB"))
            }
            text => Ok(split_thinking(text, &mut reasoning).to_owned()),
        });
        let (tokens_in, tokens_out) = (charge.tokens.input, charge.tokens.output);
        let cost = Cost { api_cost_usd: charge.usd.usd(), tokens_in, tokens_out, retries };
        let call = Call { cost, reply, reasoning };
        ticket.close_billed(&call)?;
        Ok(call)
    }
}

/// Open models put their reasoning in front of the reply, drafts of the recipe included.
fn split_thinking<'a>(text: &'a str, reasoning: &mut Option<String>) -> &'a str {
    let Some((thought, rest)) =
        text.trim_start().strip_prefix("<think>").and_then(|text| text.split_once("</think>"))
    else {
        return text;
    };
    reasoning.get_or_insert_with(|| thought.trim().into());
    rest
}
