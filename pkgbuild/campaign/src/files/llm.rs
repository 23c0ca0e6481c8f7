//! The `llm` generator's keys and its price file. No message repeats a value that could be a key.

use std::path::Path;

use config::{MicroUsd, Price};
use toml::{Table, Value};

use super::folder::Folder;
use super::read;
use super::yaml::{self, Source, Text, given};
use super::{Error, Llm};

const PRICE_KEYS: [&str; 3] = ["input_per_mtok_usd", "output_per_mtok_usd", "dated"];

pub(super) struct Keys {
    pub provider: Option<Text>,
    pub model: Option<Text>,
    pub max_cost_usd: Option<Text>,
    pub base_url: Option<Text>,
    pub api_key_env: Option<Text>,
    pub temperature: Option<Text>,
    pub prices_path: Option<Text>,
}

pub(super) fn check(raw: Keys, source: &Source, folder: &Folder) -> Result<Llm, Error> {
    let provider =
        source.required(raw.provider, "generator.provider", "add the provider's name")?;
    let provider = source.name(&provider, "generator.provider", "._-")?;
    let model = source.required(raw.model, "generator.model", "add the model's name")?;
    let model = source.name(&model, "generator.model", "._-/:@+")?;
    let key = "generator.max_cost_usd";
    let ceiling = source.required(raw.max_cost_usd, key, "add the most to spend, such as 0.50")?;
    let max_cost = ceiling.value.parse().map_err(|cause| source.at(&ceiling, key, cause))?;

    let key = "generator.prices_path";
    let priced = match &raw.prices_path {
        Some(text) => {
            let found = price(&folder.file(source, key, text)?.path, &provider, &model)?;
            let cause =
                format!("the file has no price for this model; add `[{provider}.\"{model}\"]`");
            Some(found.ok_or_else(|| source.at(text, key, cause))?)
        }
        None => match folder.default_file("prices.toml")? {
            Some(path) => price(&path, &provider, &model)?,
            None => None,
        },
    };
    let temperature = |text| source.number(&text, "generator.temperature", 0.0..=2.0);
    Ok(Llm {
        provider,
        model,
        max_cost,
        base_url: given(raw.base_url).map(|text| base_url(text, source)).transpose()?,
        api_key_env: given(raw.api_key_env).map(|text| variable(text, source)).transpose()?,
        temperature: raw.temperature.map(temperature).transpose()?,
        price: priced.as_ref().map(|&(price, _)| price),
        price_dated: priced.and_then(|(_, dated)| dated),
    })
}

fn base_url(text: Text, source: &Source) -> Result<String, Error> {
    let is_plain = url::Url::parse(&text.value).is_ok_and(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    });
    if is_plain && text.value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(text.value);
    }
    let cause = "expected an http or https URL without a user, password, query or fragment";
    Err(source.at(&text, "generator.base_url", cause))
}

fn variable(text: Text, source: &Source) -> Result<String, Error> {
    let name = &text.value;
    if yaml::is_plain(name, "_")
        && name.starts_with(char::is_alphabetic)
        && !name.contains(char::is_lowercase)
    {
        return Ok(text.value);
    }
    let cause =
        "expected an upper-case variable name, such as OPENAI_API_KEY, never the key itself";
    Err(source.at(&text, "generator.api_key_env", cause))
}

/// The price and its date, if the file lists the model.
fn price(
    path: &Path,
    provider: &str,
    model: &str,
) -> Result<Option<(Price, Option<String>)>, Error> {
    let source = Source::new(path);
    let text = read::text(path, yaml::MAX_FILE).map_err(|cause| source.fault(None, None, cause))?;
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        source.fault(before.map(|text| text.matches('\n').count() + 1), None, error.message())
    })?;
    // Without quotes, `[provider.model-4.1]` is a table `1` in a table `model-4`.
    let entry = table.get(provider).and_then(|models| {
        models
            .get(model)
            .or_else(|| model.split('.').try_fold(models, |table, part| table.get(part)))
    });
    let Some(entry) = entry.and_then(Value::as_table) else { return Ok(None) };
    let fault = |key: &str, cause: &str| {
        source.fault(None, Some(&format!("{provider}.{model}.{key}")), cause)
    };
    let is_unknown =
        |(key, value): &(&String, &Value)| !PRICE_KEYS.contains(&key.as_str()) && !value.is_table();
    if let Some((key, _)) = entry.iter().find(is_unknown) {
        return Err(fault(key, &format!("unknown key; {}", yaml::hint(key, &PRICE_KEYS))));
    }
    let amount = |key| {
        let usd = entry
            .get(key)
            .and_then(|usd| usd.as_float().or(usd.as_integer().map(|usd| usd as f64)));
        let cause = "expected the USD that a million tokens cost, such as 0.40";
        usd.and_then(MicroUsd::from_usd).ok_or_else(|| fault(key, cause))
    };
    let dated = match entry.get("dated") {
        None => None,
        Some(Value::String(date)) => Some(untrusted::line(date)),
        Some(Value::Datetime(date)) => Some(date.to_string()),
        Some(_) => return Err(fault("dated", "expected a date, such as 2026-01-31")),
    };
    Ok(Some((Price { input: amount(PRICE_KEYS[0])?, output: amount(PRICE_KEYS[1])? }, dated)))
}
