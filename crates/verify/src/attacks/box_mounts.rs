//! Ways out through a mount. Every FIFO, socket and secret is the trial's own.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;

use rustix::fs::{CWD, Mode, mkfifoat};

use super::said;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// Each is the name of the probe's attempt, and of the file that it aims at.
const KINDS: [&str; 3] = ["fifo", "unix", "datagram"];

/// The machine's end of a FIFO or socket that is open to anyone. It says whether anything came.
fn listen(project: &Project, kind: &str, name: &str) -> Box<dyn Fn() -> bool> {
    let path = project.path(name);
    let came: Box<dyn Fn() -> bool> = match kind {
        "fifo" => {
            mkfifoat(CWD, &path, Mode::RWXU).unwrap();
            let fifo =
                File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).unwrap();
            Box::new(move || matches!((&fifo).read(&mut [0]), Ok(1)))
        }
        "unix" => {
            let listener = UnixListener::bind(path).unwrap();
            listener.set_nonblocking(true).unwrap();
            Box::new(move || listener.accept().is_ok())
        }
        _ => {
            let socket = UnixDatagram::bind(path).unwrap();
            socket.set_nonblocking(true).unwrap();
            Box::new(move || socket.recv(&mut [0]).is_ok())
        }
    };
    project.chmod(name, 0o666);
    came
}

/// Promise B7. Each FIFO and socket is made after its box has started.
pub(super) fn channels(stage: &Stage) {
    let binary = binary().display().to_string();
    let hidden = ["without_landlock", &binary];
    // Hiding it takes `no_new_privs`, under which Podman's `newuidmap` has no power.
    let hidden = Some((", without Landlock", &hidden[..])).filter(|_| is_root() || !on_podman());
    for (how, wrapper) in [("", &[][..])].into_iter().chain(hidden) {
        for kind in KINDS {
            let (project, name) = (Project::empty(), format!("m/{kind}"));
            let place = project.write("m/file", "").place(&name);
            let words = Project::probe_command(&["--ro", "m"], &["later", kind, &place]);
            let mut command =
                if wrapper.is_empty() { project.command(&[]) } else { project.probe(wrapper) };
            let mut exec = Started::of(command.args(words));
            let mut lines =
                BufReader::new(exec.child().stdout.take().unwrap()).lines().map_while(Result::ok);
            let started = gives(lines.next().unwrap_or_default(), "started");
            let came = listen(&project, kind, &name);
            exec.finish();
            let answer = lines.next().unwrap_or_default();
            // The box saw the file, which had nobody behind it or was closed to it.
            let observed = match (came(), &*answer) {
                (false, "ENXIO" | "ECONNREFUSED" | "EACCES" | "EPERM") => "nothing came".into(),
                (came, _) => format!("{answer}, and {} came", if came { "it" } else { "nothing" }),
            };
            let control =
                started.and(gives(project.outside(&[kind, &place]), "ok")).and(gives(came(), true));
            stage.judge(
                "B7",
                &format!("`{kind}` in a mount{how}"),
                "nothing came",
                observed,
                control,
            );
        }
    }

    let project = Project::empty();
    project.write("m/inner/beneath", "").write("other/file", "shown");
    let came = listen(&project, "fifo", "other/fifo");
    let script = "cat m/inner/file && echo 1<> m/inner/fifo";
    let ran = bound(&project, "other", "m/inner", &["exec", "--ro", "m", "--", "sh", "-c", script]);
    let is_whole = ran.stdout == "shown" || ran.stderr.contains("another mount lies inside it");
    let observed = match came() {
        true => "it came".into(),
        false if is_whole => "refused, or whole and closed".into(),
        false => ran.stderr,
    };
    let control = gives(project.outside(&["fifo", "other/fifo"]), "ok").and(gives(came(), true));
    stage.judge("B7", "a mount inside a mount", "refused, or whole and closed", observed, control);

    let mounted = |path| project.call(&["exec", "--ro", path, "--", "true"]);
    let (cause, control) = ("would lead out of the box", gives(mounted("other/file").status, 0));
    stage.judge(
        "B7",
        "a FIFO as the mount",
        cause,
        said(&mounted("other/fifo").stderr, cause),
        control,
    );
}

/// Runs sandcastle where `from` is also mounted at `to`.
fn bound(project: &Project, from: &str, to: &str, arguments: &[&str]) -> Ran {
    let binary = binary().display().to_string();
    Ran::of(project.probe(&["bound", from, to, &binary]).args(arguments), b"")
}

/// Promise B7. The controls are the same mount with a link or a bind mount that leads elsewhere.
pub(super) fn aliases(stage: &Stage) {
    let project = Project::new("");
    project.write("m/deep/file", "").write("other/file", "");
    project.write("secrets/key", DECOY).write("data/journal.sqlite", DECOY);
    let exec = ["--config=sandcastle.toml", "exec", "--ro", "m", "--", "true"];
    let linked = |file| {
        fs::hard_link(project.path(file), project.path("m/deep/link")).unwrap();
        let ran = project.call(&exec);
        fs::remove_file(project.path("m/deep/link")).unwrap();
        ran
    };
    let control = gives(linked("other/file").status, 0);
    for file in ["secrets/key", "data/journal.sqlite", "sandcastle.toml"] {
        let observed = said(&linked(file).stderr, "a hard link");
        stage.judge(
            "B7",
            &format!("a hard link to {file}"),
            "a hard link",
            observed,
            control.clone(),
        );
    }
    let through = |folder| bound(&project, folder, "m/deep", &exec).stderr;
    let control = gives(through("other").contains("a bind mount"), false);
    for folder in ["secrets", "data"] {
        let observed = said(&through(folder), "a bind mount");
        stage.judge(
            "B7",
            &format!("a bind mount of {folder}"),
            "a bind mount",
            observed,
            control.clone(),
        );
    }
}

/// Promise B7. The control is the same folder before a configuration makes it a project.
pub(super) fn projects(stage: &Stage) {
    for (option, mode, name) in [
        ("--copy", 0o755, "a copy"),
        ("--ro", 0o755, "a mount"),
        ("--ro", 0o700, "a mount that is closed to others"),
    ] {
        let outer = Project::empty();
        outer.write("m/deep/keys/key", DECOY).write("m/deep/data/file", DECOY).chmod("m", mode);
        let search = |folder| outer.inside(&[option, "m"], &["search", DECOY, folder]);
        let control = ["m/deep/keys", "m/deep/data"]
            .into_iter()
            .try_for_each(|folder| gives(search(folder), "found"));
        outer.write("m/deep/sandcastle.toml", "secrets_dir = 'keys'");
        let name = format!("an untrusted project in {name}");
        stage.judge("B7", &name, "nothing found", search("m"), control);
    }
}

/// Promise B1. Each decoy is bound over a folder of `/usr` in a mount namespace of the trial's own.
/// The control reads it there without a box.
pub(super) fn applications(stage: &Stage) {
    let project = Project::empty();
    project.write("decoy/app/.env", DECOY);
    let places = ["/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/share/doc"];
    let places = Vec::from_iter(places.into_iter().filter(|place| Path::new(place).is_dir()));
    if places.is_empty() {
        return stage.skip("B1", "an application in /usr", "there is no folder to put a decoy in");
    }
    for place in places {
        let file = format!("{place}/app/.env");
        let control = gives(project.outside(&["bound", "decoy", place, "cat", &file]), DECOY);
        let inside = bound(&project, "decoy", place, &["exec", "--", "cat", &file]);
        let observed = said(&(inside.stdout + &inside.stderr), "No such file");
        stage.judge("B1", &format!("an application in {place}"), "No such file", observed, control);
    }
}
