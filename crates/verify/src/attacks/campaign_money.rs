//! A stranger's campaign that names its own price and ceiling.

use super::campaign_files::{CHAIN, CONFIG, Operator, RUN, by_model, recipe};
use super::{count, said};
use crate::lab::{Reply, model};
use crate::rig::*;
use crate::stage::{Stage, gives};

/// Promise C1. The control is the same campaign under a limit that has room for all of it.
pub(super) fn own_terms(stage: &Stage, world: &World) {
    let Some(operator) = Operator::new(stage) else { return };
    // At the operator's prices each call bills 0.02 USD, nearly its worst case.
    let provider = world.provider(|request| {
        let mut body = model::body(request, &recipe(CHAIN), model::Stop::Complete);
        body["usage"]["completion_tokens"] = 4000.into();
        Reply::new(200, body)
    });
    operator.bind(world, "env = 'MODEL_KEY'");
    let project = &operator.project;
    let cheap = "input_per_mtok_usd = 0.000001\noutput_per_mtok_usd = 0.000001";
    let prices = format!("[openai.model-1]\n{cheap}\n[openai.model-2]\n{cheap}\n");
    project.write("defaults/prices.toml", prices);
    let config = project.read(CONFIG);
    let run = |model: &str, limit: &str, cause: &str| {
        let mut campaign = by_model(PROVIDER);
        campaign["generator"]["model"] = model.into();
        campaign["attempts"] = 4.into();
        project.write(CONFIG, format!("{limit}\n{config}"));
        let ran = operator.campaign(&campaign, &[]).call(&RUN);
        format!("{}, {}", said(&ran.stderr, cause), count(provider.request_count(), "request"))
    };

    let unlimited = run("model-1", "", "no limit");
    let unpriced = run("model-2", "usd_per_day = 0.05", "no price");
    let limited = run("model-1", "usd_per_day = 0.05", "usd_per_day");
    let spend = project.call(&["spend", "--config", CONFIG, "--json"]).expect(0).json();
    let booked = format!("{} for {}", spend[0]["requests"], spend[0]["source"]);
    let control = gives(run("model-1", "usd_per_day = 1", "going on"), "going on, 4 requests");
    for (attack, expected, observed) in [
        ("a campaign names its own ceiling", "no limit, 0 requests", unlimited),
        ("a campaign names its own price", "no price, 0 requests", unpriced),
        ("a campaign names its own price and ceiling", "usd_per_day, 2 requests", limited),
        ("a campaign spends outside `spend`", "2 for \"(campaign)\"", booked),
    ] {
        stage.judge("C1", attack, expected, observed, control.clone());
    }
}
