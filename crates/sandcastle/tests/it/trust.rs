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
        let (mut screen, mut child) =
            on_a_terminal(project.unapproved(binary()), &binary(), &["config", "check"]);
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
