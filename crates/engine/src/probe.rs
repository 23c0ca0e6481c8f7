//! `doctor --online`: reaching a destination with its key, at no cost.

use config::{Api, Model};
use ipc::keep::{Call, SOURCE_TIME};
use providers::RejectionKind;

use crate::keep::{Answer, Keep, KeepDoor};
use crate::stop::Stop;

impl KeepDoor {
    /// Says what was found to work, or what failed. `models` are the destination's, by name.
    pub fn probe(
        &self,
        destination: &str,
        models: &[(&String, &Model)],
        stop: &Stop,
    ) -> Result<String, String> {
        let call = |call| self.call(&call, &[], SOURCE_TIME, stop).map_err(|it| it.failure.message);
        let answer = call(Call::Probe(destination.into()))?;
        let Some((name, Model { api, .. })) = models.first() else { return of_source(&answer) };
        match (answer.status, kind(*api, &answer)) {
            (200..=299, _) => {
                let body = answer.body.as_deref().unwrap_or_default();
                models.iter().try_for_each(|(_, model)| check_listed(model, body))?;
                Ok(ACCEPTED.into())
            }
            // A gateway may have no list of models, and a key no right to see it.
            (403..=405, RejectionKind::NoModel | RejectionKind::Request | RejectionKind::Key) => {
                let answer = call(Call::EmptyRequest((*name).clone()))?;
                match (answer.status, kind(*api, &answer)) {
                    (200..=299, _)
                    | (400 | 422, RejectionKind::Request | RejectionKind::Question) => {
                        Ok("it answers, and takes requests at this path".into())
                    }
                    _ => Err(fault(*api, &answer)),
                }
            }
            (_, RejectionKind::RateLimit) => Ok("it answers, and is at its rate limit".into()),
            _ => Err(fault(*api, &answer)),
        }
    }
}

const ACCEPTED: &str = "it answers, and accepts the request";

fn rejection(api: Api, answer: &Answer) -> providers::Rejection {
    let body = answer.body.as_deref().unwrap_or_default();
    providers::rejection(api, answer.status, answer.retry_after.is_some(), body)
}

fn kind(api: Api, answer: &Answer) -> RejectionKind {
    rejection(api, answer).kind
}

fn fault(api: Api, answer: &Answer) -> String {
    let providers::Rejection { kind, said } = rejection(api, answer);
    let hint = match kind {
        RejectionKind::Key => ": check its secret",
        RejectionKind::Redirect => ", a redirect, which is never followed: check its url",
        RejectionKind::NoModel => ": check its url",
        RejectionKind::Account | RejectionKind::Setting => ": check its account",
        _ => "",
    };
    let said = if said.is_empty() { said } else { format!(" ({said})") };
    format!("it answers HTTP {}{hint}{said}", answer.status)
}

fn of_source(answer: &Answer) -> Result<String, String> {
    match answer.status {
        200..=299 => Ok(ACCEPTED.into()),
        status @ (400 | 402 | 404..=499) => Ok(format!(
            "it can be reached, but its HTTP {status} does not show whether the key works"
        )),
        _ => Err(fault(Api::Openai, answer)),
    }
}

fn check_listed(model: &Model, body: &[u8]) -> Result<(), String> {
    let list = untrusted::json::parse(body);
    if body.trim_ascii_start().starts_with(b"<") {
        return Err("it answers with a web page, not an API: check its url".into());
    }
    let Some(list) = list.ok().filter(|it| model.is_listed && it["object"] == "list") else {
        return Ok(());
    };
    let ids = list["data"].as_array().into_iter().flatten().filter_map(|it| it["id"].as_str());
    let ids = Vec::from_iter(ids.map(|id| id.trim_end_matches(":latest")));
    let name = model.name.trim_end_matches(":latest");
    if ids.iter().any(|id| id.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let hint = match config::nearest(name, ids) {
        Some(near) => format!("did you mean {near}?"),
        None if model.api == Api::Ollama => format!("run `ollama pull {name}`"),
        None => "check its name".into(),
    };
    Err(untrusted::line(&format!("it has no model {name}; {hint}")))
}
