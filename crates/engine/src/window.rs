//! How many tokens a self-hosted server takes at once: its model's context.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use config::Server;
use ipc::keep::Page;
use serde_json::Value;

use crate::keep::Keep;
use crate::loaded::Loaded;
use crate::turns::{Turn, Turns};
use crate::{Stop, lock};

/// How long the server's word holds.
const FRESH: Duration = Duration::from_secs(10);
/// Unless it is given `--parallel`, llama.cpp has so many slots, which share one context. It then
/// fails every request under way once they overfill that together.
const SHARING_SLOTS: u64 = 4;
/// A shared context is handed out in so many shares.
const SHARES: u64 = 1000;

#[derive(Clone, Copy, Default)]
struct Told {
    tokens: Option<u32>,
    is_shared: bool,
}

/// Why the context matters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    /// The document may not fit it.
    Maybe,
    /// The document is to be cut, or the server has refused it as too large.
    Surely,
}

pub(crate) struct Window {
    configured: Option<u32>,
    /// The kinds of server that may be there, and are worth asking.
    servers: Vec<Server>,
    /// Whether the model names no provider, so that its server may know none of the pages.
    is_a_guess: bool,
    last: Mutex<Option<(Instant, Told)>>,
    shares: Turns,
}

impl Window {
    pub(crate) fn new(model: &config::Model) -> Self {
        let servers = match (model.server, model.context) {
            (Some(Server::LlamaCpp), _) => vec![Server::LlamaCpp],
            (Some(server), None) => vec![server],
            (None, None) if model.is_self_hosted => vec![Server::LlamaCpp, Server::Vllm],
            _ => Vec::new(),
        };
        let shares = Turns::new(usize::MAX, SHARES);
        let is_a_guess = model.server.is_none();
        Self { configured: model.context, servers, is_a_guess, last: Mutex::default(), shares }
    }

    /// What the operator has set, or else what the server says.
    pub(crate) fn ask(
        &self,
        need: Need,
        loaded: &Loaded,
        keep: &dyn Keep,
        stop: &Stop,
    ) -> Option<u32> {
        let mut last = lock(&self.last);
        let is_due = match *last {
            Some((when, _)) => when.elapsed() > FRESH,
            None => need == Need::Surely || !self.is_a_guess,
        };
        if is_due {
            let mut answers = self.servers.iter().map(|&server| told(server, loaded, keep, stop));
            let told = answers.find(|told| told.is_none_or(|told| told.tokens.is_some()));
            // A server that is away or loading is asked again, and its last word holds meanwhile.
            if let Some(told) = told.unwrap_or(Some(Told::default())) {
                *last = Some((Instant::now(), told));
            }
        }
        self.configured.or(last.and_then(|(_, told)| told.tokens))
    }

    /// As far as it is known without asking.
    pub(crate) fn known(&self) -> Option<u32> {
        self.configured.or(lock(&self.last).and_then(|(_, told)| told.tokens))
    }

    /// Waits until a shared context has room for so many tokens. `None` at the stop.
    pub(crate) fn wait_for_room(&self, tokens: u64, stop: &Stop) -> Option<Turn<'_>> {
        let shared = lock(&self.last).and_then(|(_, told)| told.tokens.filter(|_| told.is_shared));
        let share = shared.map_or(0, |all| (tokens * SHARES).div_ceil(all.into()).min(SHARES));
        self.shares.wait(share, stop)
    }
}

/// `None` if the server cannot say now.
fn told(server: Server, loaded: &Loaded, keep: &dyn Keep, stop: &Stop) -> Option<Told> {
    let page = match server {
        Server::LlamaCpp => Page::LlamaCppProps,
        Server::Ollama => Page::OllamaShow,
        Server::Vllm => Page::Models,
    };
    let (status, said) = loaded.page(page, keep, stop)?;
    let tokens = match server {
        Server::LlamaCpp => &said["default_generation_settings"]["n_ctx"],
        Server::Ollama => {
            let facts = &said["model_info"];
            let family = facts["general.architecture"].as_str().unwrap_or_default();
            &facts[format!("{family}.context_length")]
        }
        Server::Vllm => &loaded.entry(&said["data"], "id")["max_model_len"],
    };
    let tokens = Value::as_u64(tokens).and_then(|tokens| tokens.try_into().ok());
    let tokens = tokens.filter(|tokens| config::limits::CONTEXT.contains(tokens));
    (status != 503).then_some(Told { tokens, is_shared: said["total_slots"] == SHARING_SLOTS })
}
