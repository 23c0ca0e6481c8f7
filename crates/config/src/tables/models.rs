//! `[models.NAME]`.

use std::time::Duration;

use super::TIME_LIMIT;
use crate::reader::{Field, Table};
use crate::{Api, Config, Error, Model, Pacing, Price, Reach, Tier, TokenCap};

const KEYS: &[&str] = &[
    "api",
    "destination",
    "name",
    "price",
    "timeout",
    "temperature",
    "token_cap",
    "omit",
    "requests_per_minute",
    "tokens_per_minute",
    "retry_for",
];
const APIS: &[(&str, Api)] = &[("anthropic", Api::Anthropic), ("openai", Api::Openai)];
const TOKEN_CAPS: &[(&str, TokenCap)] = &[
    ("max_completion_tokens", TokenCap::MaxCompletionTokens),
    ("max_tokens", TokenCap::MaxTokens),
    ("both", TokenCap::Both),
];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// They refuse a request with a field that they do not know.
const STRICT_HOSTS: [&str; 2] = ["api.mistral.ai", "generativelanguage.googleapis.com"];
const MAX_NAME: usize = 256;
const ADD_PRICE: &str = "write price = { input = 1.0, output = 5.0 }, in USD per million tokens";

pub fn read(field: &Field, config: &Config) -> Result<Model, Error> {
    let table = field.table(KEYS)?;
    let api = table.required("api", "add api = \"anthropic\" or \"openai\"")?.choice(APIS)?;
    if api != Api::Openai {
        for key in ["temperature", "token_cap", "omit"] {
            table.forbid(key, "applies only to api = \"openai\"; remove it")?;
        }
    }
    let (destination, target) = table
        .required("destination", "name one of [destinations]")?
        .reference("destinations", &config.destinations)?;
    if target.is_nats {
        return Err(table.error("destination", "it is a NATS server; name one with an https URL"));
    }
    let name = provider_id(table.required("name", "add the provider's id of the model")?)?;
    let (price, tier) = match target.reach {
        Reach::Local(_) => table.optional("price", price)?.unwrap_or_default(),
        _ => price(table.required("price", ADD_PRICE)?)?,
    };
    // OpenAI refuses `max_tokens` on newer models; some self-hosted servers know nothing else.
    let usual_cap = match target.reach {
        Reach::Public => TokenCap::MaxCompletionTokens,
        _ => TokenCap::Both,
    };
    let timeout = table.optional("timeout", |field| field.duration(TIME_LIMIT))?;
    let token_cap = table.optional("token_cap", |field| field.choice(TOKEN_CAPS))?;
    let names = ["store", "service_tier"].map(|name| (name, name));
    let omitted = table.optional("omit", |field| field.list(|item| item.choice(&names)))?;
    let sends = |name| api == Api::Openai && !omitted.iter().flatten().any(|it| *it == name);
    let is_openai = target.host.ends_with(".openai.com");
    Ok(Model {
        store: (sends("store") && !STRICT_HOSTS.contains(&&*target.host)).then_some(false),
        service_tier: (sends("service_tier") && is_openai).then(|| "default".into()),
        tier,
        pacing: pacing(&table)?,
        api,
        destination,
        name,
        price,
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        token_cap: token_cap.unwrap_or(usual_cap),
        temperature: table.optional("temperature", |field| field.number(0.0..=2.0))?,
    })
}

fn pacing(table: &Table) -> Result<Pacing, Error> {
    let per_minute = |key| table.optional(key, |field| field.integer(1..=1_000_000_000_000));
    let retry_for = table.optional("retry_for", |field| field.duration(TIME_LIMIT))?;
    Ok(Pacing {
        requests_per_minute: per_minute("requests_per_minute")?,
        tokens_per_minute: per_minute("tokens_per_minute")?,
        retry_for: retry_for.unwrap_or(Pacing::default().retry_for),
    })
}

fn provider_id(field: &Field) -> Result<String, Error> {
    let name = field.text()?;
    if name.trim().is_empty() || name.len() > MAX_NAME || name.contains(char::is_control) {
        return Err(
            field.error(format!("expected a model's id: one line of 1 to {MAX_NAME} bytes"))
        );
    }
    Ok(name.into())
}

fn price(field: &Field) -> Result<(Price, Option<Tier>), Error> {
    let table = field.table(&["input", "output", "above"])?;
    let tier = table.optional("above", |field| {
        let tier = field.table(&["tokens", "input", "output"])?;
        let tokens =
            tier.required("tokens", "add the number of input tokens above which it holds")?;
        Ok(Tier { above: tokens.integer(1..=u64::MAX)?, price: rates(&tier)? })
    })?;
    Ok((rates(&table)?, tier))
}

fn rates(table: &Table) -> Result<Price, Error> {
    Ok(Price {
        input: table.required("input", ADD_PRICE)?.usd()?,
        output: table.required("output", ADD_PRICE)?.usd()?,
    })
}
