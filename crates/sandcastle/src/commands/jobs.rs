use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use config::Config;
use serde_json::{Value, json};
use service::Content;
use service::journal::{Filter, JobRecord, Records};

use crate::args::journal::{JobsCommand, JobsFilter, JobsList, JobsPrune, JobsResend, JobsShow};
use crate::output;
use crate::status::Status;

const ROWS_FOR_A_PERSON: u32 = 50;

pub fn dispatch(config: &Config, command: JobsCommand) -> Result<Status> {
    match command {
        JobsCommand::List(options) => list(config, options),
        JobsCommand::Show(options) => show(config, options),
        JobsCommand::Prune(options) => prune(config, options),
        JobsCommand::Resend(options) => resend(config, options),
    }
}

fn millis_ago(age: Duration) -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(age).as_millis()
        as i64
}

impl From<JobsFilter> for Filter {
    fn from(JobsFilter { source, capability, status, code, delivery, since }: JobsFilter) -> Self {
        Self {
            source,
            capability,
            status,
            code: code.map(|code| code.to_string()),
            delivery,
            since: since.map(millis_ago),
            ..Self::default()
        }
    }
}

fn names(filter: &Filter) -> [(&str, &Option<String>); 2] {
    [("source", &filter.source), ("capability", &filter.capability)]
}

/// For when a filter finds nothing, so that a slip of the finger does not read as good news.
pub fn note_unknown(config: &Config, wanted: &[(&str, &Option<String>)]) -> Result<()> {
    for (kind, name) in wanted.iter().filter_map(|(kind, name)| Some((kind, name.as_ref()?))) {
        let all = Records::open(&config.data_dir)?.map(|records| records.names()).transpose()?;
        let known = || all.iter().flatten().filter(|it| it.0 == *kind).map(|it| &it.1);
        if !known().any(|known| known == name) {
            let hint = config::nearest(name, known()).map(|near| format!("; did you mean {near}?"));
            let text = format!("the journal knows no {kind} {name}{}", hint.unwrap_or_default());
            output::note(format!("sandcastle: warning: {}", untrusted::line(&text)));
        }
    }
    Ok(())
}

fn prune(config: &Config, options: JobsPrune) -> Result<Status> {
    let finished_before = Some(millis_ago(options.older_than.unwrap_or(config.retention)));
    let filter = Filter { finished_before, ..options.filter.into() };
    let is_erasable = |job: &&JobRecord| match job.delivery.as_deref() {
        Some("pending") => false,
        Some("parked") => filter.delivery.is_some(),
        _ => !job.erased,
    };
    let mut erased = 0;
    if let Some(records) = Records::open(&config.data_dir)? {
        let jobs: Vec<_> =
            records.jobs(&filter, None)?.iter().filter(is_erasable).map(|job| job.number).collect();
        erased = if options.dry_run { jobs.len() } else { records.erase(&jobs)? };
        if !options.dry_run && !records.flush_erased() {
            output::note(
                "sandcastle: warning: another process is using the journal, so its log may still hold what was erased; run this again later",
            );
        }
    }
    if erased == 0 {
        note_unknown(config, &names(&filter))?;
    }
    let verb = if options.dry_run { "would erase" } else { "erased" };
    output::print(match options.format.json {
        true => json!({"erased": erased, "dry_run": options.dry_run}).to_string(),
        false => format!("{verb} the content and result of {}", output::count(erased, "job")),
    })?;
    Ok(Status::DONE)
}

fn resend(config: &Config, options: JobsResend) -> Result<Status> {
    let records = Records::open(&config.data_dir)?
        .with_context(|| format!("there is no job in {}", config.data_dir.display()))?;
    let filter = Filter::from(options.filter);
    let mut jobs = Vec::new();
    if options.ids.is_empty() {
        jobs = records.jobs(
            &Filter {
                delivery: filter.delivery.clone().or(Some("parked".into())),
                ..filter.clone()
            },
            None,
        )?;
    }
    for id in options.ids {
        let shown = untrusted::line(&id);
        let mut found = records.jobs(&Filter { id: Some(id), ..filter.clone() }, None)?;
        found.retain(|job| job.source.is_some());
        match &found[..] {
            [] => bail!("no source has a job {shown}"),
            [job] if job.erased || job.finished.is_none() => {
                bail!("the job {shown} has no result: it is unfinished, or erased")
            }
            [_] => jobs.extend(found),
            _ => bail!("several sources have a job {shown}; name one with --source"),
        }
    }
    let queued = records.resend(&jobs.iter().map(|job| job.number).collect::<Vec<_>>())?;
    if queued == 0 {
        note_unknown(config, &names(&filter))?;
    }
    output::print(match options.format.json {
        true => json!({"queued": queued}).to_string(),
        false => format!("`serve` will send {} again", output::count(queued, "result")),
    })?;
    Ok(Status::DONE)
}

fn list(config: &Config, JobsList { limit, all, format, filter }: JobsList) -> Result<Status> {
    let filter = filter.into();
    let cut_at = (!all && !format.json && limit.is_none()).then_some(ROWS_FOR_A_PERSON);
    let jobs =
        Records::open(&config.data_dir)?.map(|records| records.jobs(&filter, limit.or(cut_at)));
    let jobs = jobs.transpose()?.unwrap_or_default();
    if jobs.is_empty() {
        note_unknown(config, &names(&filter))?;
    }
    if format.json {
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
    let wanted = options
        .id
        .as_deref()
        .map_or_else(|| format!("number {}", options.number.unwrap_or(0)), untrusted::line);
    let unknown = || {
        format!(
            "there is no job {wanted} in {}; see `sandcastle jobs list`",
            config.data_dir.display()
        )
    };
    let records = Records::open(&config.data_dir)?.with_context(unknown)?;
    let found = records.jobs(
        &Filter {
            id: options.id,
            number: options.number,
            source: options.source,
            ..Filter::default()
        },
        Some(2),
    )?;
    let job = found.first().with_context(unknown)?;
    if found.len() > 1 {
        output::note(
            "several jobs have this id, and this is the newest; --source or --number picks another",
        );
    }

    let mut shown = json!(job);
    let line = records.result(job.number)?.unwrap_or_default();
    for field in ["result", "error"] {
        line.get(field).into_iter().for_each(|value| shown[field] = value.clone());
    }
    let said = [records.detail(job.number)?, records.rejected_reply(job.number)?];
    for (field, text) in ["detail", "rejected_reply"].into_iter().zip(said) {
        text.into_iter().for_each(|text| shown[field] = text.into());
    }
    match options.content.then(|| records.content(job.number)).transpose()?.flatten() {
        Some(Content::Text(text)) => shown["content"] = text.into(),
        Some(Content::Bytes(bytes)) => {
            shown["content_base64"] = BASE64_STANDARD.encode(bytes).into()
        }
        None => {}
    }
    if options.format.json {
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
