//! A search of the disk for what has been erased.

use crate::rig::*;
use crate::stage::{Stage, gives};

fn copies(project: &Project, word: &str) -> usize {
    let files =
        project.path("data").read_dir().unwrap().flat_map(|it| std::fs::read(it.unwrap().path()));
    files.map(|bytes| memchr::memmem::find_iter(&bytes, word).count()).sum()
}

/// Promise O5. The control is that the same search finds each job while it is under way.
pub(super) fn retention(stage: &Stage, _: &World) {
    let release = Switch::default();
    let (project, model) = Project::with_socket_model(release.holding());
    let (source, _server) = project.top("retention = 0").source("a", "");
    let found_while_held = |word| {
        let before = model.request_count();
        release.set(false);
        let (model, project, release) = (&model, &project, &release);
        move || {
            until("the request", || model.request_count() > before);
            let control = gives(copies(project, word) > 0, true);
            release.set(true);
            control
        }
    };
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

    let search = found_while_held("first-private-word");
    let mut run = project.start(&["run", "label"]);
    run.send("hold first-private-word");
    drop(run.child().stdin.take());
    let control = search().and(gives(code(&run.finish().json()), "ok"));
    judge("a run beside an idle service", "first-private-word", control);

    let search = found_while_held("second-private-word");
    source.offer([job("1", "hold second-private-word")]);
    let control = search();
    source.result("1");
    serving.drain();
    judge("a service that has stopped", "second-private-word", control);
}
