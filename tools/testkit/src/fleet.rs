//! A real NATS server in the lab, set up as the manual's example is, and workers on it.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use verify::rig::{PROVIDER, Project, World, eventually, until};

use crate::nats::{Client, Server};

pub const NATS_ADDRESS: &str = "11.1.0.7:4222";
pub const DESK_PASSWORD: &str = "decoy-of-the-desk";
pub const WORKER_PASSWORD: &str = "decoy-of-the-workers";
pub const JOBS_SUBJECT: &str = "sandcastle.desk.jobs";

fn payload(stored: &Value) -> Value {
    let data = stored["message"]["data"].as_str().unwrap();
    untrusted::json::read(&BASE64_STANDARD.decode(data).unwrap()).unwrap()
}

/// The server of the source `desk`, as `nats.example`.
pub struct Fleet<'a> {
    world: &'a World,
    pub home: Project,
    server: Option<Server>,
}

impl<'a> Fleet<'a> {
    /// `example` is the text of `examples/nats/server.conf`. It gains TLS, and a user who sees all.
    pub fn start(world: &'a World, example: &str) -> Self {
        let (home, (certificate, key)) =
            (Project::empty(), world.authority.pem_for("nats.example").unwrap());
        let config =
            example.replacen("users: [", "users: [\n{ user: auditor, password: auditor }", 1);
        let tls =
            "tls { cert_file: cert.pem, key_file: key.pem, timeout: 10 }\nallow_non_tls: true\n";
        home.write("cert.pem", certificate)
            .write("key.pem", key)
            .write("server.conf", config + tls);
        world.lab.name("nats.example", &[Self::address().ip()]);
        let mut fleet = Self { world, home, server: None };
        fleet.restart();
        fleet
    }

    fn address() -> SocketAddr {
        NATS_ADDRESS.parse().unwrap()
    }

    /// With SIGKILL.
    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) {
        self.stop();
        let passwords = [("DESK_PASSWORD", DESK_PASSWORD), ("WORKER_PASSWORD", WORKER_PASSWORD)];
        let folder = self.home.path("");
        let start = || Server::start(&folder, Self::address(), &passwords);
        self.server = Some(self.world.lab.at_host(Self::address().ip(), start).unwrap());
        self.auditor();
    }

    pub fn auditor(&self) -> Client {
        eventually("NATS", || Client::connect(Self::address(), "auditor", "auditor").ok())
    }

    pub fn desk(&self) -> Client {
        Client::connect(Self::address(), "desk", DESK_PASSWORD).unwrap()
    }

    /// A worker with a data folder of its own, and these further keys of its source.
    pub fn worker(&self, more: &str) -> Project {
        let project = self.world.project("anthropic", PROVIDER, "");
        project.write("secrets/nats", WORKER_PASSWORD).chmod("secrets/nats", 0o600).append(&format!(
            "[destinations.nats]\nurl = 'tls://nats.example'\nca = 'ca.pem'\nsecret = {{ file = 'nats' }}
             [sources.desk]\nkind = 'nats'\ndestination = 'nats'\nuser = 'worker'\ncapabilities = ['label']\n{more}\n"
        ));
        project
    }

    /// Waits for a worker to have made the streams.
    pub fn submit(&self, jobs: impl IntoIterator<Item: ToString>) {
        let mut desk = self.desk();
        for job in jobs {
            until("the stream", || {
                desk.request(JOBS_SUBJECT, job.to_string()).unwrap()["seq"].is_u64()
            });
        }
    }

    /// How many messages the stream `JOBS`, `RESULTS` or `LEDGER` holds.
    pub fn count(&self, stream: &str) -> usize {
        let info =
            self.auditor().request(&format!("$JS.API.STREAM.INFO.sandcastle_desk_{stream}"), "");
        info.unwrap()["state"]["messages"].as_u64().unwrap_or(0) as usize
    }

    /// The subject of an entry of the ledger, such as `book.source`.
    pub fn subject_of(&self, entry: &str) -> String {
        let info = self.auditor().request("$JS.API.STREAM.INFO.sandcastle_desk_LEDGER", "");
        info.unwrap()["config"]["subjects"][0].as_str().unwrap().replace('>', entry)
    }

    pub fn entry(&self, entry: &str) -> Value {
        let ask = json!({"last_by_subj": self.subject_of(entry)}).to_string();
        let stored = self.auditor().request("$JS.API.STREAM.MSG.GET.sandcastle_desk_LEDGER", ask);
        payload(&stored.unwrap())
    }

    /// Every stored result, by the id in its subject.
    pub fn results(&self) -> BTreeMap<String, Vec<Value>> {
        let (mut desk, mut all) = (self.desk(), BTreeMap::<_, Vec<_>>::new());
        for sequence in 1..=self.count("RESULTS") {
            let ask = json!({"seq": sequence}).to_string();
            let stored =
                desk.request("$JS.API.STREAM.MSG.GET.sandcastle_desk_RESULTS", ask).unwrap();
            let id = stored["message"]["subject"].as_str().unwrap().rsplit('.').next().unwrap();
            all.entry(id.to_owned()).or_default().push(payload(&stored));
        }
        all
    }

    /// The job's only result, once it has one.
    #[track_caller]
    pub fn result(&self, id: &str) -> Value {
        let mut all = eventually(id, || self.results().remove(id));
        assert_eq!(all.len(), 1, "{all:?}");
        all.remove(0)
    }
}
