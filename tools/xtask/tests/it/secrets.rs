use std::os::unix::fs::symlink;

use crate::{Scratch, XTASK};

fn fake_token() -> String {
    format!("ghp_{}", "Zq7x".repeat(9))
}

/// Promise H7.
#[test]
fn the_scan_reads_the_working_tree_and_with_staged_the_index() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "ignored\n");
    scratch.write("ignored", &fake_token());
    assert_eq!(scratch.xtask(&["secrets"]), (0, String::new()));

    scratch.write("a folder/notes", &fake_token());
    assert_eq!([scratch.xtask(&["secrets"]).0, scratch.xtask(&["secrets", "--staged"]).0], [1, 0]);

    scratch.git(&["add", "--all"]);
    scratch.write("a folder/notes", "removed, but still staged");
    assert_eq!(scratch.xtask(&["secrets"]).0, 0);
    let (status, said) = scratch.xtask(&["secrets", "--staged"]);
    assert_eq!(status, 1);
    assert!(said.starts_with("a folder/notes:1: this looks like a GitHub token"), "{said}");
}

/// Promise H7. The control is the same commit without the token.
#[test]
fn the_hook_stops_a_commit_that_holds_a_token() {
    let scratch = Scratch::new();
    // The scratch repository is no workspace, so its `cargo` only passes the call on.
    std::fs::create_dir(scratch.path("../bin")).unwrap();
    symlink(XTASK, scratch.path("../bin/xtask")).unwrap();
    std::fs::write(scratch.path("../cargo"), "#!/bin/sh\nexec \"$@\"\n").unwrap();
    assert!(scratch.run("install", &["../cargo", "../bin/cargo"]).status.success());
    let hooks = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.githooks");
    scratch.git(&["config", "core.hooksPath", hooks]);

    scratch.write("README.md", &fake_token());
    let refused = scratch.run("git", &["commit", "--all", "--message", "Leak"]);
    let said = String::from_utf8(refused.stderr).unwrap();
    assert!(!refused.status.success() && said.contains("README.md:1: this looks like"), "{said}");
    assert!(!said.contains("Zq7x"));

    scratch.write("README.md", "No token.");
    scratch.git(&["commit", "--all", "--message", "Reword"]);
}
