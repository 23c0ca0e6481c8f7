//! Which model a self-hosted server has loaded, since its name may come to stand for another.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use config::Server;
use ipc::keep::{Call, Page, SOURCE_TIME};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::keep::Keep;
use crate::{Stop, lock};

/// How long the server's word holds. No server loads a model in less.
const FRESH: Duration = Duration::from_millis(100);

#[derive(Clone)]
enum Told {
    Unreachable,
    /// A server that is still loading, or does not say, has one too, which no model shares.
    Identity(String),
}

/// Asks one model's server. An identity is the kind of server, a colon, and a hash of what it says.
pub(crate) struct Loaded {
    /// The model's name in the keep's table, and its id on the server.
    table: String,
    id: String,
    configured: Option<Server>,
    last: Mutex<Option<(Server, Instant, Told)>>,
}

impl Loaded {
    pub(crate) fn new(table: &str, model: &config::Model) -> Self {
        let (id, configured) = (model.name.clone(), model.server);
        Self { table: table.into(), id, configured, last: Mutex::default() }
    }

    /// The identity of the model that has just given this answer.
    pub(crate) fn author_of(&self, answer: &[u8], keep: &dyn Keep, stop: &Stop) -> Option<String> {
        let server = self.configured.or_else(|| server_of(answer))?;
        match self.ask(server, keep, stop) {
            Told::Identity(identity) => Some(identity),
            Told::Unreachable => Some(format!("{}:unknown", server.name())),
        }
    }

    /// Whether a stored answer's author is still the loaded model. A server that is down has no
    /// other model, so its answers stay good.
    pub(crate) fn is(&self, author: Option<&str>, keep: &dyn Keep, stop: &Stop) -> bool {
        let stored = author.and_then(|author| author.split_once(':'));
        let stored = stored.and_then(|(server, _)| Server::named(server));
        let Some(server) = self.configured.or(stored) else { return true };
        match self.ask(server, keep, stop) {
            Told::Identity(identity) => Some(&*identity) == author,
            Told::Unreachable => !stop.is_set(),
        }
    }

    fn ask(&self, server: Server, keep: &dyn Keep, stop: &Stop) -> Told {
        let mut last = lock(&self.last);
        if let Some((asked, when, told)) = &*last
            && *asked == server
            && when.elapsed() < FRESH
        {
            return told.clone();
        }
        let Some(facts) = self.facts(server, keep, stop) else {
            if !stop.is_set() {
                *last = Some((server, Instant::now(), Told::Unreachable));
            }
            return Told::Unreachable;
        };
        let hash = Sha256::digest(json!(facts).to_string());
        let told = Told::Identity(format!("{}:{hash:x}", server.name()));
        *last = Some((server, Instant::now(), told.clone()));
        told
    }

    /// What tells this server's models apart, and stays the same over a restart.
    fn facts(&self, server: Server, keep: &dyn Keep, stop: &Stop) -> Option<Vec<Value>> {
        let get = |page| self.page(page, keep, stop).map(|(_, said)| said);
        Some(match server {
            Server::Ollama => {
                let tags = get(Page::OllamaTags)?;
                vec![self.entry(&tags["models"], "name")["digest"].clone()]
            }
            Server::LlamaCpp => {
                let (models, props) = (get(Page::Models)?, get(Page::LlamaCppProps)?);
                // With one model, it answers to every name.
                let entry = match models["data"].as_array().map(Vec::as_slice) {
                    Some([only]) => only,
                    _ => self.entry(&models["data"], "id"),
                };
                let meta = &entry["meta"];
                [&entry["id"], &meta["size"], &meta["n_params"], &props["model_path"]]
                    .map(Value::clone)
                    .into()
            }
            Server::Vllm => vec![self.entry(&get(Page::Models)?["data"], "id")["root"].clone()],
        })
    }

    /// A page's status, or 0 for a broken answer, and its JSON. `None` if the server is not reached.
    pub(crate) fn page(&self, page: Page, keep: &dyn Keep, stop: &Stop) -> Option<(u16, Value)> {
        let call = Call::Describe { model: self.table.clone(), page };
        match keep.call(&call, &[], SOURCE_TIME, stop) {
            Ok(answer) if answer.status == 200 => {
                let body = answer.body.unwrap_or_default();
                Some((200, untrusted::json::parse(&body).unwrap_or_default()))
            }
            Ok(answer) => Some((answer.status, Value::Null)),
            Err(silence) => silence.left.then_some((0, Value::Null)),
        }
    }

    pub(crate) fn entry<'a>(&self, list: &'a Value, field: &str) -> &'a Value {
        let id = self.id.trim_end_matches(":latest");
        let is_ours = |entry: &&Value| {
            let name = entry[field].as_str().unwrap_or_default();
            name.trim_end_matches(":latest").eq_ignore_ascii_case(id)
        };
        list.as_array().into_iter().flatten().find(is_ours).unwrap_or(&Value::Null)
    }
}

/// Both show themselves in their answers, so a model that names no provider is covered too.
fn server_of(answer: &[u8]) -> Option<Server> {
    let answer: Value = untrusted::json::parse(answer).ok()?;
    if answer["system_fingerprint"] == "fp_ollama" {
        Some(Server::Ollama)
    } else {
        answer["timings"]["predicted_n"].is_u64().then_some(Server::LlamaCpp)
    }
}
