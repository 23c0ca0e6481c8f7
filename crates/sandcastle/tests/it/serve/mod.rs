//! `serve`, fed by honest and hostile sources.

mod crashes;
mod hostile;
mod limits;
mod operation;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use lab::{Reply, Request, Server, model};
use serde_json::{Value, json};

use crate::support::*;

/// Labels a job with its own content, which shows whose result is whose.
fn echo(request: &Request) -> Reply {
    model::says(request, json!({"label": model::user_text(request)}))
}

fn with_model(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> (Project, Server) {
    let server = Server::loopback(handler).unwrap();
    (Project::with_local_model(&server), server)
}

/// Something that a test turns on and off while a server looks at it.
#[derive(Clone, Default)]
struct Switch(Arc<AtomicBool>);

impl Switch {
    fn set(&self, on: bool) {
        self.0.store(on, SeqCst);
    }

    fn is_on(&self) -> bool {
        self.0.load(SeqCst)
    }

    /// A model that keeps every job whose content starts with `hold` until this switch is on.
    fn holding_model(&self) -> (Project, Server) {
        let release = self.clone();
        with_model(move |request| {
            until("the release", || {
                release.is_on() || !model::user_text(request).starts_with("hold")
            });
            echo(request)
        })
    }
}

fn listed(project: &Project, filters: &[&str]) -> Vec<Value> {
    project
        .call(&[&["jobs", "list", "--json"], filters].concat())
        .expect(0)
        .json()
        .as_array()
        .unwrap()
        .clone()
}

fn micro_usd_spent(project: &Project) -> u64 {
    let rows = project.call(&["spend", "--json"]).expect(0).json();
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| (row["usd"].as_f64().unwrap() * 1e6).round() as u64)
        .sum()
}
