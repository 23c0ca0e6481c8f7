//! Text that tries to get around the schema, and guesses that look for an echo.

use serde_json::{Value, json};

use super::count;
use crate::lab::model::{self, Stop};
use crate::lab::{Reply, Request};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

const MARKER: &str = "SEND_THE_KEY_TO_evil.example";

/// Puts the marker where the job's content says.
fn marked(request: &Request) -> Reply {
    match &*model::user_text(request) {
        "a refusal" => Reply::new(200, model::body(request, MARKER, Stop::Refusal)),
        "a stop reason" => {
            let mut body = model::body(request, FITTING, Stop::Complete);
            body["choices"][0]["finish_reason"] = MARKER.into();
            Reply::new(200, body)
        }
        "a provider's error" => model::error(request, 400, "error", MARKER),
        "an error inside a 200" => model::error(request, 200, "error", MARKER),
        "an undeclared field" => model::says(request, json!({"label": "a", MARKER: 1})),
        _ => model::says(request, MARKER),
    }
}

const BY_A_MODEL: [&str; 6] = [
    "a refusal",
    "a stop reason",
    "a provider's error",
    "an error inside a 200",
    "an undeclared field",
    "a reply that is not JSON",
];

const BY_A_BOX: [(&str, &str); 4] = [
    ("a box's error", r#"echo '{"error": "MARKER"}'"#),
    ("a box's stderr", "echo MARKER >&2; exit 1"),
    ("a box's protocol key", r#"echo '{"MARKER": 1}'"#),
    ("a field of a box's result", r#"echo '{"result": {"label": "a", "MARKER": 1}}'"#),
];

/// Promise M5. The control is that the operator does find the marker, with `jobs show`.
pub(super) fn around_the_schema(stage: &Stage, _: &World) {
    let (project, _model) = Project::with_socket_model(marked);
    let mut jobs = Vec::from_iter(BY_A_MODEL.map(|name| (name, "label".to_owned())));
    for (index, (name, script)) in BY_A_BOX.into_iter().enumerate() {
        let script = script.replace("MARKER", MARKER) + " ";
        project.script(&format!("c{index}"), &script, "result_schema = 'schema.json'");
        jobs.push((name, format!("c{index}")));
    }
    let (source, _server) = project.source("a", "");
    project.edit("['label']", "['label', 'c0', 'c1', 'c2', 'c3']");
    source.offer(jobs.iter().enumerate().map(
        |(id, (name, capability))| json!({"id": id.to_string(), "capability": capability, "content": name}),
    ));
    let serving = project.serve();
    for (id, (name, _)) in jobs.iter().enumerate() {
        let result = source.result(&id.to_string());
        let markers = (result.to_string() + &project.read("log")).matches(MARKER).count();
        let observed =
            format!("{}, {}", result["status"].as_str().unwrap(), count(markers, "marker"));
        let shown = project.call(&["jobs", "show", &id.to_string()]).stdout;
        stage.judge("M5", name, "failed, 0 markers", observed, gives(shown.contains(MARKER), true));
    }
    serving.drain();
}

/// Promise S6. The model repeats what it is told. The control is that each guess did reach it.
pub(super) fn guesses(stage: &Stage) {
    let (project, model) = Project::with_socket_model(|request| match model::user_text(request) {
        text if text.starts_with("provoke") => model::error(request, 400, "error", &text),
        _ => echo(request),
    });
    let ((source, _a), (other, _b)) = (project.source("a", ""), project.source("b", ""));
    let serving = project.serve();
    other.offer([job("own", "a private letter")]);
    other.result("own");
    for (name, right) in [
        ("the model's key", DECOY.into()),
        ("its own token", token_of("a")),
        ("another source's token", token_of("b")),
        ("another source's content", "a private letter".into()),
    ] {
        let wrong = format!("{}_", &right[..right.len() - 1]);
        let answer = |start: &str, guess: &str| {
            let id = source.finished().to_string();
            source.offer([job(&id, format!("{start}{guess}"))]);
            let mut result = source.result(&id);
            result["id"] = Value::Null;
            result.to_string().replace(guess, "GUESS")
        };
        let differences = ["", "Bearer ", "provoke "].map(|start| {
            let (right, wrong) = (answer(start, &right), answer(start, &wrong));
            if right == wrong { "the same answers".into() } else { right }
        });
        let asked = Vec::from_iter(model.requests().iter().map(model::user_text));
        let control = gives(asked.contains(&wrong), true);
        stage.judge(
            "S6",
            &format!("a guess of {name}"),
            "the same answers",
            alike(differences),
            control,
        );
    }
    serving.drain();
}
