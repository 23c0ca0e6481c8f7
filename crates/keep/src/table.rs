//! All that the keep can be asked to reach. It is fixed when the keep starts.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub destinations: BTreeMap<String, Destination>,
    pub models: BTreeMap<String, Model>,
    pub sources: BTreeMap<String, Source>,
    /// Counts beside the public roots.
    pub ca_pem: Option<String>,
    pub proxy_login: Option<ProxyLogin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProxyLogin {
    pub user: String,
    pub password: SecretSlot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub destination: String,
    pub max_answer: usize,
    pub nats: Option<Nats>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nats {
    pub subject: String,
    pub user: Option<String>,
    pub replicas: u8,
    pub ack_wait: Duration,
    /// How long a result stays in its stream.
    pub retention: Duration,
    /// The cap on one job's message, in bytes.
    pub max_job: usize,
    /// The destination's further servers. The gate knows each by its address.
    pub spares: Vec<SocketAddr>,
    /// Whether this command hands jobs to the workers, and is none itself.
    #[serde(default)]
    pub is_submitter: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Destination {
    pub tls: bool,
    pub host: String,
    pub port: u16,
    pub base_path: String,
    pub way: Way,
    /// Replaces the public roots.
    pub ca_pem: Option<String>,
    pub secret: Option<SecretSlot>,
    #[serde(default)]
    pub additions: Additions,
}

/// What every request to a destination carries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Additions {
    pub headers: BTreeMap<String, String>,
    /// Empty, or `?` and percent-encoded pairs.
    pub query: String,
    /// Carries the bare secret, in place of `Authorization: Bearer`.
    pub secret_header: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Way {
    /// Through the gate, to the internet.
    Public,
    /// Through the gate, to an exception.
    Internal,
    /// Through the relay, to its socket of this index.
    Local(u16),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SecretSlot {
    /// Which of the files that the keep was handed holds the secret.
    pub index: usize,
    /// The variable or file, as errors name it.
    pub origin: String,
    /// Whether it may be an NKey seed or a `.creds` file.
    pub is_for_nats: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub destination: String,
    pub api: Api,
    pub timeout: Duration,
    pub max_answer: usize,
    pub terms: Terms,
}

/// What every request to a model must say.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    /// The provider's id of the model.
    pub name: String,
    pub max_output_tokens: u32,
    /// The fields in which the server looks for that cap.
    pub reads_max_tokens: bool,
    pub reads_max_completion_tokens: bool,
    /// Ollama's field.
    pub reads_num_predict: bool,
    pub takes_images: bool,
    /// The fields that bear on price and privacy. A request has just these, with these values.
    pub fixed: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Api {
    Anthropic,
    /// Anthropic's, as Amazon Bedrock serves it.
    Bedrock,
    Openai,
    Ollama,
}
