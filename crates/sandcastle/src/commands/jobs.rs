use anyhow::Result;
use app::Status;
use app::jobs::{self, millis_ago};
use base64::prelude::{BASE64_STANDARD, Engine};
use config::Config;
use engine::Content;
use serde_json::{Value, json};
use service::journal::{Filter, JobRecord};

use crate::args::journal::{
    JobsCancel, JobsCommand, JobsFilter, JobsList, JobsPrune, JobsResend, JobsShow,
};
use crate::output::{self, Terminal};

const ROWS_FOR_A_PERSON: u32 = 50;

pub fn dispatch(config: &Config, command: JobsCommand) -> Result<Status> {
    match command {
        JobsCommand::List(options) => list(config, options),
        JobsCommand::Show(options) => show(config, options),
        JobsCommand::Prune(options) => prune(config, options),
        JobsCommand::Resend(options) => resend(config, options),
        JobsCommand::Cancel(options) => cancel(config, options),
    }
}

fn filter(JobsFilter { source, capability, status, code, delivery, since }: JobsFilter) -> Filter {
    Filter {
        source,
        capability,
        status,
        code: code.map(|code| code.to_string()),
        delivery,
        since: since.map(millis_ago),
        ..Filter::default()
    }
}

fn prune(config: &Config, options: JobsPrune) -> Result<Status> {
    let JobsPrune { older_than, dry_run, format, .. } = options;
    let erased = jobs::prune(config, filter(options.filter), older_than, dry_run, &Terminal)?;
    let verb = if dry_run { "would erase" } else { "erased" };
    output::print(match format.json {
        true => json!({"erased": erased, "dry_run": dry_run}).to_string(),
        false => format!("{verb} the content and result of {}", output::count(erased, "job")),
    })?;
    Ok(Status::DONE)
}

fn resend(config: &Config, options: JobsResend) -> Result<Status> {
    let queued = jobs::resend(config, options.ids, filter(options.filter), &Terminal)?;
    output::print(match options.format.json {
        true => json!({"queued": queued}).to_string(),
        false => format!("`serve` will send {} again", output::count(queued, "result")),
    })?;
    Ok(Status::DONE)
}

fn cancel(config: &Config, options: JobsCancel) -> Result<Status> {
    let jobs::Cancelled { cancelled, too_late } =
        jobs::cancel(config, options.ids, filter(options.filter), &Terminal)?;
    output::print(match (options.format.json, output::count(cancelled, "job")) {
        (true, _) => json!({"cancelled": cancelled, "too_late": too_late}).to_string(),
        (false, count) if too_late == 0 => format!("cancelled {count}"),
        (false, count) => {
            format!("cancelled {count}; {too_late} had already asked the model, and will finish")
        }
    })?;
    Ok(Status::DONE)
}

fn list(config: &Config, options: JobsList) -> Result<Status> {
    let JobsList { limit, all, results, format, .. } = options;
    let cut_at = (!all && !format.json && limit.is_none()).then_some(ROWS_FOR_A_PERSON);
    let jobs = jobs::list(config, filter(options.filter), limit.or(cut_at), &Terminal)?;
    if results {
        let both = jobs.iter().zip(jobs::results(config, &jobs)?);
        output::print(untrusted::json::line(&Vec::from_iter(both.map(with_result))))?;
    } else if format.json {
        output::print(untrusted::json::line(&jobs))?;
    } else if jobs.is_empty() {
        output::note("no jobs");
    } else {
        let head =
            ["NUMBER", "RECEIVED", "SOURCE", "CAPABILITY", "STATUS", "DELIVERY", "USD", "ID"]
                .map(String::from);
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

fn with_result((record, line): (&JobRecord, Option<Value>)) -> Value {
    let mut shown = json!(record);
    for (field, value) in line.iter().flat_map(Value::as_object).flatten() {
        if shown.get(field).is_none() {
            shown[field] = value.clone();
        }
    }
    shown
}

fn row(job: &JobRecord) -> [String; 8] {
    [
        job.number.to_string(),
        job.received.clone(),
        job.source.clone().unwrap_or_else(|| "-".into()),
        job.capability.clone(),
        job.code.as_ref().map_or_else(|| job.status.clone(), |code| format!("failed: {code}")),
        job.delivery.clone().unwrap_or_else(|| "-".into()),
        format!("{:.6}", job.usage.usd),
        job.id.clone(),
    ]
}

fn show(config: &Config, options: JobsShow) -> Result<Status> {
    let JobsShow { id, source, number, content, format } = options;
    let job = jobs::show(
        config,
        &Filter { id, number, source, ..Filter::default() },
        content,
        &Terminal,
    )?;
    let mut shown = with_result((&job.record, job.line));
    for (field, text) in [("detail", job.detail), ("rejected_reply", job.rejected_reply)] {
        text.into_iter().for_each(|text| shown[field] = text.into());
    }
    match job.content {
        Some(Content::Text(text)) => shown["content"] = text.into(),
        Some(Content::Bytes(bytes)) => {
            shown["content_base64"] = BASE64_STANDARD.encode(bytes).into()
        }
        None => {}
    }
    if format.json {
        output::print(untrusted::json::line(&shown))?;
        return Ok(Status::DONE);
    }
    for (field, value) in shown.as_object().into_iter().flatten() {
        let text = match value {
            Value::Null | Value::Bool(false) if field != "result" => continue,
            Value::String(text)
                if !["result", "rejected_reply", "content", "content_base64"]
                    .contains(&&**field) =>
            {
                untrusted::line(text)
            }
            _ if field == "result" => {
                untrusted::json::pretty(value).replace('\n', &format!("\n{:16}", ""))
            }
            _ => untrusted::json::line(value),
        };
        output::print(format!("{field:16}{text}"))?;
    }
    Ok(Status::DONE)
}
