//! The supervisor, the core, the keep and the gate, seen from outside while a job runs.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::json;
use testkit::lab::{Reply, Request, Server, model};
use testkit::*;

/// Answers at once, except to `hold`.
fn holding(request: &Request) -> Reply {
    if model::user_text(request) == "hold" {
        std::thread::sleep(Duration::from_secs(120));
    }
    model::says(request, FITTING)
}

fn start_held(project: &Project, server: &Server) -> Started {
    let before = server.request_count();
    let mut run = project.start(&["run", "label", "--jsonl", "-"]);
    run.send(&jsonl(["hold"]));
    until("the request", || server.request_count() > before);
    run
}

/// Promises N7 and O4: with its gate gone the keep loses its connection, and has no other.
#[test]
fn a_killed_keep_or_gate_costs_one_job_and_is_started_again() {
    in_lab(|world| {
        let server = world.provider(holding);
        for part in ["sandcastle-keep", "sandcastle-gate"] {
            let project = world.project("openai", "https://api.example/v1", "");
            let before = server.request_count();
            let mut run = start_held(&project, &server);
            let victim = find(run.pid(), part);
            signal(victim, Signal::KILL);
            until("the part to die", || !is_alive(victim));
            run.send(&jsonl(["text"]));
            let results = run.finish().lines();
            assert_eq!(results.iter().map(code).collect::<Vec<_>>(), ["provider_error", "ok"]);
            assert!(
                results[0]["usage"]["usd"].as_f64().unwrap() > 0.0015,
                "silence costs the reservation"
            );
            assert_eq!(server.request_count(), before + 2);
        }
    });
}

#[test]
fn a_second_ctrl_c_gives_up_the_request_under_way_and_leaves_nothing() {
    let server = Server::loopback(holding).unwrap();
    let project = Project::with_local_model(&server);
    let mut run = start_held(&project, &server);
    let (all, _stdin_stays_open) = (descendants(run.pid()), run.child().stdin.take());
    // A terminal sends it to the whole group.
    let group = [find(run.pid(), "sandcastle-keep"), find(run.pid(), "sandcastle-core"), run.pid()];
    group.into_iter().for_each(|pid| signal(pid, Signal::INT));
    run.await_note("A second Ctrl-C does not wait");
    assert!(group.into_iter().all(is_alive));
    group.into_iter().for_each(|pid| signal(pid, Signal::INT));

    run.finish().expect(130);
    until("every part's end", || !all.iter().any(|&pid| is_alive(pid)));
    let job = project.call(&["jobs", "show", "0", "--json"]).json();
    assert_eq!((&job["code"], &job["usage"]["unconfirmed"]), (&"interrupted".into(), &true.into()));
}

#[test]
fn a_box_that_is_started_ahead_costs_no_job_if_it_dies_and_ends_with_its_command() {
    let server = Server::loopback(echo).unwrap();
    let project = Project::with_local_model(&server);
    let mut run = project.start(&["run", "label", "--jsonl", "-", "--jobs", "4"]);
    let (pid, mut results) =
        (run.pid(), BufReader::new(run.child().stdout.take().unwrap()).lines());
    let mut contents = 0..0;
    let mut burst = || {
        contents = contents.end..contents.end + 4;
        // Plain text needs no box, so these are files.
        for content in contents.clone() {
            let file = BASE64_STANDARD.encode(content.to_string());
            run.send(&format!("{}\n", json!({"content_base64": file})));
        }
        for (content, line) in contents.clone().zip(&mut results) {
            assert_has(line.unwrap(), &format!(r#""result":{{"label":"{content}"}}"#));
        }
    };
    let boxes = || {
        let is_in_a_box = |child: &u32| status_of(*child, "NSpid").ends_with("\t1");
        Vec::from_iter(descendants(pid).into_iter().filter(is_in_a_box))
    };
    let mut spare = || {
        eventually("a box without a job", || {
            burst();
            boxes().pop()
        })
    };
    let killed = spare();
    signal(killed, Signal::KILL);
    until("it to be reaped", || !boxes().contains(&killed));
    assert_ne!(spare(), killed);
    until("a single box to wait", || boxes().len() == 1);
    let waiting = boxes()[0];
    run.finish().expect(0);
    until("it to end", || !Path::new(&format!("/proc/{waiting}")).exists());
}

#[test]
fn a_closed_pipe_stops_the_batch_quietly() {
    let server = Server::loopback(holding).unwrap();
    let project = Project::with_local_model(&server);
    let mut run = project
        .write("jobs", jsonl(0..5000))
        .start(&["run", "label", "--jsonl", "jobs", "--jobs", "2"]);
    BufReader::new(run.child().stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ran = run.finish().expect(141);
    assert!(ran.stderr.lines().all(|line| line.contains("warning")), "{ran:?}");
    assert!(server.request_count() < 5000);
    assert_eq!(project.call(&["jobs", "list", "--status", "running", "--json"]).stdout, "[]\n");
}
