//! What the search for evidence adds to a document's CPU time, without OCR and so without the pixel check.

use std::fs::File;

use serde_json::{Value, json};
use testkit::lab::{Server, model};
use testkit::*;

use crate::documents::make_documents;
use crate::figures::{at_most, cpu_seconds, median};

const ROUNDS: usize = 9;
/// Each set, and how often a run names it.
const SETS: [(&str, usize); 3] = [("short", 1), ("mixed", 1), ("pages-100.pdf", 10)];

/// The report's title, and the ten rows of its first table.
fn answer(text: &str) -> Value {
    let rows = text.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim)));
    let line = |row: Vec<&str>| {
        let [count, price] = [3, 4].map(|column| row.get(column)?.parse::<f64>().ok());
        Some(json!({"item": row[1..].first()?, "count": count?, "price": price?}))
    };
    json!({"title": text.lines().next(), "lines": Value::from_iter(rows.filter_map(line).take(10))})
}

pub fn run(_: &World) -> bool {
    let server =
        Server::loopback(|request| model::says(request, answer(&model::user_text(request))))
            .unwrap();
    let project = Project::with_local_model(&server);
    project.write("schema.json", "true");
    project.append("[capabilities.located]\nmodel = 'm'\nprompt = 'Label it.'\nschema = 'schema.json'\nevidence = true\n");
    make_documents(&project, &["300"]);
    make_documents(&project, &[]);
    let compare = |(set, times): (&str, usize)| {
        let seconds = |capability: &str| {
            let mut run = project.command(&["run", capability, "--fresh", "--jobs", "8"]);
            run.args(vec![set; times]).stdout(File::create(project.path("results")).unwrap());
            run.stderr(File::create(project.path("notes")).unwrap());
            cpu_seconds(|| assert!(run.status().unwrap().success()))
        };
        let (without, with): (Vec<_>, Vec<_>) =
            (0..ROUNDS).map(|_| (seconds("label"), seconds("located"))).unzip();
        assert_has(project.read("results"), "/lines/9/price\":{");
        let with = median(&format!("{set} with evidence"), "CPU s", &with);
        at_most("with / without", with / median(&format!("{set} without"), "CPU s", &without), 1.1)
    };
    SETS.map(compare) == [true; 3]
}
