//! H1: who may start a process, and the one shell call of a campaign.

use super::syntax::Call;
use super::tree::{File, Tree, is_within};

const EXAMINER: &str = "campaign::examiner::inside";
/// Runs Python and pip when a scanner is installed, and never sees a recipe.
const INSTALLER: &str = "scanner::python";
/// Runs cargo, likewise.
const BUILDER: &str = "scanner::cargo";

/// Each without the modules below it.
const MODULES: &[&str] = &[
    "sandbox::cgroup::delegate",
    "sandbox::ids",
    "box_init::init",
    "sandbox::native",
    "sandbox::podman::client",
    "sandbox::podman::image",
    "sandbox::podman::minder",
    "campaign::history",
    "sandcastle::build",
    "sandcastle::front",
    "install::containers",
    "install::inspect",
    "install::places",
    "install::setup",
    "supervisor::egress",
    "supervisor::spawn",
    "sys::exec",
    "sys::process",
    "sys::spawn",
    "xtask::repository",
    EXAMINER,
    INSTALLER,
    BUILDER,
];
const CRATES: [&str; 3] = ["bench", "testkit", "verify"];

const COMMAND: &str = "std::process::Command";
const STARTERS: &[&str] = &[
    COMMAND,
    "std::os::unix::process::CommandExt",
    "tokio::process",
    "sys::process::Fork",
    "sys::exec",
    "sys::spawn",
    "sys::process::spawn_with",
    "sandbox::podman::output_of",
    "rustix::runtime",
    "libc::clone",
    "libc::execl",
    "libc::execle",
    "libc::execlp",
    "libc::execv",
    "libc::execve",
    "libc::execveat",
    "libc::execvp",
    "libc::execvpe",
    "libc::fexecve",
    "libc::fork",
    "libc::popen",
    "libc::posix_spawn",
    "libc::posix_spawnp",
    "libc::system",
    "libc::vfork",
];
/// These start a `Command` that another module made, without naming its type.
const STARTING_METHODS: [&str; 3] = ["spawn", "output", "exec"];
const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "ksh", "zsh", "busybox", "makepkg"];

pub fn program(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn check(tree: &Tree) -> Vec<String> {
    let mut findings = Vec::new();
    for file in tree.shipped().filter(|file| !CRATES.contains(&file.crate_name())) {
        let faults = match file.module.join("::").as_str() {
            EXAMINER => beyond_bash_n(tree, file),
            INSTALLER | BUILDER => shells(tree, file),
            module if MODULES.contains(&module) => Vec::new(),
            _ => starts(tree, file),
        };
        findings.extend(faults.iter().map(|(line, fault)| file.finding(*line, "H1", fault)));
    }
    findings
}

fn starts(tree: &Tree, file: &File) -> Vec<(usize, String)> {
    let methods = file.calls().filter(|call| {
        call.is_method && call.arguments.is_empty() && STARTING_METHODS.contains(&&*call.name[0])
    });
    tree.uses(file, STARTERS)
        .into_iter()
        .chain(methods.map(|call| (call.line, call.name[0].as_str())))
        .map(|(line, name)| (line, format!("`{name}` starts a process; this module may not")))
        .collect()
}

fn shells(tree: &Tree, file: &File) -> Vec<(usize, String)> {
    let names_a_shell = |call: &&Call| {
        let mut words = tree.words(file, &call.arguments).into_iter().flatten();
        words.any(|word| SHELLS.contains(&program(word)))
    };
    let fault = |call: &Call| (call.line, "installing a scanner may start no shell".into());
    file.calls().filter(names_a_shell).map(fault).collect()
}

fn beyond_bash_n(tree: &Tree, file: &File) -> Vec<(usize, String)> {
    let makes_a_command = |name: &[String]| {
        tree.meanings(file, name).iter().any(|it| it != COMMAND && is_within(it, COMMAND))
    };
    let made = file.facts.names.iter().filter(|(name, _)| makes_a_command(name));
    let mut lines: Vec<_> = made.map(|(_, line)| *line).collect();
    let mut chains = file.facts.chains.iter();
    let allowed =
        chains.find(|chain| makes_a_command(&chain[0].name) && is_bash_n(tree, file, chain));
    if let Some(index) = allowed.and_then(|it| lines.iter().position(|line| *line == it[0].line)) {
        lines.remove(index);
    }
    lines.extend(tree.uses(file, &STARTERS[1..]).into_iter().map(|(line, _)| line));
    let fault = "a campaign starts only the literal `bash -n path`, once, with `env_clear`";
    lines.into_iter().map(|line| (line, fault.into())).collect()
}

/// The chain must also start the command, or else a later statement could add to it.
fn is_bash_n(tree: &Tree, file: &File, chain: &[Call]) -> bool {
    let mut argv = tree.words(file, &chain[0].arguments);
    let mut is_cleared = false;
    for call in &chain[1..] {
        match call.name[0].as_str() {
            "arg" | "args" => argv.extend(tree.words(file, &call.arguments)),
            "env_clear" => is_cleared = true,
            "stdin" | "stdout" | "stderr" => {}
            "spawn" | "output" | "status" => {
                let [Some(shell), Some("-n"), Some(path)] = argv[..] else { return false };
                return is_cleared && program(shell) == "bash" && path.starts_with('/');
            }
            _ => return false,
        }
    }
    false
}
