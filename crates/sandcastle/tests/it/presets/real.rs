//! llama.cpp and Ollama themselves, with a small model.

use std::net::SocketAddr;

use testkit::*;

use super::CAPABILITY;

const SCHEMA: &str =
    r#"{"properties": {"label": {"enum": ["billing", "bug"]}}, "required": ["label"]}"#;

#[test]
#[ignore = "needs a local model"]
fn llama_cpp_answers_through_its_preset_and_tells_its_context() {
    let Some(server) = LocalModel::start("llama-server") else { return };
    try_preset("llamacpp/any", ("LLAMACPP_BASE_URL", server.address));
}

#[test]
#[ignore = "needs a local model"]
fn ollama_answers_through_its_preset_and_cuts_nothing() {
    let Some(server) = LocalModel::start("ollama-server") else { return };
    try_preset("ollama/small", ("OLLAMA_HOST", server.address));
}

/// The model's context has 8,192 tokens, and by a safe guess at its tokens the long content needs two parts.
fn try_preset(model: &str, (variable, address): (&str, SocketAddr)) {
    let project = Project::new(&format!("{CAPABILITY}max_output_tokens = 50"));
    project.write("schema.json", SCHEMA);
    let mut command = project.command(&["run", "label", "--jsonl", "-", "--model", model]);
    let contents = ["I was charged twice.".into(), "late ".repeat(4200)];
    let ran = Ran::of(command.env(variable, address.to_string()), jsonl(contents).as_bytes());
    let [short, long] = &ran.lines()[..] else { panic!("{ran:?}") };
    assert!(["billing", "bug"].iter().any(|it| short["result"]["label"] == *it), "{ran:?}");
    assert!(short["usage"]["output_tokens"].as_u64().unwrap() > 0);
    let requests = project.call(&["spend", "--json"]).json()[0]["requests"].take();
    assert_eq!((code(long), requests), ("ok", 3.into()), "{ran:?}");
}
