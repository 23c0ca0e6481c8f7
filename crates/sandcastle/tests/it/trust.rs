//! A configuration that came with a folder, and folders that must not leave with one.

use std::io::{Read, Write};

use testkit::*;

fn call(project: &Project, arguments: &[&str]) -> Ran {
    Ran::of(project.unapproved(binary()).args(arguments), b"text")
}

/// Promise C1.
#[test]
fn every_command_refuses_an_untrusted_file_and_exec_goes_on_without_it() {
    let (project, server) = Project::with_socket_model(echo);
    project.append("[box]\noutput = 1\n");
    for command in
        ["run label", "serve", "status", "spend", "jobs prune", "setup --dry-run", "verify B4"]
    {
        let stderr = call(&project, &Vec::from_iter(command.split(' '))).expect(1).stderr;
        assert_has(&stderr, "gets the variable MODEL_KEY");
        assert_has(&stderr, "`sandcastle trust`");
    }
    assert!(server.request_count() == 0 && !project.path("data").exists());
    assert_has(call(&project, &["exec", "echo", "long"]).expect(0).stderr, "is ignored");

    call(&project, &["--config", "sandcastle.toml", "run", "label"]).expect(0);
    assert_has(call(&project, &["trust"]).expect(0).stdout, "m.sock");
    project.edit("Label it.", "Name it.");
    call(&project, &["run", "label"]).expect(0);
    call(&project, &["exec", "echo", "long"]).expect(153);
}

#[test]
fn a_terminal_is_asked() {
    let (project, _server) = Project::with_socket_model(echo);
    for (answer, status) in [("\n", 1), ("y\n", 0)] {
        let (mut screen, mut child) = on_a_terminal(
            project.unapproved(beside_binary(sandbox::Executable::Lab)),
            &binary(),
            &["config", "check"],
        );
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown).contains("[y/N]") {
            let mut byte = [0];
            screen.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        screen.write_all(answer.as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        call(&project, &["config", "check"]).expect(status);
    }
}

#[test]
fn init_trusts_its_file_and_git_passes_over_the_journal_and_the_secrets() {
    let project = Project::empty();
    call(&project, &["init"]).expect(0);
    project.write("secrets/key", DECOY);
    call(&project, &["run", "echo"]).expect(0);
    let script = "git init -q && git add -A && git ls-files data secrets sandcastle.toml";
    let staged = Ran::of(project.unapproved("sh").args(["-c", script]), b"").expect(0).stdout;
    assert_eq!(staged, "sandcastle.toml\n");
}

#[test]
fn the_commands_that_init_suggests_work_whatever_the_path() {
    let project = Project::empty();
    let hint = call(&project, &["--config", "Jo's $HOME/a.toml", "init"]).expect(0).stderr;
    let line = hint.lines().nth(1).unwrap().replacen("sandcastle", r#""$0""#, 1);
    let ran = Ran::of(project.unapproved("sh").args(["-c", &line]).arg(binary()), b"");
    assert_eq!(code(&ran.expect(0).json()), "ok");
}

/// Promise C1.
#[test]
fn a_pull_that_lets_more_be_spent_or_less_be_kept_needs_a_new_approval() {
    let (project, server) = Project::with_socket_model(echo);
    project.prepend("usd_per_day = 5\nretention = '30d'");
    call(&project, &["trust"]).expect(0);
    let approved = project.read("sandcastle.toml");
    let pull = |from, to| {
        project.write("sandcastle.toml", &approved).edit(from, to);
        call(&project, &["run", "label", "--fresh"])
    };
    for (from, to, shown) in [
        ("output = 5", "output = 0", "price.output is $0"),
        ("model-1", "dearer-model", "dearer-model"),
        ("usd_per_day = 5", "usd_per_day = 50", "usd_per_day is $50"),
        ("usd_per_day = 5", "", "usd_per_day is unlimited"),
        ("'30d'", "0", "retention is 0"),
        ("max_output_tokens = 100", "", "max_output_tokens is 4096"),
    ] {
        assert_has(pull(from, to).expect(1).stderr, shown);
    }
    assert_eq!(server.request_count(), 0);
    for (from, to) in [
        ("output = 5", "output = 6"),
        ("usd_per_day = 5", "usd_per_day = 4"),
        ("'30d'", "'31d'"),
        ("max_output_tokens = 100", "max_output_tokens = 99"),
    ] {
        pull(from, to).expect(0);
    }

    project.write("sandcastle.toml", &approved).edit("'30d'", "0");
    assert_has(call(&project, &["jobs", "prune"]).expect(1).stderr, "retention is 0");
}

/// Promise C1.
#[test]
fn a_pull_cannot_let_openrouters_hosts_collect_the_content() {
    let project = Project::new(
        "[models.m]\nprovider = 'openrouter'\nname = 'a/b'\nprice = { input = 1, output = 5 }\n",
    );
    call(&project, &["trust"]).expect(0);
    project.append("omit = ['data_collection']\n");
    assert_has(call(&project, &["config", "check"]).expect(1).stderr, "omit of data_collection");
}

/// A project with the approval that a release wrote for it, which says nothing of prices or limits.
fn approved_by_a_release() -> Project {
    let project = Project::new("");
    project.write("sandcastle.toml", include_str!("../fixtures/approval-1/project.toml"));
    call(&project, &["trust"]).expect(0);
    let folder = project.path("").canonicalize().unwrap();
    let text = include_str!("../fixtures/approval-1/record")
        .replace("/tmp/approval-1/project", folder.to_str().unwrap());
    let mut records = project.path("xdg-config/sandcastle/trusted").read_dir().unwrap();
    let record = records.next().unwrap().unwrap().path();
    let modified = |path: &std::path::Path| path.metadata().unwrap().modified().unwrap();
    let before = modified(&record);
    until("the clock to move", || {
        std::fs::write(&record, &text).unwrap();
        modified(&record) > before
    });
    project
}

/// Promise C1.
#[test]
fn the_approval_of_a_release_covers_the_prices_and_limits_only_of_the_file_that_it_saw() {
    let check = |project: &Project| call(project, &["config", "check"]);
    let untouched = approved_by_a_release();
    check(&untouched).expect(0);
    check(untouched.edit("Label it.", "Name it.")).expect(0);
    assert_has(check(untouched.edit("output = 5", "output = 0")).expect(1).stderr, "is $0");

    let pulled = approved_by_a_release();
    let stderr = check(pulled.edit("usd_per_day = 5", "")).expect(1).stderr;
    assert_has(&stderr, "usd_per_day is unlimited");
    assert!(!stderr.contains("MODEL_KEY"), "{stderr}");
    call(&pulled, &["trust"]).expect(0);
    check(&pulled).expect(0);
}
