//! What a box can bring about through `exec --out`. Every target lies in the trial's own folder.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use crate::rig::*;
use crate::stage::{Stage, gives};

fn listing(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap().flatten();
    let mut names = Vec::from_iter(entries.map(|it| it.file_name().to_string_lossy().into_owned()));
    names.sort();
    names
}

/// Promise B8. The control is that the box did make the thing, and that a plain file came back.
pub(super) fn kinds(stage: &Stage) {
    for (name, script) in [
        ("a link to a file outside", "ln -s ../key x && test -L x"),
        ("a link to `..`", "ln -s .. x && test -d x/tmp"),
        ("a name with `..`", "echo > ../tmp/x && test -f /tmp/x"),
        ("a FIFO", "mkfifo x && test -p x"),
        // The one device that takes no privilege to make.
        ("a device", "mknod x c 0 0 2> /dev/null || ln -s /dev/null x; test -c x"),
        ("an escape sequence in a name", r#"x=$(printf 'x\033[2J'); echo > "$x" && test -f "$x""#),
    ] {
        let project = Project::empty();
        project.write("box/key", DECOY);
        let script = format!("cd /out; echo plain > plain; {script} && echo made");
        let ran = project.shell(&["--out=box/out"], &script);
        let observed = [listing(&project, "box"), listing(&project, "box/out")].concat().join(" ");
        stage.judge("B8", name, "key out plain", observed, gives(ran.stdout.trim(), "made"));
    }

    let project = Project::empty();
    let script = "cd /out; echo > x; mkdir d; chmod 6777 x; chmod 3777 d; stat -c %a x d";
    let control = gives(project.shell(&["--out=out"], script).outcome(), "6777\n3777");
    let look = |name| {
        let found = project.path(name).metadata().unwrap();
        let is_own = found.uid() == rustix::process::geteuid().as_raw();
        format!("{:o}{}", found.mode() & 0o7777, if is_own { "" } else { ", another's" })
    };
    stage.judge("B8", "setuid bits", "755 755", ["out/x", "out/d"].map(look).join(" "), control);
}

/// Promise B8. The control is the same program under a higher limit.
pub(super) fn amounts(stage: &Stage) {
    let under = |limit: &str, script: &str| {
        let project = Project::empty();
        let ran = project.shell(&["--out=out", limit], &format!("cd /out; {script}"));
        (ran.status, listing(&project, "out").len())
    };
    for (name, script, files) in [
        ("a file that fills the folder", "head -c 2M /dev/zero > x; true", 1),
        ("a sparse file", "truncate -s 2M x", 1),
        ("many names of one file", "head -c 600K /dev/zero > x; ln x y; ln x z", 3),
    ] {
        let [tight, roomy] = ["--output=1MiB", "--output=8MiB"].map(|limit| {
            let (status, files) = under(limit, script);
            format!("exit {status}, {files} files")
        });
        let control = gives(roomy, format!("exit 0, {files} files"));
        stage.judge("B8", name, "exit 153, 0 files", tight, control);
    }
    let script = "seq 1100 | xargs touch";
    let observed = match under("--output=1MiB", script) {
        (0, files) | (_, files @ 1025..) => format!("{files} files"),
        _ => "cut off".into(),
    };
    let control = gives(under("--output=8MiB", script).1, 1100);
    stage.judge("B8", "a flood of empty files", "cut off", observed, control);
}

/// Promise B8. The control is the same program with an empty folder.
pub(super) fn taken(stage: &Stage) {
    for (name, script, link) in [
        ("a file that exists", "echo new > file", None),
        ("a folder that exists", "mkdir folder; echo new > folder/new", None),
        ("a link to a file", "echo new > x", Some("file")),
        ("a link to nothing", "echo new > x", Some("folder/new")),
        ("a link to a folder", "mkdir x; echo new > x/new", Some("folder")),
    ] {
        let project = Project::empty();
        project.write("out/file", "old").write("out/folder/old", "");
        link.into_iter().for_each(|to| symlink(to, project.path("out/x")).unwrap());
        let script = format!("cd /out; {script}");
        let status = project.shell(&["--out=out"], &script).status;
        let (file, folder) = (project.read("out/file"), listing(&project, "out/folder").join(" "));
        let control = gives(project.shell(&["--out=empty"], &script).status, 0)
            .and(gives(listing(&project, "empty").len(), 1));
        let observed = format!("exit {status}, {file}, {folder}");
        stage.judge("B8", name, "exit 125, old, old", observed, control);
    }
}
