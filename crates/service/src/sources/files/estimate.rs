//! What a batch would cost. Nothing is sent, and nothing is changed.

use std::collections::HashSet;

use config::{MicroUsd, Model};
use engine::memory::IsCurrent;
use engine::{Capability, Forecast, Foreseen};
use providers::{Tokens, Usage};
use serde::Serialize;

use super::{Batch, Error, Opened};
use crate::journal::Past;

/// Without a past: the usual size of a token, and a short reply after a little thinking.
const BYTES_PER_TOKEN: f64 = 4.0;
const USUAL_OUTPUT: u64 = 200;
const USUAL_PROMPT: f64 = 8192.0;

#[derive(Default, Serialize)]
pub struct Estimate {
    pub jobs: u64,
    /// Those with a stored answer, or the same content as an earlier one.
    pub reused: u64,
    /// Those that would fail before a request, such as a damaged file or one past `max_parts`.
    pub refused: u64,
    /// Those that are still to be paid for. A long document has several.
    pub requests: u64,
    pub expected_usd: f64,
    pub worst_usd: f64,
    /// How many earlier requests `expected_usd` rests on.
    pub past_requests: usize,
}

impl Batch<'_> {
    pub fn estimate(&self, opened: &Opened) -> Result<Estimate, Error> {
        let Self { config, engine, journal, capability, stop, .. } = *self;
        let own = &config.capabilities[capability];
        let model = own.model.as_ref().map(|name| &config.models[name]);
        let question = engine.capability(capability).and_then(Capability::question_key);
        let past = question.map(|question| journal.past(question)).transpose()?.unwrap_or_default();
        let schema = own.schema.as_ref().map_or(0, |schema| schema.to_string().len());
        let trend = model.map(|model| Trend::of(model, &past, schema));

        let mut estimate = Estimate { past_requests: past.len(), ..Estimate::default() };
        let (reuse, mut seen) = (self.reuse(), HashSet::new());
        let (mut expected, mut worst) = (0.0, MicroUsd::ZERO);
        // The bound counts a repeat, which is asked again if the first fails. It also counts an
        // answer of a self-hosted server, which may have another model by now.
        let is_hosted = model.is_some_and(|model| model.server.is_none());
        let is_sure = |author: Option<&str>| is_hosted && author.is_none();
        let entries = self.entries(opened, false).map_err(Error::Input)?.entries;
        for entry in entries.take_while(|_| !stop.is_set()) {
            estimate.jobs += 1;
            let Ok(content) = entry.job.content else {
                estimate.refused += 1;
                continue;
            };
            let Forecast { key, requests } =
                engine.forecast(capability, (content, entry.scope), journal, stop);
            let has_result = |is_current: IsCurrent| {
                key.and_then(|key| reuse.peek(journal, key, is_current)).is_some()
            };
            let (has_sure_result, has_result) = (has_result(&is_sure), has_result(&|_| true));
            let mut new = 0;
            for request in requests.iter().filter(|_| !has_sure_result) {
                let has_reply = |is_current: IsCurrent| {
                    let find = |key| journal.part(key, reuse.of_parts(), is_current).ok()?;
                    request.part_key.and_then(find).is_some()
                };
                if has_reply(&is_sure) {
                    continue;
                }
                worst = worst + request.worst;
                let is_repeat = request.part_key.or(key).is_some_and(|key| !seen.insert(key));
                if let Some(trend) = &trend
                    && !(has_result || is_repeat || has_reply(&|_| true))
                {
                    new += 1;
                    expected += trend.cost(request).min(request.worst.0 as f64);
                }
            }
            estimate.requests += new;
            estimate.refused += u64::from(model.is_some() && requests.is_empty() && !has_result);
            estimate.reused += u64::from(has_result || new == 0 && !requests.is_empty());
        }
        if stop.is_set() {
            return Err(Error::Input(std::io::Error::other("stopped before all was counted")));
        }
        let expected_usd = MicroUsd(expected.round() as u64).usd();
        Ok(Estimate { expected_usd, worst_usd: worst.usd(), ..estimate })
    }
}

/// A straight line from a prompt's bytes to a number of tokens.
#[derive(Clone, Copy)]
struct Line {
    mean_bytes: f64,
    mean: f64,
    slope: f64,
}

impl Line {
    /// By least squares. Prompts of one size show no slope, so that is at most `usual`.
    fn through(past: &[Past], tokens: fn(&Past) -> u64, usual: f64) -> Self {
        let (mean_bytes, mean) =
            (mean_of(past, |it| it.bytes as f64), mean_of(past, |it| tokens(it) as f64));
        let spread = mean_of(past, |it| (it.bytes as f64 - mean_bytes).powi(2));
        let together =
            mean_of(past, |it| (it.bytes as f64 - mean_bytes) * (tokens(it) as f64 - mean));
        let slope = if spread < 16.0 { usual.min(mean / mean_bytes) } else { together / spread };
        Self { mean_bytes, mean, slope: slope.clamp(0.0, 1.0) }
    }

    /// At the mean, for a prompt whose size is not known.
    fn at(&self, bytes: Option<u64>) -> u64 {
        let beyond = bytes.map_or(0.0, |bytes| bytes as f64 - self.mean_bytes);
        (self.mean + self.slope * beyond).round() as u64
    }
}

fn mean_of(past: &[Past], of: impl Fn(&Past) -> f64) -> f64 {
    past.iter().map(of).sum::<f64>() / past.len() as f64
}

/// What requests cost, by those that have asked the same model the same question.
struct Trend<'a> {
    model: &'a Model,
    input: Line,
    /// `None` without a past.
    output: Option<Line>,
    /// What was paid, over the price without a cache.
    share: f64,
}

impl<'a> Trend<'a> {
    fn of(model: &'a Model, past: &[Past], schema_bytes: usize) -> Self {
        let (mean, slope) =
            ((USUAL_PROMPT + schema_bytes as f64) / BYTES_PER_TOKEN, 1.0 / BYTES_PER_TOKEN);
        let input = Line { mean_bytes: USUAL_PROMPT, mean, slope };
        let usual = Self { model, input, output: None, share: 1.0 };
        if past.is_empty() {
            return usual;
        }
        let listed = mean_of(past, |it| usual.price(it.tokens));
        // The price may have been corrected since, and no cache saves more than all of the input.
        let cached = |it: &Past| usual.price(Tokens { input: it.tokens.input / 10, ..it.tokens });
        let share = mean_of(past, |it| it.spent as f64) / listed;
        let is_cached = (mean_of(past, cached) / listed..=1.25).contains(&share);
        Self {
            model,
            input: Line::through(past, |it| it.tokens.input, slope),
            output: Some(Line::through(past, |it| it.tokens.output, 1.0)),
            share: if is_cached { share } else { 1.0 },
        }
    }

    fn price(&self, tokens: Tokens) -> f64 {
        providers::cost(self.model, &Usage { tokens, ..Usage::default() }).0 as f64
    }

    /// In micro-USD. Only a reply with a list grows with its prompt.
    fn cost(&self, &Foreseen { bytes, list_tokens, .. }: &Foreseen) -> f64 {
        let output = match self.output {
            Some(line) => line.at(bytes.filter(|_| list_tokens > 0)),
            None => USUAL_OUTPUT.max(list_tokens / 2),
        };
        self.share * self.price(Tokens { input: self.input.at(bytes), output })
    }
}
