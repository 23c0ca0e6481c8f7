//! The providers' list prices and contexts. Where a price depends on the hour, or on a region that
//! neither the address nor the model's id shows, this is the highest.

use crate::bedrock::{self, ModelId};
use crate::{Destination, MicroUsd, Preset, Price};

/// When the lists were read.
pub const DATE: &str = "2026-12-29";

/// What a provider charges for keeping a request in one region, in percent of the list price.
pub const REGIONAL: u64 = 110;

/// A model, and USD for a million tokens: in, out, and read from a cache.
#[rustfmt::skip]
const LIST: &[(&str, f64, f64, f64)] = &[
    ("claude-haiku-4-5", 1.0, 5.0, 0.1),
    ("claude-haiku-5-5", 0.1, 0.5, 0.01),
    ("claude-sonnet-5-5", 2.0, 10.0, 0.1),
    ("claude-sonnet-5-6", 2.0, 10.0, 0.1),
    ("claude-opus-5-5", 4.0, 20.0, 0.2),
    ("claude-opus-5-6", 4.0, 20.0, 0.2),
    ("claude-fable-5-2", 8.0, 40.0, 0.2),
    ("gpt-5.6-luna", 0.2, 1.2, 0.02),
    ("gpt-6-luna", 0.1, 0.5, 0.01),
    ("gpt-6.1-terra", 1.0, 5.0, 0.05),
    ("gpt-6.2-sol", 2.0, 10.0, 0.1),
    ("gpt-6.3-astra", 8.0, 40.0, 0.4),
    ("gemini-3.1-flash-lite", 0.25, 1.5, 0.025),
    ("gemini-3.5-flash-lite", 0.3, 2.5, 0.03),
    ("gemini-3.8-flash", 1.5, 7.5, 0.15),
    ("gemini-4-hydrogen", 1.5, 7.5, 0.075),
    ("gemini-4-neon", 3.0, 15.0, 0.15),
    ("gemini-4-carbon", 4.0, 20.0, 0.2),
    ("mistral-small-2603", 0.15, 0.6, 0.015),
    ("mistral-small-latest", 0.15, 0.6, 0.015),
    ("mistral-medium-2604", 1.5, 7.5, 0.15),
    ("mistral-medium-latest", 1.5, 7.5, 0.15),
    ("mistral-large-4", 0.7, 2.1, 0.07),
    ("mistral-large-latest", 0.7, 2.1, 0.07),
    ("deepseek-flash", 0.3, 1.2, 0.006),
    ("deepseek-v4-pro", 1.32, 3.96, 0.044),
    ("grok-4.3", 1.25, 2.5, 0.2),
    ("grok-4.7", 2.0, 6.0, 0.5),
];

/// How a listed model's name begins, and the tokens that it takes in. The first that fits counts.
const CONTEXTS: [(&str, u32); 9] = [
    ("claude-haiku-4", 200_000),
    ("claude", 1_000_000),
    ("gpt", 922_000),
    ("gemini", 1_048_576),
    ("mistral-large", 1_048_576),
    ("mistral", 262_144),
    ("deepseek", 1_000_000),
    ("grok-4.3", 1_000_000),
    ("grok", 500_000),
];

/// How the names of the models that each provider sells begin, and the percent of the list price.
const SELLERS: [(&str, &str, f64); 8] = [
    ("anthropic", "claude", 100.0),
    ("openai", "gpt", 100.0),
    ("azure", "gpt", 120.0),
    ("gemini", "gemini", 100.0),
    ("mistral", "mistral", 100.0),
    ("deepseek", "deepseek", 100.0),
    ("xai", "grok", 100.0),
    ("openrouter", "", 100.0),
];

/// A model's name as the list would have it: without a maker's prefix or a snapshot's date. Dots
/// are dashes, since gateways write `claude-haiku-5.5`.
pub fn family(name: &str) -> String {
    let name = ModelId::parse(name).map_or(name, |id| id.name);
    let name = name.rsplit('/').next().unwrap_or_default().replace('.', "-");
    let is_date = |end: &str| end.starts_with("20") && end.replace('-', "").len() == 8;
    let dated = name.match_indices('-').find(|(at, _)| is_date(&name[at + 1..]));
    name[..dated.map_or(name.len(), |(at, _)| at)].into()
}

fn entry(name: &str) -> Option<&'static (&'static str, f64, f64, f64)> {
    let wanted = family(name);
    LIST.iter().find(|(listed, ..)| family(listed) == wanted)
}

pub(crate) fn listed(provider: &Preset, name: &str, at: &Destination) -> Option<Price> {
    if provider.name == "openrouter" && name.ends_with(":free") {
        return Some(Price::default());
    }
    let (listed, input, output, _) = entry(name)?;
    let percent = if provider.name == bedrock::NAME {
        ModelId::parse(name)?.percent()
    } else {
        let (_, start, percent) = SELLERS.iter().find(|(seller, ..)| *seller == provider.name)?;
        let percent = if provider.is_regional(&at.host) { REGIONAL as f64 } else { *percent };
        listed.starts_with(start).then_some(percent)?
    };
    let price = |usd: &f64| MicroUsd::nearest(usd * percent / 100.0);
    Some(Price { input: price(input), output: price(output) })
}

/// The listed model that a misspelt `name` may stand for.
pub(crate) fn meant(provider: &Preset, name: &str, at: &Destination) -> Option<String> {
    let names = LIST.iter().map(|(name, ..)| *name);
    if provider.name == bedrock::NAME {
        let id = ModelId::parse(name).unwrap_or(ModelId { scope: "global.", name });
        return ModelId::spell(id.scope, crate::nearest(id.name, names)?);
    }
    crate::nearest(name, names.filter(|name| listed(provider, name, at).is_some())).map(Into::into)
}

pub(crate) fn context(name: &str) -> Option<u32> {
    let (listed, ..) = entry(name)?;
    CONTEXTS.iter().find(|(start, _)| listed.starts_with(start)).map(|&(_, tokens)| tokens)
}

/// What a token from the cache costs, in thousandths of the input price.
pub fn cache_read(name: &str) -> Option<u64> {
    entry(name).map(|(_, input, _, read)| ((read / input * 1e6).round() / 1e3).ceil() as u64)
}
