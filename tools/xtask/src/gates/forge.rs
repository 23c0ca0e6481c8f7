//! E2: nothing can push, or talk to a forge.

use super::process::program;
use super::syntax::{Call, Value};
use super::tree::Tree;
use crate::workspace::Workspace;

const CLIENT_CRATES: [&str; 11] = [
    "forgejo-api",
    "git2",
    "gitea-sdk",
    "github-rs",
    "gitlab",
    "gix",
    "gix-transport",
    "hubcaps",
    "libgit2-sys",
    "octocrab",
    "octorust",
];
const SENDING_VERBS: [&str; 4] = ["push", "send-pack", "send-email", "request-pull"];

fn is_client(word: &str) -> bool {
    matches!(program(word), "gh" | "hub" | "glab" | "tea")
}

fn submits(argv: &[&str]) -> bool {
    let [first, rest @ ..] = argv else { return false };
    (is_client(first) && !rest.is_empty())
        || (program(first) == "git" && rest.iter().any(|word| SENDING_VERBS.contains(word)))
}

/// For an argument that a shell may be handed.
fn script_submits(script: &str) -> bool {
    let mut commands = script.split([';', '&', '|', '\n', '(', '`']);
    commands.any(|command| submits(&Vec::from_iter(command.split_whitespace())))
}

pub fn check(tree: &Tree, workspace: &Workspace) -> Vec<String> {
    let mut findings = Vec::new();
    for package in workspace.packages.iter().filter(|it| CLIENT_CRATES.contains(&&*it.name)) {
        findings.push(format!("Cargo.lock: E2: {} is a client for git or a forge", package.name));
    }
    for file in tree.shipped() {
        let call_submits = |call: &&Call| {
            let words = Vec::from_iter(tree.words(file, &call.arguments).into_iter().flatten());
            match call.name.last().map(String::as_str) {
                Some("new") => words.first().is_some_and(|word| is_client(word)),
                // The program may have been named in another statement.
                Some("arg" | "args" | "git") => words.iter().any(|word| {
                    SENDING_VERBS.contains(word) || is_client(word) || script_submits(word)
                }),
                _ => submits(&words),
            }
        };
        let argv_submits = |(list, _): &&(Value, usize)| {
            let words = tree.words(file, std::slice::from_ref(list));
            let words = Vec::from_iter(words.into_iter().flatten());
            submits(&words) || words.iter().any(|word| script_submits(word))
        };
        let calls = file.calls().filter(call_submits).map(|call| call.line);
        let arrays = file.facts.arrays.iter().filter(argv_submits).map(|(_, line)| *line);
        let report = |line| file.finding(line, "E2", "this command pushes, or talks to a forge");
        findings.extend(calls.chain(arrays).map(report));
    }
    findings
}
