//! An honest source, and a running `serve`.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::os::unix::net::UnixListener;
use std::process::Child;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Project, signal, until};
use crate::lab::{Reply, Request, Server};

#[derive(Default)]
struct Desk {
    waiting: VecDeque<Value>,
    /// Handed out and without a result, the longest out first.
    out: VecDeque<(Instant, Value)>,
    results: BTreeMap<String, Vec<Value>>,
    patience: Option<Duration>,
}

#[derive(Clone, Default)]
pub struct Source(Arc<(Mutex<Desk>, Condvar)>);

pub fn job(id: impl ToString, content: impl ToString) -> Value {
    json!({"id": id.to_string(), "capability": "label", "content": content.to_string()})
}

pub fn token_of(source: &str) -> String {
    format!("decoy-token-of-{source}")
}

impl Source {
    /// From now on, a job is offered again when its result has taken this long.
    pub fn impatient(&self, patience: Duration) {
        self.0.0.lock().unwrap().patience = Some(patience);
    }

    pub fn offer(&self, jobs: impl IntoIterator<Item = Value>) {
        self.0.0.lock().unwrap().waiting.extend(jobs);
        self.0.1.notify_all();
    }

    pub fn waiting(&self) -> usize {
        self.0.0.lock().unwrap().waiting.len()
    }

    pub fn finished(&self) -> usize {
        self.0.0.lock().unwrap().results.len()
    }

    /// Every delivery of each id.
    pub fn results(&self) -> BTreeMap<String, Vec<Value>> {
        self.0.0.lock().unwrap().results.clone()
    }

    #[track_caller]
    pub fn result(&self, id: &str) -> Value {
        super::eventually(id, || Some(self.0.0.lock().unwrap().results.get(id)?[0].clone()))
    }

    pub fn handle(&self, request: &Request) -> Reply {
        let (body, mut desk) = (request.json(), self.0.0.lock().unwrap());
        if request.method == "PUT" {
            let id = request.path.rsplit('/').nth(1).unwrap();
            desk.out.retain(|(_, job)| job["id"] != id);
            desk.results.entry(id.into()).or_default().push(body);
            return Reply::new(204, "");
        }
        // Far less than it may, so that no job goes to the poll of a process that has ended.
        desk = self
            .0
            .1
            .wait_timeout_while(desk, Duration::from_millis(200), |desk| desk.waiting.is_empty())
            .unwrap()
            .0;
        while desk
            .out
            .front()
            .zip(desk.patience)
            .is_some_and(|((since, _), patience)| since.elapsed() > patience)
        {
            let (_, again) = desk.out.pop_front().unwrap();
            desk.waiting.push_front(again);
        }
        let count = desk.waiting.len().min(body["max"].as_u64().unwrap() as usize);
        let jobs: Vec<_> = desk.waiting.drain(..count).collect();
        desk.out.extend(jobs.iter().map(|job| (Instant::now(), job.clone())));
        if jobs.is_empty() { Reply::new(204, "") } else { Reply::new(200, json!({"jobs": jobs})) }
    }

    pub fn handler(&self) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
        let source = self.clone();
        move |request| source.handle(request)
    }
}

impl Project {
    /// Adds a source that may use `label`, behind these destination keys.
    pub fn source_at(&self, name: &str, destination: &str, limits: &str) -> &Self {
        let secret = format!("secrets/{name}");
        self.write(&secret, token_of(name)).chmod(&secret, 0o600).append(&format!(
            "[destinations.{name}]\n{destination}\nsecret = {{ file = '{name}' }}
             [sources.{name}]\ndestination = '{name}'\ncapabilities = ['label']\nlimits = {{ {limits} }}\n"
        ))
    }

    pub fn source_on(
        &self,
        name: &str,
        limits: &str,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Server {
        let socket = UnixListener::bind(self.path(&format!("{name}.sock"))).unwrap();
        self.source_at(
            name,
            &format!("url = 'http://localhost/s'\nlocal = 'unix:{name}.sock'"),
            limits,
        );
        Server::unix(socket, handler)
    }

    pub fn source(&self, name: &str, limits: &str) -> (Source, Server) {
        let source = Source::default();
        let server = self.source_on(name, limits, source.handler());
        (source, server)
    }

    /// The journal's rows.
    pub fn listed(&self, filters: &[&str]) -> Vec<Value> {
        let listing = self.call(&[&["jobs", "list", "--json"], filters].concat()).expect(0);
        serde_json::from_value(listing.json()).unwrap()
    }

    /// Sets keys above the first table.
    pub fn top(&self, keys: &str) -> &Self {
        self.write("sandcastle.toml", format!("{keys}\n{}", self.read("sandcastle.toml")))
    }

    pub fn serve(&self) -> Serving<'_> {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, options: &[&str]) -> Serving<'_> {
        // What is asked of a service is not about the locks, so it runs where one is missing too.
        if !self.read("sandcastle.toml").contains("accept_missing") {
            self.append("[box]\naccept_missing = ['cgroups', 'subuid', 'landlock']\n");
        }
        let mut command = self.command(&[&["serve"], options].concat());
        command
            .env("NOTIFY_SOCKET", self.path("notify"))
            .stderr(File::create(self.path("log")).unwrap());
        let mut serving = Serving { child: command.spawn().unwrap(), project: self };
        until("serve to be ready", || {
            assert!(serving.child.try_wait().unwrap().is_none(), "{}", self.read("log"));
            self.read("log").contains(r#""event":"ready""#)
        });
        serving
    }
}

pub struct Serving<'a> {
    child: Child,
    project: &'a Project,
}

impl Serving<'_> {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        let log = self.project.read("log");
        log.lines()
            .flat_map(serde_json::from_str::<Value>)
            .filter(|entry| entry["event"] == name)
            .collect()
    }

    pub fn wait(mut self) -> i32 {
        super::eventually("serve to end", || self.child.try_wait().unwrap()).code().unwrap()
    }

    pub fn drain(self) {
        signal(self.pid(), Signal::TERM);
        assert_eq!(self.wait(), 0);
    }
}

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let log = self.project.read("log");
            println!("{}", log.lines().rev().take(30).collect::<Vec<_>>().join("\n"));
        }
    }
}
