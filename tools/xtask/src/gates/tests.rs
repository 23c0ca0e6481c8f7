use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::*;
use crate::repository::this_checkout;

const PLAN: &str = "pkgbuild/plan/src/lib.rs";
const JOBS: &str = "crates/service/src/lib.rs";
const EXAMINER: &str = "pkgbuild/campaign/src/examiner/inside.rs";

/// A graph from `(crate, dependency, what its manifest says of it)`.
fn graph(edges: &[(&str, &str, Value)]) -> Workspace {
    let names: BTreeSet<_> = edges.iter().flat_map(|edge| [edge.0, edge.1]).collect();
    let (mut packages, mut nodes) = (Vec::new(), Vec::new());
    for name in names {
        let own = || edges.iter().filter(|edge| edge.0 == name);
        let dependencies = Vec::from_iter(own().map(|(_, to, stated)| {
            let mut dependency = json!({"name": to, "optional": false, "features": []});
            for (key, value) in stated.as_object().into_iter().flatten() {
                dependency[key] = value.clone();
            }
            dependency
        }));
        packages.push(json!({
            "id": name, "name": name, "version": "1.0.0", "dependencies": dependencies,
            "source": (!name.starts_with("sandcastle")).then_some("registry"),
            "features": {"accept": ["dep:tokio"]},
        }));
        nodes.push(json!({"id": name, "dependencies": Vec::from_iter(own().map(|edge| edge.1))}));
    }
    serde_json::from_value(json!({"packages": packages, "resolve": {"nodes": nodes}})).unwrap()
}

/// The rules that the findings name.
fn rules(findings: &[String]) -> String {
    let rules: BTreeSet<_> = findings.iter().map(|it| it.split(": ").nth(1).unwrap()).collect();
    Vec::from_iter(rules).join(" ")
}

fn broken_by(files: &[(&str, &str)]) -> String {
    let sources = files.iter().map(|&(path, text)| Source { path: path.into(), text: text.into() });
    let workspace = graph(&[
        ("sandcastle-service", "rusqlite", Value::Null),
        ("sandcastle-plan", "libc", json!({"rename": "c"})),
    ]);
    rules(&rust(&Vec::from_iter(sources), &workspace).unwrap())
}

fn broken_by_graph(edges: &[(&str, &str, Value)]) -> String {
    rules(&rust(&[], &graph(edges)).unwrap())
}

/// Each of `bodies`, as a function in the file `path`, breaks `rule` and no other.
#[track_caller]
fn each_breaks(rule: &str, path: &str, bodies: &[&str]) {
    for body in bodies {
        assert_eq!(broken_by(&[(path, &format!("fn f() {{ {body} }}"))]), rule, "{body}");
    }
}

#[track_caller]
fn each_passes(path: &str, bodies: &[&str]) {
    each_breaks("", path, bodies);
}

/// Promises H1, H2, H5 and E2.
#[test]
fn the_real_tree_passes_every_gate() {
    let findings = check(&this_checkout()).unwrap();
    assert!(findings.is_empty(), "\n{}", findings.join("\n"));
}

/// The control for the test above: the real files are read, and a change to them shows.
#[test]
fn a_violation_planted_in_the_real_tree_is_found() {
    let root = this_checkout();
    let mut sources = rust_sources(&root).unwrap();
    for (path, from, to) in [
        (EXAMINER, r#""-n""#, r#""-x""#),
        ("pkgbuild/recipe/src/constraints/hosts.rs", "net::IpAddr", "net::TcpStream"),
        ("crates/service/src/journal/file.rs", r#"include_str!("schema.sql")"#, "schema"),
        ("crates/install/src/setup.rs", r#""loginctl""#, r#""gh""#),
    ] {
        let source = sources.iter_mut().find(|source| source.path == path).unwrap();
        source.text = source.text.replace(from, to);
    }
    assert_eq!(rules(&rust(&sources, &Workspace::load(&root).unwrap()).unwrap()), "E2 H1 H2 H5");
}

/// Promise H1.
#[test]
fn an_unlisted_module_cannot_start_a_process_however_it_spells_it() {
    let planted = [
        "::std::process::Command::new(x);",
        "use std::process::Command as Quiet; Quiet::new(x);",
        "use std::{process::{self as p}}; p::Command::new(x);",
        "use std::process::*; Command::new(x);",
        "use std as s; use s::process as p; type C = p::Command;",
        "extern crate std as s; s::process::r#Command::new(x);",
        "mod inner { pub use std::process; } inner::process::Command::new(x);",
        r#"println!("{:?}", std::process::Command::new(x));"#,
        "macro_rules! go { ($x:expr) => { use std::process as p; p::Command::new($x) } }",
        "select! { a = std::process::Command::new(x) => {} }",
        "c::system(x);",
        "sys::process::Fork::default();",
        "podman.command(x).spawn();",
    ];
    each_breaks("H1", PLAN, &planted);
    each_passes("tools/testkit/src/lib.rs", &planted);
    each_passes("crates/box-init/src/init.rs", &planted);
}

#[test]
fn an_import_is_followed_through_other_modules_and_crates() {
    let listed = ("crates/box-init/src/init.rs", "pub use std::process::Command as Tool;");
    for (path, text) in [
        ("crates/box-init/src/root.rs", "use crate::init::Tool;"),
        ("crates/box-init/src/init/child.rs", "use super::*; fn f() { Tool::new(x); }"),
        (PLAN, "use box_init::init as i; fn f() { i::Tool::new(x); }"),
    ] {
        assert_eq!(broken_by(&[listed, (path, text)]), "H1", "{text}");
    }
}

#[test]
fn what_only_looks_like_starting_a_process_passes() {
    each_passes(
        PLAN,
        &[
            "use clap::Command; Command::new(x);",
            r#"let text = "std::process::Command::new"; /* std::process::Command */"#,
            "use std::process::{self, ExitCode}; process::exit(1);",
            "std::thread::Builder::new().spawn(work);",
            "#[cfg(test)] mod tests { use std::process::Command; }",
        ],
    );
    let tests = ("pkgbuild/plan/src/tests.rs", "use std::process::Command;");
    assert_eq!(broken_by(&[(PLAN, "#[cfg(test)] mod tests;"), tests]), "");
    assert_eq!(broken_by(&[(PLAN, "mod tests;"), tests]), "H1");
}

/// Promise H1.
#[test]
fn the_only_shell_call_of_a_campaign_is_bash_n_on_a_path() {
    let good = r#"use std::process::Command; const FILE: &str = "/tmp/PKGBUILD";
        Command::new("/usr/bin/bash").args(["-n", FILE]).env_clear().spawn()?;"#;
    each_passes(EXAMINER, &[good]);
    for (from, to) in [
        (r#""-n", "#, ""),
        (r#""-n""#, "flag"),
        ("FILE]", r#""-i"]"#),
        ("FILE]", "path]"),
        ("/bash", "/sh"),
        (".env_clear()", ""),
        (".spawn()", ".arg(more).spawn()"),
        (".spawn()", r#".env("BASH_ENV", x).spawn()"#),
        (".spawn()?", ""),
        ("?;", "?; let make = Command::new;"),
        ("?;", "?; sys::process::Fork::default();"),
    ] {
        each_breaks("H1", EXAMINER, &[&good.replace(from, to)]);
    }
    let installer = "pkgbuild/scanner/src/python.rs";
    each_breaks("H1", installer, &[r#"Command::new("/bin/sh");"#, r#"env.args(["bash", x]);"#]);
    each_passes(installer, &[r#"std::process::Command::new(python).arg("--require-hashes");"#]);
}

/// Promise H2.
#[test]
fn campaign_code_cannot_open_a_socket_or_resolve_a_name() {
    let planted = [
        "std::net::TcpStream::connect(x);",
        "use std::net::*; UdpSocket::bind(x);",
        "use std::net::ToSocketAddrs as _;",
        "assert!(url.socket_addrs(port).is_ok());",
        "use rustix::net as n; n::socket(a, b, c);",
        "std::os::unix::net::UnixStream::connect(x);",
    ];
    for name in ["campaign", "recipe", "behavior", "plan"] {
        each_breaks("H2", &format!("crates/{name}/src/lib.rs"), &planted);
    }
    each_passes("crates/gate/src/lib.rs", &planted);
    each_passes(
        PLAN,
        &["use std::net::*; IpAddr::from(x);", "struct TcpStream; TcpStream::new();"],
    );
    let protocol = "crates/ipc/src/lib.rs";
    each_passes(protocol, &["use rustix::net::*; socket(AddressFamily::UNIX);"]);
    each_breaks("H2", protocol, &["use rustix::net::*; socket(AddressFamily::INET);"]);
}

/// Promise H2.
#[test]
fn campaign_code_cannot_depend_on_a_crate_that_reaches_the_network() {
    let plan = |to, stated| ("sandcastle-plan", to, stated);
    let fetching = ("schemas", "ureq", Value::Null);
    assert_eq!(broken_by_graph(&[plan("schemas", Value::Null), fetching]), "H2");
    assert_eq!(broken_by_graph(&[plan("sandcastle-keep", Value::Null)]), "H2");
    assert_eq!(broken_by_graph(&[plan("ureq", json!({"kind": "build"}))]), "H2");
    assert_eq!(broken_by_graph(&[plan("ureq", json!({"kind": "dev"}))]), "");
    assert_eq!(broken_by_graph(&[plan("hyperloglog", Value::Null)]), "");
    for (features, rule) in [(json!([]), ""), (json!(["accept"]), "H2")] {
        let optional = ("sandcastle-ipc", "tokio", json!({"optional": true}));
        let edge = plan("sandcastle-ipc", json!({"features": features}));
        assert_eq!(broken_by_graph(&[edge, optional]), rule);
    }
}

/// Promise H5.
#[test]
fn a_statement_that_is_built_at_run_time_is_refused() {
    each_breaks(
        "H5",
        JOBS,
        &[
            r#"db.execute(&format!("DELETE FROM {table}"), []);"#,
            "db.prepare_cached(sql)?.query_row([], read);",
            r#"db.query_row(if a { "SELECT 1" } else { sql }, [], read);"#,
            "assert!(db.execute_batch(&sql).is_ok());",
            "macro_rules! run { ($sql:expr) => { db.execute($sql, []) } }",
            "use rusqlite::Connection as Db; Db::execute(&db, sql, []);",
            "rusqlite::Batch::new(&db, sql);",
        ],
    );
    assert_eq!(broken_by_graph(&[("sandcastle-service", "sqlx", Value::Null)]), "H5");
}

#[test]
fn a_literal_statement_and_a_method_of_the_same_name_pass() {
    each_passes(
        JOBS,
        &[
            r#"db.prepare("SELECT ?1")?.query_row([format!("{x}")], read);"#,
            r#"db.execute_batch(include_str!("schema.sql"));"#,
            r#"const SQL: &str = "VACUUM"; db.execute(SQL, []);"#,
            "statement.execute(values); model.prepare(format, prompt);",
        ],
    );
    each_passes(PLAN, &["machine.prepare(mark);"]);
}

/// Promise E2. The file is one that may start processes.
#[test]
fn nothing_can_push_or_open_a_pull_request() {
    each_breaks(
        "E2",
        "crates/verify/src/lib.rs",
        &[
            r#"Command::new("git").args(["-C", folder, "push"]);"#,
            r#"let mut git = Command::new(program); git.arg("push");"#,
            r#"const TOOL: &str = "/usr/bin/gh"; Command::new(TOOL);"#,
            r#"Command::new("sh").arg("-c").arg("cd x && git push origin");"#,
            r#"let argv = vec!["gh", "pr", "create"];"#,
            r#"run(root, "git", &["push"]);"#,
        ],
    );
    assert_eq!(broken_by_graph(&[("sandcastle-keep", "octocrab", Value::Null)]), "E2");
}

#[test]
fn what_only_looks_like_pushing_passes() {
    each_passes(
        "crates/verify/src/lib.rs",
        &[
            r#"Command::new("git").args(["log", "--grep=push"]);"#,
            r#"words.push("git"); match name { "git" | "gh" => {} }"#,
            r#"note("run git push yourself");"#,
        ],
    );
}

#[test]
fn unsafe_code_lives_only_in_sys() {
    let planted = ["unsafe { g() }", "unsafe impl Send for A {}", "m! { => unsafe {} }"];
    each_breaks("unsafe", PLAN, &planted);
    each_breaks("unsafe", "pkgbuild/plan/tests/it.rs", &planted);
    each_passes("crates/sys/src/lib.rs", &planted);
    each_passes(PLAN, &[r#"#![forbid(unsafe_code)] let text = "unsafe {}"; /* unsafe */"#]);
}

#[test]
fn code_from_a_place_that_the_gates_do_not_read_is_refused() {
    each_breaks("gates", PLAN, &[r#"include!("x.in");"#, r#"#[path = "../tests/x.rs"] mod x;"#]);
}

/// Promises H1, H2, H5 and E2.
#[test]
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
fn the_command_adapter_may_run_a_list_and_nothing_else() {
    for (rule, call) in
        [("", "run(words)"), ("H1", "run(words, shell=True)"), ("H1", "getoutput(x)")]
    {
        let path = "pkgbuild/scanner/adapter/command_adapter.py".into();
        let source = Source { path, text: format!("import subprocess\nsubprocess.{call}") };
        assert_eq!(rules(&python(&this_checkout(), &[source]).unwrap()), rule, "{call}");
    }
}

#[test]
fn a_name_is_found_through_a_module_of_many_globs() {
    let paths = Vec::from_iter((0..20).map(|index| format!("pkgbuild/plan/src/m{index}.rs")));
    let globs = String::from_iter((0..20).map(|index| format!("pub use m{index}::*;")));
    let top = format!("{globs} fn f() {{ Runner::new(\"x\"); }}");
    let mut files = Vec::from_iter(paths.iter().map(|path| (path.as_str(), "")));
    files.push((PLAN, &top));
    assert_eq!(broken_by(&files), "");
    files[19].1 = "pub use std::process::Command as Runner;";
    let sources = files.iter().map(|&(path, text)| Source { path: path.into(), text: text.into() });
    let findings = rust(&Vec::from_iter(sources), &graph(&[])).unwrap();
    assert!(findings.iter().any(|it| it.starts_with(&format!("{PLAN}:1: H1"))), "{findings:?}");
}
