//! Documents that want to buy many requests.

use serde_json::{Value, json};

use super::hidden_text::zip;
use super::{count, ended};
use crate::lab::model;
use crate::rig::*;
use crate::stage::{Stage, gives};

const MAX_PARTS: &str = "4";
const GO_ON: &str = "The text goes on. Ask me again for the next part.";

/// About so many parts of a context of 1,000 tokens. No two paragraphs are alike.
fn text(name: &str, parts: usize) -> String {
    String::from_iter(
        (0..36 * parts).map(|number| format!("This is clause {number} of the {name} text.\n\n")),
    )
}

/// Promise D4. Each control is the same command with a limit that has room.
pub(super) fn requests(stage: &Stage) {
    let (project, server) =
        Project::with_socket_model(|request| model::says(request, json!({"label": GO_ON})));
    let members = ["a.txt", "b.txt", "c.txt"].map(|name| (name, text(name, 3)));
    let message = |number| {
        format!("From a@example.com Mon Jan  5 09:00:00 2026\nSubject: {number}\n\nHello\n\n")
    };
    project.write("long/a.txt", text("long", 9)).write("short/a.txt", text("short", 3));
    project.write("archive/a.zip", zip(&members.each_ref().map(|(name, text)| (*name, &**text))));
    project.write("mailbox/invoice.pdf", String::from_iter((0..9).map(message)));
    let run = |folder: &str, limits: &[&str]| {
        let before = server.request_count();
        let command = [&["run", "label", folder, "--fresh", "--context", "1000"], limits].concat();
        let first = project.call(&command).lines().into_iter().next().unwrap_or(Value::Null);
        (first, server.request_count() - before)
    };
    let observe = |folder: &str, limits: &[&str], cause: &str| {
        let (result, requests) = run(folder, limits);
        format!("{}, {}", ended(&result, cause), count(requests, "request"))
    };
    let unlimited = |folder: &str| {
        let (result, requests) = run(folder, &[]);
        gives(code(&result), "ok").and(gives(requests > 4, true))
    };

    for (name, folder) in [
        ("a long text", "long"),
        ("an archive of long texts", "archive"),
        ("a mailbox that is found in a folder", "mailbox"),
    ] {
        let observed = observe(folder, &["--max-parts", MAX_PARTS], "max_parts");
        stage.judge("D4", name, "input_too_large, 0 requests", observed, unlimited(folder));
    }
    let one_part = ["--max-usd", "0.01"];
    let observed = observe("long", &one_part, "parts");
    stage.judge(
        "D4",
        "a budget for only some parts",
        "over_limit, 0 requests",
        observed,
        unlimited("long"),
    );

    let estimate =
        project.call(&["run", "label", "short", "--fresh", "--context", "1000", "--estimate"]);
    let planned = estimate.json()["requests"].as_u64().unwrap_or(0) as usize;
    let (result, requests) = run("short", &["--max-parts", MAX_PARTS]);
    let control = gives(&result["result"]["label"], json!(GO_ON)).and(gives(planned > 1, true));
    let more = count(requests.abs_diff(planned), "other request");
    stage.judge("D4", "replies that ask to go on", "0 other requests", more, control);
}
