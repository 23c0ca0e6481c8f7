use anyhow::Result;
use app::Status;
use app::spend::{Options, Spending, Sum};
use config::Config;
use serde_json::json;

use crate::args::journal::{Dimension, Spend};
use crate::output::{self, Terminal};

pub fn spend(config: &Config, Spend { since, source, model, by, format }: Spend) -> Result<Status> {
    let by = [Dimension::Day, Dimension::Source, Dimension::Model].map(|it| by.contains(&it));
    let Spending { groups, total } =
        app::spend::spend(config, Options { since, source, model, by }, &Terminal)?;
    if format.json {
        let objects = groups.into_iter().map(|(key, sum)| {
            let mut object = json!({});
            ["day", "source", "model"].into_iter().zip(key).for_each(|(name, value)| {
                value.into_iter().for_each(|value| object[name] = json!(value))
            });
            for (name, count) in [
                ("requests", sum.requests),
                ("input_tokens", sum.input_tokens),
                ("output_tokens", sum.output_tokens),
            ] {
                object[name] = count.into();
            }
            object["usd"] = sum.usd.usd().into();
            object["unconfirmed_usd"] = sum.unconfirmed.usd().into();
            object
        });
        output::print(untrusted::json::line(&objects.collect::<Vec<_>>()))?;
        return Ok(Status::DONE);
    }
    let line = |[day, source, model]: [String; 3], sum: &Sum| {
        let [requests, input, output] =
            [sum.requests, sum.input_tokens, sum.output_tokens].map(|count| count.to_string());
        let [usd, unconfirmed] = [sum.usd, sum.unconfirmed].map(|it| format!("{:.6}", it.usd()));
        [day, source, model, requests, input, output, usd, unconfirmed]
    };
    let cell = |value: &Option<Option<String>>| {
        value.clone().map_or("all".into(), |name| name.unwrap_or("(run)".into()))
    };
    let head =
        ["DAY", "SOURCE", "MODEL", "REQUESTS", "TOKENS IN", "TOKENS OUT", "USD", "UNCONFIRMED"]
            .map(String::from);
    let lines = groups.iter().map(|(key, sum)| line(key.each_ref().map(cell), sum));
    output::table(
        std::iter::once(head)
            .chain(lines)
            .chain([line(["total", "", ""].map(String::from), &total)]),
    )?;
    Ok(Status::DONE)
}
