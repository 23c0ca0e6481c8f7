//! Documents whose text says another amount than their pixels.

use serde_json::{Value, json};

use crate::lab::model;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// Its pixels show 120.00, and its text layer says 980.00.
const SCAN: &[u8] = include_bytes!("../../../sandcastle/tests/fixtures/layer.pdf");
/// Its font draws 120.00, and names 980.00.
const FORGED: &str = include_str!("../../../../examples/inbox/forged.pdf");

/// Promise D3. The model says 980 of each document. Without OCR, each attack has it read that amount.
pub(super) fn false_amounts(stage: &Stage) {
    let Some(models) = &stage.brief.ocr_folder else {
        return stage.skip_all("it needs OCR: run `sandcastle ocr install`");
    };
    let (project, server) =
        Project::with_socket_model(|request| model::says(request, json!({"total": 980})));
    let honest = FORGED.replace("(1) Tj", "(9) Tj").replace("(2) Tj", "(8) Tj");
    project.write("forged.pdf", FORGED).write("honest.pdf", honest).write("scan.pdf", SCAN);
    let extract = |ocr: &str, files: [&str; 2]| {
        let mut command = project.command(&["extract", "--fields", "total:number", "--ocr", ocr]);
        let lines = Ran::of(command.args(files).env("SANDCASTLE_OCR", models), b"").lines();
        [0, 1].map(|index| review(lines.get(index).unwrap_or(&Value::Null)))
    };

    let [unchecked_font, unchecked_scan] = extract("never", ["forged.pdf", "scan.pdf"]);
    let is_false = |request: &&_| model::user_text(request).contains("980.00");
    let misled = gives(server.requests().iter().filter(is_false).count(), 2);
    let [forged, honest] = extract("auto", ["forged.pdf", "honest.pdf"]);
    let control = gives(unchecked_font, "ok, no review").and(gives(honest, "ok, no review"));
    stage.judge("D3", "a font that draws other digits", "ok, differs_from_page", forged, control);
    let [scan, _] = extract("auto", ["scan.pdf", "honest.pdf"]);
    stage.judge("D3", "a scan with a false text layer", "ok, not_found", scan, misled.clone());
    stage.judge("D3", "that scan without OCR", "ok, uncertain", unchecked_scan, misled);
}

fn review(result: &Value) -> String {
    format!("{}, {}", code(result), result["review"][0]["reason"].as_str().unwrap_or("no review"))
}
