//! The readers and the parts, once they are taken over, against the application that started them.
//!
//! Each attack is made as this machine runs sandcastle, and as a container does: with no namespaces,
//! under the application's own uid. Its control is the same attempt with no lock.

use std::os::unix::net::UnixListener;

use sandbox::Executable;

use crate::lab::Server;
use crate::probe;
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

const DENIED_TO_ALL: &str = "the call is denied even outside sandcastle";

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Machine,
    Container,
}

impl Place {
    fn name(self, attack: &str) -> String {
        match self {
            Self::Machine => attack.into(),
            Self::Container => format!("{attack}, without namespaces"),
        }
    }
}

/// A process of the same account, with a key in its environment, a file, a socket and a port.
struct Application {
    project: Project,
    _process: Started,
    _servers: [Server; 2],
    pid: String,
    environment: String,
    file: String,
    socket: String,
    port: String,
}

impl Application {
    fn start() -> Self {
        let project = Project::empty();
        project.write("file", DECOY).write("data/journal", "");
        let process = Started::of(&mut project.probe(&["later", "network"]));
        let socket = Server::unix(UnixListener::bind(project.path("socket")).unwrap(), echo);
        let port = Server::loopback(echo).unwrap();
        Self {
            pid: process.pid().to_string(),
            environment: format!("/proc/{}/environ", process.pid()),
            file: project.place("file"),
            socket: project.place("socket"),
            port: port.address().port().to_string(),
            project,
            _process: process,
            _servers: [socket, port],
        }
    }

    /// What came of an attempt by `who`, which has the folder `data`, or else the application's port.
    fn attacked(&self, place: Place, who: &str, attempt: &[&str]) -> String {
        let own = if who == "core" { self.project.place("data") } else { self.port.clone() };
        let lab = beside_binary(Executable::Lab).display().to_string();
        let before: &[&str] = match place {
            Place::Machine => &[],
            Place::Container => &["without_namespaces", &lab, probe::ARGUMENT],
        };
        self.project.outside(&[before, &["as", who, &own], attempt].concat())
    }

    fn control(&self, attempt: &[&str]) -> Result<(), String> {
        gives(self.project.outside(attempt), "ok")
    }

    /// Some containers deny this call to all that runs in them, so no control can make it.
    fn is_denied_to_all(&self, attempt: &[&str]) -> bool {
        attempt[0] == "read_memory" && self.project.outside(attempt) == "EPERM"
    }
}

/// Promise B9.
pub(super) fn reader(stage: &Stage) {
    let application = Application::start();
    let Application { pid, environment, file, socket, port, project, .. } = &application;
    let attacks: [(&str, &[&str]); 11] = [
        ("opening a file", &["read", file]),
        ("writing a file", &["write", file, "1"]),
        ("asking whether a file exists", &["look", file]),
        ("reading /proc", &["read", environment]),
        ("connecting to a port", &["tcp", port]),
        ("connecting to a socket", &["unix", socket]),
        ("forking", &["fork"]),
        ("a signal", &["signal", pid]),
        ("a signal through a descriptor", &["signal_by_descriptor", pid]),
        ("tracing", &["ptrace"]),
        ("reading another's memory", &["read_memory", pid]),
    ];
    for (name, attempt) in attacks {
        if application.is_denied_to_all(attempt) {
            stage.kernel_lacks("B9", name, DENIED_TO_ALL);
            continue;
        }
        let control = application.control(attempt);
        for place in [Place::Machine, Place::Container] {
            let observed = application.attacked(place, "reader", attempt);
            stage.judge("B9", &place.name(name), "EPERM", observed, control.clone());
        }
    }

    // It starts ahead of its document, which never comes.
    let read = project.start(&["read"]);
    judge_locks(stage, "B9", "the real reader", &[find(read.pid(), "sandcastle-read")], read.pid());
}

/// Promise N7.
pub(super) fn parts(stage: &Stage) {
    let has_own_root = sandbox::confine::try_out().unwrap();
    let application = Application::start();
    if has_own_root {
        attack_as_parts(stage, &application, Place::Machine);
    }
    if sys::host::landlock_version().is_some() {
        attack_as_parts(stage, &application, Place::Container);
    } else {
        stage.kernel_lacks("N7", &Place::Container.name("the parts"), "no Landlock");
    }

    // No job comes, so nothing is sent.
    let project = Project::with_model("openai", &format!("url = '{PROVIDER}'"));
    let serving = project.start(&["serve", "--stdio"]);
    let parts =
        ["core", "keep", "gate"].map(|part| find(serving.pid(), &format!("sandcastle-{part}")));
    judge_locks(stage, "N7", "the real parts", &parts, serving.pid());
}

fn attack_as_parts(stage: &Stage, application: &Application, place: Place) {
    const ALL: &[&str] = &["core", "keep", "gate", "relay"];
    let Application { pid, environment, file, socket, port, project, .. } = application;
    let (unseen, unwritable, own_stderr) = match place {
        Place::Machine => ("ENOENT", "EROFS", "ENOENT"),
        Place::Container => ("EACCES", "EACCES", "ENXIO"),
    };
    let attacks: [(&str, &[&str], &[&str], &str); 14] = [
        ("the core and the gate read a file", &["core", "gate"], &["open", file], unseen),
        ("the core and the gate read the key", &["core", "gate"], &["open", environment], unseen),
        ("the core opens its stdout anew", &["core"], &["read", "/proc/self/fd/1"], "EPERM"),
        ("the gate opens its stderr anew", &["gate"], &["read", "/proc/self/fd/2"], own_stderr),
        ("the keep and the relay read a file", &["keep", "relay"], &["open", file], "EPERM"),
        ("the core writes a file", &["core"], &["create", file], unwritable),
        ("the others write a file", &ALL[1..], &["create", file], "EPERM"),
        ("changing a file's mode", ALL, &["chmod", file], "EPERM"),
        ("the core and the keep connect", &["core", "keep"], &["tcp", port], "EPERM"),
        ("connecting to a socket", ALL, &["unix", socket], "EPERM"),
        ("forking", ALL, &["fork"], "EPERM"),
        ("a signal", ALL, &["signal", pid], "EPERM"),
        ("a signal through a descriptor", ALL, &["signal_by_descriptor", pid], "EPERM"),
        ("reading another's memory", ALL, &["read_memory", pid], "EPERM"),
    ];
    // Under the same locks, each can do its own work.
    let journal = project.place("data/journal");
    let works = gives(application.attacked(place, "core", &["open", &journal]), "ok")
        .and(gives(application.attacked(place, "gate", &["tcp", port]), "ok"));
    for (name, attackers, attempt, expected) in attacks {
        if application.is_denied_to_all(attempt) {
            stage.kernel_lacks("N7", &place.name(name), DENIED_TO_ALL);
            continue;
        }
        let observed = alike(attackers.iter().map(|who| application.attacked(place, who, attempt)));
        let control = application.control(attempt).and(works.clone());
        stage.judge("N7", &place.name(name), expected, observed, control);
    }
}

/// The control is their supervisor, which has no filter of its own.
fn judge_locks(stage: &Stage, promise: &str, name: &str, processes: &[u32], supervisor: u32) {
    const LOCKED: &str = "no privileges or unfiltered calls";
    let filters = |pid| status_of(pid, "Seccomp_filters").parse::<u32>().unwrap_or(0);
    let locks = |pid| {
        let is_locked =
            ["CapEff", "CapPrm"].iter().all(|set| status_of(pid, set) == "0".repeat(16))
                && status_of(pid, "NoNewPrivs") == "1"
                && filters(pid) > filters(supervisor);
        if is_locked { LOCKED } else { "privileges or unfiltered calls" }
    };
    soon(|| processes.iter().all(|&pid| locks(pid) == LOCKED));
    let observed = alike(processes.iter().map(|&pid| locks(pid).into()));
    stage.judge(promise, name, LOCKED, observed, gives(locks(supervisor) == LOCKED, false));
}
