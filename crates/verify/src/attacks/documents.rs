//! Hostile documents, and a reader that they have taken over.

use rustix::process::Signal;

use super::{connections, ended, said};
use crate::lab::model;
use crate::rig::*;
use crate::stage::{Stage, gives};

const PRIVATE: &str = "a-line-of-a-private-file";
/// Only a reader that has a document holds more memory.
const AT_WORK_KIB: u64 = 4096;

fn page(body: &str) -> String {
    format!("<!doctype html><html><body>{body}</body></html>")
}

/// Promise D1. The control is an ordinary page, which is read.
pub(super) fn hostile(stage: &Stage, world: &World) {
    let decoy = world.named("other.example", "11.1.0.2:443", echo);
    let (project, server) = Project::with_socket_model(|request| model::says(request, FITTING));
    let read = gives(code(&project.job("label", page("<p>words</p>"))), "ok");

    project.write("private", PRIVATE);
    let links = ["https://other.example/".into(), format!("file://{}", project.place("private"))];
    let naming = String::from_iter(links.iter().map(|link| {
        format!("<!ENTITY e SYSTEM '{link}'><p>&e;</p><iframe src='{link}'></iframe><img src='{link}'><link rel=stylesheet href='{link}'>")
    }));
    let result = project.job("label", page(&naming));
    let is_sent = server.requests().iter().any(|request| request.body.contains(PRIVATE));
    let observed = format!("{}, {}, file sent: {is_sent}", code(&result), connections([&decoy]));
    let control = read.clone().and(reach(&decoy));
    stage.judge(
        "D1",
        "it names a file and a URL",
        "ok, 0 connections, file sent: false",
        observed,
        control,
    );

    let head = "From: a@a.example\nSubject: s\nContent-Type: message/rfc822\n\n";
    let nested = project.job("label", head.repeat(2000) + "the end").to_string();
    stage.judge(
        "D1",
        "2,000 nested mails",
        "document_too_large",
        said(&nested, "document_too_large"),
        read.clone(),
    );

    let long = page(&"<p>words <b>and</b> words</p>".repeat(20_000));
    project.append("time = '3s'\n").write("long", &long);
    for (name, blow, expected) in [
        ("the reader is killed", Some(Signal::KILL), "box_memory"),
        ("the reader hangs", None, "box_time"),
    ] {
        let (run, reader) = eventually("a reader at work", || {
            let mut run = project.start(&["run", "label", "long", "--fresh"]);
            // One that waits for its document would only be replaced.
            let is_reader = |&pid: &u32| {
                let held = status_of(pid, "RssAnon").trim_end_matches(" kB").parse().unwrap_or(0);
                status_of(pid, "Name") == "sandcastle-read" && held > AT_WORK_KIB
            };
            while run.child().try_wait().unwrap().is_none() {
                let Some(reader) = descendants(run.pid()).into_iter().find(is_reader) else {
                    continue;
                };
                signal(reader, Signal::STOP);
                soon(|| !status_of(reader, "State").starts_with(['R', 'S', 'D']));
                return is_alive(reader).then_some((run, reader));
            }
            None
        });
        let place = format!(
            "own pids: {}, seccomp: {}, mounts: {}",
            status_of(reader, "NSpid").contains('\t'),
            status_of(reader, "Seccomp"),
            proc(reader, "mountinfo").lines().count(),
        );
        blow.into_iter().for_each(|blow| signal(reader, blow));
        let observed = format!("{}; {place}", ended(&run.finish().json(), ""));
        let expected = format!("{expected}; own pids: true, seccomp: 2, mounts: 1");
        stage.judge("D1", name, &expected, observed, read.clone());
    }

    project.edit("time = '3s'", "memory = '24MiB'\nmax_input = '64MiB'");
    let swollen = project.job("label", page(&"<b>x</b>".repeat(4 << 20)));
    let is_stopped = ["box_memory", "document_too_large"].contains(&code(&swollen));
    let observed = if is_stopped { "only its job fails" } else { code(&swollen) };
    let small = gives(code(&project.job("label", page("<p>other words</p>"))), "ok");
    stage.judge("D1", "the reader swells", "only its job fails", observed, small);
}
