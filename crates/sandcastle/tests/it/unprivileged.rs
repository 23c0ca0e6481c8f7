//! sandcastle as an ordinary user. The account exists only in a mount namespace of the test's own.

use std::fs;
use std::os::unix::fs::chown;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rustix::process::Signal;
use testkit::*;

const UID: u32 = 61234;
static ACCOUNTS: AtomicUsize = AtomicUsize::new(0);

pub struct Account {
    pub home: Project,
    cgroups: Vec<PathBuf>,
}

impl Account {
    /// With `complete`, the account has subordinate ids and cgroups of its own.
    pub fn new(complete: bool) -> Option<Self> {
        let v1 =
            ["memory", "pids", "cpu"].map(|controller| cgroup_of(std::process::id(), controller));
        if !is_root() || !v1.iter().all(|folder| folder.join("tasks").exists()) {
            cannot_run("only root on cgroup v1 can set up the account");
            return None;
        }
        let home = Project::empty();
        home.write("passwd", format!("root:x:0:0::/:/bin/sh\ntester:x:{UID}:{UID}::/:/bin/sh\n"));
        home.write("subuid", if complete { "tester:3000000:65536\n" } else { "" });
        copy_executables(&home.path(""), "755");
        // By another process, so that no child of this one holds the copy open for writing.
        let tests = std::env::current_exe().unwrap();
        Ran::of(home.program("install").arg(tests).arg("tests"), b"").expect(0);
        chown(home.path(""), Some(UID), Some(UID)).unwrap();
        let name = format!("tester-{}-{}", std::process::id(), ACCOUNTS.fetch_add(1, SeqCst));
        let cgroups: Vec<_> =
            v1.iter().filter(|_| complete).map(|folder| folder.join(&name)).collect();
        for folder in &cgroups {
            fs::create_dir_all(folder).unwrap();
            chown(folder, Some(UID), Some(UID)).unwrap();
        }
        Some(Self { home, cgroups })
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let joins: String = self
            .cgroups
            .iter()
            .map(|folder| format!("echo $$ > {}/tasks; ", folder.display()))
            .collect();
        let script = format!(
            "set -e; {joins} mount --bind passwd /etc/passwd; mount --bind subuid /etc/subuid
             mount --bind subuid /etc/subgid; exec setpriv --reuid {UID} --regid {UID} --groups 4 \"$@\""
        );
        let mut command = self.home.unapproved("unshare");
        command
            .args(["--mount", "sh", "-c", &script, "sh"])
            .arg(self.home.path(program))
            .args(arguments);
        command
            .env("SANDCASTLE_BIN", self.home.path("sandcastle"))
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.home.path(""));
        command
    }

    fn sandcastle(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command("sandcastle", arguments), b"text")
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        for folder in &self.cgroups {
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|entry| drop(fs::remove_dir(entry.path())));
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Promises B0, B1, B2, B3, B4, B5, B6, B7 and B8.
#[test]
#[ignore = "needs root"]
fn the_tests_of_boxes_programs_and_models_pass_without_root() {
    let Some(account) = Account::new(true) else { return };
    let mut tests = account.command(
        "tests",
        &["--test-threads=2", "--include-ignored", "boxes::", "programs::", "models::each_way"],
    );
    let ran = Ran::of(tests.env("CI", "true"), b"");
    assert!(ran.status == 0, "{}{}", ran.stdout, ran.stderr);
    assert_has(ran.stdout, "boxes::every_attack_from_a_box_is_stopped ... ok");
}

#[test]
#[ignore = "needs root"]
fn verify_builds_its_lab_and_its_second_account_without_root() {
    let Some(account) = Account::new(true) else { return };
    let ids = ["S1", "A1", "A2", "A3", "A4", "N1", "N5", "N7", "O4"];
    assert_held(&account.sandcastle(&[&["verify", "--json"][..], &ids].concat()), ids.len());
}

/// Promise B5. The control is the box that took the memory.
#[test]
#[ignore = "needs root"]
fn a_limit_above_all_boxes_ends_only_the_one_that_the_kernel_picks() {
    let Some(account) = Account::new(true) else { return };
    fs::write(account.cgroups[0].join("memory.limit_in_bytes"), "200M").unwrap();
    fs::write(account.cgroups[0].join("memory.swappiness"), "0").unwrap();
    let words = ["exec", "--time=10m", "--", "sh", "-c", "sleep 600; echo alive"];
    let bystander = Started::of(&mut account.command("sandcastle", &words));
    let sleep = find(bystander.pid(), "sleep");
    let glutton = ["exec", "--memory=1GiB", "--", "python3", "-c", "b'x' * (400 << 20)"];
    account.sandcastle(&glutton).expect(137);
    signal(sleep, Signal::TERM);
    assert_eq!(bystander.finish().expect(0).stdout, "alive\n");
}

/// Promise B5.
#[test]
#[ignore = "needs root"]
fn a_box_ends_at_its_memory_limit_below_a_cgroup_that_kills_nothing() {
    let Some(account) = Account::new(true) else { return };
    fs::write(account.cgroups[0].join("memory.oom_control"), "1").unwrap();
    let glutton = ["exec", "--memory=32MiB", "--", "python3", "-c", "b'x' * (64 << 20)"];
    account.sandcastle(&glutton).expect(137);
}

/// Promises B0 and B5.
#[test]
#[ignore = "needs root"]
fn a_missing_lock_is_named_once_and_limits_still_hold() {
    let Some(account) = Account::new(false) else { return };
    account.sandcastle(&["init"]).expect(0);
    let run = account.sandcastle(&["run", "echo", "passwd", "subuid", "-"]).expect(0);
    let doctor = account.sandcastle(&["doctor", "--json"]).expect(0).json();
    for (lock, promise, fix) in [("cgroups", "B5", "cgroup v2"), ("subuid", "B0", "usermod")] {
        assert_eq!(run.stderr.matches(&format!("the lock `{lock}` is missing")).count(), 1);
        let finding = doctor["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == lock)
            .unwrap();
        assert_eq!(finding["status"], "weaker");
        assert_has(finding["detail"].to_string(), promise);
        assert_has(finding["fix"].to_string(), fix);
    }
    account.home.append("[destinations.s]\nurl = 'http://localhost'\nlocal = 'unix:absent'\n[sources.s]\ndestination = 's'\ncapabilities = ['echo']\n");
    account.sandcastle(&["trust"]).expect(0);
    assert_has(account.sandcastle(&["serve"]).expect(1).stderr, r#"accept_missing = ["cgroups"]"#);

    let threads = "import threading as t; all = t.Barrier(17)
for _ in range(16): t.Thread(target=lambda: (bytearray(1 << 16), all.wait()), daemon=True).start()
all.wait()";
    account.sandcastle(&["exec", "--memory=256MiB", "--", "python3", "-c", threads]).expect(0);

    let report = account.sandcastle(&["verify", "--json", "B0", "B5", "A1", "N1"]).expect(0).json();
    let promises = report["promises"].as_array().unwrap();
    let outcomes = Vec::from_iter(promises.iter().map(|promise| &promise["outcome"]));
    assert_eq!(outcomes, ["weaker", "weaker", "not_run", "held"], "{report}");
    let attacks = promises[1]["attacks"].as_array().unwrap();
    assert!(
        ["ENOMEM", "EAGAIN"]
            .iter()
            .all(|reason| attacks.iter().any(|it| it["observed"] == *reason))
    );
}

#[test]
fn without_namespaces_no_program_runs_and_the_message_gives_the_fix() {
    let project = Project::empty();
    let script = r#"echo 0 > /proc/sys/user/max_user_namespaces; exec "$0" exec -- echo ran"#;
    let ran = Ran::of(
        project.program("unshare").args(["--map-root-user", "sh", "-c", script]).arg(binary()),
        b"",
    );
    assert_eq!((ran.status, &*ran.stdout), (125, ""));
    assert_has(ran.stderr, "sysctl user.max_user_namespaces");
}
