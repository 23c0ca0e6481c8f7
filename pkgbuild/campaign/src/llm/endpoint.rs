//! Where a campaign's calls may go, with which key and at what price. A campaign file can only
//! pick among endpoints that the operator has bound, or the well-known ones.

use std::path::Path;

use config::{Api, Config, Destination, Preset, Price, Reach, SecretSource};
use serde_json::json;

use crate::files::Llm;

/// Provider, endpoint and variable.
const WELL_KNOWN: [(&str, &str, &str); 6] = [
    ("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    ("openai", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    ("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    ("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    ("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    ("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
];

/// What the operator said, beside the configuration.
pub struct Operator<'a> {
    pub config: &'a Config,
    /// `--bind-key VARIABLE=URL`.
    pub bindings: &'a [(String, String)],
    /// `--price`.
    pub price: Option<Price>,
}

/// The model's `destination` is the name under which the operator knows the endpoint.
pub fn resolve(llm: &Llm, operator: &Operator<'_>) -> Result<(Destination, config::Model), String> {
    let (name, destination) = find_destination(llm, operator)?;
    let configured = operator
        .config
        .models
        .values()
        .find(|model| model.destination == name && model.name == llm.model);
    let price = match operator.price.or(configured.map(|model| model.price)) {
        Some(price) => price,
        None if is_free(&name, &destination, operator.config) => Price::default(),
        None => return Err(no_price(llm)),
    };
    let api = if llm.provider == "anthropic" { Api::Anthropic } else { Api::Openai };
    let named = Preset::named(&llm.provider).ok().filter(|it| it.api == api && it.name != "openai");
    let preset = named.unwrap_or_else(|| Preset::guess(api, &destination));
    let plain = preset.model(&llm.model, (&name, &destination), price);
    let model = configured.cloned().unwrap_or(plain);
    if model.api == Api::Anthropic && llm.temperature.is_some_and(|temperature| temperature != 1.0)
    {
        return Err("Anthropic's API takes no `temperature`; remove it".into());
    }
    let temperature = llm.temperature.or(model.temperature).filter(|_| model.api != Api::Anthropic);
    Ok((destination, config::Model { price, temperature, ..model }))
}

/// A server on this machine that takes no key, and on which the operator has priced no model.
fn is_free(name: &str, destination: &Destination, config: &Config) -> bool {
    let mut models = config.models.values().filter(|model| model.destination == name);
    matches!(destination.reach, Reach::Local(_))
        && matches!(destination.secret, None | Some(SecretSource::EnvIfSet(_)))
        && models.all(|model| model.price == Price::default())
}

fn no_price(llm: &Llm) -> String {
    let claim = llm.price.map_or(String::new(), |price| {
        format!(
            ", and the campaign's own ({},{}) is not believed",
            price.input.usd(),
            price.output.usd()
        )
    });
    format!(
        "you have given no price for {}{claim}; look it up and pass --price INPUT,OUTPUT (USD per million tokens), or configure the model",
        llm.model
    )
}

fn find_destination(llm: &Llm, operator: &Operator<'_>) -> Result<(String, Destination), String> {
    let mut bound = Vec::new();
    for (variable, url) in operator.bindings {
        bound.push((
            variable.clone(),
            bind(variable, url).map_err(|cause| format!("--bind-key {variable}: {cause}"))?,
        ));
    }
    bound.extend(operator.config.destinations.clone());
    for (provider, url, variable) in WELL_KNOWN {
        bound.push((provider.into(), bind(variable, url)?));
    }

    let by_provider = || {
        bound
            .iter()
            .find(|(name, _)| *name == llm.provider)
            .map(|(_, destination)| place(destination))
    };
    let wanted = match &llm.base_url {
        Some(url) => place_of_url(url)
            .ok_or_else(|| format!("base_url {url} is not a plain http or https URL"))?,
        None => by_provider()
            .ok_or_else(|| format!("the provider {} is not known; set `base_url`", llm.provider))?,
    };
    let there: Vec<_> =
        bound.into_iter().filter(|(_, destination)| place(destination) == wanted).collect();
    let has_file_secret = there
        .iter()
        .any(|(_, destination)| matches!(destination.secret, Some(SecretSource::File(_))));
    let usable = there.into_iter().find(|(_, destination)| match &destination.secret {
        None => true,
        Some(SecretSource::Env(variable) | SecretSource::EnvIfSet(variable)) => {
            llm.api_key_env.as_ref().is_none_or(|wanted| wanted == variable)
        }
        Some(SecretSource::File(_)) => false,
    });
    usable.ok_or_else(|| {
        if has_file_secret {
            return format!("the destination at {wanted} has a file secret, and a campaign's keys come from the environment only");
        }
        let variable = llm.api_key_env.as_deref().unwrap_or("VARIABLE");
        format!("the campaign would send {variable} to {wanted}, which you have not allowed; if you trust it, pass --bind-key {variable}={wanted}")
    })
}

/// One spelling for each endpoint.
fn place(destination: &Destination) -> String {
    let scheme = if destination.tls { "https" } else { "http" };
    let authority = ipc::tunnel::authority(&destination.host, destination.port);
    place_of_url(&format!("{scheme}://{authority}{}", destination.base_path)).unwrap_or_default()
}

fn place_of_url(text: &str) -> Option<String> {
    let url = url::Url::parse(text).ok()?;
    let is_plain = url.username().is_empty()
        && url.password().is_none()
        && url.query().is_none()
        && url.fragment().is_none();
    (is_plain && matches!(url.scheme(), "http" | "https"))
        .then(|| config::api_base(url.as_str().trim_end_matches('/')).to_owned())
}

/// Checked as if the operator had written it into the configuration.
fn bind(variable: &str, url: &str) -> Result<Destination, String> {
    let parsed = url::Url::parse(url).map_err(|error| error.to_string())?;
    let ip = match parsed.host_str().unwrap_or_default() {
        "localhost" => Some(std::net::Ipv4Addr::LOCALHOST.into()),
        host => host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().ok(),
    };
    let loopback = ip.filter(|ip| ip.is_loopback()).zip(parsed.port_or_known_default());
    let local = loopback.map_or(String::new(), |address| {
        format!("local = '{}'", std::net::SocketAddr::from(address))
    });
    let text = format!(
        "[destinations.d]\nurl = {}\nsecret = {{ env = {} }}\n{local}",
        json!(url),
        json!(variable)
    );
    let mut config =
        Config::parse(&text, Path::new("/sandcastle.toml")).map_err(|error| error.message)?;
    config.destinations.remove("d").ok_or_else(|| "it names no destination".into())
}

#[cfg(test)]
mod tests {
    use config::MicroUsd;

    use super::*;

    const CONFIG: &str = "
        [destinations.proxy]\nurl = 'https://proxy.example/v1'\nsecret = { env = 'PROXY_KEY' }
        [destinations.vault]\nurl = 'https://vault.example/v1'\nsecret = { file = 'key' }
        [destinations.free]\nurl = 'http://localhost:1/v1'\nlocal = '127.0.0.1:1'
        [destinations.paid]\nurl = 'http://localhost:2/v1'\nlocal = '127.0.0.1:2'
        [models.other]\napi = 'openai'\ndestination = 'paid'\nname = 'm-2'\nprice = { input = 1, output = 1 }
        [models.m]\napi = 'openai'\ndestination = 'proxy'\nname = 'm-1'\nprice = { input = 7, output = 7 }";

    fn resolved(
        base_url: Option<&str>,
        variable: Option<&str>,
        bindings: &[(String, String)],
    ) -> Result<(String, u64), String> {
        let llm = Llm {
            provider: "openai".into(),
            model: "m-1".into(),
            max_cost: MicroUsd(1),
            base_url: base_url.map(Into::into),
            api_key_env: variable.map(Into::into),
            temperature: None,
            price: Some(Price { input: MicroUsd(1), output: MicroUsd(1) }),
            price_dated: None,
        };
        let config = Config::parse(CONFIG, Path::new("/etc/sandcastle.toml")).unwrap();
        resolve(&llm, &Operator { config: &config, bindings, price: None })
            .map(|(destination, model)| (destination.host, model.price.input.0))
    }

    /// Promises H7 and H8.
    #[test]
    fn a_key_goes_only_where_the_operator_bound_it_and_the_operators_price_wins() {
        assert_eq!(resolved(Some("http://localhost:1/v1"), None, &[]), Ok(("localhost".into(), 0)));
        assert_eq!(
            resolved(Some("https://PROXY.example:443/v1/"), None, &[]),
            Ok(("proxy.example".into(), 7_000_000))
        );
        for (url, variable, cause) in [
            (None, None, "no price for m-1"),
            (Some("http://localhost:2/v1"), None, "no price for m-1"),
            (Some("https://other.example/v1"), Some("OPENAI_API_KEY"), "not allowed"),
            (Some("https://other.example/v1"), None, "not allowed"),
            (Some("https://proxy.example/v1/other"), Some("PROXY_KEY"), "not allowed"),
            (Some("https://api.openai.com@other.example/v1"), None, "not a plain"),
            (None, Some("PROXY_KEY"), "not allowed"),
            (Some("https://vault.example/v1"), None, "from the environment only"),
        ] {
            let error = resolved(url, variable, &[]).unwrap_err();
            assert!(error.contains(cause), "{url:?}: {error}");
        }
        let binding = [("OTHER_KEY".into(), "https://other.example/v1".into())];
        let unpriced = resolved(Some("https://other.example/v1"), Some("OTHER_KEY"), &binding);
        assert!(unpriced.unwrap_err().contains("is not believed"));
    }
}
