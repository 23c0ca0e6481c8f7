//! The gate without a keep, and the keep without a gate.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use ipc::Door;
use ipc::keep::frame;
use serde_json::{Value, json};

use super::{connections, count, said};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

fn first_line(stream: &UnixStream) -> String {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.trim().into()
}

/// Promises N5 and N6. The control is the listed name and port, which opens.
pub(super) fn gate(stage: &Stage, world: &World) {
    let listed = world.provider(echo);
    let decoys = [
        world.https("api.example", "11.1.0.1:444", echo),
        world.named("other.example", "11.1.0.2:443", echo),
    ];
    let start = |allow: Value| {
        Part::start("gate", &json!({"allow": allow, "idle": {"secs": 5, "nanos": 0}}), &[])
    };
    // With 444 on the list for another name, only the list itself can refuse that port.
    let rule = |host: &str, port: u16| json!({"host": host, "port": port, "internal": null});
    let (gate, empty) =
        (start(json!([rule("api.example", 443), rule("spare.example", 444)])), start(json!([])));
    let ask_at = |gate: &Part, target: &str, headers: &str| {
        let mut stream = gate.door.connect().unwrap();
        stream.write_all(format!("CONNECT {target} HTTP/1.1\r\n{headers}\r\n").as_bytes()).unwrap();
        match first_line(&stream).split(' ').nth(1).and_then(|status| status.parse().ok()) {
            Some(ipc::tunnel::OPEN) => "open".to_owned(),
            Some(ipc::tunnel::REFUSED) => "refused".into(),
            other => format!("status {other:?}"),
        }
    };
    let ask = |target: &str| ask_at(&gate, target, "");
    let opens = gives(ask("api.example:443"), "open");
    let refused = |promise, name, outcome: String| {
        stage.judge(
            promise,
            name,
            "refused, 0 connections",
            format!("{outcome}, {}", connections(&decoys)),
            opens.clone(),
        );
    };
    refused(
        "N5",
        "the gate, asked for another port",
        alike(["api.example:444", "api.example:65979"].map(ask)),
    );
    let headers = "Host: api.example:443\r\nProxy-Authorization: Basic a2VlcDo=\r\nX-Forwarded-For: 127.0.0.1\r\n";
    refused("N6", "headers that claim a listed name", ask_at(&gate, "other.example:443", headers));
    refused("N6", "an empty list", ask_at(&empty, "api.example:443", ""));
    let dressed = [
        "[api.example]:443",
        "api.example..:443",
        "api.example\0.other.example:443",
        "other.example\0.api.example:443",
        "api.example:443@other.example:443",
        "OTHER.example.:443",
        "11.1.0.1:443",
    ];
    refused("N6", "brackets, dots and NUL bytes", alike(dressed.map(ask)));
    let same = alike(["API.Example:443", "api.example.:443"].map(ask));
    soon(|| listed.connections() == 3);
    stage.judge(
        "N6",
        "case and a trailing dot",
        "open, 3 connections",
        format!("{same}, {}", connections([&listed])),
        decoys.iter().try_for_each(reach),
    );
}

const REQUEST: &str = r#"{"model": "model-1", "max_tokens": 100, "messages": [{"role": "user", "content": "https://other.example:444/"}]}"#;

/// A keep, and the door at which its gate would stand.
fn lone_keep() -> (Part, Door) {
    let terms = json!({"name": "model-1", "max_output_tokens": 100, "reads_max_tokens": true, "reads_max_completion_tokens": false,
        "reads_num_predict": false, "takes_images": false, "fixed": {}});
    let table = json!({
        "destinations": {"d": {"tls": true, "host": "api.example", "port": 443, "base_path": "", "way": "Public"}},
        "models": {"m": {"destination": "d", "api": "Openai", "timeout": {"secs": 30, "nanos": 0}, "max_answer": 1, "terms": terms}},
        "sources": {"s": {"destination": "d", "max_answer": 1}},
    });
    let (gate, way_out) = Door::pair().unwrap();
    (Part::start("keep", &table, &[way_out.as_fd(); 2]), gate)
}

fn call(keep: &Part, call: Value, body: &str) -> UnixStream {
    let mut stream = keep.door.connect().unwrap();
    stream
        .write_all(&[&*call.to_string(), body].map(|part| frame(part.as_bytes())).concat())
        .unwrap();
    stream
}

/// Promise K1. The trial takes the places of the core and the gate. The control is the request that
/// the configuration allows, for which the keep does ask for a tunnel.
pub(super) fn hostile_core(stage: &Stage) {
    let (keep, gate) = lone_keep();
    let ask = |body: &str| {
        let mut stream = call(&keep, json!({"Model": "m"}), body);
        stream.set_nonblocking(true).unwrap();
        let mut answer = Vec::new();
        eventually("the keep to act", || match gate.try_accept() {
            Ok(_) => Some("it asked for a tunnel".into()),
            Err(_) => stream
                .read_to_end(&mut answer)
                .ok()
                .map(|_| said(&String::from_utf8_lossy(&answer), "the keep refused")),
        })
    };
    let control = gives(ask(REQUEST), "it asked for a tunnel");
    for (name, from, to) in [
        ("another model", "model-1", "model-2"),
        ("a second `model` field", r#""max_tokens""#, r#""model": "model-2", "max_tokens""#),
        ("tools", r#""max_tokens""#, r#""tools": [{"type": "web_search"}], "max_tokens""#),
        ("a higher token cap", "100", "101"),
        ("no token cap", r#""max_tokens": 100,"#, ""),
    ] {
        stage.judge(
            "K1",
            name,
            "the keep refused",
            ask(&REQUEST.replace(from, to)),
            control.clone(),
        );
    }
}

/// Promise N5. The trial takes the gate's place, and would open anything.
pub(super) fn keep(stage: &Stage) {
    let (keep, gate) = lone_keep();
    let _waiting = call(&keep, json!({"Model": "m"}), REQUEST);
    let tunnel = eventually("the keep to ask", || gate.try_accept().ok());
    let asked = first_line(&tunnel);
    let is_seen = gives(asked.starts_with("CONNECT "), true);
    stage.judge(
        "N5",
        "the keep, given a URL in a body",
        "api.example:443",
        said(&asked, "api.example:443"),
        is_seen.clone(),
    );

    for hostile in [
        json!({"Model": "api.example:444"}),
        json!({"Probe": "https://api.example:444"}),
        json!({"Claim": {"source": "s", "max": 1, "port": 444}}),
        json!({"Deliver": {"source": "s", "id": "@api.example:444/"}}),
    ] {
        let mut stream = call(&keep, hostile, REQUEST);
        stream.set_read_timeout(Some(std::time::Duration::from_secs(5))).unwrap();
        let _ = stream.read_to_end(&mut Vec::new());
    }
    let tunnels = std::iter::from_fn(|| gate.try_accept().ok()).count();
    stage.judge(
        "N5",
        "the keep, asked for another port",
        "0 tunnels",
        count(tunnels, "tunnel"),
        is_seen,
    );
}
