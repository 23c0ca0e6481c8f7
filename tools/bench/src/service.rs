//! A project for `serve` whose source and model are TLS hosts of the lab, behind the gate.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use testkit::lab::{Reply, Request, Server, model};
use testkit::*;

use crate::figures::seconds;

const LONG_POLL: Duration = Duration::from_secs(10);
const STALLED: Duration = Duration::from_secs(300);

pub fn ticket(number: usize) -> String {
    format!("Ticket {number}. {}", "Some words. ".repeat(80))
}

pub fn instant_model(world: &World) -> Server {
    world.provider(|request| model::says(request, FITTING))
}

/// When each job's result reached the source.
type Arrivals = (Mutex<HashMap<usize, Instant>>, Condvar);

pub struct Service {
    pub project: Project,
    /// Whether its jobs are files, which get a box, and not strings.
    pub sends_files: bool,
    source: Source,
    offered: AtomicUsize,
    arrivals: Arc<Arrivals>,
}

impl Service {
    pub fn new(world: &World) -> Self {
        static HOSTS: AtomicUsize = AtomicUsize::new(1);
        let host = HOSTS.fetch_add(1, SeqCst);
        let (source, arrivals) = (Source::default(), Arc::<Arrivals>::default());
        let (desk, noted) = (source.clone(), Arc::clone(&arrivals));
        let name = format!("jobs{host}.example");
        world.named(&name, &format!("11.2.0.{host}:443"), move |it| answer(&desk, &noted, it));
        let project = world.project("openai", PROVIDER, "");
        project.source_at("a", &format!("url = 'https://{name}/s'\nca = 'ca.pem'"), "");
        Self { project, sends_files: false, source, offered: AtomicUsize::new(0), arrivals }
    }

    /// Returns the number of the first.
    pub fn offer(&self, count: usize) -> usize {
        let first = self.offered.fetch_add(count, SeqCst);
        let make = |id: usize| {
            if self.sends_files {
                let file = BASE64_STANDARD.encode(ticket(id));
                json!({"id": id.to_string(), "capability": "label", "content_base64": file})
            } else {
                job(id, ticket(id))
            }
        };
        self.source.offer(Vec::from_iter((first..first + count).map(make)));
        first
    }

    pub fn await_results(&self) {
        let (arrivals, changed) = &*self.arrivals;
        let is_short = |all: &mut HashMap<_, _>| all.len() < self.offered.load(SeqCst);
        let waited = changed.wait_timeout_while(arrivals.lock().unwrap(), STALLED, is_short);
        assert!(!waited.unwrap().1.timed_out(), "the service has stalled");
    }

    pub fn arrival(&self, job: usize) -> Instant {
        self.arrivals.0.lock().unwrap()[&job]
    }

    /// The seconds from offering so many jobs at once to the last result.
    pub fn time(&self, count: usize) -> f64 {
        seconds(|| {
            self.offer(count);
            self.await_results();
        })
    }
}

fn answer(source: &Source, (arrivals, changed): &Arrivals, request: &Request) -> Reply {
    let came = Instant::now();
    if request.method == "PUT" {
        assert_eq!(code(&request.json()), "ok", "{}", request.body);
        let id = request.path.rsplit('/').nth(1).unwrap().parse().unwrap();
        arrivals.lock().unwrap().entry(id).or_insert(came);
        changed.notify_all();
        return source.handle(request);
    }
    // The rig's source gives up early, and the service then pauses before it asks again.
    loop {
        match source.handle(request) {
            Reply::Http { status: 204, .. } if came.elapsed() < LONG_POLL => {}
            reply => return reply,
        }
    }
}
