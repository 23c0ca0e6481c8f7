//! `verify` itself. `boxes` runs its attacks on boxes, for each back end and account.

use rustix::process::Signal;
use testkit::*;

use crate::campaigns::{NEWEST, install, scanners_dir};

#[test]
#[ignore = "installs a scanner"]
fn every_attack_in_the_lab_is_stopped() {
    install(NEWEST);
    let project = Project::new(&format!("data_dir = '{}'", scanners_dir("scanners").display()));
    crate::ocr::install(&project);
    let ids = "B9 C1 D1 D2 D3 D4 S6 M5 M6 K1 O5 S1 S2 S4 S5 M1 M2 M3 M4 A1 A2 A3 A4 N1 N3 N4 N5 N6 N7 N9 N10 H1 H2 H6 H7 H8 E1 E4 O1 O4";
    assert_held(
        &project.call(&Vec::from_iter(
            ["--config=sandcastle.toml", "verify", "--json"].into_iter().chain(ids.split(' ')),
        )),
        ids.split(' ').count(),
    );
}

#[test]
#[ignore = "needs every lock"]
fn it_uses_the_operators_limits_and_none_of_their_secrets_or_records() {
    let project = Project::with_model("openai", "url = 'https://api.example/v1'");
    project.append("[box]\nmemory = '48MiB'\ncpus = 0.25\npids = 1\ntmp = '64KiB'\n");
    // To open one of these would hang.
    let pipes =
        "mkdir -m 700 data secrets tmp; mkfifo data/journal.sqlite secrets/key; ln -s tmp link";
    Ran::of(project.program("sh").args(["-ec", pipes]), b"").expect(0);
    let mut verify = project.command(&["verify", "b0", "B4", "B5", "--json"]);
    let ran = Ran::of(verify.env("TMPDIR", project.path("link")), b"");
    assert_held(&ran, 3);
    assert_has(&ran.stdout, "50331648 bytes, no swap");
    assert_has(&ran.stdout, "25000 µs");
    assert_eq!(project.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn what_cannot_run_is_not_run_with_its_reason() {
    let project = Project::empty();
    let report = project.call(&["verify", "--json", "H1", "O2", "H5"]).expect(0).json();
    for (promise, reason) in report["promises"].as_array().unwrap().iter().zip([
        "scanner add",
        "is built",
        "installation",
    ]) {
        assert_eq!(promise["outcome"], "not_run");
        assert_has(promise["reason"].to_string(), reason);
    }
    assert_has(project.call(&["verify", "B99"]).expect(1).stderr, "there is no promise B99");

    let script =
        r#"echo 0 > /proc/sys/user/max_user_namespaces; exec "$0" verify --json B0 B9 N1 N7"#;
    let mut command = project.program("unshare");
    let report =
        Ran::of(command.args(["--map-root-user", "sh", "-c", script]).arg(binary()), b"").json();
    let promises = report["promises"].as_array().unwrap();
    let outcomes = Vec::from_iter(promises.iter().map(|promise| &promise["outcome"]));
    assert_eq!(outcomes, ["not_run", "held", "not_run", "held"], "{report}");
    assert_has(promises[0]["reason"].to_string(), "user namespaces are off");
}

#[test]
fn an_attack_that_goes_wrong_is_broken_and_the_status_says_so() {
    let project = Project::empty();
    // The control of an attack needs `printf`.
    let ran = Ran::of(project.command(&["verify", "H4"]).env("PATH", "/absent"), b"").expect(3);
    assert_has(ran.stdout, "the control failed");
}

#[test]
fn a_stopped_or_killed_run_leaves_no_process() {
    for stop in [Signal::INT, Signal::KILL] {
        let project = Project::empty();
        project.write("tmp/keep", "");
        let verify =
            Started::of(project.command(&["verify", "O4"]).env("TMPDIR", project.path("tmp")));
        find(verify.pid(), "sleep");
        let all = descendants(verify.pid());
        signal(verify.pid(), stop);
        let status = verify.finish().status;
        until("every process to end", || !all.iter().any(|&pid| is_alive(pid)));
        if stop == Signal::INT {
            assert_eq!((status, project.path("tmp").read_dir().unwrap().count()), (130, 1));
        }
    }
}
