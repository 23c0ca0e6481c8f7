//! `serve`, fed by honest and hostile sources.

mod crashes;
mod hostile;
mod limits;
mod operation;

use serde_json::{Value, json};
use testkit::lab::{Reply, Request, Server, model};
use testkit::*;

fn with_model(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> (Project, Server) {
    let server = Server::loopback(handler).unwrap();
    (Project::with_local_model(&server), server)
}
