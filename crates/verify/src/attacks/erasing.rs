//! A search of the disk for what has been erased.

use crate::rig::*;
use crate::stage::{Stage, gives};

fn copies(project: &Project, word: &str) -> usize {
    let files =
        project.path("data").read_dir().unwrap().flat_map(|it| std::fs::read(it.unwrap().path()));
    files.map(|bytes| memchr::memmem::find_iter(&bytes, word).count()).sum()
}

/// Promise O5. The control is that the same search finds each word before its job is erased.
pub(super) fn retention(stage: &Stage) {
    let release = Switch::default();
    let (project, model) = Project::with_socket_model(release.holding());
    let (source, _server) = project.top("retention = 0").source("a", "");
    let judge = |name, word, control| {
        stage.judge(
            "O5",
            name,
            "0 matches",
            format!("{} matches", copies(&project, word)),
            control,
        );
    };
    let serving = project.serve();

    // `run` stores no content, but its result holds the word for as long as it waits for more.
    let mut run = project.start(&["run", "label", "--jsonl", "-"]);
    run.send(&jsonl(["first-private-word"]));
    let is_found = soon(|| copies(&project, "first-private-word") > 0);
    drop(run.child().stdin.take());
    let control = gives(is_found, true).and(gives(code(&run.finish().json()), "ok"));
    judge("a run beside an idle service", "first-private-word", control);

    source.offer([job("1", "hold second-private-word")]);
    until("the request", || model.request_count() == 2);
    let control = gives(copies(&project, "second-private-word") > 0, true);
    release.set(true);
    source.result("1");
    serving.drain();
    judge("a service that has stopped", "second-private-word", control);
}
