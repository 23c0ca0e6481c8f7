//! The Python package's own tests, and the example for Node.

use serde_json::json;
use testkit::lab::model;
use testkit::*;

#[test]
#[ignore = "needs the clients that scripts/check installs"]
fn the_python_package_passes_its_tests() {
    let project = Project::empty();
    let mut python = project.program("python3");
    let Some(()) = with_clients(&mut python) else { return };
    python.args(["-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp=t"]);
    let ran = Ran::of(python.arg(repository().join("python/tests")), b"");
    assert!(ran.status == 0 && !ran.stdout.contains("skipped"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs the clients that scripts/check installs"]
fn node_extracts_with_a_zod_schema() {
    let invoice = json!({"vendor": "Acme", "total": 284.5});
    let reply = invoice.clone();
    let (project, _server) = Project::with_socket_model(move |it| model::says(it, &reply));
    project.write("a.pdf", crate::documents::PDF).write("b", b"\0\x01\xff\0\0\0");
    let Some(mut node) = project.client("examples/node/extract.mjs") else { return };
    let lines = Ran::of(node.args(["a.pdf", "b"]), b"").expect(0).lines();
    assert_eq!(lines[0], json!({"file": "a.pdf", "invoice": invoice}));
    assert_has(lines[1]["error"].as_str().unwrap(), "this is not a PDF");
}
