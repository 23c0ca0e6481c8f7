//! A document that outgrows one request is asked in parts.
//!
//! `plan` fixes them before anything is paid for: it has `scale` weigh the `blocks` of the text, and fills
//! the `room` of one request after another. A [`Crew`] asks them side by side, and `merge` makes one
//! value of the replies.

mod blocks;
mod merge;
pub(crate) mod plan;
mod room;
mod rows;
mod scale;
#[cfg(test)]
mod tests;
pub(crate) mod tokens;

use std::cell::Cell;

use config::MicroUsd;
use document::Document;
use ipc::job::JobError;
use ipc::review::Doubt;

use self::plan::{Part, Plan, Planner};
use crate::ask::Reply;
use crate::failure::{Blame, Failed};
use crate::job::Job;
use crate::memory::{IsCurrent, Key, Memory};
use crate::model::Context;
use crate::question::Question;
use crate::window::Need;

/// One turn of the part with this index, under its own pace and with its own stored answers.
pub type AskPart<'a> = &'a (dyn Fn(usize, Context, &dyn Memory) -> Result<Reply, Failed> + Sync);

/// In the order of [`Missing::parts`]. `None` stands for a part that was not asked after others failed.
pub type Outcomes = Vec<Option<Result<Reply, JobError>>>;

/// The parts of one document that have no stored reply.
pub struct Missing<'a> {
    /// Stands for the whole document and its question.
    pub document: Key,
    pub model: &'a str,
    /// The sum of their worst cases.
    pub worst: MicroUsd,
    pub parts: &'a [usize],
}

/// Whoever runs a job's parts.
pub trait Crew {
    /// A part's stored reply. It waits for nobody.
    fn recall(&self, document: Key, part: Key, is_current: IsCurrent) -> Option<Reply>;

    /// Fails before any is asked if a budget has no room for all.
    fn ask_all(&self, missing: Missing, ask: AskPart) -> Result<Outcomes, JobError>;
}

impl Job<'_> {
    /// The reply, and the values on which the document's parts disagree. `key` is that of the whole result.
    pub(crate) fn ask_about(
        &self,
        document: &Document,
        key: Option<Key>,
        max_parts: u32,
        crew: &dyn Crew,
    ) -> Result<(Reply, Vec<Doubt>), Failed> {
        let asked = self.capability.question.as_ref().zip(self.model);
        let (question, model) = asked.expect("only a capability with a model asks");
        let planner = Planner { capability: self.capability, model, document, max_parts };
        let context = |need| model.context(need, self.keep, self.context.stop);
        let follow = |plan| match plan {
            Plan::Whole(whole) => Ok((self.ask(question, whole.prompt(), key)?, Vec::new())),
            Plan::Parts(parts) => self.ask_in_parts(&parts, crew),
        };
        let was_known = model.window.known().is_some();
        match follow(planner.plan(context)?) {
            // Nothing was billed. A server of an unknown kind is asked for its context only now.
            Err(Failed { blame: Blame::Size, .. })
                if !was_known && context(Need::Surely).is_some() =>
            {
                follow(planner.plan(context)?)
            }
            outcome => outcome,
        }
    }

    fn ask_in_parts(&self, parts: &[Part], crew: &dyn Crew) -> Result<(Reply, Vec<Doubt>), Failed> {
        let (capability, model) = (self.capability, self.model.expect("only a model has parts"));
        let question = capability.part_question(model)?;
        let keys = Vec::from_iter(parts.iter().map(|part| question.key_of(&part.prompt())));
        let whole = keys.iter().fold(question.key, |whole, key| whole.and(key.0));
        let is_current = |author: Option<&str>| self.has_loaded(author);
        let mut replies =
            Vec::from_iter(keys.iter().map(|&key| crew.recall(whole, key, &is_current)));

        let missing = Vec::from_iter((0..parts.len()).filter(|&index| replies[index].is_none()));
        if !missing.is_empty() {
            let worst_of = |&index: &usize| model.worst_case(question, parts[index].prompt());
            let worst = missing.iter().map(worst_of).fold(MicroUsd::ZERO, |sum, one| sum + one);
            let missing =
                Missing { document: whole, model: &question.model, worst, parts: &missing };
            let asked = missing.parts;
            let outcomes = self.ask_missing(question, parts, missing, crew)?;
            for (&index, outcome) in asked.iter().zip(outcomes) {
                let failed = |error| in_part(error, index, parts.len());
                replies[index] = outcome.transpose().map_err(failed)?;
            }
        }
        let replies: Option<Vec<_>> = replies.into_iter().collect();
        Ok(merge::merge(capability, parts, replies.ok_or_else(crate::interrupted)?)?)
    }

    fn ask_missing(
        &self,
        question: &Question,
        parts: &[Part],
        missing: Missing,
        crew: &dyn Crew,
    ) -> Result<Outcomes, JobError> {
        let Self { capability, model, boxes, keep, asking, .. } = *self;
        let outcomes = crew.ask_all(missing, &|index, context, memory| {
            let has_asked = Cell::new(false);
            let job = Job { capability, model, boxes, keep, memory, context, asking, has_asked };
            job.ask(question, parts[index].prompt(), None)
        })?;
        self.note_asking();
        Ok(outcomes)
    }
}

fn in_part(error: JobError, index: usize, count: usize) -> JobError {
    JobError { message: format!("part {} of {count}: {}", index + 1, error.message), ..error }
}
