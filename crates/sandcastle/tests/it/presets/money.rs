//! A reservation covers all that its provider may bill for the request.

use serde_json::{Value, json};
use testkit::lab::model::{self, Stop};
use testkit::lab::{Reply, Server};
use testkit::*;

use super::{behind, priced};

fn billing(usage: Value, service_tier: &'static str) -> Server {
    let server = Server::loopback(move |request| {
        let mut body = model::body(request, FITTING, Stop::Complete);
        (body["usage"], body["service_tier"]) = (usage.clone(), service_tier.into());
        Reply::new(200, body)
    });
    server.unwrap()
}

fn worst_usd(project: &Project) -> f64 {
    let estimate = project.write("a.txt", "text").call(&["run", "label", "a.txt", "--estimate"]);
    estimate.expect(0).json()["worst_usd"].as_f64().unwrap()
}

#[test]
fn inference_that_was_kept_in_one_region_costs_a_tenth_more() {
    for (region, usd) in [("us", 0.00165), ("global", 0.0015), ("not_available", 0.0015)] {
        let usage = json!({"input_tokens": 1000, "output_tokens": 100, "inference_geo": region});
        let server = billing(usage, "");
        let project = priced(&server, "anthropic", "claude-opus-5-6");
        assert_eq!(project.job("label", "text")["usage"]["usd"], usd, "{region}");
    }
}

#[test]
fn a_regional_address_has_a_higher_list_price() {
    let server = billing(json!({"prompt_tokens": 1000, "completion_tokens": 100}), "");
    for (provider, name, host, usd) in [
        ("openai", "gpt-6-luna", "api.openai.com", 0.00015),
        ("openai", "gpt-6-luna", "eu.api.openai.com", 0.000165),
        ("mistral", "mistral-small-2603", "api.eu.mistral.ai", 0.000231),
    ] {
        let project = behind(&server, provider, name);
        project.edit("http://localhost", &format!("http://{host}"));
        assert_eq!(project.job("label", "text")["usage"]["usd"], usd, "{host}");
    }
}

/// Promise S4. Each answer fills the default cap of 16,384 tokens.
#[test]
fn the_dearest_answer_of_each_provider_fits_its_reservation() {
    let chat = |reasoning: u64, more: Value| {
        let total = 1000 + 16_384 + reasoning;
        let mut usage =
            json!({"prompt_tokens": 1000, "completion_tokens": 16_384, "total_tokens": total});
        usage.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        usage
    };
    let regional = json!({"input_tokens": 1000, "output_tokens": 16_384, "inference_geo": "us"});
    let mut passed = Vec::new();
    for (provider, name, usage, service_tier) in [
        ("anthropic", "claude-opus-5-6", regional, ""),
        ("xai", "grok-4.3", chat(100_000, Value::Null), ""),
        ("openrouter", "x-ai/grok-4.3", chat(100_000, json!({"cost": 0.87438})), ""),
        ("openrouter", "qwen/qwen3", chat(0, json!({"cost": 0.12438})), ""),
        ("azure", "my-deployment", chat(0, Value::Null), "priority"),
    ] {
        let server = billing(usage, service_tier);
        let project = priced(&server, provider, name);
        project.write("schema.json", r#"{"properties": {"label": {"type": "string"}}}"#);
        let worst = worst_usd(&project);
        let billed = project.job("label", "text")["usage"]["usd"].as_f64().unwrap();
        passed.extend((!(worst * 0.75..=worst).contains(&billed)).then_some((name, billed, worst)));
    }
    assert_eq!(passed, []);
}

/// Promise S4.
#[test]
fn reasoning_beyond_the_cap_passes_no_budget_and_fails_no_job_that_fits() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 40_100});
    let server = billing(usage, "");
    let project = behind(&server, "xai", "grok-4.3");
    let run = |budget| {
        let ran = project
            .feed(&["run", "label", "--jsonl", "-", "--fresh", "--max-usd", budget], jsonl(0..8));
        ran.lines().iter().filter(|result| code(result) == "ok").count()
    };
    // Each answer costs a little over 0.10 USD.
    assert_eq!((run("0.10"), server.request_count()), (0, 0));
    assert_eq!(run("2"), 8);
    project.edit("[models.m]", "[models.m]\neffort = 'none'");
    assert!(worst_usd(&project) < 0.05);
}
