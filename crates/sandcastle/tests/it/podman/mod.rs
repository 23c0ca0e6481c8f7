//! The Podman back end and the installed keep and gate, on real Podman with a store of their own.

mod inside;
mod installed;

use std::process::Command;

use rustix::process::Signal;
use testkit::*;

use crate::archives::{LOCKED, PASSWORD};
use crate::ocr::LAYER;

/// Podman without systemd, in a scratch folder.
struct Store(Project);

impl Store {
    fn new() -> Option<Self> {
        if !is_root() || Command::new("podman").arg("--version").output().is_err() {
            cannot_run("it needs root and Podman");
            return None;
        }
        let folder = Project::empty();
        let root = folder.path("").display().to_string();
        folder.write(
            "storage.conf",
            format!(
                "[storage]\ndriver = 'overlay'\ngraphroot = '{root}graph'\nrunroot = '{root}run'\n"
            ),
        );
        folder.write(
            "containers.conf",
            format!(
                "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=4096:4096']
                 [engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\ntmp_dir = '{root}tmp'
                 [network]\nnetwork_backend = 'netavark'\nnetwork_config_dir = '{root}networks'\n"
            ),
        );
        Some(Self(folder))
    }

    fn with<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("CONTAINERS_CONF", self.0.path("containers.conf"))
            .env("CONTAINERS_STORAGE_CONF", self.0.path("storage.conf"))
    }

    fn podman(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.with(self.0.program("podman").args(arguments)), b"")
    }

    /// The pid of the process that watches a running container.
    fn monitor(&self) -> Option<u32> {
        let containers = self.0.path("run/overlay-containers").read_dir().ok()?.flatten();
        let files = containers.map(|container| container.path().join("userdata/conmon.pid"));
        let mut pids = files.filter_map(|file| std::fs::read_to_string(file).ok()?.parse().ok());
        pids.find(|&pid| is_alive(pid))
    }

    fn call(&self, project: &Project, arguments: &[&str]) -> Ran {
        Ran::of(self.with(&mut project.command(arguments)), b"")
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.podman(&["rm", "--all", "--force", "--time=0"]);
        Ran::of(self.0.program("umount").arg(self.0.path("graph/overlay")), b"");
    }
}

/// Promises B0, B1, B2, B3, B4, B5, B6, B7, B8 and S3.
#[test]
#[ignore = "needs root and Podman"]
fn the_tests_of_boxes_and_programs_pass_on_podman_and_leave_no_container() {
    let Some(store) = Store::new() else { return };
    let mut tests = Command::new(std::env::current_exe().unwrap());
    let ran = Ran::of(
        store.with(
            tests
                .args(["--test-threads=2", "--include-ignored", "boxes::", "programs::"])
                .env(BOX_TABLE, "[box]\nbackend = 'podman'\n")
                .env("CI", "true"),
        ),
        b"",
    );
    assert!(ran.status == 0, "{}{}", ran.stdout, ran.stderr);
    assert_has(ran.stdout, "boxes::every_attack_from_a_box_is_stopped ... ok");
    assert_eq!(store.podman(&["ps", "--all", "--quiet"]).stdout, "");
}

/// Promises B0, B3 and B5. The control for each refusal is the first call, which works.
#[test]
#[ignore = "needs root and Podman"]
fn another_builds_image_and_ignored_limits_are_refused_and_a_dead_owners_box_is_removed() {
    let Some(store) = Store::new() else { return };
    let project = Project::new("[box]\nbackend = 'podman'\n");
    let exec = |project| store.call(project, &["exec", "--", "true"]);
    exec(&project).expect(0);
    let image = store.podman(&["images", "--format=json"]).json()[0]["Names"][0]
        .as_str()
        .unwrap()
        .to_owned();

    let namespace = std::fs::read_link("/proc/self/ns/pid")
        .unwrap()
        .display()
        .to_string()
        .replace(|c: char| !c.is_ascii_digit(), "");
    for (name, pid) in [("dead", i32::MAX as u32), ("alive", std::process::id())] {
        store
            .podman(&[
                "create",
                "--name",
                name,
                &format!("--label=sandcastle.owner={namespace}-{pid}"),
                &image,
                "true",
            ])
            .expect(0);
    }
    exec(&project).expect(0);
    let left = store.podman(&["ps", "--all", "--format=json"]).json();
    assert!(left[0]["Names"][0] == "alive" && left[1].is_null(), "{left}");

    // As rootless Podman does on cgroup v1.
    project
        .write(
            "bin/podman",
            "#!/bin/bash\nexec /usr/bin/podman \"${@/#--pids-limit=*/--pids-limit=-1}\"\n",
        )
        .chmod("bin/podman", 0o755);
    let mut careless = project.command(&["exec", "--", "echo", "ran"]);
    let ran = Ran::of(
        store.with(
            careless.env("PATH", format!("{}:/usr/bin:/usr/sbin", project.path("bin").display())),
        ),
        b"",
    )
    .expect(125);
    assert!(ran.stdout.is_empty() && ran.stderr.contains("it has not set pids"), "{ran:?}");

    let forge = r#"mkdir root; podman export alive | tar -xC root
        stamp=${0##*:}; sed -i "s/$stamp/$(echo "$stamp" | tr 0-9a-f 1-9a-f0)/g" root/.sandcastle/sandcastle-box
        tar -cC root . | podman import - "$0""#;
    Ran::of(store.with(project.program("sh").args(["-ec", forge, &image])), b"").expect(0);
    assert_has(exec(&project).expect(125).stderr, "it is from another build");
}

#[test]
#[ignore = "needs root and Podman"]
fn a_capability_runs_in_its_own_pinned_image() {
    let Some(store) = Store::new() else { return };
    let project = Project::new("[box]\nbackend = 'podman'\n");
    let build = r#"mkdir root; cp -L --parents /usr/bin/dash $(ldd /usr/bin/dash | grep -o '/[^ ]*') root; echo '{"result": "own image"}' > root/answer
        tar -cC root . | podman import --quiet - localhost/own > /dev/null; podman images --format='{{.Repository}}@{{.Digest}}' localhost/own"#;
    let image =
        Ran::of(store.with(project.program("sh").args(["-ec", build])), b"").expect(0).stdout;
    project.append(&format!("[capabilities.own]\nimage = '{}'\ncommand = ['dash', '-c', 'test ! -e /usr/bin/env && read -r line < /answer && echo $line']\n", image.trim()));
    assert_eq!(store.call(&project, &["run", "own"]).json()["result"], "own image");
}

#[test]
#[ignore = "needs root, Podman and the OCR models"]
fn a_reader_on_podman_gets_its_passwords_and_the_ocr_models() {
    let Some(store) = Store::new() else { return };
    let project = Project::new("[box]\nbackend = 'podman'\n");
    let Some(()) = crate::ocr::install(&project) else { return };
    project.write("in/a.zip", LOCKED).write("in/scan.pdf", LAYER).write("passwords", PASSWORD);
    let text =
        store.call(&project, &["read", "in", "--password-file", "passwords"]).expect(0).stdout;
    assert!(text.contains("Pay 12.50") && text.contains("120.00"), "{text}");
}

/// Podman is held still while the program ends, so that it finds the output and the end at once.
/// The input is more than a pipe holds, and little enough for Podman to have passed all of it on.
#[test]
#[ignore = "needs root and Podman"]
fn a_result_stands_although_the_input_is_unread_and_podman_is_slow() {
    let Some(store) = Store::new() else { return };
    let project = Project::new("[box]\nbackend = 'podman'\n");
    project
        .script("c", r#"sleep 600; echo '{"result": 1}' "#, "")
        .write("job", "x".repeat(120_000));
    for _ in 0..3 {
        let run = Started::of(store.with(&mut project.command(&["run", "c", "job", "--fresh"])));
        let monitor = eventually("the container", || store.monitor());
        let (sleep, podman) = (find(monitor, "sleep"), find(run.pid(), "podman"));
        signal(podman, Signal::STOP);
        signal(sleep, Signal::TERM);
        // If Podman was stopped while it held a lock, the container cannot end before it goes on.
        within(std::time::Duration::from_secs(10), || {
            !is_alive(monitor) || status_of(monitor, "Name") != "conmon"
        });
        signal(podman, Signal::CONT);
        assert_eq!(run.finish().json()["result"], 1);
    }
}
