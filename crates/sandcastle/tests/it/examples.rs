//! The README's first command, with a real llama.cpp server and a real model.

use std::path::Path;

use serde_json::Value;
use testkit::*;

#[test]
#[ignore = "needs a local model"]
fn the_demo_gets_schema_valid_results_from_a_real_model() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let project = Project::empty();
    let mut demo = project.program(root.join("scripts/demo"));
    demo.env("SANDCASTLE_BIN", binary())
        .env("SANDCASTLE_DEMO_DIR", project.path("demo"))
        .env_remove("SANDCASTLE_DEMO_SERVER");
    let ran = Ran::of(&mut demo, b"").expect(0);
    if ran.stderr.contains("No model can be had") {
        return cannot_run(&ran.stderr);
    }

    assert_has(&ran.stderr, "starter: 48 attempts on trustsight 0.25.0");

    let read = |name: &str| std::fs::read_to_string(root.join("examples").join(name)).unwrap();
    let table = crate::tables::cells(&project, "demo/invoices.csv");
    let rows = Vec::from_iter(table[1..].iter().map(|row| format!("{} {}", row[0], row[3])));
    let files = [
        "coffee.msg",
        "courier.zip",
        "forged.pdf",
        "invoice.pdf",
        "order.html",
        "reminder.eml",
        "repair.docx",
        "scan.pdf",
    ];
    let status = |file| if file == "forged.pdf" { "review" } else { "ok" };
    assert_eq!(rows, files.map(|file| format!("inbox/{file} {}", status(file))));
    assert_has(project.read("demo/review.html"), "<rect ");
    let (results, expected) = (ran.lines(), ["invoice", "links"]);
    assert_eq!(results.len(), expected.len(), "{ran:#?}");
    for (result, capability) in results.iter().zip(expected) {
        let schema: Value =
            serde_json::from_str(&read(&format!("{capability}.schema.json"))).unwrap();
        assert!(schema::Schema::compile(&schema).unwrap().is_valid(&result["result"]), "{result}");
        assert_eq!(
            result["usage"]["output_tokens"].as_u64().unwrap() > 0,
            capability != "links",
            "{result}"
        );
    }
}
