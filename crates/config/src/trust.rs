//! What a configuration grants, and the user's record of the grants that they have approved.
//!
//! A file in the working folder may have come with a clone or a pull. It can name any variable and
//! any server, so it counts only as far as the user has seen and approved what it grants.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::paths::resolve;
use crate::{
    Backend, Capability, Config, Destination, Local, Proxy, ProxyAddress, Reach, SecretSource,
};

impl Config {
    /// One whole, printable line for each grant. Links are resolved, since a pull can turn a folder
    /// into one.
    pub fn grants(&self) -> Vec<String> {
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
        let Capability { command, image, directory, mounts, model, schema_files, .. } = capability;
        let home = self.file.as_deref().and_then(Path::parent).map(resolve).unwrap_or_default();
        let outside = schema_files.iter().filter(|file| !resolve(file).starts_with(&home));
        let read = directory.iter().chain(mounts).chain(outside);
        let asked = model.iter().filter_map(|name| self.models.get(name));
        (command.iter().chain(&capability.reader).map(|command| format!("runs {command:?}")))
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

/// The approvals of one user: a file of lines for each folder.
pub struct Approvals(PathBuf);

impl Approvals {
    /// They lie in the user's configuration folder, where no part of sandcastle can write.
    pub fn in_folder(own_folder: &Path) -> Self {
        Self(own_folder.join("trusted"))
    }

    fn record(&self, file: &Path) -> PathBuf {
        let folder = resolve(file.parent().unwrap_or(file));
        self.0.join(format!("{:x}", Sha256::digest(folder.as_os_str().as_encoded_bytes())))
    }

    pub fn knows(&self, file: &Path) -> bool {
        self.record(file).exists()
    }

    /// Those of `grants` that the user has not approved for `file`.
    pub fn lacking(&self, file: &Path, mut grants: Vec<String>) -> Vec<String> {
        let approved = fs::read_to_string(self.record(file)).unwrap_or_default();
        let approved = BTreeSet::from_iter(approved.lines());
        grants.retain(|grant| !approved.contains(&**grant));
        grants
    }

    /// Replaces what was approved for `file` before.
    pub fn approve(&self, file: &Path, grants: &[String]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let draft = self.record(file).with_extension(std::process::id().to_string());
        let mut options = OpenOptions::new();
        let mut out = options.write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        out.write_all(format!("# {file:?}\n{}\n", grants.join("\n")).as_bytes())?;
        fs::rename(draft, self.record(file))
    }
}
