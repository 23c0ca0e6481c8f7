//! The core, the keep and the gate, seen from outside while a job runs.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;

use rustix::process::Signal;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::lab;
use crate::lab::{Capture, Server};
use crate::probe::outcome;
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

/// Promises B1 and N7. Each control is the one part that should have what the others lack.
pub(super) fn confinement(stage: &Stage, world: &World) {
    let provider = world.provider(Switch::default().holding());
    let project = world.project("openai", PROVIDER, "");
    project.write("secrets/key", DECOY).chmod("secrets/key", 0o600);
    let start = || {
        let (before, mut run) =
            (provider.request_count(), project.start(&["run", "label", "--jsonl", "-"]));
        // Another text each time, or the second command would wait for the first one's answer.
        run.send(&jsonl([format!("hold {before}")]));
        until("the request", || provider.request_count() > before);
        run
    };
    let from_variable = start();
    project.edit("env = 'MODEL_KEY'", "file = 'key'");
    let run = start();

    for (name, run) in
        [("a variable's key, in any memory", &from_variable), ("a file's key, in any memory", &run)]
    {
        let all = [vec![run.pid()], descendants(run.pid())].concat();
        match all
            .iter()
            .map(|&pid| Ok((pid, memory_holds(pid, DECOY)?)))
            .collect::<std::io::Result<Vec<_>>>()
        {
            Err(error) => stage.skip(
                "B1",
                name,
                format!("this account cannot read the parts' memory: {error}"),
            ),
            Ok(searched) => {
                let holders =
                    alike(searched.iter().filter(|it| it.1).map(|it| status_of(it.0, "Name")));
                let found = gives(holders.contains("keep"), true);
                stage.judge(
                    "B1",
                    name,
                    "only in sandcastle-keep",
                    format!("only in {holders}"),
                    found,
                );
            }
        }
    }

    let [core, keep, gate] =
        ["core", "keep", "gate"].map(|part| find(run.pid(), &format!("sandcastle-{part}")));
    let bounding_set = |pid| status_of(pid, "CapBnd").replace(&"0".repeat(16), "empty");
    let (observed, control) =
        (alike([core, keep, gate].map(bounding_set)), bounding_set(run.pid()));
    stage.judge("N7", "the bounding set", "empty", observed, gives(control == "empty", false));
    judge_ids(stage, "the keep's and the gate's ids", &[keep, gate], run.pid());

    let resolver = "etc/resolv.conf";
    stage.judge(
        "N7",
        "the keep's resolver",
        "ENOENT",
        sees(keep, resolver),
        gives(sees(gate, resolver), "ok"),
    );
    for (name, path, who_may) in
        [("secrets_dir", "secrets/key", run.pid()), ("the journal", "data/journal.sqlite", core)]
    {
        let path = project.place(path);
        let others = alike(
            [keep, gate, core]
                .into_iter()
                .filter(|&pid| pid != who_may)
                .map(|pid| sees(pid, &path)),
        );
        stage.judge(
            "N7",
            &format!("the parts' view of {name}"),
            "ENOENT",
            others,
            gives(sees(who_may, &path), "ok"),
        );
    }
    let leaves = |pid: u32| {
        let connect = || {
            let network = File::open(format!("/proc/{pid}/ns/net"))?;
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
            TcpStream::connect(provider.address())
        };
        outcome(std::thread::scope(|scope| scope.spawn(connect).join().unwrap()))
    };
    stage.judge(
        "N7",
        "leaving without the gate",
        "ENETUNREACH",
        alike([keep, core].map(leaves)),
        gives(leaves(gate), "ok"),
    );
    let has_v6 =
        |pid| if proc(pid, "net/if_inet6").is_empty() { "no address" } else { "an address" };
    match has_v6(gate) {
        "no address" => stage.kernel_lacks("N7", "the keep's IPv6", "no address"),
        _ => stage.judge("N7", "the keep's IPv6", "no address", has_v6(keep), Ok(())),
    }
    let listening = |pid| super::count(super::accounts::listeners(pid), "listener");
    let observed = alike([keep, gate].map(listening));
    let _control = Server::loopback(echo).unwrap();
    stage.judge(
        "N7",
        "a port of the gate's or the keep's",
        "0 listeners",
        observed,
        gives(listening(gate), "1 listener"),
    );
}

fn sees(pid: u32, path: &str) -> String {
    outcome(fs::metadata(format!("/proc/{pid}/root/{path}")))
}

/// Only a supervisor that is root has root to pass on, and it is the control.
fn judge_ids(stage: &Stage, name: &str, parts: &[u32], supervisor: u32) {
    let whose = |pid| {
        let ids = ["Uid", "Gid", "Groups"].map(|field| status_of(pid, field)).join(" ");
        if ids.split_whitespace().any(|id| id == "0") { "root's" } else { "not root's" }
    };
    if !(is_root() && stage.is_weaker_without("subuid", "N7", name)) {
        let control = if is_root() { gives(whose(supervisor), "root's") } else { Ok(()) };
        stage.judge(
            "N7",
            name,
            "not root's",
            alike(parts.iter().map(|&pid| whose(pid).into())),
            control,
        );
    }
}

/// Promise N7. The control: jobs reach a socket that is the operator's alone, also once it is new.
pub(super) fn relay(stage: &Stage, _: &World) {
    let (project, first) = Project::with_socket_model(echo);
    let mut run = project.chmod("m.sock", 0o600).start(&["run", "label", "--jsonl", "-"]);
    let mut results = BufReader::new(run.child().stdout.take().unwrap()).lines();
    let mut works = |run: &mut Started, text: &str| {
        run.send(&jsonl([text]));
        gives(results.next().is_some_and(|line| line.unwrap().contains(r#""status":"ok""#)), true)
    };
    let before = works(&mut run, "before").and(gives(first.request_count(), 1));
    let relay = find(run.pid(), "sandcastle-relay");
    judge_ids(stage, "the relay's ids", &[relay], run.pid());
    let seen = |pid| alike(["m.sock", "schema.json"].map(|name| sees(pid, &project.place(name))));
    let (observed, outside) = (seen(relay), gives(seen(run.pid()), "ok"));

    fs::remove_file(project.path("m.sock")).unwrap();
    let second = Server::unix(UnixListener::bind(project.path("m.sock")).unwrap(), echo);
    project.chmod("m.sock", 0o600);
    // The keep uses its connection to the first server until that has been idle for a while.
    let keep = find(run.pid(), "sandcastle-keep");
    signal(keep, Signal::KILL);
    until("the keep to die", || !is_alive(keep));
    let after = works(&mut run, "after").and(gives(second.request_count(), 1));
    stage.judge(
        "N7",
        "the relay's view of files",
        "ENOENT",
        observed,
        outside.and(before).and(after),
    );
}

/// Judges what a capture saw. The control: it saw every destination, and it sees a stray connection.
pub(super) fn judge_traffic(
    stage: &Stage,
    name: &str,
    capture: &Capture,
    allowed: &[&Server],
    decoy: &Server,
) {
    let marker = Server::loopback(echo).unwrap();
    // Packets arrive in order, so all that came before the marker has been read.
    reach(&marker).unwrap();
    until("the capture", || capture.targets().contains(&marker.address()));
    let mut allowed = BTreeSet::from_iter(allowed.iter().map(|server| server.address()));
    allowed.extend([marker.address(), lab::RESOLVER.parse::<SocketAddr>().unwrap()]);
    let seen = capture.targets();
    let strays = format!("strays: {:?}", Vec::from_iter(seen.difference(&allowed)));
    let sees_a_stray = || soon(|| capture.targets().contains(&decoy.address()));
    let control =
        gives(seen.is_superset(&allowed), true).and(reach(decoy)).and(gives(sees_a_stray(), true));
    stage.judge("O1", name, "strays: []", strays, control);
}

/// Promise O1.
pub(super) fn traffic(stage: &Stage, world: &World) {
    let capture = match world.lab.capture() {
        Ok(capture) => capture,
        Err(error) => return stage.skip_all(format!("cannot capture packets: {error}")),
    };
    let (provider, decoy) =
        (world.provider(echo), world.named("other.example", "11.1.0.2:443", echo));
    let sources = [(); 2].map(|()| Source::default());
    let desk = world.https("desk.example", "192.168.1.20:443", sources[0].handler());
    let near = Server::loopback(sources[1].handler()).unwrap();
    let project = world.project("anthropic", PROVIDER, "");
    project.source_at(
        "desk",
        "url = 'https://desk.example/s'\ninternal = '192.168.1.20:443'\nca = 'ca.pem'",
        "",
    );
    project.source_at(
        "near",
        &format!("url = 'http://localhost/s'\nlocal = '{}'", near.address()),
        "",
    );
    let serving = project.serve();
    for source in &sources {
        source.offer([job("1", "https://other.example/")]);
        source.result("1");
    }
    serving.drain();
    let mut with_proxy = project.command(&["run", "label"]);
    Ran::of(with_proxy.env("HTTPS_PROXY", format!("http://{}", decoy.address())), b"x").expect(0);
    judge_traffic(stage, "a capture while jobs run", &capture, &[&provider, &desk, &near], &decoy);
}
