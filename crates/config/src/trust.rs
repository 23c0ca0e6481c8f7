//! What a configuration grants.
//!
//! A file in the working folder may have come with a clone or a pull. It can name any variable and
//! any server, so it counts only as far as the user has seen and approved what it grants.

use std::fmt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::paths::resolve;
use crate::terms::Term;
use crate::{
    Backend, Capability, Config, Destination, Local, Proxy, ProxyAddress, Reach, SecretSource,
};

/// One thing that a configuration asks for. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
pub enum Grant {
    /// Something that it may reach, read or run.
    Access(String),
    /// A price, a limit or a choice of model.
    Term(Term),
}

impl Grant {
    /// Whether a list of all that a file asks for can do without it.
    pub fn is_usual(&self) -> bool {
        matches!(self, Self::Term(term) if term.is_usual)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Access(line) => f.write_str(line),
            Self::Term(term) => write!(f, "{} is {}", term.subject, term.shown),
        }
    }
}

impl Config {
    /// All that the file asks for.
    pub fn grants(&self) -> Vec<Grant> {
        let access = self.access().into_iter().map(Grant::Access);
        access.chain(self.terms().into_iter().map(Grant::Term)).collect()
    }

    /// One whole, printable line for each. Links are resolved, since a pull can turn a folder into one.
    fn access(&self) -> Vec<String> {
        let mut grants = vec![
            format!("folder: the journal is in {:?}", resolve(&self.data_dir)),
            format!("folder: secrets are in {:?}", resolve(&self.secrets_dir)),
        ];
        grants.extend(self.metrics_file.iter().map(|it| format!("file: writes {:?}", resolve(it))));
        grants.extend((self.backend == Backend::Podman).then(|| "program: podman".into()));
        grants.extend(
            self.accept_missing.iter().map(|lock| format!("lock: runs without {}", lock.name())),
        );
        grants.extend(self.proxy.iter().map(describe_proxy));
        grants.extend(self.ca_pem.iter().map(|pem| {
            format!("ca: may vouch for any destination (SHA-256 {:x})", Sha256::digest(pem))
        }));
        for (name, destination) in &self.destinations {
            grants.push(format!("destination {name}: {}", describe(destination)));
        }
        for (name, capability) in &self.capabilities {
            let each = self.grants_to(capability).into_iter();
            grants.extend(each.map(|grant| format!("capability {name}: {grant}")));
        }
        for (name, source) in &self.sources {
            let subject = source.nats.as_ref().map(|nats| format!(" at {}", nats.subject));
            let from = format!("{}{}", source.destination, subject.unwrap_or_default());
            let each = source.capabilities.iter();
            grants.extend(each.map(|it| format!("source {name}: takes {it} jobs from {from}")));
        }
        grants
    }

    fn grants_to(&self, capability: &Capability) -> Vec<String> {
        let Capability { kind, image, directory, mounts, model, schema_files, .. } = capability;
        let home = self.file.as_deref().and_then(Path::parent).map(resolve).unwrap_or_default();
        let outside = schema_files.iter().filter(|file| !resolve(file).starts_with(&home));
        let read = directory.iter().chain(mounts).chain(outside);
        let asked = model.iter().filter_map(|name| self.models.get(name));
        (kind.command().into_iter().map(|command| format!("runs {command:?}")))
            .chain(image.iter().map(|image| format!("runs in {image}")))
            .chain(capability.env.iter().map(|(name, value)| format!("sets {name}={value:?}")))
            .chain(read.map(|path| format!("reads {:?}", resolve(path))))
            .chain(asked.map(|model| format!("sends its jobs to {}", model.destination)))
            .collect()
    }
}

fn describe(destination: &Destination) -> String {
    let Destination {
        is_nats,
        tls,
        host,
        port,
        base_path,
        reach,
        spares,
        ca_pem,
        secret,
        headers,
        query: _,
        secret_header,
    } = destination;
    let scheme = [["http", "https"], ["nats", "tls"]][usize::from(*is_nats)][usize::from(*tls)];
    let mut text = format!("{scheme}://{host}:{port}{base_path}{}", destination.query_string());
    text += &match reach {
        Reach::Public => String::new(),
        Reach::Internal(exception) => format!(" at {}", exception.address()),
        Reach::Local(Local::Loopback(address)) => format!(" at {address}"),
        Reach::Local(Local::Unix(path)) => format!(" at {:?}", resolve(path)),
    };
    text.extend(spares.iter().map(|spare| format!(" or {}", spare.address())));
    if let Some(pem) = ca_pem {
        text += &format!(", with its own CA (SHA-256 {:x})", Sha256::digest(pem));
    }
    if !headers.is_empty() {
        text += &format!(", with the headers {headers:?}");
    }
    text.extend(secret.iter().map(gets));
    text.extend(secret_header.iter().map(|name| format!(" in the header {name}")));
    text
}

fn describe_proxy(proxy: &Proxy) -> String {
    let mut text = format!("proxy: public destinations are reached through {}", proxy.url());
    if let ProxyAddress::Internal(exception) = proxy.address {
        text += &format!(" at {}", exception.address());
    }
    text.extend(proxy.login.iter().map(|it| format!("{} from {:?}", gets(&it.secret), it.user)));
    text
}

fn gets(secret: &SecretSource) -> String {
    match secret {
        SecretSource::Env(name) | SecretSource::EnvIfSet(name) => {
            format!(", gets the variable {name}")
        }
        SecretSource::File(path) => format!(", gets the secret {:?}", resolve(path)),
    }
}
