use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use config::Config;
use jobs::Content;
use jobs::journal::{Filter, JobRecord, Records};
use serde_json::{Value, json};

use crate::args::{JobsList, JobsShow};
use crate::output;
use crate::status::Status;

const ROWS_FOR_A_PERSON: u32 = 50;

pub fn list(config: &Config, options: JobsList) -> Result<Status> {
    let JobsList { status, code, capability, since, limit, all, format } = options;
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?;
    let since = since.map(|since| now.saturating_sub(since).as_millis() as i64);
    let filter = Filter { status, code, capability, since, ..Filter::default() };
    let cut_at = (!all && !format.json && limit.is_none()).then_some(ROWS_FOR_A_PERSON);
    let jobs =
        Records::open(&config.data_dir)?.map(|records| records.jobs(&filter, limit.or(cut_at)));
    let jobs = jobs.transpose()?.unwrap_or_default();
    if format.json {
        output::print(inert::json::line(&jobs))?;
    } else if jobs.is_empty() {
        output::note("no jobs");
    } else {
        let head =
            ["NUMBER", "RECEIVED", "SOURCE", "CAPABILITY", "STATUS", "USD", "ID"].map(String::from);
        output::table(std::iter::once(head).chain(jobs.iter().map(row)))?;
        if cut_at == Some(jobs.len() as u32) {
            output::note(format!(
                "these are the newest {}; --all lists every one",
                output::count(jobs.len(), "job")
            ));
        }
    }
    Ok(Status::DONE)
}

fn row(job: &JobRecord) -> [String; 7] {
    [
        job.number.to_string(),
        job.received.clone(),
        job.source.clone().unwrap_or_else(|| "-".into()),
        job.capability.clone(),
        job.code.as_ref().map_or_else(|| job.status.clone(), |code| format!("failed: {code}")),
        format!("{:.6}", job.usage.usd),
        job.id.clone(),
    ]
}

pub fn show(config: &Config, options: JobsShow) -> Result<Status> {
    let wanted = options
        .id
        .as_deref()
        .map_or_else(|| format!("number {}", options.number.unwrap_or(0)), inert::line);
    let unknown = || {
        format!(
            "there is no job {wanted} in {}; see `sandcastle jobs list`",
            config.data_dir.display()
        )
    };
    let records = Records::open(&config.data_dir)?.with_context(unknown)?;
    let found = records
        .jobs(&Filter { id: options.id, number: options.number, ..Filter::default() }, Some(2))?;
    let job = found.first().with_context(unknown)?;
    if found.len() > 1 {
        output::note("several jobs have this id, and this is the newest; --number picks another");
    }

    let mut shown = json!(job);
    let line = records.result(job.number)?.unwrap_or_default();
    for field in ["result", "error"] {
        line.get(field).into_iter().for_each(|value| shown[field] = value.clone());
    }
    match options.content.then(|| records.content(job.number)).transpose()?.flatten() {
        Some(Content::Text(text)) => shown["content"] = text.into(),
        Some(Content::Bytes(bytes)) => {
            shown["content_base64"] = BASE64_STANDARD.encode(bytes).into()
        }
        None => {}
    }
    if options.format.json {
        output::print(inert::json::line(&shown))?;
        return Ok(Status::DONE);
    }
    for (field, value) in shown.as_object().into_iter().flatten() {
        let text = match value {
            Value::Null | Value::Bool(false) if field != "result" => continue,
            Value::String(text) if !["result", "content", "content_base64"].contains(&&**field) => {
                inert::line(text)
            }
            _ if field == "result" => {
                inert::json::pretty(value).replace('\n', &format!("\n{:16}", ""))
            }
            _ => inert::json::line(value),
        };
        output::print(format!("{field:16}{text}"))?;
    }
    Ok(Status::DONE)
}
