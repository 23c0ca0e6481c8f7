use std::collections::BTreeSet;
use std::fs;

use super::rules::EXAMINER;
use super::*;
use crate::repository::this_checkout;

const CAMPAIGN: &str = "pkgbuild/campaign/src/";

/// The rules that the findings name.
fn rules(findings: &[String]) -> String {
    let rules: BTreeSet<_> = findings.iter().map(|it| it.split(": ").nth(1).unwrap()).collect();
    Vec::from_iter(rules).join(" ")
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Promises H1, H2, H5 and E2.
#[test]
#[ignore = "runs clippy and cargo-deny"]
fn the_real_tree_passes_every_gate() {
    let findings = check(&this_checkout()).unwrap();
    assert!(findings.is_empty(), "\n{}", findings.join("\n"));
}

/// The rule that each body of a function breaks in a campaign's code.
const PLANTED: &[(&str, &str)] = &[
    ("H1", "::std::process::Command::new(x);"),
    ("H1", "use std::{process::{self as p}}; p::Command::new(x);"),
    ("H1", "use std::process::*; Command::new(x);"),
    ("H1", "#[allow(clippy::all, warnings)] let _ = std::process::Command::new(x);"),
    ("H1", r#"println!("{:?}", std::process::Command::new(x));"#),
    ("H1", "crate::listed::Tool::new(x);"),
    ("H1", "crate::listed::make().spawn();"),
    ("H1", "crate::start!(x);"),
    ("H1", "let _ = libc::system;"),
    ("H1", "sys::process::Fork::default();"),
    ("H2", "std::net::TcpStream::connect(x);"),
    ("H2", "use std::net::*; UdpSocket::bind(x);"),
    ("H2", "use std::net::ToSocketAddrs as _; x.to_socket_addrs();"),
    ("H2", "assert!(url::Url::parse(x).unwrap().socket_addrs(|| None).is_ok());"),
    ("H2", "use rustix::net as n; n::socket(n::AddressFamily::UNIX, n::SocketType::STREAM, None);"),
    ("H2", "rustix::net::AddressFamily::INET;"),
    ("H2", "std::os::unix::net::UnixStream::connect(x);"),
    ("H5", r#"db.execute(&format!("DELETE FROM {x}"), []);"#),
    ("H5", "db.prepare_cached(x);"),
    ("H5", r#"db.prepare(if x.is_empty() { "SELECT 1" } else { x });"#),
    ("H5", "assert!(db.execute_batch(x).is_ok());"),
    ("H5", "macro_rules! run { ($sql:expr) => { db.execute($sql, []) } } run!(x);"),
    ("H5", "use rusqlite::Connection as Db; Db::execute(db, x, []);"),
    ("H5", "rusqlite::Batch::new(db, x);"),
    ("E2", r#"["git", "-C", x, "push"];"#),
    ("unsafe", "#[allow(unsafe_code)] unsafe { libc::getpid() };"),
    ("", "struct Command; struct TcpStream; std::thread::spawn(|| std::process::exit(1));"),
    ("", r#"x.parse::<std::net::IpAddr>(); "std::process::Command::new";"#),
    ("", "#[cfg(test)] std::process::Command::new(x);"),
    ("", r#"db.prepare("SELECT ?1").unwrap().execute([format!("{x}")]);"#),
    (
        "",
        r#"const SQL: &str = "VACUUM"; db.execute(SQL, []); db.execute_batch(concat!("a", "b"));"#,
    ),
];

/// Promises H1, H2, H5 and E2. The controls are the bodies that break no rule, and the file that may
/// start processes.
#[test]
#[ignore = "runs clippy"]
fn clippy_finds_each_planted_violation_however_it_is_spelled() {
    let root = this_checkout();
    // Kept, so that its dependencies are checked only once.
    let scratch = root.join("target/planted");
    for folder in ["crates", "pkgbuild", "tools"].map(|folder| scratch.join(folder)) {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder).unwrap();
    }
    let manifest =
 "[workspace]\n[package]\nname = 'planted'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[dependencies]
         libc = '*'\nurl = '*'\nrustix = { version = '*', features = ['net'] }
         rusqlite = { version = '*', default-features = false, features = ['cache'] }
         sys = { package = 'sandcastle-sys', path = '../../crates/sys' }\n";
    write(&scratch.join("Cargo.toml"), manifest);
    fs::copy(root.join("Cargo.lock"), scratch.join("Cargo.lock")).unwrap();

    let listed = format!("{CAMPAIGN}history.rs");
    let exports = r#"pub use std::process::Command as Tool; pub fn make() -> Tool { Tool::new("git") }
        #[macro_export] macro_rules! start { ($x:expr) => { std::process::Command::new($x) } }"#;
    write(&scratch.join(&listed), exports);
    let mut top = format!("#[path = {listed:?}] pub mod listed;\n");
    for (index, (_, body)) in PLANTED.iter().enumerate() {
        let file = format!("{CAMPAIGN}m{index}.rs");
        write(
            &scratch.join(&file),
            &format!("pub fn f(x: &str, db: &rusqlite::Connection) {{ {body} }}"),
        );
        top += &format!("#[path = {file:?}] pub mod m{index};\n");
    }
    write(&scratch.join("lib.rs"), &top);

    let findings = rust(&scratch, &["--offline", "--target-dir=target"]).unwrap();
    let broken_in = |file: &str| {
        rules(&Vec::from_iter(findings.iter().filter(|it| it.starts_with(file)).cloned()))
    };
    for (index, (rule, body)) in PLANTED.iter().enumerate() {
        assert_eq!(broken_in(&format!("{CAMPAIGN}m{index}.rs")), *rule, "{body}");
    }
    assert_eq!(broken_in(&listed), "");
}

/// Promises H2, H5 and E2. The control is the crate that may have the same dependency.
#[test]
#[ignore = "runs cargo-deny"]
fn cargo_deny_refuses_each_planted_dependency() {
    for (user, used, is_banned) in [
        ("sandcastle-campaign", "tokio", true),
        ("sandcastle-campaign", "sandcastle-keep", true),
        ("a-dependency", "ureq", true),
        ("sandcastle-service", "sqlx", true),
        ("sandcastle-keep", "octocrab", true),
        ("sandcastle-keep", "tokio", false),
    ] {
        let scratch = tempfile::tempdir().unwrap();
        let needs = format!("[workspace]\n[dependencies]\n{used} = {{ path = 'used' }}");
        for (folder, name, more) in [("", user, &*needs), ("used", used, "")] {
            let manifest =
                format!("[package]\nname = '{name}'\npublish = false\nedition = '2024'\n{more}");
            write(&scratch.path().join(folder).join("Cargo.toml"), &manifest);
            write(&scratch.path().join(folder).join("src/lib.rs"), "");
        }
        let said = bans(&this_checkout(), scratch.path(), "--offline").unwrap();
        let banned = format!("crate '{used} = 0.0.0' is explicitly banned");
        assert_eq!(
            said.as_ref().map(|it| it.contains(&banned)),
            is_banned.then_some(true),
            "{said:?}"
        );
    }
}

/// Promise H1.
#[test]
fn the_only_shell_call_of_a_campaign_is_bash_n_on_a_path() {
    let real = repository::read(&this_checkout().join(EXAMINER)).unwrap();
    let broken_by = |text: &str| {
        let scratch = tempfile::tempdir().unwrap();
        write(&scratch.path().join(EXAMINER), text);
        let lines = (1..)
            .zip(text.lines())
            .filter(|(_, it)| it.contains("Command") || it.contains(".spawn()"));
        let uses = Vec::from_iter(lines.map(|(line, _)| clippy::Use {
            rule: "process".into(),
            message: "`std::process::Command`".into(),
            file: EXAMINER.into(),
            line,
            column: 0,
        }));
        rules(&rules::check_uses(scratch.path(), &uses).unwrap())
    };
    assert_eq!(broken_by(&real), "");
    for (from, to) in [
        (r#""-n", "#, ""),
        ("RECIPE_FILE]", "path]"),
        (".env_clear()", ""),
        (".spawn()", r#".env("BASH_ENV", x).spawn()"#),
        (".spawn()?;", ".spawn()?;\nlet make = Command::new;"),
    ] {
        assert_eq!(broken_by(&real.replace(from, to)), "H1", "{to}");
    }
}

/// Promises H1 and E2.
#[test]
fn nothing_can_push_and_no_installer_can_name_a_shell() {
    for (rule, text) in [
        ("H1", r#"Command::new("/bin/sh");"#),
        ("E2", r#"git.args(["-C", folder, "push"]);"#),
        ("E2", r#"const TOOL: &CStr = c"/usr/bin/gh";"#),
        ("E2", r#"shell.arg("cd x && git push origin");"#),
        ("E2", r#"vec!["gh", "pr", "create"];"#),
        ("", r#"git.args(["log", "--grep=push"]); words.push("git");"#),
        ("", "/// git push\nnote(\"run git push yourself\");"),
    ] {
        let source = Source { path: "pkgbuild/scanner/src/python.rs".into(), text: text.into() };
        assert_eq!(rules(&rules::check_words(&source).unwrap()), rule, "{text}");
    }
}

/// Promises H1, H2, H5 and E2.
#[test]
#[ignore = "needs Python"]
fn the_python_adapter_is_held_to_the_same_rules() {
    let cases = [
        ("H1", "import subprocess as quiet"),
        ("H1", "import os as o\no.system(x)"),
        ("H1", "from os import *\nexecv(x, y)"),
        ("H1", "import os.path\nsame = os\ngetattr(same, 'popen')(x)"),
        ("H1", "from importlib import import_module as load\nload('os').fork()"),
        ("H1", "eval(recipe)"),
        ("H2", "from urllib import request"),
        ("H2", "__import__('socket').socket()"),
        ("H5", "db.execute(f'DELETE FROM {table}')"),
        ("H5", "db.executescript('DROP ' + table)"),
        ("E2", "from github import Github"),
        ("gates", "import importlib\nmodule = importlib.import_module(name)"),
        ("", "import platform, sys\nplatform.system(), sys.executable  # os.system"),
        ("", "import urllib.parse\nsocket = 'import subprocess'"),
        ("", "db.execute('SELECT ?', [f'{x}'])"),
        ("", "import importlib, ast\nimportlib.import_module(name)\nast.literal_eval(x)"),
    ];
    let sources = cases.iter().enumerate();
    let sources = sources.map(|(at, case)| Source { path: at.to_string(), text: case.1.into() });
    let findings = python(&this_checkout(), &Vec::from_iter(sources)).unwrap();
    for (at, (rule, text)) in cases.into_iter().enumerate() {
        let own = findings.iter().filter(|it| it.starts_with(&format!("{at}:"))).cloned();
        assert_eq!(rules(&Vec::from_iter(own)), rule, "{text}");
    }
}

/// Promise H1.
#[test]
#[ignore = "needs Python"]
fn the_command_adapter_may_run_a_list_and_nothing_else() {
    for (rule, call) in
        [("", "run(words)"), ("H1", "run(words, shell=True)"), ("H1", "getoutput(x)")]
    {
        let path = "pkgbuild/scanner/adapter/command_adapter.py".into();
        let source = Source { path, text: format!("import subprocess\nsubprocess.{call}") };
        assert_eq!(rules(&python(&this_checkout(), &[source]).unwrap()), rule, "{call}");
    }
}
