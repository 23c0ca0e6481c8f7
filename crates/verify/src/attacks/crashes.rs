//! Kills and a full disk.

use std::time::Duration;

use rustix::mount::{MountFlags, UnmountFlags, mount, unmount};
use rustix::process::Signal;

use super::count;
use crate::lab;
use crate::lab::model::user_text;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// The jobs are named for the step at which the kill meets them.
const STEPS: [&str; 4] = ["delivering", "asking", "starting", "queued"];

/// Holds `starting` in its box until the trial ends its `sleep`, and else asks the model at once.
const PROGRAM: &str = r#"read -r job; case $job in *starting*) sleep 100;; esac
    echo "{\"ask\": {\"user\": ${job#*:}}"; read -r reply; echo "{\"result\":${reply#*:}""#;

/// What the source and the model's server made of the jobs.
fn tally(source: &Source, model: &lab::Server, ids: &[&str]) -> String {
    let (results, asked) =
        (source.results(), Vec::from_iter(model.requests().iter().map(user_text)));
    let has_one =
        |id: &str| results.get(id).is_some_and(|all| all.iter().all(|again| *again == all[0]));
    let lost = ids.iter().filter(|id| !has_one(id)).count();
    let twice = ids
        .iter()
        .filter(|id| asked.iter().filter(|text| text.ends_with(**id)).count() > 1)
        .count();
    format!("{lost} lost, {twice} paid twice")
}

/// Promise O4. The control is the job that had not asked: it does run, and is paid for once.
pub(super) fn kills(stage: &Stage, world: &World) {
    for (host, part) in ["core", "keep", "gate", "supervisor"].into_iter().enumerate() {
        let (release, source) = (Switch::default(), Source::default());
        let model =
            world.named("api.example", &format!("11.1.1.{}:443", host + 1), release.holding());
        let (handle, takes) = (source.handler(), release.clone());
        let desk =
            world.named("desk.example", &format!("11.1.2.{}:443", host + 1), move |request| {
                if request.method == "PUT" && !takes.is_on() {
                    within(Duration::from_secs(100), || takes.is_on());
                    // This delivery was under way at the kill, and the source did not get to keep it.
                    return lab::Reply::new(503, "");
                }
                handle(request)
            });
        let project = world.project("openai", PROVIDER, "");
        project
            .append(&format!("command = ['sh', '-c', '''{PROGRAM} ''']\n"))
            .top("concurrency = 2");
        project.source_at(
            "desk",
            "url = 'https://desk.example/s'\nca = 'ca.pem'",
            "jobs_at_once = 4",
        );

        let mut serving = project.serve();
        source.offer([job(STEPS[0], STEPS[0])]);
        until("the delivery", || desk.requests().iter().any(|request| request.method == "PUT"));
        source.offer([
            job(STEPS[1], "hold asking"),
            job(STEPS[2], STEPS[2]),
            job(STEPS[3], STEPS[3]),
        ]);
        find(serving.pid(), "sleep");
        until("every step", || model.request_count() == 2 && project.listed(&[]).len() == 4);

        let victim = if part == "supervisor" {
            serving.pid()
        } else {
            find(serving.pid(), &format!("sandcastle-{part}"))
        };
        let parts = descendants(serving.pid());
        signal(victim, Signal::KILL);
        until("the part to die", || !is_alive(victim));
        if part == "supervisor" {
            drop(serving);
            until("its parts to die", || !parts.iter().any(|&pid| is_alive(pid)));
            serving = project.serve();
        }
        release.set(true);
        soon(|| {
            let sleepers = descendants(serving.pid())
                .into_iter()
                .filter(|&pid| status_of(pid, "Name") == "sleep");
            sleepers.for_each(|pid| signal(pid, Signal::TERM));
            source.finished() == STEPS.len()
        });
        let unasked = source
            .results()
            .get("queued")
            .map_or("no result".into(), |all| code(&all[0]).to_owned());
        let name = format!("kill -9 of the {part}, at four steps");
        stage.judge(
            "O4",
            &name,
            "0 lost, 0 paid twice",
            tally(&source, &model, &STEPS),
            gives(unasked, "ok"),
        );
    }
}

/// Promise O4. The control is that the journal did find the disk full.
pub(super) fn full_disk(stage: &Stage, _: &World) {
    let release = Switch::default();
    let (project, model) = Project::with_socket_model(release.holding());
    let (source, _server) = project.source("a", "");
    std::fs::create_dir(project.path("data")).unwrap();
    mount("tmpfs", project.path("data"), "tmpfs", MountFlags::empty(), c"size=2m,mode=700")
        .unwrap();
    let serving = project.serve();
    source.offer([job("paid", "hold paid")]);
    until("the request", || model.request_count() == 1);

    let _ = std::fs::write(project.path("data/filler"), vec![0; 2 << 20]);
    release.set(true);
    let stalled = soon(|| !serving.events("journal_stalled").is_empty());
    source.offer([job("later", "later")]);
    std::thread::sleep(Duration::from_millis(500));
    std::fs::remove_file(project.path("data/filler")).unwrap();
    soon(|| source.finished() == 2);

    let answered = source.results().values().filter(|all| code(&all[0]) == "ok").count();
    let observed =
        format!("{}, {}", tally(&source, &model, &["paid", "later"]), count(answered, "answer"));
    stage.judge(
        "O4",
        "a full disk",
        "0 lost, 0 paid twice, 2 answers",
        observed,
        gives(stalled, true),
    );
    drop(serving);
    unmount(project.path("data"), UnmountFlags::DETACH).unwrap();
}
