//! The supervisor, the core, the keep and the gate, seen from outside while a job runs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use lab::{Reply, Request, Server, model};
use rustix::process::Signal;

use crate::support::*;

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

/// Promises B1 and A2. The control is the keep, which does hold the secret.
#[test]
fn only_the_keep_has_the_secret_in_its_memory() {
    in_lab(|world| {
        let server = world.provider(holding);
        let project = world.project("openai", "https://api.example/v1", "");
        project.write("secrets/key", format!("{DECOY}\n")).chmod("secrets/key", 0o600);
        for secret in ["{ env = 'MODEL_KEY' }", "{ file = 'key' }"] {
            let run = start_held(project.edit("{ env = 'MODEL_KEY' }", secret), &server);
            let all = [vec![run.pid()], descendants(run.pid())].concat();
            assert_eq!(all.len(), 6, "the supervisor, three parts, and a box with its program");
            let holders: Vec<_> = all
                .iter()
                .filter(|&&pid| memory_holds(pid, DECOY))
                .map(|&pid| status_of(pid, "Name"))
                .collect();
            assert_eq!(holders, ["sandcastle-keep"]);
            assert!(
                !all.iter()
                    .any(|&pid| (proc(pid, "environ") + &proc(pid, "cmdline")).contains(DECOY))
            );
        }
    });
}

/// Promises N7 and A4. The control is the gate's network, which is the machine's.
#[test]
fn each_part_has_only_its_own_files_and_network_and_none_listens() {
    in_lab(|world| {
        let server = world.provider(holding);
        let project = world.project("openai", "https://api.example/v1", "");
        let run = start_held(&project, &server);
        let [core, keep, gate] =
            ["core", "keep", "gate"].map(|part| find(run.pid(), &format!("sandcastle-{part}")));
        let sees = |pid, path: &str| fs::exists(format!("/proc/{pid}/root/{path}")).unwrap();
        let in_project = |name| project.path(name).display().to_string();
        for (pid, has_network, has_journal) in
            [(core, false, true), (keep, false, false), (gate, true, false)]
        {
            assert_eq!(
                ["CapEff", "CapBnd"].map(|set| status_of(pid, set)),
                ["0000000000000000"; 2]
            );
            assert_eq!(["NoNewPrivs", "Seccomp"].map(|field| status_of(pid, field)), ["1", "2"]);
            assert_eq!(proc(pid, "net/route").contains("machine"), has_network);
            assert_eq!(sees(pid, "etc/resolv.conf"), has_network);
            assert_eq!(sees(pid, &in_project("data/journal.sqlite")), has_journal);
            assert!(
                !sees(pid, &in_project("sandcastle.toml"))
                    && !sees(pid, "proc")
                    && !sees(pid, "usr/bin")
            );
        }
        assert_eq!(fs::read_dir(format!("/proc/{keep}/root")).unwrap().count(), 0);
        assert_eq!(proc(keep, "net/if_inet6"), "");

        let listening = || {
            Ran::of(project.program("ss").args(["-Hl", "--tcp", "--udp", "--unix"]), b"")
                .expect(0)
                .stdout
        };
        assert_eq!(listening(), "");
        let control = Server::loopback(holding).unwrap();
        assert_has(listening(), &control.address().to_string());
    });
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
fn ctrl_c_ends_running_jobs_as_interrupted_and_leaves_nothing() {
    let server = Server::loopback(holding).unwrap();
    let project = Project::with_local_model(&server);
    let mut run = start_held(&project, &server);
    let (all, _stdin_stays_open) = (descendants(run.pid()), run.child().stdin.take());
    // A terminal sends it to the whole group.
    [find(run.pid(), "sandcastle-keep"), find(run.pid(), "sandcastle-core"), run.pid()]
        .into_iter()
        .for_each(|pid| signal(pid, Signal::INT));

    let result = run.finish().expect(130).json();
    assert_failed(&result, "interrupted", "was stopped");
    assert!(result["usage"]["usd"].as_f64().unwrap() > 0.0015);
    assert!(!all.into_iter().any(is_alive));
    assert_eq!(project.call(&["jobs", "show", "0", "--json"]).json()["usage"], result["usage"]);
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
