//! What the keep, the gate and the relay each learn of the configuration.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use config::{Config, Hosting, Local, Reach, SecretSource, TokenCap};
use gate::relay::{Socket, Sockets};
use gate::{Rule, Rules};
use keep::{SecretSlot, Table, Way};
use sys::process::Fork;

use crate::secrets;

/// The cap on the body of a model's answer: at least this, and this much for each token allowed.
const MAX_MODEL_ANSWER: usize = 4 << 20;
const BYTES_PER_TOKEN: usize = 32;
/// A source needs time to read its results, and to JetStream an age of 0 means for ever.
const LEAST_RESULT_AGE: Duration = Duration::from_secs(600);
/// No NATS server takes a larger message.
const MAX_NATS_JOB: u64 = 64 << 20;
/// How much longer than the slowest call a tunnel may be silent.
const IDLE_MARGIN: Duration = Duration::from_secs(60);

/// The destinations that one command may reach. It starts empty: only what is added is opened.
#[derive(Default)]
pub struct Egress {
    pub(crate) table: Table,
    pub(crate) secrets: Vec<(SecretSource, File)>,
    rules: Vec<Rule>,
    proxy: Option<gate::Proxy>,
    sockets: Vec<Socket>,
}

impl Egress {
    /// Opens the model's secret too, so this must come before `Host::prepare`.
    pub fn add_model(&mut self, config: &Config, name: &str, max_output_tokens: u32) -> Result<()> {
        let model = config.models.get(name).with_context(|| format!("there is no model {name}"))?;
        self.add_destination(config, &model.destination)?;
        let api = match model.api {
            config::Api::Anthropic if model.quirks.hosting == Hosting::Bedrock => {
                keep::Api::Bedrock
            }
            config::Api::Anthropic => keep::Api::Anthropic,
            config::Api::Openai => keep::Api::Openai,
            config::Api::Ollama => keep::Api::Ollama,
        };
        let earlier = self.table.models.get(name).map_or(0, |it| it.terms.max_output_tokens);
        let max_output_tokens = max_output_tokens.max(earlier);
        let is_openai = api == keep::Api::Openai;
        let terms = keep::Terms {
            name: model.name.clone(),
            max_output_tokens,
            reads_max_tokens: model.api == config::Api::Anthropic
                || is_openai && model.token_cap != TokenCap::MaxCompletionTokens,
            reads_max_completion_tokens: is_openai && model.token_cap != TokenCap::MaxTokens,
            reads_num_predict: api == keep::Api::Ollama,
            takes_images: model.vision,
            fixed: model.terms(),
        };
        let entry = keep::Model {
            destination: model.destination.clone(),
            api,
            timeout: model.timeout,
            max_answer: MAX_MODEL_ANSWER.max(BYTES_PER_TOKEN * max_output_tokens as usize),
            terms,
        };
        self.table.models.insert(name.into(), entry);
        Ok(())
    }

    pub fn add_capability(
        &mut self,
        config: &Config,
        capability: &config::Capability,
    ) -> Result<()> {
        ensure!(
            capability.model.is_some() || capability.kind.is_program(),
            "a capability without `command` needs a model: give it `model`, set `default_model`, or pass --model"
        );
        let Some(model) = &capability.model else { return Ok(()) };
        self.add_model(config, model, config.max_output_tokens(capability))?;
        self.add_global_budget(config, &config.models[model])
    }

    /// Lets a self-hosted server be asked for its context. With a cap of no tokens, the keep refuses
    /// every request to the model. If its secret is missing, the context stays unknown.
    pub fn add_description(&mut self, config: &Config, capability: &config::Capability) {
        let is_self_hosted = |name: &&String| config.models[*name].is_self_hosted;
        if let Some(name) = capability.model.as_ref().filter(is_self_hosted) {
            let _ = self.add_model(config, name, 0);
        }
    }

    /// Opens the way to the fleet's ledger, if a request to this model must be reserved there.
    pub fn add_global_budget(&mut self, config: &Config, model: &config::Model) -> Result<()> {
        match config.holder_of_global_budget() {
            Some(source) if model.price != config::Price::default() => {
                self.add_source(config, source).with_context(|| {
                    format!("the global usd_per_day is kept by the fleet of sources.{source}")
                })
            }
            _ => Ok(()),
        }
    }

    /// All that `serve` reaches: each source, and the model of each capability that one may use.
    pub fn for_service(config: &Config) -> Result<Self> {
        let (mut egress, config) = (Self::default(), &config.clone().with_sources_questions());
        for (name, source) in &config.sources {
            egress.add_source(config, name)?;
            let mut capabilities = source.capabilities.iter();
            capabilities
                .try_for_each(|it| egress.add_capability(config, &config.capabilities[it]))?;
        }
        Ok(egress)
    }

    pub fn add_source(&mut self, config: &Config, name: &str) -> Result<()> {
        let source =
            config.sources.get(name).with_context(|| format!("there is no source {name}"))?;
        self.add_destination(config, &source.destination)?;
        let max_answer = ipc::keep::claim_answer_limit(source.limits.max_content);
        let spares = &config.destinations[&source.destination].spares;
        let nats = source.nats.clone().map(
            |config::Nats { subject, user, replicas, ack_wait, .. }| keep::Nats {
                subject,
                user,
                replicas,
                ack_wait,
                retention: config.retention.max(LEAST_RESULT_AGE),
                // In JSON, one byte of content may become six.
                max_job: (source.limits.max_content * 6 + 4096).min(MAX_NATS_JOB) as usize,
                spares: spares.iter().map(|spare| spare.address()).collect(),
                is_submitter: false,
            },
        );
        self.table.sources.insert(
            name.into(),
            keep::Source { destination: source.destination.clone(), max_answer, nats },
        );
        Ok(())
    }

    /// The way to a fleet, for a command that hands its jobs to the workers.
    pub fn add_fleet(&mut self, config: &Config, name: &str) -> Result<()> {
        self.add_source(config, name)?;
        if let Some(nats) = self.table.sources.get_mut(name).and_then(|it| it.nats.as_mut()) {
            nats.is_submitter = true;
        }
        Ok(())
    }

    /// Opens the secret files anew, and returns the earlier ones. A variable cannot change.
    pub(crate) fn reopen_secrets(&mut self) -> Result<Vec<(SecretSource, File)>> {
        let reopen = |(source, file): &(SecretSource, File)| {
            let file = if let SecretSource::File(_) = source {
                secrets::open(source)?
            } else {
                file.try_clone()?
            };
            Ok((source.clone(), file))
        };
        let fresh = self.secrets.iter().map(reopen).collect::<Result<_>>()?;
        Ok(std::mem::replace(&mut self.secrets, fresh))
    }

    /// Finds what would stop a keep from starting: a missing or malformed secret, or a bad `ca`.
    /// This reads the secrets, so a child does it and the caller can still go on to start boxes.
    pub fn check_all(config: &Config) -> Result<()> {
        let mut all = Self::default();
        all.table.ca_pem.clone_from(&config.ca_pem);
        all.add_proxy(config)?;
        config.destinations.keys().try_for_each(|name| all.add_destination(config, name))?;
        let files: Vec<_> = all.secrets.into_iter().map(|(_, file)| file).collect();
        let (mut reader, writer) = std::io::pipe()?;
        let keep: Vec<_> = files.iter().map(AsFd::as_fd).chain([writer.as_fd()]).collect();
        let child = Fork { keep: &keep, ..Fork::default() }.run(|| {
            let cause = keep::Keep::new(all.table, &files).err();
            cause.map_or(0, |cause| (&writer).write_all(cause.as_bytes()).map_or(2, |()| 1))
        })?;
        drop(writer);
        let mut cause = String::new();
        reader.read_to_string(&mut cause)?;
        ensure!(child.wait()? == 0, "{cause}");
        Ok(())
    }

    pub fn add_destination(&mut self, config: &Config, name: &str) -> Result<()> {
        if self.table.destinations.contains_key(name) {
            return Ok(());
        }
        let found = config.destinations.get(name);
        let destination = found.with_context(|| format!("there is no destination {name}"))?;
        let additions = keep::Additions {
            headers: destination.headers.clone(),
            query: destination.query_string(),
            secret_header: destination.secret_header.clone(),
        };
        let config::Destination { tls, host, port, base_path, reach, ca_pem, secret, .. } =
            destination.clone();
        let mut allow = |way, internal| {
            self.rules.push(Rule { host: host.clone(), port, internal });
            way
        };
        let way = match reach {
            Reach::Public => allow(Way::Public, None),
            Reach::Internal(exception) => allow(Way::Internal, Some(exception)),
            Reach::Local(local) => {
                self.sockets.push(match local {
                    Local::Loopback(address) => Socket::Loopback(address),
                    Local::Unix(path) => Socket::Unix(path),
                });
                Way::Local(u16::try_from(self.sockets.len() - 1)?)
            }
        };
        if way == Way::Public {
            self.add_proxy(config)?;
        }
        if tls && ca_pem.is_none() {
            self.table.ca_pem.clone_from(&config.ca_pem);
        }
        let secret = secret.filter(secrets::is_wanted);
        let secret = secret.map(|source| self.add_secret(source)).transpose();
        let secret = secret.with_context(|| format!("destinations.{name}.secret"))?;
        let config::Destination { is_nats, spares, .. } = &config.destinations[name];
        let secret = secret.map(|slot| SecretSlot { is_for_nats: *is_nats, ..slot });
        self.rules.extend(spares.iter().map(|&spare| Rule {
            host: spare.address().ip().to_string(),
            port: spare.address().port(),
            internal: Some(spare),
        }));
        let entry =
            keep::Destination { tls, host, port, base_path, way, ca_pem, secret, additions };
        self.table.destinations.insert(name.into(), entry);
        Ok(())
    }

    /// The gate learns where the proxy is. Its password goes to the keep, like any secret.
    fn add_proxy(&mut self, config: &Config) -> Result<()> {
        let proxy = config.proxy.clone().filter(|_| self.proxy.is_none());
        let Some(config::Proxy { host, port, address, login }) = proxy else { return Ok(()) };
        if let Some(config::ProxyLogin { user, secret }) = login {
            let password = self.add_secret(secret).context("proxy.secret")?;
            self.table.proxy_login = Some(keep::ProxyLogin { user, password });
        }
        self.proxy = Some(gate::Proxy { host, port, address });
        Ok(())
    }

    fn add_secret(&mut self, source: SecretSource) -> Result<SecretSlot> {
        let slot = SecretSlot {
            index: self.secrets.len(),
            origin: secrets::origin(&source),
            is_for_nats: false,
        };
        let file = secrets::open(&source)?;
        self.secrets.push((source, file));
        Ok(slot)
    }

    pub fn rules(&self) -> Rules {
        Rules { allow: self.rules.clone(), idle: self.idle(), proxy: self.proxy.clone() }
    }

    pub(crate) fn sockets(&self) -> Sockets {
        Sockets { list: self.sockets.clone(), idle: self.idle() }
    }

    fn idle(&self) -> Duration {
        self.table.models.values().map(|model| model.timeout).max().unwrap_or_default()
            + IDLE_MARGIN
    }
}
