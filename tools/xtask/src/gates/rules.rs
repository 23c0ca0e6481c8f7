//! Who may do what. A place is a file, or a folder with its closing slash.

use std::path::Path;

use anyhow::{Result, bail};

use super::clippy::Use;
use super::tokens::Tokens;
use crate::repository::{self, Source};

pub const EXAMINER: &str = "pkgbuild/campaign/src/examiner/inside.rs";
/// Its one process, without white space. It ends in the start, so nothing can be added later.
const BASH_N: &str = r#"Command::new(BASH).args(ifextglob{&["-O","extglob"][..]}else{&[]}).args(["-n",RECIPE_FILE]).env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()"#;
/// They run Python, pip and cargo when a scanner is installed, and never see a recipe.
const INSTALLERS: &[&str] = &["pkgbuild/scanner/src/cargo.rs", "pkgbuild/scanner/src/python.rs"];
const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "ksh", "zsh", "busybox", "makepkg"];

const MAY_START: &[&str] = &[
    "crates/box-init/src/init.rs",
    "crates/install/src/containers.rs",
    "crates/install/src/inspect.rs",
    "crates/install/src/ocr.rs",
    "crates/install/src/places.rs",
    "crates/install/src/setup.rs",
    "crates/sandbox/src/cgroup/delegate.rs",
    "crates/sandbox/src/confine.rs",
    "crates/sandbox/src/copies.rs",
    "crates/sandbox/src/ids.rs",
    "crates/sandbox/src/native.rs",
    "crates/sandbox/src/podman/client.rs",
    "crates/sandbox/src/podman/image.rs",
    "crates/sandbox/src/podman/minder.rs",
    "crates/sandcastle/build.rs",
    "crates/sandcastle/src/front.rs",
    "crates/supervisor/src/egress.rs",
    "crates/supervisor/src/spawn.rs",
    "crates/sys/src/exec.rs",
    "crates/sys/src/process.rs",
    "crates/sys/src/spawn.rs",
    "pkgbuild/campaign/src/history.rs",
    "tools/xtask/src/repository.rs",
];
/// They play the attacker and the world, so they start processes and open sockets.
const RIGS: &[&str] = &["crates/verify/", "tools/bench/", "tools/testkit/"];
/// `install` binds the gate's listener for it.
const MAY_USE_IP: &[&str] = &["crates/gate/", "crates/install/", "crates/keep/"];
/// The parts talk to each other, and to systemd, over Unix sockets.
const MAY_USE_UNIX: &[&str] =
    &["crates/ipc/", "crates/sandbox/src/confine.rs", "crates/supervisor/"];
const MAY_BE_UNSAFE: &[&str] = &["crates/sys/"];
/// Constants, which clippy cannot forbid.
const IP_FAMILIES: [&str; 3] = ["INET", "INET6", "PACKET"];

const FORGE_CLIENTS: [&str; 4] = ["gh", "hub", "glab", "tea"];
const SENDING_VERBS: [&str; 4] = ["push", "send-pack", "send-email", "request-pull"];

fn is_in(file: &str, lists: &[&[&str]]) -> bool {
    let holds = |place: &&str| file == *place || (place.ends_with('/') && file.starts_with(place));
    !file.contains("..") && lists.concat().iter().any(holds)
}

pub fn check_uses(root: &Path, uses: &[Use]) -> Result<Vec<String>> {
    let mut findings = Vec::new();
    for Use { rule, message, file, line, column } in uses {
        let source =
            || anyhow::Ok(Source { path: file.clone(), text: repository::read(&root.join(file))? });
        let (is_allowed, fault) = match rule.as_str() {
            "process" if file == EXAMINER => (
                is_bash_n(&source()?.text, *line, message),
                "H1: a campaign starts only the literal `bash -n path`, once, with `env_clear`",
            ),
            "process" => (
                is_in(file, &[MAY_START, INSTALLERS, RIGS]),
                "H1: this file may not start a process",
            ),
            "ip" => (is_in(file, &[MAY_USE_IP, RIGS]), "H2: this crate may not reach the network"),
            "socket" => (
                is_in(file, &[MAY_USE_IP, MAY_USE_UNIX, RIGS]),
                "H2: this crate may not open a socket",
            ),
            "sql" => (
                Tokens::of(&source()?)?.fixed_calls.contains(&(*line, *column)),
                "H5: give a connection's method a literal statement, and values as parameters",
            ),
            "unsafe" => (is_in(file, &[MAY_BE_UNSAFE]), "unsafe: this belongs in crates/sys"),
            other => bail!("clippy.toml names the rule `{other}`, which does not exist"),
        };
        findings.extend((!is_allowed).then(|| format!("{file}:{line}: {fault} ({message})")));
    }
    Ok(findings)
}

/// Whether this use is the import of `Command`, or a part of the first [`BASH_N`].
fn is_bash_n(text: &str, line: usize, message: &str) -> bool {
    let lines = Vec::from_iter(text.lines().map(|line| line.replace(char::is_whitespace, "")));
    let Some(start) = lines.concat().find(BASH_N) else { return false };
    let (before, own) = (lines[..line - 1].concat().len(), &lines[line - 1]);
    let is_inside = before < start + BASH_N.len() && start < before + own.len();
    message.contains("std::process::Command") && (is_inside || own.starts_with("usestd::process::"))
}

pub fn check_words(source: &Source) -> Result<Vec<String>> {
    let file = &source.path;
    if file.contains("/tests/") || file.starts_with("tools/xtask/src/gates/") {
        return Ok(Vec::new());
    }
    let Tokens { texts, names, .. } = Tokens::of(source)?;
    let mut findings = Vec::new();
    let mut report = |line, fault| findings.push(format!("{file}:{line}: {fault}"));
    for (text, line) in texts {
        if submits(&text) {
            report(line, "E2: this pushes, or talks to a forge");
        }
        if is_in(file, &[INSTALLERS]) && SHELLS.contains(&program(&text)) {
            report(line, "H1: installing a scanner may start no shell");
        }
    }
    for (name, line) in names {
        if IP_FAMILIES.contains(&&*name) && !is_in(file, &[MAY_USE_IP, RIGS]) {
            report(line, "H2: this crate may not reach the network");
        }
    }
    Ok(findings)
}

fn program(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `text` may be one word of a command, or a script for a shell.
fn submits(text: &str) -> bool {
    let sends = |command: &str| {
        let mut words = command.split_whitespace();
        match words.next().map(program) {
            Some("git") => words.any(|word| SENDING_VERBS.contains(&word)),
            first => first.is_some_and(|it| FORGE_CLIENTS.contains(&it)),
        }
    };
    SENDING_VERBS.contains(&text) || text.split([';', '&', '|', '\n', '(', '`']).any(sends)
}
