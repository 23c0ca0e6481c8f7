//! What a batch would cost. Nothing is sent, and nothing is changed.

use std::collections::HashSet;

use config::{MicroUsd, Model};
use engine::memory::IsCurrent;
use providers::{Tokens, Usage};
use serde::Serialize;

use super::{Batch, Error, Opened};
use crate::journal::Past;

/// Without a past: the usual size of a token, and a short reply after a little thinking.
const BYTES_PER_TOKEN: f64 = 4.0;
const USUAL_OUTPUT: f64 = 200.0;
const USUAL_PROMPT: f64 = 8192.0;

#[derive(Default, Serialize)]
pub struct Estimate {
    pub jobs: u64,
    /// Those with a stored answer, or the same content as an earlier one.
    pub reused: u64,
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
        let mut past = journal.past(capability)?;
        let is_same = |it: &Past| model.is_some_and(|model| model.name == it.model);
        if past.iter().any(is_same) {
            past.retain(is_same);
        }
        let schema = own.schema.as_ref().map_or(0, |schema| schema.to_string().len());
        let trend = model.map(|model| Trend::of(model, &past, schema));

        let mut estimate = Estimate { past_requests: past.len(), ..Estimate::default() };
        let (reuse, mut seen) = (self.reuse(), HashSet::new());
        let (mut expected, mut worst) = (0.0, MicroUsd::ZERO);
        let entries = self.entries(opened, false).map_err(Error::Input)?.entries;
        for entry in entries.take_while(|_| !stop.is_set()) {
            estimate.jobs += 1;
            let Ok(content) = entry.job.content else { continue };
            let forecast = engine.forecast(capability, content, journal, stop);
            let key = forecast.key;
            let is_stored = |is_current: IsCurrent| {
                key.and_then(|key| reuse.peek(journal, key, is_current)).is_some()
            };
            // The bound counts a repeat, which is asked again if the first fails. It also counts an
            // answer of a self-hosted server, which may have another model by now.
            let is_hosted = model.is_some_and(|model| model.server.is_none());
            if is_stored(&|author| is_hosted && author.is_none()) {
                estimate.reused += 1;
                continue;
            }
            worst = worst + forecast.worst;
            if is_stored(&|_| true) || key.is_some_and(|key| !seen.insert(key)) {
                estimate.reused += 1;
            } else if let Some(trend) = &trend {
                expected += trend.cost(forecast.bytes).min(forecast.worst.0 as f64);
            }
        }
        if stop.is_set() {
            return Err(Error::Input(std::io::Error::other("stopped before all was counted")));
        }
        let expected_usd = MicroUsd(expected.round() as u64).usd();
        Ok(Estimate { expected_usd, worst_usd: worst.usd(), ..estimate })
    }
}

/// A straight line from a prompt's bytes to its tokens, by least squares.
struct Trend<'a> {
    model: &'a Model,
    mean_bytes: f64,
    mean_input: f64,
    slope: f64,
    mean_output: f64,
    /// What was paid, over the price without a cache.
    share: f64,
}

impl<'a> Trend<'a> {
    fn of(model: &'a Model, past: &[Past], schema_bytes: usize) -> Self {
        let usual = Self {
            model,
            mean_bytes: USUAL_PROMPT,
            mean_input: (USUAL_PROMPT + schema_bytes as f64) / BYTES_PER_TOKEN,
            slope: 1.0 / BYTES_PER_TOKEN,
            mean_output: USUAL_OUTPUT,
            share: 1.0,
        };
        let Some(newest) = past.first() else { return usual };
        let mean = |of: &dyn Fn(&Past) -> f64| past.iter().map(of).sum::<f64>() / past.len() as f64;
        let (mean_bytes, mean_input) =
            (mean(&|it| it.bytes as f64), mean(&|it| it.tokens.input as f64));
        let spread = mean(&|it| (it.bytes as f64 - mean_bytes).powi(2));
        let together =
            mean(&|it| (it.bytes as f64 - mean_bytes) * (it.tokens.input as f64 - mean_input));
        let listed = mean(&|it| usual.price(it.tokens));
        // The price may have been corrected since, and no cache saves more than all of the input.
        let least =
            mean(&|it| usual.price(Tokens { input: it.tokens.input / 10, ..it.tokens })) / listed;
        let share = mean(&|it| it.spent as f64) / listed;
        let is_cached = newest.model == model.name && (least..=1.25).contains(&share);
        Self {
            mean_bytes,
            mean_input,
            slope: match spread < 16.0 {
                true => usual.slope.min(mean_input / mean_bytes),
                false => (together / spread).clamp(0.0, 1.0),
            },
            mean_output: mean(&|it| it.tokens.output as f64),
            share: if is_cached { share } else { 1.0 },
            model,
        }
    }

    fn price(&self, tokens: Tokens) -> f64 {
        providers::cost(self.model, &Usage { tokens, ..Usage::default() }).0 as f64
    }

    /// In micro-USD.
    fn cost(&self, bytes: Option<u64>) -> f64 {
        let beyond = bytes.map_or(0.0, |bytes| bytes as f64 - self.mean_bytes);
        let input = (self.mean_input + self.slope * beyond).round() as u64;
        self.share * self.price(Tokens { input, output: self.mean_output.round() as u64 })
    }
}
